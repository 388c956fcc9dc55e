//! The looks of an xlsx workbook, by ECMA-376 part 1, section 18.

use rustc_hash::FxHashMap;

use super::looks::{AllLooks, Attributes, Damage, Looks, Piece, Position, Runs, scan};

/// A string, as its runs. A run with no font of its own has the cell's, which may be struck out.
#[derive(Default)]
struct Rich {
    runs: Vec<(String, Option<bool>)>,
    is_in_text: bool,
    /// A reading guide, which is not a part of the text.
    is_phonetic: bool,
}

impl Rich {
    fn take(&mut self, piece: &Piece<'_>) {
        match (piece, self.runs.last_mut()) {
            (Piece::Open("rPh", _), _) => self.is_phonetic = true,
            (Piece::Close("rPh"), _) => self.is_phonetic = false,
            _ if self.is_phonetic => {}
            (Piece::Open("r" | "si" | "is", _), _) => self.runs.push((String::new(), None)),
            (Piece::Open("rPr", _), Some(run)) => run.1 = Some(false),
            (Piece::Open("strike", attributes), Some(run)) => run.1 = Some(is_on(*attributes)),
            (Piece::Open("t", _), _) => self.is_in_text = true,
            (Piece::Close("t"), _) => self.is_in_text = false,
            (Piece::Text(text), Some(run)) if self.is_in_text => run.0 += text,
            _ => {}
        }
    }

    fn seen(&self, is_cell_struck: bool) -> Runs {
        let mut seen = Runs::default();
        self.runs.iter().for_each(|(text, own)| seen.add(text, own.unwrap_or(is_cell_struck)));
        seen
    }

    fn has_fonts(&self) -> bool {
        self.runs.iter().any(|(_, own)| own.is_some())
    }
}

fn is_on(attributes: Attributes<'_>) -> bool {
    attributes.flag("val").unwrap_or(true)
}

pub(super) fn looks(bytes: &[u8]) -> Result<AllLooks, Damage> {
    let mut book = "xl/workbook.xml".to_owned();
    scan(bytes, "_rels/.rels", &mut |piece| {
        if let Piece::Open("Relationship", link) = piece
            && link.text("Type").is_some_and(|kind| kind.ends_with("/officeDocument"))
            && let Some(target) = link.text("Target")
        {
            book = target.trim_start_matches('/').to_owned();
        }
    })?;
    let (folder, name) = book.split_at(book.rfind('/').map_or(0, |slash| slash + 1));
    // By id, and by the last word of the type.
    let mut parts = FxHashMap::default();
    scan(bytes, &format!("{folder}_rels/{name}.rels"), &mut |piece| {
        if let Piece::Open("Relationship", link) = piece
            && let Some(target) = link.text("Target")
        {
            let path = target.strip_prefix('/').map_or_else(|| format!("{folder}{target}"), str::to_owned);
            let kind = link.text("Type").and_then(|kind| Some(kind.rsplit_once('/')?.1.to_owned()));
            parts.extend(link.text("Id").into_iter().chain(kind).map(|key| (key, path.clone())));
        }
    })?;
    let part = |kind: &str| parts.get(kind).cloned().unwrap_or_else(|| format!("{folder}{kind}.xml"));
    let styles = struck_styles(bytes, &part("styles"))?;
    let strings = rich_strings(bytes, &part("sharedStrings"))?;
    let mut sheets = Vec::new();
    let mut is_uncalculated = false;
    scan(bytes, &book, &mut |piece| match piece {
        Piece::Open("sheet", sheet) => sheets.extend(sheet.text("name").zip(sheet.text("id"))),
        Piece::Open("calcPr", calculation) => is_uncalculated = calculation.flag("fullCalcOnLoad") == Some(true),
        _ => {}
    })?;
    sheets
        .into_iter()
        .map(|(name, id)| Ok((name, sheet(bytes, &part(&id), &styles, &strings, is_uncalculated)?)))
        .collect()
}

/// By the number of a cell's style: whether its font is struck out.
fn struck_styles(bytes: &[u8], part: &str) -> Result<Vec<bool>, Damage> {
    let mut fonts = Vec::new();
    let mut styles = Vec::new();
    let mut list = None;
    scan(bytes, part, &mut |piece| match (piece, list) {
        (Piece::Open("fonts", _), _) => list = Some("fonts"),
        (Piece::Open("cellXfs", _), _) => list = Some("cellXfs"),
        (Piece::Close("fonts" | "cellXfs"), _) => list = None,
        (Piece::Open("font", _), Some("fonts")) => fonts.push(false),
        (Piece::Open("strike", strike), Some("fonts")) => {
            fonts.last_mut().into_iter().for_each(|font| *font = is_on(strike))
        }
        (Piece::Open("xf", style), Some("cellXfs")) => {
            styles.push(fonts.get(style.number("fontId").unwrap_or(0) as usize) == Some(&true))
        }
        _ => {}
    })?;
    Ok(styles)
}

/// By number, the shared strings in which some run has a font of its own.
fn rich_strings(bytes: &[u8], part: &str) -> Result<FxHashMap<u32, Rich>, Damage> {
    let mut strings = FxHashMap::default();
    let mut number = 0;
    let mut current = Rich::default();
    scan(bytes, part, &mut |piece| {
        current.take(&piece);
        if let Piece::Close("si") = piece {
            strings.extend(Some(std::mem::take(&mut current)).filter(Rich::has_fonts).map(|rich| (number, rich)));
            number += 1;
        }
    })?;
    Ok(strings)
}

/// A `c` element, as far as it has been read.
#[derive(Default)]
struct OpenCell {
    is_struck: bool,
    kind: Option<String>,
    has_formula: bool,
    /// The workbook asks to be calculated when it is opened.
    is_uncalculated: bool,
    value: Option<String>,
    is_in_value: bool,
    inline: Rich,
}

impl OpenCell {
    fn close(self, position: Position, strings: &FxHashMap<u32, Rich>, looks: &mut Looks) {
        // Only text can be an empty result. Libraries that cannot calculate write 0 in its place.
        let is_saved = match self.value.as_deref() {
            None => false,
            Some("" | "0") if self.is_uncalculated => false,
            Some("") => self.kind.as_deref() == Some("str"),
            Some(_) => true,
        };
        let shared = self
            .value
            .as_ref()
            .filter(|_| self.kind.as_deref() == Some("s"))
            .and_then(|number| strings.get(&number.parse().ok()?));
        let seen = match shared.or(Some(&self.inline).filter(|inline| !inline.runs.is_empty())) {
            Some(rich) => rich.seen(self.is_struck),
            None if self.has_formula && !is_saved && !self.is_struck => return looks.unsaved.push(position),
            None => Runs { kept: String::new(), has_struck: self.is_struck },
        };
        looks.struck.extend(seen.has_struck.then_some((position, seen.kept)));
    }
}

/// The column of `AB12`, from 0.
fn column_of(address: &str) -> Option<u32> {
    let letters = address.bytes().take_while(u8::is_ascii_uppercase).take(4);
    letters.fold(0_u32, |number, letter| number * 26 + u32::from(letter - b'A') + 1).checked_sub(1)
}

fn sheet(
    bytes: &[u8],
    part: &str,
    styles: &[bool],
    strings: &FxHashMap<u32, Rich>,
    is_uncalculated: bool,
) -> Result<Looks, Damage> {
    let mut looks = Looks::default();
    // Both count from 1 here, so that an element with no address is the one after the last.
    let mut row = 0_u32;
    let mut column = 0_u32;
    let mut cell = OpenCell::default();
    scan(bytes, part, &mut |piece| match piece {
        Piece::Open("col", columns) if columns.flag("hidden") == Some(true) => {
            let ends = columns.number("min").zip(columns.number("max"));
            looks.hidden_columns.extend(ends.map(|(first, last)| first.saturating_sub(1)..=last.saturating_sub(1)));
        }
        Piece::Open("row", line) => {
            row = line.number("r").unwrap_or(row.saturating_add(1)).max(1);
            column = 0;
            looks.hidden_rows.extend((line.flag("hidden") == Some(true)).then_some(row - 1..=row - 1));
        }
        Piece::Open("c", attributes) => {
            column = attributes.text("r").and_then(|address| column_of(&address)).unwrap_or(column) + 1;
            let is_struck = styles.get(attributes.number("s").unwrap_or(0) as usize) == Some(&true);
            cell = OpenCell { is_struck, is_uncalculated, kind: attributes.text("t"), ..OpenCell::default() };
        }
        Piece::Open("f", _) => cell.has_formula = true,
        Piece::Open("v", _) => {
            cell.value = Some(String::new());
            cell.is_in_value = true;
        }
        Piece::Close("v") => cell.is_in_value = false,
        Piece::Text(text) if cell.is_in_value => cell.value.get_or_insert_default().push_str(text),
        Piece::Close("c") => {
            std::mem::take(&mut cell).close((row.saturating_sub(1), column.saturating_sub(1)), strings, &mut looks)
        }
        other => cell.inline.take(&other),
    })?;
    Ok(looks)
}
