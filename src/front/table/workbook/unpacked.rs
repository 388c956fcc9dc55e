//! Measures a zipped workbook before calamine, which would hold all of it in memory, opens it.

use std::io::{BufRead, BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};

use crate::diagnostic::{Place, Result, fail};

pub(super) const MOST_UNPACKED: u64 = 256 << 20;

/// The sizes that an archive declares can lie, so this unpacks it.
pub(super) fn check_size(bytes: &[u8], whole: Place) -> Result<()> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(()) };
    let past = || fail(whole, format!("unpacked, this workbook is past the limit of {} MiB", MOST_UNPACKED >> 20));
    let mut total = 0;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).ok();
        total += entry
            .and_then(|entry| std::io::copy(&mut entry.take(MOST_UNPACKED + 1), &mut std::io::sink()).ok())
            .unwrap_or(0);
        if total > MOST_UNPACKED {
            return past();
        }
    }
    match archive.by_name("content.xml").map(|content| written_out(BufReader::new(content))) {
        Ok(size) if size > MOST_UNPACKED as f64 => past(),
        _ => Ok(()),
    }
}

/// The bytes that the sheets of an ods file take, with each repeated row, cell and space written out.
fn written_out(content: impl BufRead) -> f64 {
    let number = |tag: &BytesStart<'_>, name: &str| {
        let attribute = tag.try_get_attribute(name).ok().flatten();
        attribute.and_then(|attribute| attribute.value.parse::<u64>().ok()).unwrap_or(1) as f64
    };
    let mut reader = quick_xml::Reader::from_reader(content);
    let mut buffer = Vec::new();
    let config = reader.config_mut();
    (config.check_end_names, config.expand_empty_elements) = (false, true);
    let mut row = 0.0;
    let mut column = 0.0;
    let mut rows = 1.0;
    let mut copies = 0.0;
    let mut height = 0.0;
    let mut width = 0.0_f64;
    let mut cells = 0.0;
    let mut text = 0.0;
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) => match tag.name().as_ref() {
                "table:table" => (cells, row, height, width) = (cells + height * width, 0.0, 0.0, 0.0),
                "table:table-row" => {
                    rows = number(&tag, "table:number-rows-repeated");
                    (row, column) = (row + rows, 0.0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    let columns = number(&tag, "table:number-columns-repeated");
                    (column, copies) = (column + columns, rows * columns);
                    // Every sheet ends in a million empty rows, which cost nothing.
                    if tag.contains("value") || tag.contains("formula") {
                        (height, width, text) = (row, width.max(column), text + copies * tag.len() as f64);
                    }
                }
                "text:s" => text += copies * number(&tag, "text:c"),
                _ => {}
            },
            Ok(Event::End(tag)) if tag.name().as_ref().ends_with("table-cell") => copies = 0.0,
            Ok(Event::Text(part)) if !part.trim().is_empty() => text += copies * part.len() as f64,
            Ok(Event::Eof) | Err(_) => return (cells + height * width) * size_of::<calamine::Data>() as f64 + text,
            Ok(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_box_is_not_repeated_with_the_empty_cells_before_it() {
        let content = "<table:table><table:table-row table:number-rows-repeated='1048576'>\
            <table:table-cell table:number-columns-repeated='1024'/></table:table-row></table:table>\
            <table:table><table:shapes><text:p>a remark</text:p></table:shapes></table:table>";
        assert_eq!(written_out(content.as_bytes()), 0.0);
    }
}
