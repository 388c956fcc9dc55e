//! Recognises a check in plain words, English or Japanese, and finds its conditions.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    Never,
    Always,
    LeadsTo,
    Before,
    Until,
    GetsBack,
}

/// `P` and `Q` stand for the conditions, in their English order. Of two that begin alike, the longer comes first.
const WORDINGS: &[(Pattern, &str)] = &[
    (Pattern::GetsBack, "can always get back to P"),
    (Pattern::GetsBack, "can always return to P"),
    (Pattern::GetsBack, "いつでもPに戻れる"),
    (Pattern::GetsBack, "いつでもPへ戻れる"),
    (Pattern::GetsBack, "常にPに戻れる"),
    (Pattern::GetsBack, "Pに戻れる"),
    (Pattern::Never, "never P"),
    (Pattern::Never, "決してPにならない"),
    (Pattern::Never, "決してPでない"),
    (Pattern::Never, "決してP"),
    (Pattern::Never, "Pにはならない"),
    (Pattern::Never, "Pにならない"),
    (Pattern::Always, "always P"),
    (Pattern::Always, "常にPである"),
    (Pattern::Always, "常にP"),
    (Pattern::Always, "いつもP"),
    (Pattern::LeadsTo, "P always leads to Q"),
    (Pattern::LeadsTo, "P leads to Q"),
    (Pattern::LeadsTo, "PならばいつかQになる"),
    (Pattern::LeadsTo, "PならばいつかQ"),
    (Pattern::LeadsTo, "PならいつかQになる"),
    (Pattern::LeadsTo, "PならいつかQ"),
    (Pattern::Before, "P before Q"),
    (Pattern::Before, "Qの前にP"),
    (Pattern::Before, "Qより前にP"),
    (Pattern::Until, "P until Q"),
    (Pattern::Until, "QになるまでP"),
    (Pattern::Until, "QまでP"),
];

/// The pattern of a check, and where `P` and then any `Q` stand in it. Words inside quotation marks, and inside the
/// design's own `names`, are no keywords.
pub(super) fn pattern(text: &str, names: &[String]) -> Option<(Pattern, Vec<Range<usize>>)> {
    let masked = mask(text, names);
    WORDINGS.iter().find_map(|&(pattern, wording)| Some((pattern, operands(&masked, wording)?)))
}

/// Whether a name holds a Japanese keyword, which no space sets apart.
pub(crate) fn holds_keyword(name: &str) -> bool {
    let mut words = WORDINGS.iter().flat_map(|(_, wording)| wording.split(['P', 'Q']));
    !name.is_ascii() && words.any(|word| !word.is_ascii() && name.contains(word))
}

/// The text in lower case, with `_` for each byte of a name that must not be read as words.
fn mask(text: &str, names: &[String]) -> String {
    let mut masked = names.iter().fold(text.to_owned(), |text, name| text.replace(name, &"_".repeat(name.len())));
    for (open, close) in [('"', '"'), ('\'', '\''), ('「', '」'), ('“', '”')] {
        while let Some(start) = masked.find(open)
            && let Some(length) = masked[start + open.len_utf8()..].find(close)
        {
            let end = start + open.len_utf8() + length + close.len_utf8();
            masked.replace_range(start..end, &"_".repeat(end - start));
        }
    }
    masked.replace(['\n', '\t'], " ").to_ascii_lowercase()
}

fn operands(text: &str, wording: &str) -> Option<Vec<Range<usize>>> {
    let words: Vec<&str> = wording.split(['P', 'Q']).collect();
    let whole = text.trim_end_matches([' ', '.', '。']);
    let inner = whole.trim_start().strip_prefix(words[0])?;
    let start = whole.len() - inner.len();
    let end = start + inner.strip_suffix(words[words.len() - 1])?.len();
    let is_whole = |span: &Range<usize>| is_operand(&text[span.clone()]);
    let [_, middle, _] = words[..] else { return Some(start..end).filter(is_whole).map(|only| vec![only]) };
    let halves = |(at, _): (usize, &str)| vec![start..start + at, start + at + middle.len()..end];
    let mut spans = text[start..end].match_indices(middle).map(halves).find(|spans| spans.iter().all(is_whole))?;
    if wording.starts_with('Q') {
        spans.reverse();
    }
    Some(spans)
}

/// Whether the text could be a whole condition. In `never = 1` and `m = before or b`, the word is a name.
fn is_operand(text: &str) -> bool {
    const SIGNS: &str = "=<>≠≤≥+*/%&|.?,＝＜＞";
    let text = text.trim();
    let joins = |word: Option<&str>| matches!(word, None | Some("and" | "or" | "かつ" | "または" | "->" | "-" | "!="));
    let opens_badly = text.starts_with(|c| SIGNS.contains(c)) && !text.starts_with("<>");
    let closes_badly = text.ends_with(|c| SIGNS.contains(c) || "(!".contains(c));
    let is_balanced = text.matches('(').count() == text.matches(')').count();
    let mut words = text.split_whitespace();
    is_balanced && !opens_badly && !closes_badly && !joins(words.clone().next()) && !joins(words.next_back())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_keyword_inside_a_name_is_no_keyword() {
        let names = ["wait until ready".to_owned(), "完了まで待機".to_owned()];
        for text in ["wait until ready", "\"a before b\" or c", "m = 完了まで待機", "nevermore", "always"] {
            assert_eq!(pattern(text, &names), None, "{text}");
        }
        assert_eq!(pattern("wait until ready until b", &names), Some((Pattern::Until, vec![0..16, 23..24])));
    }
}
