//! What taking a set of transitions does: SCXML's `exitStates`, `executeTransitionContent` and `enterStates`.
//!
//! The variables of the regions change last, so every condition here reads the states as they were.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::super::design::{Design, Machine};
use super::handlers::Transition;
use super::parts::{History, Parts, Signal, typed};
use super::tree::{Kind, Tree};
use super::{assign, when};
use crate::diagnostic::Place;
use crate::ir::view::{self, ActionRef, CellKind, View};
use crate::model::{Expr, Op, Stmt};

pub(super) enum Item<'a> {
    Plain(Stmt),
    /// An action, if the condition holds.
    Action(Expr, ActionRef<'a>),
}

/// By position in document order: a state, and the conditions under which something happens to it.
#[derive(Default)]
struct Set(BTreeMap<usize, (usize, Vec<Expr>)>);

impl Set {
    fn add(&mut self, tree: &Tree<'_>, state: usize, condition: Expr) {
        if condition != Expr::FALSE {
            self.0.entry(tree[state].order).or_insert((state, Vec::new())).1.push(condition);
        }
    }

    fn has(&self, tree: &Tree<'_>, state: usize) -> Expr {
        let conditions = self.0.get(&tree[state].order).into_iter().flat_map(|(_, conditions)| conditions);
        Expr::any(conditions.unique().cloned())
    }

    fn all(&self, tree: &Tree<'_>) -> Vec<(usize, Expr)> {
        self.0.values().map(|&(state, _)| (state, self.has(tree, state))).collect()
    }
}

struct Microstep<'m, 'a> {
    design: &'m Design<'a>,
    machine: &'m Machine<'a>,
    tree: &'m Tree<'a>,
    parts: &'m Parts,
    instance: usize,
    place: Place,
    /// Nothing is active yet, and no history has anything recorded.
    is_start: bool,
    left: Set,
    entered: Set,
    /// The actions on the way from a state to its initial child, or from a history state to its first.
    on_the_way: Vec<(usize, Expr, &'m [ActionRef<'a>])>,
    items: Vec<Item<'a>>,
}

/// Takes each transition whose condition holds. No two that hold leave the same state.
pub(super) fn take<'a>(
    design: &Design<'a>,
    instance: usize,
    transitions: &[(Expr, &Transition<'a>)],
    place: Place,
) -> Vec<Item<'a>> {
    let mut step = Microstep::new(design, instance, place, false);
    for (condition, transition) in transitions {
        if let Some(domain) = transition.domain {
            step.mark_left(transition.source, domain, condition);
            step.mark_entered(transition.entered_from, &transition.targets, condition);
        }
    }
    step.leave();
    for (condition, transition) in transitions {
        step.act(condition, transition.actions.iter().copied());
    }
    step.enter();
    step.commit();
    step.items
}

/// Enters the first states, whose variables start as they should be after it.
pub(super) fn start<'a>(design: &Design<'a>, instance: usize, place: Place) -> Vec<Item<'a>> {
    let mut step = Microstep::new(design, instance, place, true);
    let root = &step.tree[step.tree.root()];
    step.mark_entered(step.tree.root(), &root.defaults, &Expr::TRUE);
    step.act(&Expr::TRUE, root.default_actions.iter().copied());
    step.enter();
    step.items
}

/// The condition that all the states for which `history` stands are inside `state`.
pub(super) fn leads_inside(design: &Design<'_>, instance: usize, history: usize, state: usize) -> Expr {
    let step = Microstep::new(design, instance, Place::NONE, false);
    let tree = step.tree;
    let at_first = tree.first_of_history(history).0.iter().all(|&target| tree.is_inside(target, state));
    let later = if tree[history].kind == Kind::DeepHistory { step.was_in(history, state) } else { Expr::FALSE };
    step.has_record(history).negated().and(Expr::Bool(at_first)).or(later)
}

impl<'m, 'a> Microstep<'m, 'a> {
    fn new(design: &'m Design<'a>, instance: usize, place: Place, is_start: bool) -> Self {
        let machine = design.machine_of(instance);
        Self {
            design,
            machine,
            tree: &machine.tree,
            parts: &design.instances[instance].parts,
            instance,
            place,
            is_start,
            left: Set::default(),
            entered: Set::default(),
            on_the_way: Vec::new(),
            items: Vec::new(),
        }
    }

    fn is_in(&self, state: usize) -> Expr {
        if self.is_start { Expr::FALSE } else { self.design.is_in(self.instance, state) }
    }

    fn has_record(&self, history: usize) -> Expr {
        let mark = Expr::Var(self.parts.histories[&history].mark);
        if self.is_start { Expr::FALSE } else { mark.binary(Op::Ne, Expr::Int(0)) }
    }

    /// The condition that `history` has `state` on record: a child of its parent or, if it is deep, any state in that.
    fn was_in(&self, history: usize, state: usize) -> Expr {
        let History { mark, copies } = &self.parts.histories[&history];
        let parent = self.tree[history].parent.unwrap_or(history);
        let position = self.tree[parent].children.iter().position(|&child| child == state).unwrap_or_default();
        match (self.tree[history].kind, self.tree[parent].kind) {
            _ if self.is_start => Expr::FALSE,
            (Kind::DeepHistory, _) => {
                let copy = |region: usize| typed(&self.design.model, copies[&region]);
                self.has_record(history).and(self.tree.test(state, parent, &copy))
            }
            (_, Kind::Parallel) => self.has_record(history),
            _ => Expr::Var(*mark).equals(Expr::Int(position as i64 + 1)),
        }
    }

    fn mark_left(&mut self, source: usize, domain: usize, condition: &Expr) {
        let tree = self.tree;
        let outermost = if source == domain { source } else { tree.child_towards(domain, source) };
        for state in tree.subtree(outermost).filter(|&state| state != domain && tree.can_be_together(state, source)) {
            let is_in = if tree.is_within(source, state) { Expr::TRUE } else { self.is_in(state) };
            self.left.add(tree, state, condition.clone().and(is_in));
        }
    }

    /// Marks what is entered inside `state` on the way to `targets`.
    fn mark_entered(&mut self, state: usize, targets: &[usize], condition: &Expr) {
        let tree = self.tree;
        let inside = targets.iter().copied().filter(|&target| tree.is_inside(target, state)).collect_vec();
        if *condition == Expr::FALSE {
            return;
        } else if let Some(&history) = inside.iter().find(|target| tree[state].histories.contains(target)) {
            return self.mark_restored(state, history, condition);
        }
        let children = match (tree[state].kind, inside.first()) {
            (Kind::Parallel, _) => tree[state].children.clone(),
            (Kind::Compound, Some(&target)) => vec![tree.child_towards(state, target)],
            (Kind::Compound, None) => {
                self.on_the_way.push((state, condition.clone(), &tree[state].default_actions));
                return self.mark_entered(state, &tree[state].defaults, condition);
            }
            _ => Vec::new(),
        };
        for child in children {
            self.entered.add(tree, child, condition.clone());
            self.mark_entered(child, &inside, condition);
        }
    }

    fn mark_restored(&mut self, state: usize, history: usize, condition: &Expr) {
        let tree = self.tree;
        let is_deep = tree[history].kind == Kind::DeepHistory;
        let recorded = if is_deep { tree.subtree(state).skip(1).collect() } else { tree[state].children.clone() };
        for inner in recorded {
            let was_in = condition.clone().and(self.was_in(history, inner));
            self.entered.add(tree, inner, was_in.clone());
            if !is_deep {
                self.mark_entered(inner, &[], &was_in);
            }
        }
        let at_first = condition.clone().and(self.has_record(history).negated());
        let (targets, actions) = tree.first_of_history(history);
        self.on_the_way.push((state, at_first.clone(), actions));
        self.mark_entered(state, &targets, &at_first);
    }

    fn run(&mut self, condition: &Expr, body: Vec<Stmt>) {
        self.items.extend(when(condition.clone(), body, self.place).into_iter().map(Item::Plain));
    }

    fn act(&mut self, condition: &Expr, actions: impl Iterator<Item = ActionRef<'a>>) {
        let actions = actions.filter(|_| *condition != Expr::FALSE);
        self.items.extend(actions.map(|action| Item::Action(condition.clone(), action)));
    }

    fn note_active(&mut self, state: usize, condition: &Expr, is_active: bool) {
        let flag = self.parts.watched.get(&state).map(|&flag| assign(flag, Expr::Bool(is_active), self.place));
        self.run(condition, flag.into_iter().collect());
    }

    fn leave(&mut self) {
        let left = self.left.all(self.tree);
        for (state, condition) in &left {
            let records = self.tree[*state].histories.iter().flat_map(|&history| self.record(*state, history));
            self.run(condition, records.collect());
        }
        for (state, condition) in left.iter().rev() {
            self.act(
                condition,
                self.machine.states.all[*state].on_exit().into_iter().flat_map(view::OnExit::action_refs),
            );
            let timers = self.parts.timers.iter().filter(|timer| timer.state == Some(*state));
            self.run(condition, timers.flat_map(|timer| timer.stop()).collect());
            self.note_active(*state, condition, false);
        }
    }

    fn record(&self, state: usize, history: usize) -> Vec<Stmt> {
        let History { mark, copies } = &self.parts.histories[&history];
        let place = self.place;
        if self.tree[history].kind == Kind::History && self.tree[state].kind == Kind::Compound {
            let note = |(&child, code): (&usize, i64)| {
                when(self.is_in(child), vec![assign(*mark, Expr::Int(code), place)], place)
            };
            return self.tree[state].children.iter().zip(1..).flat_map(note).collect();
        }
        let copies =
            copies.iter().map(|(&region, &copy)| assign(copy, self.design.region(self.instance, region).0, place));
        copies.chain([assign(*mark, Expr::Int(1), place)]).collect()
    }

    fn enter(&mut self) {
        for (state, condition) in self.entered.all(self.tree) {
            let row = self.machine.states.all[state];
            self.note_active(state, &condition, true);
            let timers = self.parts.timers.iter().filter(|timer| timer.state == Some(state));
            self.run(&condition, timers.flat_map(|timer| timer.starts.values().copied().map(Stmt::Invoke)).collect());
            self.act(&condition, row.on_entry().into_iter().flat_map(view::OnEntry::action_refs));
            let ways = self.on_the_way.iter().filter(|(of, ..)| *of == state).cloned().collect_vec();
            for (_, way, actions) in ways {
                let way = if way == condition { way } else { way.and(condition.clone()) };
                self.act(&way, actions.iter().copied());
            }
            if self.tree[state].kind == Kind::Final {
                self.finish(state, &condition);
            }
        }
    }

    /// What follows from entering a final state.
    fn finish(&mut self, state: usize, condition: &Expr) {
        let tree = self.tree;
        let row = self.machine.states.all[state];
        let parent = tree[state].parent.unwrap_or(state);
        let Some(outer) = tree[parent].parent else {
            let is_own = |cell: view::Cell<'_>| cell.state() == row.name() && cell.kind() == CellKind::Lines;
            if row.on_exit().is_some() && !self.machine.table.cells().any(is_own) {
                // The machine ends, and leaves its last state too.
                self.act(condition, row.on_exit().into_iter().flat_map(view::OnExit::action_refs));
            }
            return;
        };
        let raised = self.parts.raised.as_ref();
        let raise = |state: usize| Vec::from_iter(raised.and_then(|it| it.push(Signal::Done(state), row.place())));
        let mut body = raise(parent);
        if tree[outer].kind == Kind::Parallel {
            body.extend(when(self.has_finished(outer, state), raise(outer), row.place()));
        }
        self.run(condition, body);
    }

    /// SCXML's `isInFinalState`, at the moment when `latest` has been entered.
    fn has_finished(&self, state: usize, latest: usize) -> Expr {
        let tree = self.tree;
        let is_active = |end: usize| {
            let stays = self.is_in(end).and(self.left.has(tree, end).negated());
            match tree[end].order.cmp(&tree[latest].order) {
                std::cmp::Ordering::Less => stays.or(self.entered.has(tree, end)),
                std::cmp::Ordering::Equal => Expr::TRUE,
                std::cmp::Ordering::Greater => stays,
            }
        };
        let children = tree[state].children.iter().copied();
        match tree[state].kind {
            Kind::Parallel => Expr::all(children.map(|child| self.has_finished(child, latest))),
            _ => Expr::any(children.filter(|&child| tree[child].kind == Kind::Final).map(is_active)),
        }
    }

    fn commit(&mut self) {
        let tree = self.tree;
        let place = self.place;
        let set = |region: usize, value: usize| {
            let (variable, values) = self.design.region(self.instance, region);
            let is_value = value < self.design.model[values].values.len();
            Vec::from_iter(is_value.then_some(Stmt::Assign(variable, Expr::Enum(values, value), place)))
        };
        let mut body = Vec::new();
        // Whether a region is left is read from the one outside it.
        for (number, region) in tree.regions.iter().enumerate().skip(1).rev() {
            body.extend(when(self.left.has(tree, region.root), set(number, region.leaves.len()), place));
        }
        let entered = self.entered.all(tree);
        for (state, condition) in &entered {
            let own = &tree[*state];
            if tree.regions[own.region].leaves.get(own.leaves.start) == Some(state) {
                body.extend(when(condition.clone(), set(own.region, own.leaves.start), place));
            }
        }
        // A record that nothing can read before it is made anew would only tell equal states apart.
        for (state, condition) in entered.iter().rev() {
            let stale = tree[*state].histories.iter().filter(|history| !self.tree[**history].is_read_inside);
            let variables = stale.map(|history| &self.parts.histories[history]);
            let variables = variables.flat_map(|history| history.copies.values().chain([&history.mark]));
            let clear = |&id| assign(id, Expr::of(self.design.model[id].domain, 0), place);
            // Another history of the same state may be in the condition, so they are all cleared at once.
            body.extend(when(condition.clone(), variables.map(clear).collect(), place));
        }
        self.run(&Expr::TRUE, body);
    }
}
