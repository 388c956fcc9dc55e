//! Makes the nodes of the `tables` dialect from what was read.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::cell::{Content, DEFER, Guard, Line};
use super::constants::Constants;
use super::grid::Cell;
use super::label::Label;
use super::machine::Entry;
use super::nesting::{Nest, Way};
use super::properties::is_name;
use super::signals::Signals;
use super::title::{Kind, Traits};
use super::words::{Mark, integer, is_nothing, is_one_of};
use super::{Blank, Lists, Named, statement};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::front::expr::Text;
use crate::front::names::{Names, Phrases};
use crate::ir::view::{AssertionStatus, BinaryOp, CellKind, MachineStates, MachineUnlisted, VarRef};
use crate::ir::{Attr, Ir, NodeId, Tag};

/// A longer guard is no phrase that someone wrote to be read.
const LONGEST_PROSE: usize = 400;

#[derive(Default)]
pub(super) struct Builder {
    pub(super) ir: Ir,
    pub(super) conditions: Names,
    pub(super) constants: Constants,
    /// The names and ids of the events of all machines.
    pub(super) events: Names,
    pub(super) errors: Errors,
    pub(super) signals: Signals,
    /// The actions of diagrams that are known to do nothing.
    pub(super) labels: FxHashSet<String>,
    /// Whether some machine is from a diagram, whose guards are never prose.
    pub(super) has_diagram: bool,
    phrases: Phrases,
    actions: Names,
    /// In a design with no variables and no conditions: the names of its machines and states.
    sketch: Option<Names>,
    has_several_machines: bool,
    /// The statements that stand in cells, each with its first place.
    inline: IndexMap<String, Place>,
}

impl Builder {
    /// Takes in the names of the design. Without `has_no_properties` it has variables, whatever its lists.
    pub(super) fn learn(&mut self, machines: &[Named], lists: &Lists, phrases: Phrases, has_no_properties: bool) {
        self.phrases = phrases;
        self.conditions = Names::of(lists.names(Kind::Conditions));
        self.actions = Names::of(lists.names(Kind::Actions));
        let events = machines.iter().flat_map(|machine| &machine.table.events);
        self.events = Names::of(events.flat_map(|event| event.aliases.iter().take(1).chain([&event.name])).unique());
        self.has_several_machines =
            machines.len() > 1 || machines.iter().any(|machine| machine.title.instances > Some(1));
        let is_sketch = !self.has_diagram
            && has_no_properties
            && self.conditions.is_empty()
            && lists.of(Kind::Variables).next().is_none();
        let states = machines
            .iter()
            .flat_map(|machine| machine.table.states.iter().map(|state| &state.name).chain([&machine.name]));
        self.sketch = is_sketch.then(|| Names::of(states.unique()));
    }

    /// Whether an action that has no row must not pass as a label.
    fn is_statement(&self, name: &str) -> bool {
        let message = statement::after("send", name).or(statement::after("reply", name));
        let names_event =
            |rest: &str| rest.split([' ', '(']).chain([rest]).any(|word| self.events.find(word).is_some());
        let is_signal = || {
            let is_raised = statement::after("raise", name)
                .is_none_or(|event| self.events.exact(event.trim_matches('"')).is_some());
            is_raised && self.signals.length(name) == Some(name.len())
        };
        self.actions.exact(name).is_none()
            && !self.labels.contains(name)
            && (statement::is_statement(name)
                || (self.has_several_machines && message.is_some_and(names_event))
                || is_signal())
    }

    /// Takes an action of a diagram as a statement, whatever it looks like.
    pub(super) fn declare_statement(&mut self, text: &str, place: Place) {
        self.inline.entry(text.to_owned()).or_insert(place);
    }

    /// Whether it is known that an action is a label, or that it is a statement.
    pub(super) fn is_settled(&self, action: &str) -> bool {
        self.labels.contains(action) || self.inline.contains_key(action) || self.signals.length(action).is_some()
    }

    /// An action for each statement that stands in a cell. One that does not parse is a call, which `to-model` refuses.
    pub(super) fn inline_actions(&mut self) -> Vec<NodeId> {
        let inline = std::mem::take(&mut self.inline);
        let action = |(text, place): (String, Place)| {
            let parsed = self.parse(&Cell::at(place).with(&text), |text, ir| text.effect(ir));
            let statements =
                parsed.unwrap_or_else(|_| vec![self.ir.add(Tag::EffectCall, place, &[(Attr::Name, &text)], [])]);
            let effect = self.ir.add(Tag::Effect, place, &[(Attr::Text, &text)], statements);
            self.ir.add(Tag::Action, place, &[(Attr::Name, &text), (Attr::Inline, "true")], [effect])
        };
        inline.into_iter().map(action).collect()
    }

    /// In a sketch, a guard that does not parse, or is words side by side, is prose: the name of a condition to come.
    fn is_prose(&self, cell: &Cell, parsed: &Result<NodeId>) -> bool {
        let Some(known) =
            self.sketch.as_ref().filter(|_| cell.text.len() < LONGEST_PROSE && !cell.text.starts_with("maybe("))
        else {
            return false;
        };
        let is_word =
            |word: &str| word.chars().all(char::is_alphanumeric) && !is_one_of(word, "and or not かつ または");
        let has_unknown =
            |id: &NodeId| self.ir.node(*id).descendants().any(|name: VarRef<'_>| known.find(name.name()).is_none());
        let has_phrase =
            cell.text.split_whitespace().tuple_windows().any(|(one, other)| is_word(one) && is_word(other));
        parsed
            .as_ref()
            .ok()
            .is_none_or(|id| has_unknown(id) && (has_phrase || cell.text.contains([',', '、', '/', '(', '（'])))
    }

    pub(super) fn parse<T>(&mut self, cell: &Cell, how: impl FnOnce(Text<'_>, &mut Ir) -> Result<T>) -> Result<T> {
        let phrases = self.phrases.within(&cell.text);
        how(
            Text { text: &self.signals.with_delays(&cell.text), place: &|_| cell.place, phrases: &phrases },
            &mut self.ir,
        )
    }

    pub(super) fn name(&mut self, cell: &Cell) -> NodeId {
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
    pub(super) fn test(&mut self, cell: &Cell) -> NodeId {
        let parsed =
            if self.conditions.find(&cell.name()).is_some() { Ok(self.name(cell)) } else { self.condition(cell) };
        let parsed = if self.is_prose(cell, &parsed) { Ok(self.name(cell)) } else { parsed };
        self.or_true(parsed, cell.place)
    }

    pub(super) fn or_true(&mut self, parsed: Result<NodeId>, place: Place) -> NodeId {
        self.errors
            .take(parsed)
            .unwrap_or_else(|| self.ir.add(Tag::LiteralBoolean, place, &[(Attr::Value, "true")], []))
    }

    pub(super) fn guard(&mut self, cell: &Cell) -> NodeId {
        let test = self.test(cell);
        self.ir.add(Tag::Guard, cell.place, &[(Attr::Text, &cell.text)], [test])
    }

    pub(super) fn effect(&mut self, cell: &Cell) -> NodeId {
        if is_nothing(&cell.text) {
            return self.ir.add(Tag::Effect, cell.place, &[], []);
        }
        let parsed = self.parse(cell, |text, ir| text.effect(ir));
        let statements = self.errors.take(parsed).unwrap_or_default();
        self.ir.add(Tag::Effect, cell.place, &[(Attr::Text, &cell.text)], statements)
    }

    fn actions(&mut self, parent: NodeId, actions: &[String], place: Place) {
        for name in actions {
            let name =
                &if self.is_statement(name) { self.signals.with_delays(name).into_owned() } else { name.clone() };
            self.ir.add_child(parent, Tag::ActionRef, place, &[(Attr::Name, name)]);
            if self.is_statement(name) {
                self.inline.entry(name.clone()).or_insert(place);
            }
        }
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
        let Traits { is_ordered, loses, repeats, reorders, when_full } = title.traits;
        let flags =
            [(Attr::Ordered, is_ordered), (Attr::Loses, loses), (Attr::Repeats, repeats), (Attr::Reorders, reorders)];
        flags.into_iter().filter(|(_, is_set)| *is_set).for_each(|(attr, _)| self.ir.set(root, attr, "true"));
        when_full.into_iter().for_each(|what| self.ir.set(root, Attr::WhenFull, what.spelling()));
        // In a statechart, a blank cell leaves the event to the parent.
        let is_strict = blank == Some(Blank::Impossible) && table.nests.is_empty();
        if table.cells.len() < table.states.len() * table.events.len() {
            self.ir.set(
                root,
                Attr::Unlisted,
                if is_strict { MachineUnlisted::Impossible } else { MachineUnlisted::Ignored }.spelling(),
            );
        }
        let rank = |&(number, _): &(usize, &Label)| table.nests.get(number).map(|nest| nest.rank);
        for (number, state) in table.states.iter().enumerate().sorted_by_key(rank) {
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
            if let Some(Nest { parent, kind, by_default, .. }) = table.nests.get(number) {
                parent.iter().for_each(|&parent| self.ir.set(id, Attr::Parent, &table.states[parent].name));
                kind.iter().for_each(|kind| self.ir.set(id, Attr::Kind, kind.spelling()));
                by_default.iter().for_each(|way| self.way(id, way, &table.states));
            }
        }
        let first =
            table.nests.iter().enumerate().filter(|(_, nest)| nest.parent.is_none()).min_by_key(|(_, nest)| nest.rank);
        let says_more = |way: &&Way| !way.actions.is_empty() || first.is_none_or(|(first, _)| way.targets != [first]);
        table.start.iter().filter(says_more).for_each(|way| self.way(root, way, &table.states));
        table.events.iter().for_each(|event| _ = self.label(root, Tag::Event, event));
        for Entry { state, event, cell, content } in &table.cells {
            let (kind, lines) = match content {
                Some(Content::Lines(lines)) if self.is_deferral(lines) => (CellKind::Deferred, &[][..]),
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

    fn way(&mut self, parent: NodeId, way: &Way, states: &[Label]) {
        let id = self.ir.add_child(parent, Tag::ByDefault, way.place, &[]);
        self.next_states(id, &way.targets, states, way.place);
        self.actions(id, &way.actions, way.place);
    }

    fn next_states(&mut self, parent: NodeId, targets: &[usize], states: &[Label], place: Place) {
        targets
            .iter()
            .for_each(|&it| _ = self.ir.add_child(parent, Tag::NextState, place, &[(Attr::Name, &states[it].name)]));
    }

    /// `defer` cannot be one of several lines, or have a guard.
    fn is_deferral(&mut self, lines: &[Line]) -> bool {
        let defers =
            |line: &&Line| line.next.is_none() && line.actions == [DEFER] && self.actions.exact(DEFER).is_none();
        let Some(line) = lines.iter().find(defers) else { return false };
        if lines.len() > 1 || line.guard != Guard::Always {
            self.errors.push(Diagnostic::error(line.place, "a state defers an event always, or never"));
        }
        true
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
        if line.next.is_some() {
            self.next_states(id, &line.further, states, line.place);
            line.is_local.then(|| self.ir.set(id, Attr::Local, "true"));
        } else if line.is_local || !line.further.is_empty() {
            self.errors.push(Diagnostic::error(line.place, "`&` and `(local)` go after an arrow and a next state"));
        }
    }
}
