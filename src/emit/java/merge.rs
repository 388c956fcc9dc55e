//! A three-way merge of Java's tokens: what changed between two prints of a file is changed in the author's text.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::layout::INDENT;
use crate::front::java::words;

/// The reach from which a comment may move to where the back end prints it.
const COMMENTS_MOVE: usize = 16;

pub(super) fn is_comment(word: &str) -> bool {
    word.starts_with("//") || word.starts_with("/*")
}

/// A text as its tokens and comments. The last token is empty, and stands for the end.
struct Tokens<'a> {
    text: &'a str,
    spans: Vec<Range<usize>>,
    /// Equal for tokens that mean the same.
    keys: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    Nothing,
    Space,
    Line,
}

impl<'a> Tokens<'a> {
    fn new(text: &'a str, known: &mut FxHashMap<String, usize>) -> Option<Self> {
        let mut tokens = Self { text, spans: Vec::new(), keys: Vec::new() };
        for (span, word) in words(text)?.into_iter().chain([(text.len()..text.len(), String::new())]) {
            let key = match word {
                _ if is_comment(&word) => word.split_whitespace().join(" "),
                _ if word.contains('\r') => word.replace("\r\n", "\n").replace('\r', "\n"),
                _ => word,
            };
            let next = known.len();
            tokens.keys.push(*known.entry(key).or_insert(next));
            tokens.spans.push(span);
        }
        Some(tokens)
    }

    fn word(&self, token: usize) -> &'a str {
        &self.text[self.spans[token].clone()]
    }

    /// The white space before a token.
    fn gap(&self, token: usize) -> &'a str {
        &self.text[token.checked_sub(1).map_or(0, |previous| self.spans[previous].end)..self.spans[token].start]
    }

    fn kind_of_gap(&self, token: usize) -> Gap {
        match self.gap(token) {
            "" => Gap::Nothing,
            gap if indentation(gap).is_some() => Gap::Line,
            _ => Gap::Space,
        }
    }

    fn has_blank_line(&self, token: usize) -> bool {
        self.gap(token).matches('\n').count() > 1
    }

    /// The first token of each line, and then the number of tokens.
    fn line_starts(&self) -> Vec<usize> {
        let starts = (0..self.keys.len()).filter(|&token| token == 0 || self.kind_of_gap(token) == Gap::Line);
        starts.chain([self.keys.len()]).collect()
    }

    fn lines(&self, starts: &[usize]) -> Vec<&[usize]> {
        starts.windows(2).map(|line| &self.keys[line[0]..line[1]]).collect()
    }
}

/// What follows the last line break, if there is one.
fn indentation(gap: &str) -> Option<&str> {
    gap.rsplit_once(['\n', '\r']).map(|(_, last)| last)
}

/// A token of the result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Item {
    /// Of the author's text.
    Kept(usize),
    /// Of the new print.
    New(usize),
}

pub(super) struct Merge<'a> {
    written: Tokens<'a>,
    before: Tokens<'a>,
    after: Tokens<'a>,
    /// The runs in which `written` and `before` agree, and those in which they do not.
    runs: Vec<(DiffTag, Range<usize>, Range<usize>)>,
    /// By token of `written`: the same token in `before`.
    printed: Vec<Option<usize>>,
    /// By token of `before`: the same token in `after`, and the new ones that come just before it.
    fates: Vec<Option<usize>>,
    inserted: Vec<Range<usize>>,
    /// The tokens of `before` that are gone or have new ones before them, in order.
    changes: Vec<usize>,
}

impl<'a> Merge<'a> {
    /// `None` if one of the texts is not made of Java's tokens.
    pub(super) fn new(written: &'a str, before: &'a str, after: &'a str) -> Option<Self> {
        let mut known = FxHashMap::default();
        let written = Tokens::new(written, &mut known)?;
        let before = Tokens::new(before, &mut known)?;
        let after = Tokens::new(after, &mut known)?;
        let runs = differences(&written.keys, &before.keys);
        let mut printed = vec![None; written.keys.len()];
        for (_, own, other) in runs.iter().filter(|(tag, ..)| *tag == DiffTag::Equal) {
            own.clone().zip(other.clone()).for_each(|(own, other)| printed[own] = Some(other));
        }
        let fates = fates(&before, &after);
        let mut inserted = vec![0..0; fates.len()];
        let mut next = 0;
        let mut first_gone = 0;
        for (token, fate) in fates.iter().enumerate().filter_map(|(token, fate)| Some((token, (*fate)?))) {
            inserted[first_gone] = next..fate;
            next = fate + 1;
            first_gone = token + 1;
        }
        let changes = (0..fates.len()).filter(|&token| fates[token].is_none() || !inserted[token].is_empty()).collect();
        Some(Self { written, before, after, runs, printed, fates, inserted, changes })
    }

    /// The merged text. Within `reach` tokens of a change, the printed spelling wins over the author's.
    pub(super) fn text(&self, reach: usize) -> String {
        Writer::new(self).write(&self.items(reach))
    }

    fn items(&self, reach: usize) -> Vec<Item> {
        let mut items = Vec::new();
        let new_before = |token: usize| self.inserted[token].clone().map(Item::New);
        for (tag, own, printed) in &self.runs {
            if *tag == DiffTag::Equal {
                for (own, token) in own.clone().zip(printed.clone()) {
                    items.extend(new_before(token).chain(self.fates[token].map(|_| Item::Kept(own))));
                }
            } else if self.gives_way(own, printed, reach) {
                for token in printed.clone() {
                    items.extend(new_before(token).chain(self.fates[token].map(Item::New)));
                }
            } else {
                items.extend(printed.clone().take(1).flat_map(new_before).chain(own.clone().map(Item::Kept)));
            }
        }
        items
    }

    /// Whether the author's tokens `own`, which are printed as others, must be replaced.
    fn gives_way(&self, own: &Range<usize>, printed: &Range<usize>, reach: usize) -> bool {
        let is_gone = |token: usize| self.fates[token].is_none();
        let is_changed =
            printed.clone().any(is_gone) || printed.clone().skip(1).any(|at| !self.inserted[at].is_empty());
        let is_in_a_hole =
            printed.is_empty() && printed.start > 0 && is_gone(printed.start - 1) && is_gone(printed.end);
        let nearest = self.changes.partition_point(|&change| change < printed.start.saturating_sub(reach));
        let is_near = self.changes.get(nearest).is_some_and(|&change| change <= printed.end.saturating_add(reach));
        let own_words = own.clone().map(|token| self.written.word(token));
        let are_comments = own_words.chain(printed.clone().map(|token| self.before.word(token))).all(is_comment);
        is_changed || is_in_a_hole || is_near && reach >= if are_comments { COMMENTS_MOVE } else { 1 }
    }
}

/// The runs in which two lists of tokens agree or differ. The tokens for the end always agree.
fn differences(one: &[usize], other: &[usize]) -> Vec<(DiffTag, Range<usize>, Range<usize>)> {
    let last = (DiffTag::Equal, one.len() - 1..one.len(), other.len() - 1..other.len());
    let mut runs = Vec::new();
    let mut done = (0, 0);
    for operation in capture_diff_slices(Algorithm::Myers, &one[..last.1.start], &other[..last.2.start]) {
        let (tag, own, others) = operation.as_tag_tuple();
        let end = (done.0 + own.len(), done.1 + others.len());
        runs.push((tag, done.0..end.0, done.1..end.1));
        done = end;
    }
    runs.push(last);
    runs
}

/// For each token of `before`, the same token in `after`. Lines are matched first, so that a new statement is not made of
/// the pieces of its neighbours.
fn fates(before: &Tokens<'_>, after: &Tokens<'_>) -> Vec<Option<usize>> {
    let old_starts = before.line_starts();
    let new_starts = after.line_starts();
    let mut fates = vec![None; before.keys.len()];
    for hunk in capture_diff_slices(Algorithm::Patience, &before.lines(&old_starts), &after.lines(&new_starts)) {
        let (DiffTag::Equal | DiffTag::Replace, old, new) = hunk.as_tag_tuple() else { continue };
        let old = old_starts[old.start]..old_starts[old.end];
        let new = new_starts[new.start]..new_starts[new.end];
        for run in capture_diff_slices(Algorithm::Myers, &before.keys[old.clone()], &after.keys[new.clone()]) {
            if let (DiffTag::Equal, own, other) = run.as_tag_tuple() {
                own.zip(other).for_each(|(own, other)| fates[old.start + own] = Some(new.start + other));
            }
        }
    }
    fates[before.keys.len() - 1] = Some(after.keys.len() - 1);
    fates
}

/// Puts white space between the items: the author's where it still fits, and otherwise the back end's in the author's style.
struct Writer<'a> {
    merge: &'a Merge<'a>,
    out: String,
    line_break: &'static str,
    /// The author's indentation for each of the back end's, as last seen.
    indents: BTreeMap<usize, &'a str>,
    /// The author's first token that has been neither written nor passed.
    next: usize,
    /// The gap before that token went before the new tokens that are being written.
    is_lent: bool,
    /// A blank line went before them too.
    is_set_apart: bool,
}

impl<'a> Writer<'a> {
    fn new(merge: &'a Merge<'a>) -> Self {
        let text = merge.written.text;
        let line_break = ["\r\n", "\n", "\r"].into_iter().min_by_key(|end| text.find(end).unwrap_or(usize::MAX));
        let line_break = line_break.filter(|end| text.contains(end)).unwrap_or("\n");
        let mut writer = Self {
            merge,
            out: String::new(),
            line_break,
            indents: BTreeMap::new(),
            next: 0,
            is_lent: false,
            is_set_apart: false,
        };
        (0..merge.printed.len()).rev().for_each(|token| writer.learn(token));
        writer
    }

    fn learn(&mut self, token: usize) {
        let Merge { written, before, printed, .. } = self.merge;
        let theirs = printed[token].and_then(|printed| indentation(before.gap(printed)));
        if let Some((theirs, own)) = theirs.zip(indentation(written.gap(token)))
            && !is_comment(written.word(token))
        {
            self.indents.insert(theirs.len(), own);
        }
    }

    fn write(mut self, items: &[Item]) -> String {
        let Merge { written, after, .. } = self.merge;
        let kept = |item: &Item| if let Item::Kept(token) = item { Some(*token) } else { None };
        let mut previous_word = "";
        for (index, &item) in items.iter().enumerate() {
            let follows_new = index > 0 && kept(&items[index - 1]).is_none();
            let (gap, word) = match item {
                Item::Kept(token) if token == self.next && !follows_new => {
                    (written.gap(token).into(), written.word(token))
                }
                Item::Kept(token) => (self.before_kept(token, follows_new, previous_word), written.word(token)),
                Item::New(token) if follows_new => (self.restyled(token), after.word(token)),
                Item::New(token) => (self.before_new(token, items[index..].iter().find_map(kept)), after.word(token)),
            };
            let is_letter = |c: char| c.is_alphanumeric() || "_$".contains(c);
            if previous_word.starts_with("//") && indentation(&gap).is_none() && !word.is_empty() {
                self.out += self.line_break;
            } else if gap.is_empty() && previous_word.ends_with(is_letter) && word.starts_with(is_letter) {
                self.out += " ";
            }
            self.out += &gap;
            match item {
                Item::Kept(token) => {
                    self.out += word;
                    self.learn(token);
                    self.next = token + 1;
                    self.is_lent = false;
                }
                Item::New(token) => self.write_new(token),
            }
            previous_word = word;
        }
        self.out
    }

    /// The later lines of a comment are indented as its first is. Those of a text block are its value.
    fn write_new(&mut self, token: usize) {
        let word = self.merge.after.word(token);
        let mut lines = word.split('\n');
        self.out += lines.next().unwrap_or_default();
        let theirs = indentation(self.merge.after.gap(token)).filter(|_| is_comment(word));
        for line in lines {
            let rest = theirs.and_then(|theirs| Some(self.indent(theirs.len()) + line.strip_prefix(theirs)?));
            self.out.extend([self.line_break, rest.as_deref().unwrap_or(line)]);
        }
    }

    /// Whether the author's gap before `own` stood where the back end puts a gap like that before `new`.
    fn fits(&self, own: usize, new: usize) -> bool {
        let Merge { before, after, printed, .. } = self.merge;
        printed[own].is_some_and(|printed| before.kind_of_gap(printed) == after.kind_of_gap(new))
    }

    fn fate(&self, own: usize) -> Option<usize> {
        self.merge.fates[self.merge.printed[own]?]
    }

    /// The gap before one of the author's tokens, after some that are gone or new.
    fn before_kept(&self, token: usize, follows_new: bool, previous_word: &str) -> String {
        let Merge { written, after, .. } = self.merge;
        let own = written.gap(token);
        let first = written.gap(self.next);
        let Some(new) = self.fate(token) else {
            return if follows_new || indentation(own).is_some() { own } else { first }.to_owned();
        };
        let is_closing = written.word(token) == "}";
        if follows_new && token == self.next && self.is_lent {
            // The blank line before a member belongs before its new annotation.
            if self.is_set_apart && !after.has_blank_line(new) {
                return self.restyled(new);
            }
            let rest = own.find(['\r', '\n']).map_or(own, |start| &own[start..]);
            return if after.kind_of_gap(new) == Gap::Line && !own.is_empty() {
                rest.into()
            } else {
                self.restyled(new)
            };
        }
        if !(self.fits(token, new) || is_closing && !follows_new && indentation(own).is_some()) {
            return if !follows_new && self.fits(self.next, new) { first.to_owned() } else { self.restyled(new) };
        }
        let (false, Some(indent), Some(passed)) = (follows_new, indentation(own), indentation(first)) else {
            return own.to_owned();
        };
        // Lines are gone. Of the blank lines before and after them, those on one side stay.
        let breaks = |gap: &str| gap.matches(self.line_break).count();
        let is_at_an_edge = is_closing || previous_word == "{" || written.word(token).is_empty();
        let keeps_first = if is_at_an_edge { breaks(first) <= breaks(own) } else { breaks(first) >= breaks(own) };
        if keeps_first { [&first[..first.len() - passed.len()], indent].concat() } else { own.to_owned() }
    }

    /// The gap before the first of some new tokens, after which comes the author's token `following`.
    fn before_new(&mut self, token: usize, following: Option<usize>) -> String {
        let Merge { written, after, .. } = self.merge;
        if !self.fits(self.next, token) {
            return self.restyled(token);
        }
        let own = written.gap(self.next);
        self.is_lent = following == Some(self.next);
        self.is_set_apart = after.has_blank_line(token);
        let starts_line = |new: usize| after.kind_of_gap(new) == Gap::Line;
        let are_whole_lines = self.is_lent && starts_line(token) && self.fate(self.next).is_some_and(starts_line);
        match own.find(['\r', '\n']) {
            Some(end) if are_whole_lines => own[..end].to_owned() + &self.restyled(token),
            None if are_whole_lines && own.is_empty() => self.restyled(token),
            _ => own.to_owned(),
        }
    }

    /// The back end's gap before a token, with the author's line breaks and indentation.
    fn restyled(&self, token: usize) -> String {
        let gap = self.merge.after.gap(token);
        match indentation(gap) {
            Some(indent) => self.line_break.repeat(gap.matches('\n').count()) + &self.indent(indent.len()),
            None => gap.to_owned(),
        }
    }

    fn indent(&self, width: usize) -> String {
        let unit = self.indents.get(&INDENT).map_or(" ".repeat(INDENT), |&unit| unit.to_owned());
        let (known, own) = self.indents.range(..=width).next_back().map_or((0, ""), |(known, own)| (*known, *own));
        own.to_owned() + &unit.repeat((width - known) / INDENT)
    }
}
