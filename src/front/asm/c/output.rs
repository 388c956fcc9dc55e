//! Turns the line information in GCC's assembler output into line markers, and drops what is for a debugger.

use rustc_hash::FxHashMap;

use super::{MARK, marker};
use crate::diagnostic::{Place, Source};
use crate::front::asm::lines::COMPILED;

/// How the labels start that only a debugger's tables name.
const DEBUG_LABELS: [&str; 8] = [".LFB", ".LFE", ".LBB", ".LBE", ".LBI", ".LVL", ".Ltext", ".Letext"];

/// `places` are those of the marks in inline assembler.
pub(super) fn with_places(output: &str, places: &[Place], source: Source) -> String {
    let mut files: FxHashMap<String, Source> = FxHashMap::default();
    let mut place = Place::point(source, 1, 1);
    let mut is_compiled = true;
    let mut is_for_debugger = false;
    let mut kept: Vec<(Place, bool, String)> = Vec::new();
    for line in output.lines() {
        let mut line = line.to_owned();
        while let Some((before, rest)) = line.split_once(MARK)
            && let Some((index, after)) = rest.split_once("*/")
        {
            place = index.parse().ok().and_then(|index: usize| places.get(index).copied()).unwrap_or(place);
            is_compiled = false;
            line = format!("{before}{after}");
        }
        let mut words = line.split_whitespace();
        match (words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
            (".loc", file) => {
                let number = words.next().and_then(|number| number.parse().ok()).unwrap_or(place.line);
                place = Place::point(files.get(file).copied().unwrap_or(source), number, 1);
                is_compiled = true;
                // The label of a function comes before the line that says where it is.
                kept.last_mut().filter(|last| last.2.ends_with(':')).into_iter().for_each(|last| last.0 = place);
            }
            (".file", _) => files.extend(file_of(&line)),
            // GCC's own markers, around inline assembler.
            ("@" | "#", number) if number.parse::<u32>().is_ok() => is_compiled |= number == "0",
            (".section", name) if name.starts_with(".debug") => is_for_debugger = true,
            (first, _) if first.starts_with(".cfi_") || DEBUG_LABELS.iter().any(|label| first.starts_with(label)) => {}
            (first, _) => {
                is_for_debugger &= !matches!(first, ".section" | ".text" | ".data" | ".bss");
                if !is_for_debugger && !first.is_empty() {
                    kept.push((place, is_compiled, line));
                }
            }
        }
    }
    let placed =
        |(place, is_compiled, line)| format!("{}{}\n{line}\n", marker(place), if is_compiled { COMPILED } else { "" });
    kept.into_iter().map(placed).collect()
}

/// The number and the path in `.file 1 "path"`.
fn file_of(line: &str) -> Option<(String, Source)> {
    let (head, quoted) = line.split_once('"')?;
    let number = head.split_whitespace().nth(1)?;
    Some((number.to_owned(), Source::file(&unescaped(quoted.strip_suffix('"')?))))
}

/// GCC writes a byte outside ASCII as three octal digits.
fn unescaped(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = text.as_bytes();
    loop {
        rest = match rest {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                bytes.push((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'));
                after
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                bytes.push(*byte);
                after
            }
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
    }
}
