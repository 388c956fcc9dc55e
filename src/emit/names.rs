//! Turns users' names into identifiers that are legal and distinct in a target language.

use rustc_hash::{FxHashMap, FxHashSet};

/// The identifiers given out in one file.
#[derive(Default)]
pub(super) struct Names {
    given: FxHashMap<(String, Vec<String>), String>,
    taken: FxHashSet<String>,
    suffixes: FxHashMap<String, usize>,
}

/// SPIN's buffers hold names of a few hundred bytes at most.
const LONGEST: usize = 48;

impl Names {
    /// Keeps `word` from being given out.
    pub(super) fn reserve(&mut self, word: &str) {
        self.taken.insert(word.to_owned());
    }

    /// The identifier of the thing that `prefix` and `key` name, spelled after `spelling`. Letters outside ASCII
    /// are kept with `unicode`, and otherwise transliterated.
    pub(super) fn identifier(&mut self, prefix: &str, key: Vec<String>, spelling: &str, unicode: bool) -> String {
        let key = (prefix.to_owned(), key);
        if let Some(known) = self.given.get(&key) {
            return known.clone();
        }
        let spelling = if unicode { spelling.to_owned() } else { deunicode::deunicode_with_tofu(spelling, "_") };
        let is_letter = |c: char| c.is_ascii_alphanumeric() || (unicode && is_settled_letter(c));
        let words: Vec<&str> = spelling.split(|c: char| !is_letter(c)).filter(|word| !word.is_empty()).collect();
        let mut stem: String = prefix.chars().chain(words.join("_").chars().take(LONGEST)).collect();
        if !stem.starts_with(char::is_alphabetic) {
            stem.insert(0, 'n');
        }
        let mut name = stem.clone();
        let suffix = self.suffixes.entry(stem.clone()).or_insert(1);
        while !self.taken.insert(name.clone()) {
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        self.given.insert(key, name.clone());
        name
    }
}

/// Letters that every Java release takes in an identifier: newer Unicode has more.
fn is_settled_letter(c: char) -> bool {
    c.is_alphabetic()
        && matches!(c, 'À'..='ɏ' | 'Α'..='ω' | 'Ѐ'..='џ' | '々' | 'ぁ'..='ゖ' | 'ァ'..='ヾ' | '一'..='龥' | '가'..='힣' | 'Ａ'..='ｚ' | 'ｦ'..='ﾝ')
}
