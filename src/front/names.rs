//! Looks up names as people type them: an exact name wins over one that differs in letter case, width or spaces.

use std::cmp::Reverse;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

/// What is left of a name without its letter case, width and spaces.
pub(crate) fn fold(name: &str) -> String {
    // Most cells hold only these, which normalising would not change.
    if name.chars().all(|c| c.is_ascii() || c == '→') {
        let mut folded = name.to_ascii_lowercase();
        if folded.bytes().any(|byte| byte <= b' ') {
            folded.retain(|c| !c.is_whitespace());
        }
        return folded;
    }
    name.nfkc().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect()
}

/// Names, each of which stands for a number. Several may stand for one.
#[derive(Clone, Default)]
pub(crate) struct Names {
    exact: FxHashMap<String, usize>,
    /// `None` where two names that stand for different numbers fold alike.
    folded: FxHashMap<String, Option<usize>>,
    longest: usize,
}

impl Names {
    /// Each name stands for its position.
    pub(crate) fn of<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        let mut all = Self::default();
        names.into_iter().enumerate().for_each(|(number, name)| _ = all.add(name.as_ref(), number));
        all
    }

    /// Adds a name, unless it is taken already.
    pub(crate) fn add(&mut self, name: &str, number: usize) -> bool {
        if self.exact.contains_key(name) {
            return false;
        }
        self.exact.insert(name.to_owned(), number);
        self.folded.entry(fold(name)).and_modify(|old| *old = old.filter(|&old| old == number)).or_insert(Some(number));
        self.longest = self.longest.max(name.chars().count());
        true
    }

    pub(crate) fn exact(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied()
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.exact(name).or_else(|| self.folded.get(&fold(name)).copied().flatten())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.exact.is_empty()
    }

    /// The most characters in a name.
    pub(crate) fn longest(&self) -> usize {
        self.longest
    }

    /// The names, in the order of their numbers.
    pub(crate) fn all(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.exact.iter().map(|(name, number)| (number, name.as_str())).collect();
        names.sort_unstable();
        names.into_iter().map(|(_, name)| name).collect()
    }
}

/// The names that would not be read as one word, such as `Wait Play`.
#[derive(Default)]
pub(crate) struct Phrases {
    all: Vec<String>,
    finder: Option<AhoCorasick>,
}

impl Phrases {
    pub(crate) fn new(names: impl Iterator<Item = String>) -> Self {
        let all: Vec<String> = names.unique().sorted_by_key(|name| Reverse(name.len())).collect();
        let build = || AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(&all);
        let finder = (!all.is_empty()).then(|| build().expect("the limit on cells keeps the automaton small enough"));
        Self { all, finder }
    }

    /// Those that occur in `text`, longest first.
    pub(crate) fn within(&self, text: &str) -> Vec<String> {
        let found = self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(text));
        found.map(|found| found.pattern().as_usize()).sorted().dedup().map(|index| self.all[index].clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_name_wins() {
        let names = Names::of(["stop", "Stop", "電源 OFF"]);
        assert_eq!(["Stop", "STOP", "電源ｏｆｆ"].map(|name| names.find(name)), [Some(1), None, Some(2)]);
    }
}
