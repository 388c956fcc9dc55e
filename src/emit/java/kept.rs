//! Prints a file whose text was kept by `--keep-layout`, changing in that text only what has changed in the tree.
//!
//! The text is parsed again. If the trees differ, the back end prints both, and the difference between the two prints is
//! carried over to the text. What that gives must print as the tree does, so a slip here cannot change the program.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use itertools::{EitherOrBoth, Itertools};

use super::merge::Merge;
use crate::diagnostic::{Diagnostic, Place, Result, Source, fail};
use crate::front::java::{parse_file, words};
use crate::ir::{Attr, Ir, Node, NodeId, Tag, deeper};
use crate::passes::java::parenthesize;

const BYTE_ORDER_MARK: &str = "\u{FEFF}";
/// How many tokens around a change may lose a spelling that the tree does not record, such as an unusual order of
/// modifiers. Each is tried in turn.
const REACHES: [usize; 7] = [0, 4, 16, 64, 256, 1024, usize::MAX];
const WIDE: usize = 256;

/// Prints a file of another document, with no line wrapped.
type PrintOther<'a> = &'a dyn Fn(Ir, NodeId) -> Result<String>;

pub(in crate::emit) fn print(
    file: Node<'_>,
    print_own: &dyn Fn() -> Result<String>,
    print_other: PrintOther<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<String> {
    let kept = file.text(Attr::Layout);
    let written = kept.strip_prefix(BYTE_ORDER_MARK).unwrap_or(kept);
    let mark = &kept[..kept.len() - written.len()];
    let (original, id) = parse(written, file)
        .or_else(|_| fail(file.place(), "the `layout` of this file is not Java; a filter must leave it as it is"))?;
    if have_same_children(file, original.node(id)) {
        return Ok(kept.to_owned());
    }
    let before = print_other(original, id)?;
    let after = print_own()?;
    let wanted = meaning(&after);
    let is_right = |text: &str| {
        let printed = parse(text, file).and_then(|(ir, id)| print_other(ir, id));
        printed.is_ok_and(|printed| meaning(&printed) == wanted)
    };
    let merge = Merge::new(written, &before, &after);
    let attempts = merge.iter().flat_map(|merge| REACHES.map(|reach| (merge, reach)));
    let texts = attempts.map(|(merge, reach)| (merge.text(reach), reach)).dedup_by(|one, other| one.0 == other.0);
    let found = texts.into_iter().find(|(text, _)| is_right(text));
    if found.as_ref().is_none_or(|(_, reach)| *reach >= WIDE) {
        warnings.push(Diagnostic::warning(file.place(), "some of this file's layout away from the changes is lost"));
    }
    Ok(mark.to_owned() + &found.map_or(after, |(text, _)| text))
}

/// The tree that the back end would be given for `text`.
fn parse(text: &str, like: Node<'_>) -> Result<(Ir, NodeId)> {
    let mut ir = parse_file(text, Source::file(like.text(Attr::Name)))?;
    let file = ir.root().first().map_or(Ir::ROOT, Node::id);
    let program = ir.add_child(Ir::ROOT, Tag::JavaSourceProgram, Place::NONE, &[]);
    ir.append(program, file);
    parenthesize::run(&mut ir);
    Ok((ir, file))
}

/// The tokens of a text, and the words of its comments. Where a comment stands does not count.
fn meaning(text: &str) -> Option<(Vec<String>, String)> {
    let all = words(text)?.into_iter().map(|(_, word)| word);
    let (comments, code): (Vec<String>, Vec<String>) = all.partition(|word| super::merge::is_comment(word));
    Some((code, comments.iter().flat_map(|comment| comment.split_whitespace()).collect()))
}

fn have_same_children(one: Node<'_>, other: Node<'_>) -> bool {
    let is_same = |pair| matches!(pair, EitherOrBoth::Both(one, other) if are_same(one, other));
    one.children().zip_longest(other.children()).all(is_same)
}

/// `parsed` comes straight from the text, so it has nothing that `resolve` writes.
fn are_same(node: Node<'_>, parsed: Node<'_>) -> bool {
    let is_spelled =
        |(name, _): &(Attr, &str)| !matches!(name, Attr::Declares | Attr::Overrides | Attr::RefersTo | Attr::HasType);
    let own = || node.attrs().filter(is_spelled);
    node.tag() == parsed.tag()
        && (own().eq(parsed.attrs()) || own().sorted().eq(parsed.attrs().sorted()))
        && (node.first().or(parsed.first()).is_none() || deeper(|| have_same_children(node, parsed)))
}

/// The encoding in which a file was written.
pub(in crate::emit) fn encoding(file: Node<'_>) -> Result<&'static Encoding> {
    let Some(name) = file.attr(Attr::Encoding) else { return Ok(UTF_8) };
    Encoding::for_label_no_replacement(name.as_bytes())
        .map_or_else(|| fail(file.place(), format!("there is no encoding `{name}`")), Ok)
}

/// Java text as bytes, with a Unicode escape for each character that the encoding lacks.
pub(crate) fn encoded<'a>(text: &'a str, encoding: &'static Encoding) -> Cow<'a, [u8]> {
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return text.encode_utf16().flat_map(bytes).collect();
    }
    let (bytes, _, is_lossy) = encoding.encode(text);
    if !is_lossy {
        return bytes;
    }
    let spell = |c: String| if encoding.encode(&c).2 { super::verbatim::ascii(&c) } else { c };
    encoding.encode(&text.chars().map(String::from).map(spell).collect::<String>()).0.into_owned().into()
}
