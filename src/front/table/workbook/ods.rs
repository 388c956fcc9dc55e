//! The looks of an ods workbook, by OpenDocument 1.3 part 3.

use calamine::Dimensions;
use rustc_hash::FxHashMap;

use super::looks::{AllLooks, Attributes, Damage, Looks, Piece, Runs, scan};

#[derive(Default)]
struct Style {
    parent: Option<String>,
    is_struck: Option<bool>,
    hides_table: bool,
}

#[derive(Default)]
struct Reader {
    styles: FxHashMap<String, Style>,
    open_style: Option<String>,
    sheets: Vec<(String, Looks)>,
    /// For each run of columns: the column after it, and the style of its cells.
    columns: Vec<(u32, Option<String>)>,
    row: u32,
    rows: u32,
    row_style: Option<String>,
    column: u32,
    repeats: u32,
    text: Runs,
    /// Whether the cell, and each span that is open in it, is struck out.
    struck: Vec<bool>,
    paragraphs: usize,
    is_in_paragraph: bool,
    is_in_comment: bool,
    lacks_value: bool,
}

pub(super) fn looks(bytes: &[u8]) -> Result<AllLooks, Damage> {
    let mut reader = Reader::default();
    for part in ["styles.xml", "content.xml"] {
        scan(bytes, part, &mut |piece| reader.take(piece))?;
    }
    Ok(reader.sheets.into_iter().collect())
}

fn is_hidden(line: Attributes<'_>) -> bool {
    line.text("visibility").is_some_and(|visibility| visibility != "visible")
}

impl Reader {
    fn is_struck(&self, style: Option<&String>) -> Option<bool> {
        let first = style.and_then(|name| self.styles.get(name));
        let chain = std::iter::successors(first, |style| self.styles.get(style.parent.as_ref()?));
        chain.take(32).find_map(|style| style.is_struck)
    }

    fn take(&mut self, piece: Piece<'_>) {
        match piece {
            Piece::Open("annotation", _) => self.is_in_comment = true,
            Piece::Close("annotation") => self.is_in_comment = false,
            _ if self.is_in_comment => {}
            Piece::Open("style", style) => {
                self.open_style = style.text("name");
                let parent = style.text("parent-style-name");
                self.styles.extend(self.open_style.clone().map(|name| (name, Style { parent, ..Style::default() })));
            }
            Piece::Close("style") => self.open_style = None,
            Piece::Open("text-properties" | "table-properties", properties) => {
                let Some(style) = self.open_style.as_ref().and_then(|name| self.styles.get_mut(name)) else { return };
                style.is_struck =
                    properties.text("text-line-through-style").map(|line| line != "none").or(style.is_struck);
                style.hides_table |= properties.flag("display") == Some(false);
            }
            Piece::Open("table", table) => {
                let style = table.text("style-name").and_then(|name| self.styles.get(&name));
                let looks = Looks { is_hidden: style.is_some_and(|style| style.hides_table), ..Looks::default() };
                self.sheets.extend(table.text("name").map(|name| (name, looks)));
                self.columns.clear();
                self.row = 0;
            }
            Piece::Open("p" | "span" | "s" | "line-break", _) | Piece::Close("p" | "span") | Piece::Text(_) => {
                self.text(piece)
            }
            other => self.layout(other),
        }
    }

    fn text(&mut self, piece: Piece<'_>) {
        let Some(&is_struck) = self.struck.last() else { return };
        match piece {
            Piece::Open("p", _) => {
                self.text.add(if self.paragraphs > 0 { "\n" } else { "" }, false);
                self.paragraphs += 1;
                self.is_in_paragraph = true;
                self.lacks_value = false;
            }
            Piece::Close("p") => self.is_in_paragraph = false,
            Piece::Open("span", span) => {
                self.struck.push(self.is_struck(span.text("style-name").as_ref()).unwrap_or(is_struck))
            }
            Piece::Close(_) => _ = self.struck.pop(),
            Piece::Open("s", _) => self.text.add(" ", is_struck),
            Piece::Open(..) => self.text.add("\n", false),
            Piece::Text(text) if self.is_in_paragraph => self.text.add(text, is_struck),
            Piece::Text(_) => {}
        }
    }

    fn layout(&mut self, piece: Piece<'_>) {
        let count = |attributes: Attributes<'_>, name: &str| attributes.number(name).unwrap_or(1).max(1);
        if let Piece::Open("table-cell" | "covered-table-cell", cell) = piece {
            let run = self.columns.partition_point(|(end, _)| *end <= self.column);
            let inherited = self.row_style.as_ref().or(self.columns.get(run).and_then(|(_, style)| style.as_ref()));
            self.struck = vec![self.is_struck(cell.text("style-name").as_ref().or(inherited)) == Some(true)];
        }
        let Some((_, looks)) = self.sheets.last_mut() else { return };
        match piece {
            Piece::Open("table-column", column) => {
                let first = self.columns.last().map_or(0, |(end, _)| *end);
                let end = first.saturating_add(count(column, "number-columns-repeated"));
                looks.hidden_columns.extend(is_hidden(column).then_some(first..=end - 1));
                self.columns.push((end, column.text("default-cell-style-name")));
            }
            Piece::Open("table-row", row) => {
                self.rows = count(row, "number-rows-repeated");
                self.row_style = row.text("default-cell-style-name");
                self.column = 0;
                looks.hidden_rows.extend(is_hidden(row).then_some(self.row..=self.row.saturating_add(self.rows - 1)));
            }
            Piece::Close("table-row") => self.row = self.row.saturating_add(self.rows),
            Piece::Open("table-cell" | "covered-table-cell", cell) => {
                self.repeats = count(cell, "number-columns-repeated");
                self.paragraphs = 0;
                self.lacks_value = cell.text("formula").is_some() && cell.text("value-type").is_none();
                let start = (self.row, self.column);
                let below = count(cell, "number-rows-spanned") - 1;
                let beside = count(cell, "number-columns-spanned") - 1;
                let end = (self.row.saturating_add(below), self.column.saturating_add(beside));
                looks.merged.extend((end != start).then_some(Dimensions { start, end }));
            }
            Piece::Close("table-cell" | "covered-table-cell") => {
                let text = std::mem::take(&mut self.text);
                let end = self.column.saturating_add(self.repeats);
                let copies = itertools::iproduct!(self.row..self.row.saturating_add(self.rows), self.column..end);
                // The size of the sheet with its repeats written out has been measured.
                if text.has_struck {
                    looks.struck.extend(copies.take(super::MOST_CELLS).map(|position| (position, text.kept.clone())));
                } else if self.lacks_value {
                    looks.unsaved.extend(copies.take(super::MOST_CELLS));
                }
                self.column = end;
                self.struck.clear();
            }
            _ => {}
        }
    }
}
