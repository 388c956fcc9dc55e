//! What the author of a workbook sees is what is read.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use zip::write::SimpleFileOptions;

use crate::common::{Folder, Run, assert_contains, pipeline};

const ROWS: [[&str; 3]; 3] = [["state \\ event", "go", "halt"], ["Off", "→ On", "/"], ["On", "Beep", "→ Off"]];

fn fill(sheet: &mut Worksheet) -> &mut Worksheet {
    sheet.write_row_matrix(0, 0, ROWS).unwrap()
}

fn book(change: impl FnOnce(&mut Workbook)) -> Vec<u8> {
    let mut book = Workbook::new();
    fill(book.add_worksheet().set_name("Design").unwrap());
    change(&mut book);
    book.save_to_buffer().unwrap()
}

fn changed(change: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    book(|book| change(book.worksheet_from_index(0).unwrap()))
}

fn on(name: &str, bytes: &[u8], command: &[&str]) -> Run {
    pipeline(&[command, &[&Folder::new().write(name, bytes)]].concat())
}

#[track_caller]
fn echo(name: &str, bytes: &[u8]) -> String {
    on(name, bytes, &["run", "--emit", "table"]).exits(0)
}

#[test]
fn struck_out_text_is_gone_and_said_to_be() {
    let struck = Format::new().set_font_strikethrough();
    let bytes = changed(|sheet| {
        sheet.write_with_format(2, 1, "→ Off", &struck).unwrap();
        sheet.write_rich_string(1, 1, &[(&struck, "Ring, "), (&Format::new(), "Hum → On")]).unwrap();
    });
    assert_contains(&echo("a.xlsx", &bytes), "| Off | Hum → On | / |\n| On | / | → Off |");
    assert_contains(&on("a.xlsx", &bytes, &["check"]).exits(0), "struck-out text (Design!B2, Design!B3)");
}

#[test]
fn hidden_rows_columns_and_sheets_are_passed_over() {
    let bytes = book(|book| {
        let sheet = book.worksheet_from_index(0).unwrap();
        sheet.write_row(3, 0, ["Old", "→ On", "→ On"]).unwrap().set_row_hidden(3).unwrap();
        sheet.write_column(0, 3, ["kick", "→ On", "→ On"]).unwrap().set_column_hidden(3).unwrap();
        let draft = book.add_worksheet().set_name("Machine draft").unwrap();
        fill(draft).write(2, 1, "Whirr").unwrap().set_hidden(true);
    });
    assert_eq!(echo("a.xlsx", &bytes), echo("a.xlsx", &book(|_| {})));
    let report = on("a.xlsx", &bytes, &["check"]).exits(0);
    assert_contains(&report, "hidden sheets");
    assert_contains(&report, "hidden cells");
    assert_contains(&on("a.xlsx", &bytes, &["run", "--emit", "table", "--sheet", "Machine draft"]).exits(0), "Whirr");
}

#[test]
fn a_date_is_refused_at_its_cell() {
    let day = ExcelDateTime::from_ymd(2025, 1, 3).unwrap();
    let bytes = changed(|sheet| _ = sheet.write_with_format(2, 1, &day, &Format::new().set_num_format("m-d")).unwrap());
    assert_contains(&on("a.xlsx", &bytes, &["check"]).refused(), "Design!B3: this cell holds a date");
}

#[test]
fn a_formula_with_no_saved_value_is_refused_at_its_cell() {
    let bytes = changed(|sheet| _ = sheet.write(2, 1, Formula::new("=B2")).unwrap());
    assert_contains(&on("a.xlsx", &bytes, &["check"]).refused(), "Design!B3: this cell holds a formula");
}

/// An OpenDocument workbook of one sheet with these rows, in which the style `gone` strikes out.
fn ods(rows: &[String]) -> Vec<u8> {
    let spaces = ["office", "table", "text", "style"]
        .map(|name| format!(r#" xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#))
        .concat();
    let content = format!(
        r#"<office:document-content{spaces}><office:automatic-styles><style:style style:name="gone" style:family="table-cell"><style:text-properties style:text-line-through-style="solid"/></style:style></office:automatic-styles><office:body><office:spreadsheet><table:table table:name="Design">{}</table:table></office:spreadsheet></office:body></office:document-content>"#,
        rows.concat()
    );
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest/>"),
        ("content.xml", &content),
    ] {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn ods_has_merged_hidden_and_struck_cells_too() {
    let with = |more: &str, text: &str| {
        format!(r#"<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>"#)
    };
    let cell = |text: &str| with("", text);
    let row = |more: &str, cells: &[String]| format!("<table:table-row {more}>{}</table:table-row>", cells.concat());
    let covered = "<table:covered-table-cell/>".to_owned();
    let bytes = ods(&[
        row("", &ROWS[0].map(cell)),
        row("", &[cell("Off"), with(r#"table:number-columns-spanned="2""#, "→ On"), covered]),
        row(r#"table:visibility="collapse""#, &["Old", "→ On", "→ On"].map(cell)),
        row("", &[cell("On"), with(r#"table:style-name="gone""#, "→ Off"), cell("→ Off")]),
    ]);
    assert!(echo("a.ods", &bytes).trim_end().ends_with("| Off | → On | → On |\n| On | / | → Off |"));
}
