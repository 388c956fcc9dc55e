//! Keeps text that is no plain label from passing as an action that does nothing.

use super::label::Label;
use super::phrase::Vocabulary;
use super::words::{integer, is_footnote, is_id, is_one_of};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::front::names::{Names, fold};

/// How the cells of one table write their next states.
#[derive(Clone, Copy, Default)]
pub(super) struct Style {
    /// Nearly all have an arrow.
    pub(super) has_arrows: bool,
    /// An arrow also stands before actions.
    pub(super) has_bullets: bool,
    /// Some cell is `action / next`.
    pub(super) has_slashes: bool,
    /// Nearly every cell that says anything is the name of a state and no more.
    pub(super) is_bare: bool,
}

/// The state that `text` is most likely a slip for.
pub(super) fn near_miss<'a>(text: &str, states: &'a [Label]) -> Option<&'a str> {
    let text = fold(text);
    let length = text.chars().count();
    let is_near = |name: &&str| {
        let name = fold(name);
        // A letter of Japanese says as much as two of English.
        let weight = if name.is_ascii() { name.len() } else { 2 * name.chars().count() };
        let reach = if weight >= 9 && name.is_ascii() {
            2
        } else {
            usize::from(weight >= 4 + 2 * usize::from(!name.is_ascii()))
        };
        reach > 0 && name.chars().count().abs_diff(length) <= reach && strsim::osa_distance(&text, &name) <= reach
    };
    states
        .iter()
        .map(|state| state.name.as_str())
        .filter(is_near)
        .min_by_key(|name| strsim::osa_distance(&text, &fold(name)))
}

/// Whether the text is a date as spreadsheets write them into CSV: `2025/1/3`, `3-Jan` or `1月3日`.
fn is_date(text: &str) -> bool {
    const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
    let text = fold(text.split([' ', 'T']).next().unwrap_or(text));
    let parts: Vec<&str> = text.split(['-', '/', '.', '年', '月', '日']).filter(|part| !part.is_empty()).collect();
    let numbers = parts.iter().filter(|part| part.len() <= 4 && part.bytes().all(|byte| byte.is_ascii_digit())).count();
    let months = parts.iter().filter(|part| is_one_of(part, MONTHS)).count();
    let has_year = parts.iter().any(|part| part.len() == 4);
    numbers + months == parts.len()
        && numbers > 0
        && ((parts.len() == 3 && has_year) || (parts.len() > 1 && (months == 1 || text.ends_with('日'))))
}

/// Whether the text is `same as Idle`, which does not go to `Idle`.
pub(super) fn is_same_as(text: &str) -> bool {
    text.get(..8).is_some_and(|start| start.eq_ignore_ascii_case("same as "))
        || text.ends_with("と同じ")
        || text.ends_with("と同様")
}

/// Fails if a whole line of a cell, which names no state, says only where else to look.
pub(super) fn check_line(text: &str, is_whole_cell: bool, place: Place) -> Result<()> {
    const DITTO: &str = "〃 \" '' ↑ ↓ ← 同上 同左 同右 上と同じ 左と同じ ditto sameasabove sameasleft asabove";
    const UNDECIDED: &str = "tbd tbc todo ? ?? ??? 未定 要検討 検討中 不明";
    let (cause, hint) = if is_date(text) {
        ("is a date", "a spreadsheet turns `1-3` into a date; format the cell as text, and type it again")
    } else if is_one_of(text, DITTO) || is_same_as(text) {
        ("points at another cell", "write out what that cell says")
    } else if is_whole_cell && is_footnote(text) {
        ("only refers to a note", "write what the note says: `[guard] actions → next`, `/` or `×`")
    } else if is_whole_cell && is_one_of(text, UNDECIDED) {
        ("leaves this cell undecided", "write `actions → next`, `/` or `×`")
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(place, format!("`{text}` {cause}")).hint(hint).into())
}

/// Judges a label on a line that would otherwise stay in its state.
pub(super) fn check_label(
    label: &str,
    vocabulary: &Vocabulary<'_>,
    place: Place,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    const ENDS: &str = "error err end dead final done exit halt accept reject trap fault エラー 終了 異常";
    let states = vocabulary.state_labels;
    let style = vocabulary.style;
    let escape = format!("if it is an action, write `{label}()`");
    let unknown =
        |hint: String| Err(Diagnostic::error(place, format!("there is no state `{label}`")).hint(hint).into());
    let stem = |name: &str| fold(name).trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
    let mut ids = states.iter().flat_map(|state| state.aliases.iter().chain([&state.name])).filter(|name| is_id(name));
    // `Close` is the verb of `Closed`, where a state would have an arrow.
    let is_verb = |state: &&str| style.has_arrows && fold(state).starts_with(&fold(label));
    let is_id_of_state = is_id(label) && !style.has_arrows && ids.any(|id| stem(id) == stem(label));
    if let Some(state) = near_miss(label, states).filter(|state| !is_verb(state)) {
        return unknown(format!("did you mean `{state}`? {escape}"));
    } else if is_id_of_state || integer(label).is_some() || (style.is_bare && is_one_of(label, ENDS)) {
        return unknown(format!("give that state a place in the header; {escape}"));
    } else if style.is_bare {
        let warning = Diagnostic::warning(place, format!("`{label}` is no state, so it is read as an action"));
        warnings.push(warning.hint(format!("if it is a state, give it a place in the header; {escape}")));
    }
    Ok(())
}

/// Fails if a label says in words that it changes one of the design's `variables`, which it would not do.
pub(super) fn check_effect(label: &str, variables: &Names, place: Place) -> Result<()> {
    const VERBS: &str = "set increment decrement increase decrease inc dec add subtract clear reset toggle assign";
    const JAPANESE: &str = "増や 減ら 加算 減算 インクリメント デクリメント クリア リセット セット 設定 代入 にする";
    let words = || label.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_english = words().any(|word| is_one_of(word, VERBS));
    let is_japanese = JAPANESE.split(' ').any(|verb| label.contains(verb));
    if !(is_english || is_japanese) || super::statement::is_statement(label) {
        return Ok(());
    }
    let mut objects = words().flat_map(|word| word.split(['を', 'に'])).filter(|word| !is_one_of(word, VERBS));
    let Some(variable) = objects.find(|word| variables.exact(word).is_some()) else { return Ok(()) };
    let error = Diagnostic::error(place, format!("`{label}` speaks of changing `{variable}`, and is no statement"));
    Err(error.hint(format!("write `{variable} := ...`, or give the action a row in an `Actions` table")).into())
}

/// Whether a label puts a condition on its line.
pub(super) fn is_conditional(label: &str) -> bool {
    let first = label.split_whitespace().next().unwrap_or(label);
    is_one_of(first, "if when unless only else otherwise")
        || ["ならば", "なら", "の場合", "のとき", "の時"].iter().any(|word| label.contains(word))
}

#[cfg(test)]
mod tests {
    use super::super::grid::Cell;
    use super::*;

    #[test]
    fn dates_as_spreadsheets_write_them() {
        for text in ["2025/1/3", "01/03/2025", "2025-01-03 00:00:00", "3-Jan", "Jan-03", "1月3日"] {
            assert!(is_date(text), "{text}");
        }
        for text in ["1/2", "1/2/3", "may", "3 s", "2025"] {
            assert!(!is_date(text), "{text}");
        }
    }

    #[test]
    fn a_slip_is_near_its_state_and_a_short_word_is_near_none() {
        let states = ["Rinsing", "On", "待機中"].map(|name| Label::new(&Cell::default().with(name)));
        let found = ["Rinsng", "rinisng", "Rest", "Go", "待期中"].map(|text| near_miss(text, &states));
        assert_eq!(found, [Some("Rinsing"), Some("Rinsing"), None, None, Some("待機中")]);
    }
}
