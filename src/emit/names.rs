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

    /// The identifier of the thing that `prefix` and `key` name, spelled after `spelling`.
    pub(super) fn identifier(&mut self, prefix: &str, key: Vec<String>, spelling: &str, letters: Letters) -> String {
        let key = (prefix.to_owned(), key);
        if let Some(known) = self.given.get(&key) {
            return known.clone();
        }
        let is_letter = |c: char| c.is_ascii_alphanumeric() || letters.has(c);
        let spelling = match letters {
            Letters::Ascii => deunicode::deunicode_with_tofu(spelling, "_"),
            Letters::Java => spelling.to_owned(),
            Letters::C99 => spelling.chars().map(|c| nearest(c, is_letter(c))).collect(),
        };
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

/// The letters outside ASCII that an identifier keeps.
#[derive(Clone, Copy)]
pub(super) enum Letters {
    /// None: they are transliterated.
    Ascii,
    /// Those that every Java release takes. Newer Unicode has more.
    Java,
    /// The Latin, Greek, Cyrillic, Japanese, Chinese and Korean ones of C99's annex D. Others are transliterated.
    C99,
}

impl Letters {
    fn has(self, c: char) -> bool {
        c.is_alphabetic()
            && match self {
                Self::Ascii => false,
                Self::Java => {
                    matches!(c, 'À'..='ɏ' | 'Α'..='ω' | 'Ѐ'..='џ' | '々' | 'ぁ'..='ゖ' | 'ァ'..='ヾ' | '一'..='龥' | '가'..='힣' | 'Ａ'..='ｚ' | 'ｦ'..='ﾝ')
                }
                Self::C99 => {
                    matches!(c, 'À'..='ǵ' | 'Α'..='ώ' | 'Ё' | 'А'..='я' | 'ё' | '々' | 'ぁ'..='ん' | 'ァ'..='ヶ' | 'ー' | '一'..='龥' | '가'..='힣')
                }
            }
    }
}

/// A letter as it is if it is kept, and otherwise in ASCII.
fn nearest(c: char, is_kept: bool) -> String {
    match deunicode::deunicode_char(c) {
        Some(ascii) if !is_kept && c.is_alphanumeric() => ascii.to_owned(),
        _ => c.to_string(),
    }
}
