//! Reads the kind of a table, and the name of its machine, from a heading, a title row or the name of a sheet or file.

use std::sync::LazyLock;

use super::grid::Cell;
use super::words::{Word, is_one_of};
use crate::diagnostic::Place;
use crate::front::expr::narrow;
use crate::front::names::fold;
use crate::ir::view::MachineWhenFull;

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
    States,
}

/// The titles of each kind; the first is the one that messages give.
const TITLES: [(Kind, &[&str]); 9] = [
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
    (Kind::States, &["States", "state hierarchy", "state list", "状態表", "状態一覧"]),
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
        let mut titles = SPELLINGS.iter().filter(|(kind, ..)| *kind != Self::States);
        titles.find(|(_, title, folded)| text.len() < 80 && is_near(title, folded)).map(|(kind, ..)| *kind)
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
    pub(super) traits: Traits,
    /// Whether it begins `Machine`, as the title of a whole document would not.
    pub(super) is_explicit: bool,
}

/// What a title may say of a machine after its name.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Traits {
    pub(super) is_ordered: bool,
    pub(super) loses: bool,
    pub(super) repeats: bool,
    pub(super) reorders: bool,
    pub(super) when_full: Option<MachineWhenFull>,
}

impl Traits {
    /// Takes in the words of one trait, and says whether they are one.
    fn take(&mut self, words: &str) -> bool {
        let word = Word::new(words.trim_start_matches("may ").trim_start_matches("can "));
        let is_full = |verbs: &str| {
            ["whenfull", "iffull", "onoverflow", "onfull"]
                .iter()
                .any(|end| is_one_of(&fold(words).replace(end, ""), verbs) && fold(words).ends_with(end))
        };
        match () {
            () if word.is_in("inorder ordered 順番") => self.is_ordered = true,
            () if word.is_in("lossy lose loses losing loss 消失 損失") => self.loses = true,
            () if word.is_in("repeat repeats repeating duplicate duplicates duplicating 重複") => self.repeats = true,
            () if word.is_in("reorder reorders reordering unordered 順序入替 順不同") => self.reorders = true,
            () if is_full("fail fails error") || word.is_in("満杯で失敗") => {
                self.when_full = Some(MachineWhenFull::Fails)
            }
            () if is_full("drop drops") || word.is_in("満杯で破棄") => {
                self.when_full = Some(MachineWhenFull::Drops)
            }
            () => return false,
        }
        true
    }

    /// The title without the traits at its end. They follow a comma, a parenthesis or the size of the inbox.
    fn split(text: &str) -> (String, Self) {
        let mut traits = Self::default();
        let Some(start) = text.find([',', '、', '(']).into_iter().chain(text.to_ascii_lowercase().find(" inbox")).min()
        else {
            return (text.to_owned(), traits);
        };
        let mut kept = vec![text[..start].trim_end().to_owned()];
        let tail = text[start..].to_ascii_lowercase().replace(" and ", ",").replace(" or ", ",");
        for part in tail.split([',', '、', '(', ')', ';']).map(str::trim).filter(|part| !part.is_empty()) {
            let (before, after) = part.split_once("inbox").unwrap_or((part, ""));
            let rest = after.trim_start_matches(|c: char| c.is_ascii_digit() || " =:".contains(c));
            let size = &after[..after.len() - rest.len()];
            let mut all =
                |words: &str| words.is_empty() || traits.take(words) || words.split(' ').all(|word| traits.take(word));
            if !(all(before.trim()) && all(rest.trim())) {
                kept.push(part.to_owned());
            } else if size.contains(|c: char| c.is_ascii_digit()) {
                kept.push(format!("inbox{}", size.trim_end()));
            }
        }
        (if traits == Self::default() { text.to_owned() } else { kept.join(", ") }, traits)
    }
}

impl Title {
    /// That of a machine that has none.
    pub(super) fn untitled(place: Place) -> Self {
        let traits = Traits::default();
        Self { kind: Kind::Machine, place, name: None, instances: None, inbox: None, traits, is_explicit: false }
    }

    pub(super) fn parse(cell: &Cell) -> Option<Self> {
        if cell.text.len() > 200 || cell.text.ends_with('。') {
            return None;
        }
        let narrowed: String = cell.name().chars().map(narrow).collect();
        let text = unnumbered(narrowed.trim_matches(|c: char| "■□●◆【】<>*: ".contains(c)));
        let (text, traits) = Traits::split(text);
        let (text, inbox) = counted(&text, &["inbox", "受信箱"]);
        let (text, instances) = counted(text, &["×", "✕", "*", " x", "_x", "-x"]);
        // Titles are ASCII or have no case, so offsets in the two texts agree.
        let spaced = text.to_ascii_lowercase().replace(['_', '-'], " ");
        let is_gap = |c: char| " _-:.()「」".contains(c);
        let folded = fold(&spaced);
        for (kind, title, folded_title) in SPELLINGS.iter() {
            let kind = *kind;
            let title = title.as_str();
            // `States` and `Variables` begin and end many other headings.
            let says_whose = || {
                spaced.strip_prefix(title).is_some_and(|rest| rest.starts_with(" of "))
                    || spaced.ends_with(&format!("の{title}"))
            };
            let has_name = matches!(kind, Kind::Machine | Kind::Properties)
                || (matches!(kind, Kind::States | Kind::Variables) && says_whose());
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
            return Some(Self {
                kind,
                place: cell.place,
                name,
                instances,
                inbox,
                traits,
                is_explicit: title == "machine",
            });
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
