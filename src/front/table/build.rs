//! Makes the nodes of the `tables` dialect from what was read.

use itertools::Itertools;

use super::cell::{Content, Guard, Line};
use super::grid::Cell;
use super::label::Label;
use super::machine::Entry;
use super::properties::{is_name, items};
use super::title::Kind;
use super::words::{Mark, has_huge_number, integer, is_nothing, is_one_of, range};
use super::{Blank, Named};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::expr::{Text, narrow};
use crate::front::names::{Names, Phrases};
use crate::ir::view::{AssertionExpect, AssertionStatus, BinaryOp, CellKind, MachineStates, MachineUnlisted};
use crate::ir::{Attr, Ir, NodeId, Tag};

#[derive(Default)]
pub(super) struct Builder {
    pub(super) ir: Ir,
    pub(super) phrases: Phrases,
    pub(super) conditions: Names,
    pub(super) errors: Errors,
}

impl Builder {
    fn parse<T>(&mut self, cell: &Cell, how: impl FnOnce(Text<'_>, &mut Ir) -> Result<T>) -> Result<T> {
        let phrases = self.phrases.within(&cell.text);
        how(Text { text: &cell.text, place: &|_| cell.place, phrases: &phrases }, &mut self.ir)
    }

    fn name(&mut self, cell: &Cell) -> NodeId {
        self.ir.add(Tag::VarRef, cell.place, &[(Attr::Name, &cell.name())], [])
    }

    pub(super) fn condition(&mut self, cell: &Cell) -> Result<NodeId> {
        self.parse(cell, |text, ir| text.condition(ir))
    }

    /// A name, whatever spaces it has, or else an expression.
    pub(super) fn value(&mut self, cell: &Cell) -> Result<NodeId> {
        match integer(&cell.text) {
            Some(number) => Ok(self.ir.add(Tag::LiteralNumber, cell.place, &[(Attr::Value, &number.to_string())], [])),
            None if is_one_of(&cell.text, "true false") => self.condition(cell),
            None if !cell.is_empty()
                && (is_name(&cell.text) || self.phrases.within(&cell.name()).contains(&cell.name())) =>
            {
                Ok(self.name(cell))
            }
            None => self.condition(cell),
        }
    }

    pub(super) fn join(&mut self, op: BinaryOp, operands: Vec<NodeId>, place: Place) -> Option<NodeId> {
        operands
            .into_iter()
            .tree_reduce(|left, right| self.ir.add(Tag::BinaryExpr, place, &[(Attr::Op, op.spelling())], [left, right]))
    }

    pub(super) fn assertion(&mut self, kind: &str, cell: &Cell, test: NodeId) -> NodeId {
        self.ir.add(
            Tag::Assertion,
            cell.place,
            &[(Attr::Kind, kind), (Attr::Status, AssertionStatus::Written.spelling()), (Attr::Text, &cell.text)],
            [test],
        )
    }

    /// The name of a condition, or a condition written out. A faulty one is noted, and stands as `true`.
    fn test(&mut self, cell: &Cell) -> NodeId {
        let parsed =
            if self.conditions.find(&cell.name()).is_some() { Ok(self.name(cell)) } else { self.condition(cell) };
        self.or_true(parsed, cell.place)
    }

    fn or_true(&mut self, parsed: Result<NodeId>, place: Place) -> NodeId {
        self.errors
            .take(parsed)
            .unwrap_or_else(|| self.ir.add(Tag::LiteralBoolean, place, &[(Attr::Value, "true")], []))
    }

    fn guard(&mut self, cell: &Cell) -> NodeId {
        let test = self.test(cell);
        self.ir.add(Tag::Guard, cell.place, &[(Attr::Text, &cell.text)], [test])
    }

    fn effect(&mut self, cell: &Cell) -> NodeId {
        if is_nothing(&cell.text) {
            return self.ir.add(Tag::Effect, cell.place, &[], []);
        }
        let parsed = self.parse(cell, |text, ir| text.effect(ir));
        let statements = self.errors.take(parsed).unwrap_or_default();
        self.ir.add(Tag::Effect, cell.place, &[(Attr::Text, &cell.text)], statements)
    }

    fn actions(&mut self, parent: NodeId, actions: &[String], place: Place) {
        actions.iter().for_each(|name| _ = self.ir.add_child(parent, Tag::ActionRef, place, &[(Attr::Name, name)]));
    }

    fn label(&mut self, parent: NodeId, tag: Tag, label: &Label) -> NodeId {
        let id = self.ir.add_child(parent, tag, label.place, &[(Attr::Name, &label.name)]);
        label.aliases.first().into_iter().for_each(|alias| self.ir.set(id, Attr::Id, alias));
        id
    }

    pub(super) fn machine(&mut self, Named { name, title, table }: &Named, blank: Option<Blank>) -> NodeId {
        let root = self.ir.add(Tag::Machine, title.place, &[(Attr::Name, name)], []);
        for (attr, count) in [(Attr::Instances, title.instances), (Attr::Inbox, title.inbox)] {
            count.into_iter().for_each(|count| self.ir.set(root, attr, &count.min(i32::MAX as u64).to_string()));
        }
        self.ir.set(
            root,
            Attr::States,
            if table.states_across { MachineStates::Across } else { MachineStates::Down }.spelling(),
        );
        let is_strict = blank == Some(Blank::Impossible);
        if table.cells.len() < table.states.len() * table.events.len() {
            self.ir.set(
                root,
                Attr::Unlisted,
                if is_strict { MachineUnlisted::Impossible } else { MachineUnlisted::Ignored }.spelling(),
            );
        }
        for (number, state) in table.states.iter().enumerate() {
            let id = self.label(root, Tag::State, state);
            if state.waits {
                self.ir.set(id, Attr::Wait, "true");
            }
            for (tag, hook) in [(Tag::OnEntry, &table.entry[number]), (Tag::OnExit, &table.exit[number])] {
                if let Some((cell, actions)) = hook {
                    let hook = self.ir.add_child(id, tag, cell.place, &[]);
                    self.actions(hook, actions, cell.place);
                }
            }
        }
        table.events.iter().for_each(|event| _ = self.label(root, Tag::Event, event));
        for Entry { state, event, cell, content } in &table.cells {
            let (kind, lines) = match content {
                Some(Content::Lines(lines)) => (CellKind::Lines, lines.as_slice()),
                Some(Content::Mark(Mark::Impossible)) => (CellKind::Impossible, &[][..]),
                Some(Content::Mark(Mark::Blank)) | None if is_strict => (CellKind::Impossible, &[][..]),
                Some(Content::Mark(Mark::Blank | Mark::Ignored)) | None => (CellKind::Ignored, &[][..]),
            };
            let attrs = [
                (Attr::State, &*table.states[*state].name),
                (Attr::Event, &table.events[*event].name),
                (Attr::Kind, kind.spelling()),
                (Attr::Text, &cell.text),
            ];
            let id = self.ir.add_child(root, Tag::Cell, cell.place, &attrs);
            lines.iter().for_each(|line| self.line(id, line, &table.states));
        }
        root
    }

    fn line(&mut self, cell: NodeId, line: &Line, states: &[Label]) {
        let id = self.ir.add_child(cell, Tag::CellLine, line.place, &[]);
        line.next.into_iter().for_each(|next| self.ir.set(id, Attr::Next, &states[next].name));
        match &line.guard {
            Guard::Always => {}
            Guard::Otherwise => self.ir.set(id, Attr::Otherwise, "true"),
            Guard::When(cell) => {
                let guard = self.guard(cell);
                self.ir.append(id, guard);
            }
        }
        if line.impossible {
            self.ir.set(id, Attr::Impossible, "true");
        }
        self.actions(id, &line.actions, line.place);
    }

    /// A row of a list, with the columns of its kind.
    pub(super) fn row(&mut self, kind: Kind, row: &[Cell]) -> Result<NodeId> {
        let name = row[0].name();
        let place = row[0].place;
        let given = |cell: &&Cell| !is_nothing(&cell.text) || self.conditions.exact(&cell.text).is_some();
        let second = Some(&row[1]).filter(given);
        let last = row.last().filter(given);
        Ok(match kind {
            Kind::Actions => {
                let mut claim = |kind: &str, cell: Option<&Cell>| {
                    cell.map(|cell| (self.test(cell), cell)).map(|(test, cell)| self.assertion(kind, cell, test))
                };
                let pre = claim("precondition", second);
                let post = claim("postcondition", last);
                let effect = self.effect(&row[2]);
                self.ir.add(Tag::Action, place, &[(Attr::Name, &name)], [pre, Some(effect), post].into_iter().flatten())
            }
            Kind::Conditions => {
                let parsed = second.map_or_else(
                    || fail(row[1].place, format!("the condition `{name}` has no test")),
                    |cell| self.condition(cell),
                );
                let test = self.or_true(parsed, place);
                self.ir.add(Tag::Condition, place, &[(Attr::Name, &name), (Attr::Text, &row[1].text)], [test])
            }
            Kind::Events => {
                let children = [
                    second.filter(|cell| !is_one_of(&cell.text, "always 常時 常に")).map(|cell| self.guard(cell)),
                    Some(self.effect(&row[2])),
                ];
                self.ir.add(Tag::EventRule, place, &[(Attr::Name, &name)], children.into_iter().flatten())
            }
            Kind::Variables => self.declaration(row)?,
            _ => self.check(row)?,
        })
    }

    fn declaration(&mut self, row: &[Cell]) -> Result<NodeId> {
        let whole = row[0].name();
        let values = &row[1];
        let initial = &row[2];
        let (name, size) = match whole.strip_suffix([']', '］']).and_then(|text| text.rsplit_once(['[', '［'])) {
            Some((name, size)) if let Some(size) = integer(size) => (name.trim(), Some(size.clamp(0, i32::MAX.into()))),
            Some(_) => return fail(row[0].place, "the size of an array is a number, as in `fork[5]`"),
            None => (whole.as_str(), None),
        };
        let id = self.ir.add(Tag::Declaration, row[0].place, &[(Attr::Name, name)], []);
        let listed =
            if is_one_of(&values.text, "bool boolean 真偽値") { items("false, true") } else { items(&values.text) };
        let numbers = [
            range(&values.text).map(|(low, _)| (Attr::Low, low)),
            range(&values.text).map(|(_, high)| (Attr::High, high)),
        ];
        numbers
            .into_iter()
            .chain([size.map(|size| (Attr::Size, size))])
            .flatten()
            .for_each(|(attr, number)| self.ir.set(id, attr, &number.to_string()));
        if range(&values.text).is_none() {
            let is_garbled =
                |item: &String| item.contains("..") || is_one_of(item, "int integer number 整数") && listed.len() == 1;
            if has_huge_number(&values.text) {
                self.errors.push(Diagnostic::error(
                    values.place,
                    format!("the values of `{name}` are past the limit of 64 bits"),
                ));
            } else if is_nothing(&values.text) && listed.len() < 2 || listed.iter().any(is_garbled) {
                let error = Diagnostic::error(values.place, format!("`{name}` needs its values"));
                self.errors.push(error.hint("list them, as in `a, b, c`, or give a range, as in `0..9`"));
            }
            listed
                .iter()
                .for_each(|value| _ = self.ir.add_child(id, Tag::Enumerator, values.place, &[(Attr::Name, value)]));
        }
        let starts = items(initial.text.trim_matches(|c: char| "[]".contains(narrow(c))));
        if super::words::mark(&initial.text) != Some(Mark::Blank) && !starts.is_empty() {
            let start = |item: &String| match listed.contains(item)
                && integer(item).is_none()
                && !is_one_of(item, "true false")
            {
                true => Ok(self.name(&initial.with(item))),
                false => self.value(&initial.with(item)),
            };
            let starts: Vec<NodeId> = starts.iter().map(start).try_collect()?;
            let initial = self.ir.add(Tag::Initial, initial.place, &[], starts);
            self.ir.append(id, initial);
        }
        Ok(id)
    }

    fn check(&mut self, row: &[Cell]) -> Result<NodeId> {
        let name = &row[0];
        let formula = &row[1];
        let expect = &row[2];
        if is_nothing(&formula.text) {
            return fail(formula.place, format!("the check `{}` has no formula", name.name()));
        }
        let id = self.parse(formula, |text, ir| text.formula(ir))?;
        self.ir.set(id, Attr::Name, &if name.is_empty() { formula.name() } else { name.name() });
        self.ir.set(id, Attr::Text, &formula.text);
        if is_one_of(&expect.text, "fails fail false violated 不成立 失敗 違反") {
            self.ir.set(id, Attr::Expect, AssertionExpect::Fails.spelling());
        } else if !is_nothing(&expect.text) && !is_one_of(&expect.text, "holds hold true 成立 成功") {
            return fail(expect.place, format!("`expect` is `holds` or `fails`, not `{}`", expect.name()));
        }
        Ok(id)
    }
}
