//! Indents Java text by its brackets and wraps its long lines, so that rules need only say where lines end.

use super::verbatim::characters;
use crate::ir::operator::Precedence;
use crate::ir::view::BinaryOp;

const WIDTH: usize = 120;
pub(super) const INDENT: usize = 4;
const CONTINUATION: usize = 8;
/// Indentation stops growing here, so that the size of the output is linear in the tree's.
const MAX_INDENT: usize = 100;

/// A bracket that is still open.
struct Frame {
    /// The indentation of the statement in which it opened.
    indent: usize,
    is_brace: bool,
    /// It has had a `case ...:` label, under which statements go one level deeper.
    has_label: bool,
}

/// A place where a line may be broken. The lowest rank is the best.
#[derive(Clone, Copy)]
struct Break {
    at: usize,
    rank: usize,
}

/// One line of the input, with any comment or text block that runs on from it.
#[derive(Default)]
struct Line {
    /// Where the code ends and a final comment starts.
    code_end: usize,
    end: usize,
    breaks: Vec<Break>,
    /// The block comments that span lines.
    comments: Vec<std::ops::Range<usize>>,
}

struct Layout {
    out: String,
    frames: Vec<Frame>,
    line: Line,
    /// The indentation of the output's last line.
    indent: usize,
}

pub(super) fn layout(mut text: &str, wraps: bool) -> String {
    let mut layout =
        Layout { out: String::with_capacity(text.len() * 5 / 4), frames: Vec::new(), line: Line::default(), indent: 0 };
    while !text.is_empty() {
        text = text.trim_start_matches([' ', '\t']);
        let indent = layout.indent_for(text);
        layout.scan(text, indent);
        let line = std::mem::take(&mut layout.line);
        if line.end > 0 {
            layout.start_line(indent);
            layout.wrap(text, &line, 0..line.code_end, if wraps { &line.breaks } else { &[] }, 0);
            layout.copy(text, &line, line.code_end..line.end);
        }
        layout.out.push('\n');
        text = text.get(line.end + 1..).unwrap_or_default();
        layout.line = line;
    }
    layout.out
}

fn is_label(line: &str) -> bool {
    line.starts_with("case ") || line.starts_with("default:")
}

impl Layout {
    fn indent_for(&self, line: &str) -> usize {
        let indent = match self.frames.last() {
            None => 0,
            Some(frame) if line.starts_with(['}', ')']) => frame.indent,
            Some(frame) if !frame.is_brace => frame.indent + CONTINUATION,
            Some(frame) => frame.indent + if frame.has_label && !is_label(line) { 2 * INDENT } else { INDENT },
        };
        indent.min(MAX_INDENT)
    }

    /// Finds the end of the first line of `text` and its breaks, and follows its brackets.
    fn scan(&mut self, text: &str, mut indent: usize) {
        let bytes = text.as_bytes();
        let line = &mut self.line;
        line.breaks.clear();
        line.comments.clear();
        let mut at = 0;
        let mut angles = 0;
        let mut code_end = None;
        let outer = self.frames.len();
        while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'\n') {
            let rank = |rank: usize| (self.frames.len() + angles) * 32 + rank;
            let next = bytes.get(at + 1).copied().unwrap_or(b'\n');
            let previous = bytes[at.saturating_sub(1)];
            match byte {
                b'/' if next == b'/' => {
                    code_end = Some(at);
                    at += text[at..].find('\n').unwrap_or(text.len() - at) - 1;
                }
                b'/' if next == b'*' => {
                    let end = text[at + 2..].find("*/").map_or(text.len(), |length| at + length + 4);
                    line.comments.push(at..end);
                    at = end - 1;
                }
                b'"' | b'\'' => at += literal_length(&text[at..]) - 1,
                b'(' | b'[' | b'{' => {
                    if byte == b'(' && next != b')' {
                        line.breaks.push(Break { at: at + 1, rank: rank(32 + 1) });
                    }
                    self.frames.push(Frame { indent, is_brace: byte == b'{', has_label: false });
                }
                b')' | b']' | b'}' => indent = self.frames.pop().map_or(0, |frame| frame.indent),
                // An operator has a space on each side; a bracket of type arguments does not.
                b'<' if next != b' ' && next != b'=' && next != b'<' => angles += 1,
                b'>' if previous != b' ' && previous != b'-' => angles = angles.saturating_sub(1),
                b';' if next == b' ' => line.breaks.push(Break { at: at + 2, rank: rank(0) }),
                b',' if next == b' ' => line.breaks.push(Break { at: at + 2, rank: rank(1) }),
                b'.' if previous == b')' => line.breaks.push(Break { at, rank: rank(30) }),
                b':' if next != b':'
                    && !matches!(previous, b' ' | b':')
                    && self.frames.len() == outer
                    && is_label(text) =>
                {
                    self.frames.last_mut().into_iter().for_each(|frame| frame.has_label = true);
                }
                b' ' => line.breaks.extend(
                    operator_break(&text[at + 1..])
                        .map(|(offset, level)| Break { at: at + 1 + offset, rank: rank(level) }),
                ),
                _ => {}
            }
            at += 1;
        }
        (line.code_end, line.end) = (code_end.unwrap_or(at), at);
        // A break just before a comment would move it away from what it is about.
        line.breaks.retain(|place| {
            place.at < line.code_end
                && !(text[place.at..].starts_with("/*")
                    && line.comments.iter().any(|comment| comment.start == place.at))
        });
    }

    fn start_line(&mut self, indent: usize) {
        self.indent = indent;
        self.out.extend(std::iter::repeat_n(' ', indent));
    }

    fn column(&self) -> usize {
        self.out.len() - self.out.rfind('\n').map_or(0, |end| end + 1)
    }

    /// Fills lines with the pieces between the best breaks, and wraps in turn each piece that is too long for one.
    fn wrap(&mut self, text: &str, line: &Line, range: std::ops::Range<usize>, breaks: &[Break], depth: usize) {
        let width = |range: &std::ops::Range<usize>| {
            text[range.clone()].split('\n').next().map_or(0, |first| first.trim_end().len())
        };
        if breaks.is_empty() || self.column() + range.len() <= WIDTH || self.column() + width(&range) <= WIDTH {
            return self.copy(text, line, range);
        }
        // Past a few levels any break will do, which bounds the work on deep nesting.
        let best = if depth < 6 { breaks.iter().map(|place| place.rank).min().unwrap_or_default() } else { usize::MAX };
        let indent = (self.indent + CONTINUATION).min(MAX_INDENT);
        let mut start = range.start;
        let mut was_wrapped = false;
        for piece in breaks
            .split_inclusive(|place| place.rank <= best)
            .chain(breaks.last().filter(|last| last.rank <= best).map(|_| &[][..]))
        {
            let (end, inner) = match piece.split_last() {
                Some((last, inner)) if last.rank <= best => (last.at, inner),
                _ => (range.end, piece),
            };
            let needed = width(&(start..end));
            let is_assigned = text[..start].ends_with("= ") && indent + needed > WIDTH;
            if start > range.start
                && (was_wrapped || self.column() + needed > WIDTH)
                && self.column() > indent
                && !is_assigned
            {
                self.out.truncate(self.out.trim_end_matches(' ').len());
                self.out.push('\n');
                self.start_line(indent);
            }
            let before = self.out.len();
            self.wrap(text, line, start..end, inner, depth + 1);
            (start, was_wrapped) = (end, self.out[before..].contains('\n'));
        }
    }

    /// Copies text, indenting the later lines of comments. Those of a text block are its value, and stay.
    fn copy(&mut self, text: &str, line: &Line, range: std::ops::Range<usize>) {
        let mut done = range.start;
        let later = &line.comments[line.comments.partition_point(|comment| comment.start < range.start)..];
        for comment in later.iter().take_while(|comment| comment.end <= range.end) {
            for (offset, _) in text[comment.clone()].match_indices('\n') {
                let after = comment.start + offset + 1;
                self.out.push_str(&text[done..after]);
                if !text[after..].starts_with('\n') {
                    self.start_line(self.indent);
                }
                done = after;
            }
        }
        self.out.push_str(&text[done..range.end]);
    }
}

/// Where to break at the word that starts `text`, and how loosely it binds.
fn operator_break(text: &str) -> Option<(usize, usize)> {
    if !text.starts_with(|first: char| first.is_ascii_punctuation() || matches!(first, 'e' | 'i' | 't' | 'p')) {
        return None;
    }
    let word = &text[..text.bytes().take(11).position(|byte| byte == b' ')?];
    match word {
        "extends" | "implements" | "permits" | "throws" => Some((0, 0)),
        "=" | "+=" | "->" => Some((word.len() + 1, 2)),
        "?" | ":" => Some((0, 3 + Precedence::Conditional as usize)),
        _ => BinaryOp::from_spelling(word).filter(|op| !op.is_jml()).map(|op| (0, 3 + op.precedence() as usize)),
    }
}

/// The length of the string, character or text block that starts `text`.
fn literal_length(text: &str) -> usize {
    let quote = text.chars().next();
    let count = if text.starts_with("\"\"\"") { 3 } else { 1 };
    let mut length = count;
    let mut is_escaped = false;
    let mut quotes = 0;
    for (character, spelling) in characters(&text[count..]) {
        if count == 1 && spelling == "\n" {
            break;
        }
        length += spelling.len();
        quotes = if character == quote && !is_escaped { quotes + 1 } else { 0 };
        if quotes == count {
            break;
        }
        is_escaped = !is_escaped && character == Some('\\');
    }
    length
}
