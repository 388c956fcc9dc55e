//! Reads a `States` table: the parent and the kind of each state, and where each is entered.

use itertools::Itertools;

use super::cell::{Content, Guard};
use super::columns::Columns;
use super::grid::{Cell, Grid};
use super::label::{Label, names_of};
use super::machine::{Machine, unguarded_actions};
use super::phrase::Vocabulary;
use super::title::Kind;
use super::words::{ARROWS, Word, is_nothing, is_one_of};
use super::{doubts, signals};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::front::chart::ALWAYS;
use crate::front::names::Names;
use crate::ir::view::StateKind;

/// The row that says where the machine itself starts.
const WHOLE: &str = "(machine)";

/// Where a state stands among the others.
#[derive(Clone, Default)]
pub(super) struct Nest {
    pub(super) parent: Option<usize>,
    pub(super) kind: Option<StateKind>,
    pub(super) by_default: Option<Way>,
    /// Siblings are in the order of this.
    pub(super) rank: usize,
}

#[derive(Clone)]
pub(super) struct Way {
    pub(super) place: Place,
    pub(super) targets: Vec<usize>,
    pub(super) actions: Vec<String>,
}

/// What the column `kind` says.
#[derive(Default)]
struct Marks {
    kind: Option<StateKind>,
    is_initial: bool,
    waits: bool,
}

fn marks(text: &str) -> Option<Marks> {
    const PLAIN: &str = "simple atomic normal basic leaf state compound composite nested parent superstate or xor region \
        通常 単純 複合 領域 合成";
    let mut marks = Marks::default();
    let text = text.to_lowercase().replace("initial ", "initial,").replace(" initial", ",initial");
    for part in text
        .split([',', '、', '/', '+', ';', '\n'])
        .map(|part| part.trim().trim_end_matches("状態"))
        .filter(|part| !is_nothing(part))
    {
        let word = Word::new(&part.replace(['(', ')', '[', ']'], "").replace(" state", ""));
        let kinds = [
            ("parallel and orthogonal concurrent 並行 並列 直交", StateKind::Parallel),
            ("final end terminal 終了 最終", StateKind::Final),
            ("choice choicepoint junction 選択 分岐", StateKind::Choice),
            ("history shallowhistory historyshallow shallow h 履歴 浅い履歴", StateKind::History),
            ("deephistory historydeep deep h* history* 深い履歴", StateKind::DeepHistory),
        ];
        match kinds.into_iter().find(|(words, _)| word.is_in(words)) {
            Some((_, kind)) => marks.kind = Some(kind),
            None if word.is_in("initial start default 初期") => marks.is_initial = true,
            None if word.is_in("wait 待ち 待機") => marks.waits = true,
            None if word.is_in(PLAIN) => {}
            None => return None,
        }
    }
    Some(marks)
}

/// Whether a table under the title `States` says how they nest. Many only describe them.
pub(super) fn is_nesting(grid: &Grid) -> bool {
    let Some(top) = grid.rows.iter().position(|row| Columns::fits(Kind::States, row)) else { return false };
    let Columns(columns) = Columns::find(Kind::States, &grid.rows[top]);
    let kinds =
        columns[2].into_iter().flat_map(|column| grid.column(column).skip(top + 1)).map(|cell| marks(&cell.text));
    let kinds: Option<Vec<Marks>> = kinds.collect();
    let has_structure = |marks: &Marks| marks.kind.is_some_and(|kind| kind != StateKind::Final);
    columns[1].is_some() || kinds.is_some_and(|all| all.iter().any(has_structure))
}

fn has_parent(cell: &Cell) -> bool {
    !is_nothing(&cell.text) && !is_one_of(&cell.text, "(root) (top) (none)")
}

/// The states that the rows name, with parents that have no row.
pub(super) fn labels(rows: &[Vec<Cell>]) -> Vec<Label> {
    let own = rows.iter().filter(|row| &*row[0].text != WHOLE).map(|row| Label::new(&row[0])).collect_vec();
    let names = names_of(&own);
    let is_new =
        |cell: &&Cell| has_parent(cell) && names.find(&cell.name()).is_none() && !is_one_of(&cell.text, "root top");
    let parents = rows.iter().map(|row| &row[1]).filter(is_new).map(Label::new).unique_by(|label| label.name.clone());
    own.iter().cloned().chain(parents).collect()
}

/// `→ A & B (local)` as `→ A`, with the further states and whether it is local.
pub(super) fn split_targets(text: &str, states: &Names) -> (String, Vec<usize>, bool) {
    let local = text.strip_suffix("(local)").map(str::trim_end);
    let mut rest = local.unwrap_or(text);
    let mut further = Vec::new();
    while let Some((before, last)) = rest.rsplit_once(['&', '＆'])
        && let Some(state) = states.find(last.trim())
    {
        further.insert(0, state);
        rest = before.trim_end();
    }
    (rest.to_owned(), further, local.is_some())
}

pub(super) fn apply(machine: &mut Machine, rows: &[Vec<Cell>], vocabulary: &Vocabulary<'_>) -> Result<()> {
    let labels = machine.states.clone();
    let own = labels.len() - machine.added;
    let find = |cell: &Cell| {
        let name = Label::new(cell).name;
        let unknown = || {
            Diagnostic::error(cell.place, format!("there is no state `{name}`")).suggest(&name, vocabulary.states.all())
        };
        Result::Ok(vocabulary.states.find(&name).ok_or_else(unknown)?)
    };
    if let Some((label, near)) =
        labels[own..].iter().find_map(|label| Some((label, unlisted_near(label, &labels[..own], rows)?)))
    {
        let error = Diagnostic::error(label.place, format!("the state table has no state `{}`", label.name));
        return Err(error.hint(format!("did you mean `{near}`?")).into());
    }
    machine.nests = (0..labels.len()).map(|state| Nest { rank: rows.len() + state, ..Nest::default() }).collect();
    for (rank, row) in rows.iter().enumerate() {
        let [name, parent, kind, initial, entry, exit] = &row[..] else {
            unreachable!("a row has a cell for each column")
        };
        if &*name.text == WHOLE {
            machine.start = Some(way(initial, vocabulary, &find)?);
            continue;
        }
        let state = find(name)?;
        let Some(marks) = marks(&kind.text) else {
            let error = Diagnostic::error(kind.place, format!("`{}` is no kind of state", kind.name()));
            return Err(error
                .hint("the kinds are `parallel`, `final`, `choice`, `history`, `deep history` and `initial`")
                .into());
        };
        if machine.nests[state].rank < rows.len() {
            return fail(name.place, format!("`{}` has a second row here", labels[state].name));
        }
        let is_top = !has_parent(parent)
            || (is_one_of(&parent.text, "root top") && vocabulary.states.find(&parent.text).is_none());
        let is_marked = is_one_of(&initial.text, "yes y true ○ 〇 ● ✓ はい * initial")
            && vocabulary.states.exact(&initial.text).is_none();
        let is_way = !is_marked && !is_nothing(&initial.text) && !is_one_of(&initial.text, "no n false いいえ");
        machine.nests[state] = Nest {
            parent: (!is_top).then(|| find(parent)).transpose()?,
            kind: marks.kind,
            by_default: is_way.then(|| way(initial, vocabulary, &find)).transpose()?,
            rank,
        };
        let marked = Label::new(name);
        machine.states[state].is_initial |= marks.is_initial || is_marked || marked.is_initial;
        machine.states[state].waits |= marks.waits || marked.waits;
        for (cell, hook) in [(entry, &mut machine.entry[state]), (exit, &mut machine.exit[state])] {
            let actions = unguarded_actions(cell, &[], vocabulary)?;
            if !actions.is_empty() && hook.replace((cell.clone(), actions)).is_some() {
                return fail(cell.place, "the state table gives these actions too; keep one of the two");
            }
        }
    }
    machine
        .events
        .iter_mut()
        .filter(|event| signals::is_eventless(&event.name))
        .for_each(|event| ALWAYS.clone_into(&mut event.name));
    take_defaults_of_histories(machine);
    mark_defaults(machine, rows.len())
}

/// The state of the machine's own table that `label` may be a slip for, if that has no row here.
fn unlisted_near<'l>(label: &Label, own: &'l [Label], rows: &[Vec<Cell>]) -> Option<&'l str> {
    let has_row = |name: &&str| rows.iter().any(|row| Label::new(&row[0]).name == *name);
    let is_parent_only = !has_row(&label.name.as_str());
    doubts::near_miss(&label.name, own).filter(|near| is_parent_only || !has_row(near))
}

/// `actions → A & B`, or only the states.
fn way(cell: &Cell, vocabulary: &Vocabulary<'_>, find: &dyn Fn(&Cell) -> Result<usize>) -> Result<Way> {
    let (actions, states) = ARROWS.iter().find_map(|arrow| cell.text.rsplit_once(arrow)).unwrap_or(("", &cell.text));
    let (first, further, _) = split_targets(states.trim(), &vocabulary.states);
    let targets = [find(&cell.with(&first))?].into_iter().chain(further).collect();
    Ok(Way { place: cell.place, targets, actions: vocabulary.only_actions(&cell.with(actions))? })
}

/// A history state's one eventless line says where it first leads.
fn take_defaults_of_histories(machine: &mut Machine) {
    for entry in &mut machine.cells {
        let nest = &mut machine.nests[entry.state];
        if matches!(nest.kind, Some(StateKind::History | StateKind::DeepHistory))
            && machine.events[entry.event].name == ALWAYS
            && nest.by_default.is_none()
            && let Some(Content::Lines(lines)) = &entry.content
            && let [line] = &lines[..]
            && let Some(next) = line.next.filter(|_| line.guard == Guard::Always)
        {
            let targets = [next].into_iter().chain(line.further.iter().copied()).collect();
            nest.by_default = Some(Way { place: line.place, targets, actions: line.actions.clone() });
            entry.content = None;
        }
    }
}

/// Makes each state that is marked as initial the one at which its parent is entered. With no mark, the machine starts
/// in the first state of the `States` table or, if that leaves some of the outermost out, of its own.
fn mark_defaults(machine: &mut Machine, rows: usize) -> Result<()> {
    let marked = machine.states.iter().positions(|state| state.is_initial).collect_vec();
    for state in marked {
        let Label { name, place, .. } = &machine.states[state];
        let parent = machine.nests[state].parent;
        if parent.is_some_and(|parent| machine.nests[parent].kind == Some(StateKind::Parallel)) {
            continue;
        }
        let way = parent.map_or(&mut machine.start, |parent| &mut machine.nests[parent].by_default);
        if let Some(other) = way.as_ref().filter(|way| way.targets != [state]) {
            return fail(
                *place,
                format!("both `{}` and `{name}` are marked as initial", machine.states[other.targets[0]].name),
            );
        }
        way.get_or_insert(Way { place: *place, targets: vec![state], actions: Vec::new() });
    }
    let is_whole = machine.nests.iter().all(|nest| nest.rank < rows);
    if machine.start.is_none() && !is_whole {
        let outwards = std::iter::successors(Some(0), |&state| machine.nests[state].parent).take(machine.nests.len());
        machine.start = outwards.last().map(|top| Way {
            place: machine.states[top].place,
            targets: vec![top],
            actions: Vec::new(),
        });
    }
    Ok(())
}
