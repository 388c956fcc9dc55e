//! `pipeline new`: a small design to start from.

use std::path::PathBuf;

use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, XlsxError};

use crate::diagnostic::{Place, Result, fail};
use crate::driver::input::Input;
use crate::driver::output;

const STARTER: &str = include_str!("starter.md");

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The file to write, ending in .xlsx or .md
    #[arg(value_name = "FILE", default_value = "design.xlsx")]
    path: PathBuf,
    /// The same, as a flag
    #[arg(short, long, value_name = "FILE", conflicts_with = "path")]
    output: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments) -> Result<()> {
    let path = arguments.output.as_ref().unwrap_or(&arguments.path);
    if path.symlink_metadata().is_ok() {
        return fail(Place::file(path), "this file exists already; remove it, or choose another name");
    }
    let bytes = match Input::new(path).extension().as_str() {
        "md" | "markdown" => STARTER.as_bytes().to_vec(),
        "xlsx" => workbook().or_else(|error| fail(Place::file(path), format!("cannot make a workbook: {error}")))?,
        _ => return fail(Place::file(path), "the name of a new design ends in .xlsx or .md"),
    };
    output::to_file(path, |out| out.write_all(&bytes))?;
    output::to_stdout(|out| writeln!(out, "wrote {0}; check it with: pipeline check {0}", path.display()))
}

/// The starter, with a sheet for each heading.
fn workbook() -> std::result::Result<Vec<u8>, XlsxError> {
    // Cells are text, so that a spreadsheet does not take `= 3` for a formula or `1/2` for a date.
    let body =
        Format::new().set_border(FormatBorder::Thin).set_text_wrap().set_align(FormatAlign::Top).set_num_format("@");
    let header = body.clone().set_bold().set_background_color("#E8EDF4");
    let mut book = Workbook::new();
    for section in STARTER.split("\n## ") {
        let mut lines = section.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("|---"));
        let sheet = book.add_worksheet().set_name(lines.next().unwrap_or_default().trim_start_matches("# "))?;
        sheet.set_column_range_width(0, 7, 28)?;
        for (row, line) in (0..).zip(lines) {
            let Some(cells) = line.strip_prefix('|').and_then(|line| line.strip_suffix('|')) else {
                sheet.write(row, 0, line.replace('`', ""))?;
                continue;
            };
            for (column, text) in (0..).zip(cells.split('|')) {
                sheet.write_with_format(
                    row,
                    column,
                    text.trim().replace("<br>", "\n"),
                    if row == 0 || column == 0 { &header } else { &body },
                )?;
            }
        }
    }
    book.save_to_buffer()
}
