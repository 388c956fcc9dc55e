//! Finds the columns of a list of transitions, by their headers and by what stands under them.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::columns::{Columns, headers};
use super::grid::{Cell, Grid, filled};
use super::states::parts;
use super::title::Kind;
use super::words::{ARROWS, Mark, NUMBER, REMARK, Word, is_nothing, is_one_of, is_remark, is_transition, mark};
use crate::diagnostic::{Diagnostic, Result};
use crate::front::names::fold;

/// Titles and notes may stand above the header.
const LOWEST_HEADER: usize = 20;

/// The first five are in the order of [`headers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    State,
    Event,
    Guard,
    Action,
    Next,
    /// Yes or no: whether the transition may happen.
    Allowed,
}

/// How surely a header gives its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sureness {
    Weak,
    Plain,
    Exact,
}

/// Words that give a role wherever they stand in a header. The first line that has one decides.
const KEYWORDS: [(Role, Sureness, &str); 10] = [
    (
        Role::Next,
        Sureness::Plain,
        "next new target targets destination destinations dest to after resulting 次の 次状態 次ステ 遷移先 遷移後 変更後 移行先",
    ),
    (
        Role::State,
        Sureness::Plain,
        "current present from source src old before origin 現在 現状態 今の 遷移元 遷移前 変更前",
    ),
    (
        Role::Event,
        Sureness::Plain,
        "event events trigger triggers input inputs stimulus イベント トリガ 入力 事象 契機 きっかけ",
    ),
    (Role::Guard, Sureness::Plain, "guard guards condition conditions when if ガード 条件"),
    (Role::Action, Sureness::Plain, "action actions output outputs effect effects アクション 処理 動作 副作用 出力"),
    (Role::Next, Sureness::Weak, "result returns end final transitions 結果"),
    (Role::State, Sureness::Weak, "state states status initial start mode 状態 ステータス"),
    (Role::Event, Sureness::Weak, "command message signal operation symbol cause on via 操作 コマンド"),
    (Role::Allowed, Sureness::Plain, "allowed valid permitted 可否"),
    (Role::Event, Sureness::Weak, "transition 遷移"),
];

fn role_of(header: &Cell) -> Option<(Role, Sureness)> {
    const ROLES: [Role; 5] = [Role::State, Role::Event, Role::Guard, Role::Action, Role::Next];
    let text = header.text.split(['(', '（']).next().filter(|text| text.len() < 60)?;
    let word = Word::new(text.lines().next()?);
    if let Some(index) = headers(Kind::Machine).iter().position(|words| word.is_in(words)) {
        return Some((ROLES[index], Sureness::Exact));
    }
    // `NextState` and `next_state` are two words.
    let spaced: String = text
        .chars()
        .tuple_windows()
        .flat_map(|(c, next)| [Some(c), (c.is_lowercase() && next.is_uppercase()).then_some(' ')])
        .flatten()
        .chain(text.chars().last())
        .collect();
    let words = spaced.split(|c: char| !c.is_alphanumeric()).map(fold).collect_vec();
    let has =
        |keyword: &str| words.iter().any(|word| word == keyword || (!keyword.is_ascii() && word.contains(keyword)));
    let is_aside = word.is_in(NUMBER) || word.is_in(REMARK) || ["id", "description", "説明"].into_iter().any(has);
    let found = KEYWORDS.into_iter().find(|(.., keywords)| keywords.split(' ').any(has));
    found
        .filter(|(role, ..)| !is_aside || (*role == Role::Event && !has("transition") && has("id")))
        .map(|(role, sureness, _)| (role, if is_aside { Sureness::Weak } else { sureness }))
}

pub(super) struct List {
    /// From the header down, with one column for each role.
    grid: Grid,
    /// By role.
    columns: [Option<usize>; 6],
    /// There is no column of events, and that of the conditions stands in for one.
    pub(super) has_conditions_for_events: bool,
    /// Some next state has a row of its own.
    is_connected: bool,
    is_exact: bool,
    pub(super) warnings: Vec<Diagnostic>,
}

/// Whether a header that stands alone beside the states is no event.
fn lists_next_states(header: &Cell) -> bool {
    let last = header.text.rsplit(' ').next().unwrap_or(&header.text);
    is_one_of(&header.text, "to 遷移先 次状態 nextstate") || is_one_of(last, "states targets destinations transitions")
}

fn split_at_arrow(text: &str) -> Option<(&str, &str)> {
    let (from, to) = ARROWS.iter().find_map(|arrow| text.split_once(arrow))?;
    (!from.trim().is_empty() && !to.trim().is_empty()).then_some((from, to))
}

/// The grid with a column of `From → To` as two columns, if its header has no other way to say those.
fn with_pairs_split(grid: Grid) -> Grid {
    let is_pairs = |&column: &usize| {
        let head = &grid.rows[0][column];
        let cells = filled(grid.column(column).skip(1));
        let is_headed = is_one_of(&head.text, "transition transitions statetransition 遷移 状態遷移")
            || split_at_arrow(&head.text)
                .is_some_and(|(_, to)| role_of(&head.with(to)).is_some_and(|(role, _)| role == Role::Next));
        is_headed && !cells.is_empty() && cells.iter().all(|cell| split_at_arrow(&cell.text).is_some())
    };
    let has_next = grid.rows[0].iter().any(|head| {
        split_at_arrow(&head.text).is_none() && matches!(role_of(head), Some((Role::Next, Sureness::Exact)))
    });
    let Some(column) = (0..grid.width()).find(is_pairs).filter(|_| !has_next) else { return grid };
    let split = |(index, mut row): (usize, Vec<Cell>)| {
        let cell = row[column].clone();
        let (from, to) = if index == 0 { ("from", "to") } else { split_at_arrow(&cell.text).unwrap_or(("", "")) };
        row.splice(column..=column, [cell.with(from), cell.with(to)]);
        row
    };
    Grid { rows: grid.rows.into_iter().enumerate().map(split).collect() }
}

/// The grid without the blocks at its end that only explain its marks.
fn without_legend(mut grid: Grid) -> Grid {
    let explains = |row: &Vec<Cell>| match filled(row).as_slice() {
        [only] => is_remark(&only.text) || is_one_of(&only.text, "legend 凡例"),
        [sign, _] => {
            matches!(mark(&sign.text), Some(Mark::Ignored | Mark::Impossible))
                && !sign.text.starts_with(char::is_alphabetic)
        }
        _ => false,
    };
    let legends =
        grid.blocks().into_iter().skip(1).rev().take_while(|block| grid.rows[block.clone()].iter().all(explains));
    let end = legends.last().map_or(grid.rows.len(), |block| block.start);
    grid.rows.truncate(end);
    grid
}

impl List {
    pub(super) fn find(grid: &Grid) -> Option<Result<Self>> {
        let could_head = |&top: &usize| {
            grid.rows[top].iter().filter(|head| role_of(head).is_some() || head.text.contains('→')).count() > 1
        };
        let mut tops = (0..grid.rows.len().min(LOWEST_HEADER)).filter(could_head);
        tops.find_map(|top| Self::under(with_pairs_split(without_legend(Grid { rows: grid.rows[top..].to_vec() }))))
    }

    fn under(grid: Grid) -> Option<Result<Self>> {
        let header = &grid.rows[0];
        let is_first = |&(column, _): &(usize, &Cell)| column == 0 || header[column] != header[column - 1];
        let roles = header
            .iter()
            .enumerate()
            .filter(is_first)
            .filter_map(|(column, head)| Some((column, role_of(head)?)))
            .collect_vec();
        let ranked = |role: Role| {
            roles
                .iter()
                .filter(|(_, (of, _))| *of == role)
                .sorted_by_key(|(_, (_, sureness))| Reverse(*sureness))
                .map(|(column, (_, sureness))| (*column, *sureness))
                .collect_vec()
        };
        let states = ranked(Role::State);
        let &(state, _) = states.first()?;
        // In `state, event, state`, the second is the next.
        let second_state =
            states.get(1).copied().filter(|_| states.len() == 2).map(|(column, _)| (column, Sureness::Weak));
        let (next, next_sureness) = ranked(Role::Next).first().copied().or(second_state)?;
        let first = |role: Role| ranked(role).first().map(|(column, _)| *column);
        let [event, guard, action, allowed] = [Role::Event, Role::Guard, Role::Action, Role::Allowed].map(first);

        let body = |column: usize| grid.column(column).skip(1).filter(|cell| !cell.is_empty());
        let sources: FxHashSet<String> = body(state).map(|cell| fold(&cell.text)).collect();
        let leads_back = |cell: &&Cell| {
            sources.contains(&fold(&cell.text)) || parts(&cell.text).iter().any(|part| sources.contains(&fold(part)))
        };
        let leading_back = body(next).filter(leads_back).count();
        let is_exact = Columns::fits(Kind::Machine, header);
        // The events of a matrix may be called `next` and `input`, but then their cells are marks, arrows or states.
        let names: FxHashSet<&str> = body(state).map(|cell| &*cell.text).collect();
        let has_signs = |column: usize| {
            body(column).any(|cell| {
                is_transition(&cell.text) && !cell.text.eq_ignore_ascii_case("x") && !cell.text.starts_with('[')
            })
        };
        let is_of_matrix = |column: usize| {
            2 * body(column)
                .filter(|cell| {
                    names.contains(&*cell.text) || (is_transition(&cell.text) && !cell.text.starts_with('['))
                })
                .count()
                > body(column).count()
        };
        let is_unique = body(state).map(|cell| &cell.text).all_unique();
        let others =
            || (0..grid.width()).filter(|column| ![state, next].contains(column) && header[*column] != header[next]);
        let is_matrix = match event {
            Some(event) if is_exact => has_signs(event) && (is_unique || is_of_matrix(event)),
            _ => {
                is_unique
                    && (others().any(is_of_matrix) || (others().count() == 0 && !lists_next_states(&header[next])))
            }
        };
        let is_spanned = next + 1 < grid.width()
            && (header[next + 1] == header[next] || (header[next + 1].is_empty() && is_of_matrix(next + 1)));
        let has_two_nexts =
            ranked(Role::Next).iter().filter(|(_, sureness)| *sureness == next_sureness).count() > 1 && !is_exact;
        // The states of a matrix may be called `給水状態` and `加湿状態`.
        let is_body = 2 * body(state).filter(|cell| is_transition(&cell.text) || mark(&cell.text).is_some()).count()
            > body(state).count();
        if is_matrix
            || (is_body && !is_exact)
            || (is_spanned && event.is_none())
            || has_two_nexts
            || (next_sureness == Sureness::Weak && 3 * leading_back < body(next).count().max(1))
        {
            return None;
        }

        let has_conditions_for_events = event.is_none() && guard.is_some();
        let columns = match (event, guard) {
            (Some(_), _) => [Some(state), event, guard, action, Some(next), allowed],
            (None, Some(_)) => [Some(state), guard, None, action, Some(next), allowed],
            (None, None) => [Some(state), action, None, None, Some(next), allowed],
        };
        let mut list = Self {
            grid: Grid::default(),
            columns,
            has_conditions_for_events,
            is_connected: leading_back > 0,
            is_exact,
            warnings: Vec::new(),
        };
        let like = |role: Role| {
            let all = ranked(role);
            all.iter()
                .filter(|(_, sureness)| {
                    *sureness >= all[0].1.min(Sureness::Plain) && (role == Role::Action || *sureness == all[0].1)
                })
                .map(|(column, _)| *column)
                .collect_vec()
        };
        let [events, actions] = [Role::Event, Role::Action].map(like);
        list.grid = grid.clone();
        list.merge(&events, &|head, cell| format!("{} {}", head.name(), cell.name()), ", ");
        if columns[Role::Action as usize].is_some() {
            list.merge(&actions, &|_, cell| cell.text.to_string(), "\n");
        }
        Some(list.check_header().map(|()| list.without_sequel()))
    }

    /// Makes one column of several that have the same role.
    fn merge(&mut self, columns: &[usize], spell: &dyn Fn(&Cell, &Cell) -> String, separator: &str) {
        let ([first, _, ..], [header, body @ ..]) = (columns, self.grid.rows.as_mut_slice()) else { return };
        for row in body {
            let given = columns.iter().filter(|&&column| !is_nothing(&row[column].text));
            row[*first] = row[*first].with(&given.map(|&column| spell(&header[column], &row[column])).join(separator));
            columns[1..].iter().for_each(|&column| row[column] = row[column].with(""));
        }
    }

    fn check_header(&self) -> Result<()> {
        let [header, below, ..] = self.grid.rows.as_slice() else { return Ok(()) };
        let names_machines = |&column: &usize| {
            let mut names = self.grid.column(column).skip(1).filter(|cell| !cell.is_empty()).map(|cell| &cell.text);
            is_one_of(&header[column].text, "machine statemachine fsm entity 状態機械 ステートマシン")
                && !names.all_equal()
        };
        if let Some(column) = (0..header.len()).find(names_machines) {
            let error = Diagnostic::error(header[column].place, "this list has the rows of several machines");
            return Err(error.hint("give each a table of its own, under the title `Machine NAME`").into());
        }
        let is_unheaded = |column: usize| {
            !below[column].is_empty()
                && (header[column].is_empty() || (column > 0 && header[column] == header[column - 1]))
        };
        let is_blank = |role: Role| {
            self.columns[role as usize].is_none_or(|column| below[column].is_empty() || below[column] == header[column])
        };
        match (0..header.len()).find(|&column| is_unheaded(column)) {
            Some(column) if is_blank(Role::State) && is_blank(Role::Next) => {
                let error = Diagnostic::error(below[column].place, "the header of this list goes on in a second row");
                Err(error.hint("a list has one column each for state, event, guard, action and next").into())
            }
            _ => Ok(()),
        }
    }

    /// Ends the list at a blank row after which no row is a transition from or to one of its states.
    fn without_sequel(mut self) -> Self {
        let [Some(state), .., Some(next), _] = self.columns else { return self };
        let mut known = FxHashSet::default();
        for (index, block) in self.grid.blocks().into_iter().enumerate() {
            let rows = &self.grid.rows[block.clone()];
            let goes_on = |row: &Vec<Cell>| {
                known.contains(&fold(&row[state].text))
                    || (!row[next].is_empty() && (known.len() < 2 || filled(row).len() > 1))
            };
            let wide = rows.iter().find(|row| filled(*row).len() > 1);
            if let Some(row) = wide.filter(|_| index > 0 && !rows.iter().any(goes_on)) {
                let warning = Diagnostic::warning(
                    filled(row)[0].place,
                    "the rows from here on are passed over as notes below the list",
                );
                self.warnings.push(warning.hint("if they are part of it, remove the blank row above them"));
                self.grid.rows.truncate(block.start);
                break;
            }
            known.extend(
                rows.iter()
                    .flat_map(|row| [&row[state], &row[next]])
                    .filter(|cell| !cell.is_empty())
                    .map(|cell| fold(&cell.text)),
            );
        }
        self
    }

    /// Many a table has columns `from` and `to`.
    pub(super) fn is_likely(&self) -> bool {
        let is_plain = self.columns[Role::Next as usize]
            .is_some_and(|next| self.header()[next].text.contains(' ') && lists_next_states(&self.header()[next]));
        self.is_exact || (self.is_connected && (self.has(Role::Event) || is_plain))
    }

    pub(super) fn has(&self, role: Role) -> bool {
        self.columns[role as usize].is_some()
    }

    /// The folded texts under the header of a role.
    pub(super) fn texts(&self, role: Role) -> FxHashSet<String> {
        let cells = self.columns[role as usize].into_iter().flat_map(|column| self.grid.column(column).skip(1));
        cells.filter(|cell| !cell.is_empty()).map(|cell| fold(&cell.text)).collect()
    }

    pub(super) fn header(&self) -> &[Cell] {
        &self.grid.rows[0]
    }

    /// Adds the rows of a list with the same header.
    pub(super) fn join(&mut self, other: &Self) {
        self.grid.rows.extend_from_slice(&other.grid.rows[1..]);
        self.is_connected = true;
    }

    /// The rows, each with a cell for each role.
    pub(super) fn rows(&self, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Vec<Cell>>> {
        Columns(self.columns.to_vec()).rows_under(Kind::Machine, &self.grid, 0, warnings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_as_people_word_them() {
        for (header, role) in [
            ("Expected Next State", Some(Role::Next)),
            ("NextState", Some(Role::Next)),
            ("from_state", Some(Role::State)),
            ("Initial States", Some(Role::State)),
            ("Guard / Condition", Some(Role::Guard)),
            ("Side effects", Some(Role::Action)),
            ("遷移後ステータス", Some(Role::Next)),
            ("ガード条件🛡", Some(Role::Guard)),
            ("transition_id", None),
            ("State description", None),
            ("Owner", None),
        ] {
            assert_eq!(role_of(&Cell::default().with(header)).map(|(role, _)| role), role, "{header}");
        }
    }
}
