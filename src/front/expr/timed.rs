//! Finds the limit of time in a check: `P leads to Q within 500 ms`, or `at most 2 s in S`.

use super::narrow;
use crate::ir::duration;

pub(super) struct Bound {
    /// In microseconds.
    pub(super) limit: i64,
    /// Whether it limits how long `claim` stays true. Otherwise `claim` is the check without its limit.
    pub(super) is_stay: bool,
    pub(super) claim: String,
}

pub(super) fn bound(text: &str) -> Option<Bound> {
    let text = text.trim().trim_end_matches(['.', '。']);
    let narrowed: String = text.chars().map(|c| narrow(c).to_ascii_lowercase()).collect();
    // Narrowing keeps the number of characters, and names keep their own spelling.
    let own = |at: usize| text.char_indices().nth(narrowed[..at].chars().count()).map_or(text.len(), |(at, _)| at);
    let starts_number = |&(at, c): &(usize, char)| {
        c.is_ascii_digit() && !narrowed[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '.' || c == '_')
    };
    narrowed.char_indices().filter(starts_number).find_map(|(at, _)| {
        let (limit, length) = duration::leading(&narrowed[at..])?;
        let before = narrowed[..at].trim_end();
        let after = narrowed[at + length..].trim_start();
        let head = |word: &str| before.strip_suffix(word).map(|head| &text[..own(head.len())]);
        let tail = |word: &str| after.strip_prefix(word).map(|tail| &text[own(narrowed.len() - tail.len())..]);
        let bound = |is_stay: bool, claim: String| Some(Bound { limit, is_stay, claim });
        match (head("at most"), tail("in "), tail("以内に")) {
            (Some(""), Some(state), _) => bound(true, state.to_owned()),
            (.., Some(goal)) => bound(false, format!("{}ならばいつか{goal}", head("ならば").or(head("なら"))?)),
            _ if !after.is_empty() => None,
            _ if let Some(claim) = head(" within") => bound(false, claim.to_owned()),
            _ => bound(true, head("は最長")?.to_owned()),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_in_both_languages() {
        let found = |text: &str| bound(text).map(|bound| (bound.limit, bound.is_stay, bound.claim));
        assert_eq!(found("S1 leads to n = 2 Within 5ms."), Some((5000, false, "S1 leads to n = 2".to_owned())));
        assert_eq!(found("要求ならば５ミリ秒以内に完了"), Some((5000, false, "要求ならばいつか完了".to_owned())));
        assert_eq!(found("加熱は最長2秒"), Some((2_000_000, true, "加熱".to_owned())));
        assert_eq!(found("at most 2 s in Heating"), Some((2_000_000, true, "Heating".to_owned())));
        assert_eq!(found("never n = 2 m = Idle"), None);
    }
}
