//! The marks and captions that tables use, in the spellings that teams give them.

use crate::front::expr::narrow;
use crate::front::names::fold;

/// Longest first, where one begins another.
pub(super) const ARROWS: [&str; 14] = ["-->", "==>", "->", "=>", "#>", "ー>", "―>", "→", "⇒", "⇨", "➡", "➔", "⟶", "￫"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Ignored,
    Impossible,
    /// A dash, or nothing.
    Blank,
}

/// The mark that `text` is, perhaps in parentheses or with a remark in parentheses after it.
pub(super) fn mark(text: &str) -> Option<Mark> {
    let text: String = text.chars().map(narrow).filter(|c| !c.is_whitespace()).collect();
    let bare = match text.strip_suffix(')').and_then(|text| text.split_once('(')) {
        Some(("", inner)) => inner,
        Some((before, remark)) if !remark.is_empty() && !before.eq_ignore_ascii_case("x") => before,
        _ => &text,
    };
    match bare {
        "/" | "∕" | "⁄" | "╱" => Some(Mark::Ignored),
        "×" | "x" | "X" | "✕" | "✖" | "✗" | "✘" | "☓" | "╳" | "❌" | "⨯" => Some(Mark::Impossible),
        _ if let Some(mark) = mark_in_words(bare) => Some(mark),
        _ => bare.chars().all(|c| "-‐‑‒–—―ー─━ｰ".contains(c)).then_some(Mark::Blank),
    }
}

fn mark_in_words(text: &str) -> Option<Mark> {
    const IGNORED: &str = "ignore ignored nochange unchanged noop nop notransition donothing nothing 無視 無視する 何もしない なにもしない 変化なし 変更なし 遷移なし 遷移しない 処理なし";
    const IMPOSSIBLE: &str = "can'thappen cannothappen canthappen impossible notallowed 不可 遷移不可 ありえない あり得ない 起こらない 発生しない";
    let word = Word::new(if text.len() <= 24 { text } else { "" });
    let kinds = [
        ("n/a n.a na notapplicable 該当なし 対象外", Mark::Blank),
        (IGNORED, Mark::Ignored),
        (IMPOSSIBLE, Mark::Impossible),
    ];
    kinds.into_iter().find(|(words, _)| word.is_in(words)).map(|(_, mark)| mark)
}

/// Whether the text says that the state stays as it is.
pub(super) fn is_stay(text: &str) -> bool {
    let text = text.trim_matches(['(', ')', '（', '）']);
    is_one_of(text, "same samestate stay stays self remain none 維持 現状維持 そのまま 自己遷移 なし")
}

/// Whether the text is nothing but a reference to a note, such as `*2`, `※1`, `[3]` or `(note 4)`.
pub(super) fn is_footnote(text: &str) -> bool {
    const RAISED: &str = "¹²³⁴⁵⁶⁷⁸⁹⁰";
    let text: String = text.chars().map(narrow).filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect();
    let inner = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(&text);
    let is_number = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || RAISED.contains(c));
    let signed = inner.trim_start_matches(['*', '※', '†', '‡', '^']);
    let worded = ["seenote", "note", "注記", "注"].iter().find_map(|word| inner.strip_prefix(word));
    let bracketed = inner.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
    (signed.len() < inner.len() && (signed.chars().count() <= 1 || is_number(signed)))
        || worded.is_some_and(is_number)
        || bracketed.is_some_and(|inner| is_number(inner) || inner.starts_with('^'))
        || (is_number(inner) && inner.starts_with(|c| RAISED.contains(c)))
}

/// Whether a cell of a list says that there is nothing to say.
pub(super) fn is_nothing(text: &str) -> bool {
    // A value or a condition may be called `unchanged`.
    let is_sign = matches!(mark(text), Some(Mark::Blank | Mark::Ignored)) && mark_in_words(text).is_none();
    is_sign || is_one_of(text, "none n/a なし 無し 特になし 何もしない なにもしない")
}

/// A text, folded and without a colon or full stop at its end, to look for in several lists of words.
pub(super) struct Word(String);

impl Word {
    pub(super) fn new(text: &str) -> Self {
        // No list has an empty word, so a long text is in none.
        let mut word = if text.len() <= 80 { fold(text) } else { String::new() };
        word.retain(|c| c != '-' && c != '_');
        word.truncate(word.trim_end_matches([':', '.']).len());
        Self(word)
    }

    pub(super) fn is_in(&self, words: &str) -> bool {
        !self.0.is_empty() && words.contains(&self.0) && words.split(' ').any(|word| word == self.0)
    }
}

/// Whether `text` is one of the space-separated `words`.
pub(super) fn is_one_of(text: &str, words: &str) -> bool {
    Word::new(text).is_in(words)
}

pub(super) const STATE: &str = "state states statenames statename currentstate presentstate current from fromstate source 状態 状態名 今の状態 現状態 現在状態 現在の状態 ステート 遷移元 遷移元状態";
pub(super) const EVENT: &str =
    "event events evt eventname trigger triggers input inputs イベント イベント名 事象 入力 トリガ トリガー";
pub(super) const NEXT: &str =
    "next nextstate newstate to tostate target destination 次状態 次の状態 遷移先 遷移先状態 遷移後状態";
pub(super) const VARIABLE: &str = "variable variables property properties 変数 変数名 プロパティ 構成要素";
pub(super) const NUMBER: &str = "# no id number num statenum statenumber 記号 stateid eventid stateno eventno 番号 項番 状態番号 イベント番号 状態id イベントid";
pub(super) const REMARK: &str =
    "note notes comment comments remark remarks description meaning 備考 説明 注記 コメント メモ 概要 意味";

/// What a caption says that a header holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Caption {
    State,
    Event,
    Next,
    Other,
}

pub(super) fn caption(text: &str) -> Option<Caption> {
    let word = Word::new(text.trim_matches(|c: char| c.is_whitespace() || "→↓⇒▶▼()（）".contains(c)));
    let kinds = [(STATE, Caption::State), (EVENT, Caption::Event), (NEXT, Caption::Next)];
    let others = [VARIABLE, NUMBER, "name group category 名前 名称 分類 グループ"].map(|words| (words, Caption::Other));
    kinds.into_iter().chain(others).find(|(words, _)| word.is_in(words)).map(|(_, caption)| caption)
}

/// A corner cell such as `state \ event`: the caption of the side, then that of the top.
pub(super) fn corner(text: &str) -> Option<(Caption, Caption)> {
    let (side, top) = text.split_once(['\\', '＼', '¥', '￥', '╲', '/', '／'])?;
    Some((caption(side)?, caption(top.trim_start_matches('\\'))?))
}

/// Whether the text only says what a header holds.
pub(super) fn is_caption(text: &str) -> bool {
    // These also name events and states.
    const COMMON: &str = "next to from current source target destination input trigger 入力 トリガ トリガー";
    let is_only_caption = |word: &str| caption(word).is_some() && !is_one_of(word, COMMON);
    is_only_caption(text) || corner(text).is_some() || text.split_whitespace().all(is_only_caption)
}

/// Whether the text is a note to the reader rather than a name.
pub(super) fn is_remark(text: &str) -> bool {
    let first = text.split([':', '：', ' ', '\u{3000}', '\n', ')', '）']).next().unwrap_or_default();
    let is_labelled = text[first.len()..].starts_with([':', '：', ')', '）']) || first.len() == text.len();
    text.starts_with(['※', '＊', '・'])
        || ["* ", "# ", "// ", "```"].iter().any(|start| text.starts_with(start))
        || text.ends_with(['。', ':', '：'])
        || (text.ends_with('.') && text.contains(' '))
        || text.split_whitespace().count() > 6
        || (is_labelled && (is_one_of(first, REMARK) || is_one_of(first, "legend 凡例 注 注意")))
        || (first.len() < text.len() && !first.is_empty() && mark(first).is_some() && !first.is_ascii())
        || ["/ ", "/:", "/="].iter().any(|start| text.starts_with(start))
}

/// Whether the text is `/` or `×` itself. An event may well be called `ignore`.
fn is_sign(text: &str) -> bool {
    let is_worded = text.trim_start_matches(['(', '（']).chars().take(2).filter(|c| c.is_alphabetic()).count() == 2;
    !is_worded && matches!(mark(text), Some(Mark::Ignored | Mark::Impossible))
}

/// Whether only a cell of a state table would hold this text.
pub(super) fn is_transition(text: &str) -> bool {
    let narrowed: String = text.chars().map(narrow).collect();
    !text.is_empty()
        && !is_caption(text)
        && (is_sign(text) || narrowed.starts_with('[') || ARROWS.iter().any(|arrow| narrowed.contains(arrow)))
}

/// Whether the text is a number or an id such as `S01` or `EV_3`.
pub(super) fn is_id(text: &str) -> bool {
    let text = fold(text);
    let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let letters = stem.trim_end_matches(['-', '_', '.']);
    stem.len() < text.len()
        && (matches!(letters, "状態" | "イベント")
            || (letters.len() <= 3 && letters.chars().all(|c| c.is_ascii_alphanumeric() || c == '#')))
}

pub(super) fn integer(text: &str) -> Option<i64> {
    let text = fold(text).replace('−', "-");
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |hex| i64::from_str_radix(hex, 16).ok())
}

/// `0..9`, as its two ends.
pub(super) fn range(text: &str) -> Option<(i64, i64)> {
    let text: String = text.chars().map(narrow).collect();
    let ends = |sign: &str| {
        let mut splits = text.match_indices(sign).map(|(at, _)| (&text[..at], &text[at + sign.len()..]));
        splits.find_map(|(low, high)| integer(low).zip(integer(high)))
    };
    ["...", "..", "…", "‥", "~", "〜", " to ", "–", "-"].into_iter().find_map(ends)
}

/// Whether the text is a list or a range of numbers, of which one does not fit in 64 bits.
pub(super) fn has_huge_number(text: &str) -> bool {
    let text = fold(text);
    let mut numbers = text
        .split(|c: char| !c.is_ascii_hexdigit() && c != 'x')
        .filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let is_number = |word: &str| word.starts_with("0x") || word.bytes().all(|byte| byte.is_ascii_digit());
    numbers.any(|word| word.len() > 17 && is_number(word) && integer(word).is_none())
}
