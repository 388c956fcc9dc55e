//! Reads the kind of a table, and the name of its machine, from a heading, a title row or the name of a sheet or file.

use std::sync::LazyLock;

use super::grid::Cell;
use super::words::is_one_of;
use crate::diagnostic::Place;
use crate::front::expr::narrow;
use crate::front::names::fold;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Machine,
    Properties,
    Actions,
    Conditions,
    Events,
    Variables,
    Checks,
    Constants,
}

/// The titles of each kind; the first is the one that messages give.
const TITLES: [(Kind, &[&str]); 8] = [
    (
        Kind::Machine,
        &[
            "Machine",
            "state machine",
            "state transition table",
            "state transition matrix",
            "state transitions",
            "transition table",
            "transitions",
            "state table",
            "状態遷移表",
            "状態遷移",
        ],
    ),
    (Kind::Properties, &["Properties", "property table", "プロパティ表", "プロパティ"]),
    (Kind::Actions, &["Actions", "action table", "アクション表", "アクション"]),
    (Kind::Conditions, &["Conditions", "condition table", "条件判定表", "条件判定", "条件表"]),
    (Kind::Events, &["Events", "event table", "イベント表", "イベント"]),
    (Kind::Variables, &["Variables", "variable table", "変数表", "変数"]),
    (Kind::Checks, &["Checks", "check table", "検査項目表", "検査項目"]),
    (Kind::Constants, &["Constants", "constant table", "定数表", "定数"]),
];

/// Each title in lower case, and folded.
static SPELLINGS: LazyLock<Vec<(Kind, String, String)>> = LazyLock::new(|| {
    let titles = TITLES.iter().flat_map(|(kind, titles)| titles.iter().map(move |title| (*kind, title)));
    titles.map(|(kind, title)| (kind, title.to_lowercase(), fold(title))).collect()
});

impl Kind {
    pub(super) fn title(self) -> &'static str {
        TITLES[self as usize].1[0]
    }

    /// The kind whose title `text` is nearly, or begins with.
    pub(super) fn nearly(text: &str) -> Option<Self> {
        let text = fold(unnumbered(text));
        let is_near = |title: &str, folded: &str| strsim::osa_distance(&text, folded) <= title.chars().count() / 5;
        SPELLINGS.iter().find(|(_, title, folded)| text.len() < 80 && is_near(title, folded)).map(|(kind, ..)| *kind)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Title {
    pub(super) kind: Kind,
    pub(super) place: Place,
    /// The machine that the table is, or is about.
    pub(super) name: Option<String>,
    pub(super) instances: Option<u64>,
    pub(super) inbox: Option<u64>,
    /// Whether it begins `Machine`, as the title of a whole document would not.
    pub(super) is_explicit: bool,
}

impl Title {
    pub(super) fn parse(cell: &Cell) -> Option<Self> {
        if cell.text.len() > 200 || cell.text.ends_with('。') {
            return None;
        }
        let narrowed: String = cell.name().chars().map(narrow).collect();
        let text = unnumbered(narrowed.trim_matches(|c: char| "■□●◆【】<>*: ".contains(c)));
        let (text, inbox) = counted(text, &["inbox", "受信箱"]);
        let (text, instances) = counted(text, &["×", "✕", "*", " x", "_x", "-x"]);
        // Titles are ASCII or have no case, so offsets in the two texts agree.
        let spaced = text.to_ascii_lowercase().replace(['_', '-'], " ");
        let is_gap = |c: char| " _-:.()「」".contains(c);
        let folded = fold(&spaced);
        for (kind, title, folded_title) in SPELLINGS.iter() {
            let kind = *kind;
            let title = title.as_str();
            let has_name = matches!(kind, Kind::Machine | Kind::Properties);
            let is_table = title.ends_with('表');
            let after =
                spaced.strip_prefix(title).filter(|rest| rest.is_empty() || rest.starts_with(is_gap) || is_table);
            let before = spaced.strip_suffix(title).filter(|rest| {
                is_table || (rest.ends_with([' ', '.']) && (title.contains(' ') || (has_name && title != "machine")))
            });
            let rest = match (after, before) {
                _ if folded == *folded_title => "",
                (Some(rest), _)
                    if has_name || is_one_of(rest, "table list 一覧") || rest.trim_start().starts_with('(') =>
                {
                    &text[title.len()..]
                }
                (_, Some(rest)) => text[..rest.len()].trim_end_matches('の'),
                _ => continue,
            };
            let name = rest.trim_matches(is_gap);
            let name = ["of", "for"]
                .iter()
                .find_map(|word| name.strip_prefix(word)?.strip_prefix([' ', '_', '-']))
                .unwrap_or(name);
            let name = (has_name && !name.is_empty() && !is_one_of(name, "table")).then(|| name.to_owned());
            return Some(Self { kind, place: cell.place, name, instances, inbox, is_explicit: title == "machine" });
        }
        None
    }
}

/// The text without a leading `2.1`, `Table 3:` or `表 3`.
fn unnumbered(text: &str) -> &str {
    let rest =
        ["Table", "table", "TABLE", "表"].iter().find_map(|word| text.strip_prefix(word)).unwrap_or(text).trim_start();
    if rest.starts_with(|c: char| c.is_numeric()) {
        rest.trim_start_matches(|c: char| c.is_numeric() || " .:-_)".contains(c))
    } else {
        text
    }
}

/// Splits `, inbox 3` or `× 2` off the text, wherever it stands at the end.
fn counted<'a>(text: &'a str, words: &[&str]) -> (&'a str, Option<u64>) {
    let inner = text.trim_end_matches(')');
    let front = inner.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = &inner[front.len()..];
    let front = front.trim_end_matches([' ', '=', ':', '_', '-']);
    match words.iter().find(|word| !digits.is_empty() && front.to_ascii_lowercase().ends_with(**word)) {
        Some(word) => {
            let rest = front[..front.len() - word.len()].trim_end_matches([' ', ',', '、', '(', ';', '_', '-']);
            (rest, Some(digits.parse().unwrap_or(u64::MAX)))
        }
        None => (text, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles() {
        for (text, expected) in [
            ("Machine app × 2, inbox 3", Some((Kind::Machine, Some("app"), Some(2), Some(3)))),
            ("machine_box_x2", Some((Kind::Machine, Some("box"), Some(2), None))),
            ("Machine mux2", Some((Kind::Machine, Some("mux2"), None, None))),
            ("表 １　扉の状態遷移表", Some((Kind::Machine, Some("扉"), None, None))),
            ("2. Properties of door", Some((Kind::Properties, Some("door"), None, None))),
            ("ACTIONS", Some((Kind::Actions, None, None, None))),
            ("Vending machine", None),
            ("Actions to take next week", None),
        ] {
            let title = Title::parse(&Cell::default().with(text));
            assert_eq!(
                title.as_ref().map(|it| (it.kind, it.name.as_deref(), it.instances, it.inbox)),
                expected,
                "{text}"
            );
        }
    }
}
