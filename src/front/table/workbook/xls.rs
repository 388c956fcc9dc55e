//! The looks of an xls workbook, from its records as [MS-XLS] section 2.4 gives them.

use std::io::{Cursor, Read};

use super::looks::{AllLooks, Damage, Looks};

const BOUND_SHEET: u16 = 0x85;
const COLUMN_INFO: u16 = 0x7D;
const END_OF_SHEET: u16 = 0x0A;
const FONT: u16 = 0x31;
const ROW: u16 = 0x208;

fn word(data: &[u8], offset: usize) -> u16 {
    data.get(offset..offset + 2).map_or(0, |bytes| u16::from_le_bytes([bytes[0], bytes[1]]))
}

/// The type and the data of each record of one substream.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let all = std::iter::from_fn(move || {
        let (record, rest) = stream.split_at_checked(4 + usize::from(word(stream, 2)))?;
        stream = rest;
        Some((word(record, 0), &record[4..]))
    });
    all.take_while(|(kind, _)| *kind != END_OF_SHEET)
}

/// `names` are those of all the sheets, in order.
pub(super) fn looks(bytes: &[u8], names: &[String]) -> Result<AllLooks, Damage> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes))?;
    let mut stream = Vec::new();
    file.open_stream(if file.exists("Workbook") { "Workbook" } else { "Book" })?.read_to_end(&mut stream)?;
    if records(&stream).any(|(kind, font)| kind == FONT && word(font, 2) & 0x08 != 0) {
        return Err("it has struck-out text, which cannot be told from the rest in an xls file".into());
    }
    let starts = records(&stream).filter(|(kind, _)| *kind == BOUND_SHEET);
    let sheet = |(_, bound): (u16, &[u8])| {
        let start = usize::from(word(bound, 0)) + (usize::from(word(bound, 2)) << 16);
        let mut looks = Looks::default();
        for (kind, data) in stream.get(start..).into_iter().flat_map(records) {
            let first = u32::from(word(data, 0));
            match kind {
                ROW if word(data, 12) & 0x20 != 0 => looks.hidden_rows.push(first..=first),
                COLUMN_INFO if word(data, 8) & 0x01 != 0 => looks.hidden_columns.push(first..=word(data, 2).into()),
                _ => {}
            }
        }
        looks
    };
    Ok(names.iter().cloned().zip(starts.map(sheet)).collect())
}
