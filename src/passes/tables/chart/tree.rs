//! How the states of a machine nest. A state is known by its row; the machine itself is one more, the root.

use itertools::Itertools;

use super::super::rows::Rows;
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::view::{self, StateKind, View};

const DEEPEST: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Simple,
    /// In one child at a time.
    Compound,
    /// In all its children at once.
    Parallel,
    Final,
    Choice,
    History,
    DeepHistory,
}

#[derive(Clone, Default)]
pub(crate) struct State<'a> {
    pub(crate) kind: Kind,
    pub(crate) parent: Option<usize>,
    /// Without the history states.
    pub(crate) children: Vec<usize>,
    pub(crate) histories: Vec<usize>,
    /// Where a compound state is entered, or a history state leads at first, and the actions on that way.
    pub(crate) defaults: Vec<usize>,
    pub(crate) default_actions: Vec<view::ActionRef<'a>>,
    /// Whether a history state can be gone to from inside its parent.
    pub(super) is_read_inside: bool,
    /// Its position in document order, and the position after all that is inside it.
    pub(crate) order: usize,
    end: usize,
    pub(super) region: usize,
    /// The leaves of its region that are inside it, or itself.
    pub(super) leaves: std::ops::Range<usize>,
}

/// The machine, or a child of a parallel state, down to its leaves: simple states, and further parallel ones. It is in
/// one leaf at a time, so one variable holds it.
pub(crate) struct Region {
    pub(crate) root: usize,
    pub(crate) leaves: Vec<usize>,
}

pub(crate) struct Tree<'a> {
    states: Vec<State<'a>>,
    in_order: Vec<usize>,
    /// Outer ones first.
    pub(crate) regions: Vec<Region>,
}

impl<'a> std::ops::Index<usize> for Tree<'a> {
    type Output = State<'a>;

    fn index(&self, state: usize) -> &State<'a> {
        &self.states[state]
    }
}

impl Kind {
    pub(crate) fn is_history(self) -> bool {
        matches!(self, Self::History | Self::DeepHistory)
    }
}

impl<'a> Tree<'a> {
    pub(crate) fn new(table: view::Machine<'a>, rows: &Rows<view::State<'a>>) -> Result<Self> {
        let root = rows.all.len();
        let mut tree = Self { states: vec![State::default(); root + 1], in_order: Vec::new(), regions: Vec::new() };
        for (state, row) in rows.all.iter().enumerate() {
            tree.link(state, *row, rows)?;
        }
        if tree[root].children.is_empty() {
            return fail(table.place(), format!("`{}` has no state without a parent", table.name()));
        }
        for state in 0..=root {
            if state < root && tree.ancestors(state).nth(DEEPEST).is_some() {
                let name = rows.name(state);
                let message = format!("`{name}` is inside itself, or nested past the limit of {DEEPEST} deep");
                return fail(rows.all[state].place(), message);
            }
            let State { kind, children, .. } = &mut tree.states[state];
            *kind = match *kind {
                Kind::Simple if !children.is_empty() => Kind::Compound,
                Kind::Parallel if children.is_empty() => Kind::Simple,
                other => other,
            };
        }
        tree.regions.push(Region { root, leaves: Vec::new() });
        tree.number(root, 0);
        let given = rows.all.iter().map(|row| (row.by_default(), row.place()));
        for (state, (given, place)) in given.chain([(table.by_default(), table.place())]).enumerate() {
            tree.set_default(state, given, place, rows)?;
        }
        let has_history = tree.states.iter().any(|state| state.kind.is_history());
        for cell in table.cells().take_while(|_| has_history) {
            let further = cell.node().descendants().map(view::NextState::name);
            let targets =
                cell.lines().filter_map(view::CellLine::next).chain(further).filter_map(|it| rows.names.find(it));
            for (target, source) in targets.cartesian_product(rows.names.find(cell.state())) {
                tree.states[target].is_read_inside |= tree[target].parent.is_some_and(|it| tree.is_within(source, it));
            }
        }
        Ok(tree)
    }

    fn link(&mut self, state: usize, row: view::State<'a>, rows: &Rows<view::State<'a>>) -> Result<()> {
        let parent = row.parent().map(|parent| rows.find(parent, row.place())).transpose()?;
        if let Some(parent) = parent.map(|parent| rows.all[parent])
            && let Some(kind) = parent.kind().filter(|&kind| kind != StateKind::Parallel)
        {
            let message = format!("`{}` is a {kind} state, so `{}` cannot be inside it", parent.name(), row.name());
            return fail(row.place(), message);
        }
        let kind = match row.kind() {
            None => Kind::Simple,
            Some(StateKind::Parallel) => Kind::Parallel,
            Some(StateKind::Final) => Kind::Final,
            Some(StateKind::Choice) => Kind::Choice,
            Some(StateKind::History) => Kind::History,
            Some(StateKind::DeepHistory) => Kind::DeepHistory,
        };
        if kind.is_history() && (parent.is_none() || row.on_entry().is_some() || row.on_exit().is_some()) {
            let message = format!("the history state `{}` needs a parent, and has no entry or exit", row.name());
            return fail(row.place(), message);
        }
        let parent = parent.unwrap_or(self.root());
        self.states[state].kind = kind;
        self.states[state].parent = Some(parent);
        let State { children, histories, .. } = &mut self.states[parent];
        if kind.is_history() { histories } else { children }.push(state);
        Ok(())
    }

    fn number(&mut self, state: usize, region: usize) {
        let State { kind, children, histories, parent, .. } = self[state].clone();
        let is_in_parallel = parent.is_some_and(|parent| self[parent].kind == Kind::Parallel);
        let opens_region = is_in_parallel && kind == Kind::Compound;
        let region = if opens_region { self.regions.len() } else { region };
        self.regions.extend(opens_region.then(|| Region { root: state, leaves: Vec::new() }));
        let first = self.regions[region].leaves.len();
        let is_leaf = kind != Kind::Compound && !kind.is_history() && !is_in_parallel;
        self.regions[region].leaves.extend(is_leaf.then_some(state));
        self.states[state].order = self.in_order.len();
        self.in_order.push(state);
        histories.into_iter().chain(children).for_each(|child| self.number(child, region));
        self.states[state].end = self.in_order.len();
        self.states[state].region = region;
        self.states[state].leaves = first..self.regions[region].leaves.len();
    }

    fn set_default(
        &mut self,
        state: usize,
        given: Option<view::ByDefault<'a>>,
        place: Place,
        rows: &Rows<view::State<'a>>,
    ) -> Result<()> {
        let kind = self[state].kind;
        let owner = self[state].parent.filter(|_| kind.is_history()).unwrap_or(state);
        if kind.is_history() && self[owner].children.is_empty() {
            return fail(place, format!("the parent of the history state `{}` has no other child", rows.name(state)));
        }
        let Some(given) = given else {
            let first = self[state].children.first().filter(|_| kind == Kind::Compound);
            self.states[state].defaults = first.copied().into_iter().collect();
            return Ok(());
        };
        let place = given.place();
        if kind != Kind::Compound && !kind.is_history() {
            return fail(
                place,
                format!("`{}` is not in one child at a time, so it has no initial one", rows.name(state)),
            );
        }
        let targets: Vec<usize> = given.next_states().map(|next| rows.find(next.name(), place)).try_collect()?;
        let is_own_history = |target: usize| kind.is_history() && self[owner].histories.contains(&target);
        if let Some(&stray) = targets.iter().find(|&&it| !self.is_inside(it, owner) || is_own_history(it)) {
            return fail(place, format!("`{}` is no state inside `{}`", rows.name(stray), rows.name(owner)));
        }
        self.check_together(&targets, place, rows)?;
        self.states[state].defaults = targets;
        self.states[state].default_actions = given.action_refs().collect();
        Ok(())
    }

    /// Fails unless the states are in different regions.
    pub(super) fn check_together(&self, states: &[usize], place: Place, rows: &Rows<view::State<'a>>) -> Result<()> {
        let stands_for = |state: usize| self[state].parent.filter(|_| self[state].kind.is_history()).unwrap_or(state);
        let ordered = states.iter().copied().sorted_by_key(|&state| self[state].order);
        match ordered.tuple_windows().find(|&(a, b)| !self.are_side_by_side(stands_for(a), stands_for(b))) {
            Some((a, b)) => {
                let message = format!("`{}` and `{}` cannot be entered together", rows.name(a), rows.name(b));
                Err(Diagnostic::error(place, message).hint("they must be in two regions of a parallel state").into())
            }
            None => Ok(()),
        }
    }

    pub(crate) fn root(&self) -> usize {
        self.states.len() - 1
    }

    /// Whether some state has children.
    pub(crate) fn is_nested(&self) -> bool {
        self[self.root()].children.len() < self.root()
    }

    /// Innermost first, up to the root.
    pub(crate) fn ancestors(&self, state: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self[state].parent, |&state| self[state].parent)
    }

    /// The state and all inside it, in document order.
    pub(crate) fn subtree(&self, state: usize) -> impl Iterator<Item = usize> {
        self.in_order[self[state].order..self[state].end].iter().copied().filter(|&it| !self[it].kind.is_history())
    }

    pub(crate) fn is_inside(&self, inner: usize, outer: usize) -> bool {
        inner != outer && self.is_within(inner, outer)
    }

    /// Whether `inner` is `outer`, or inside it.
    pub(crate) fn is_within(&self, inner: usize, outer: usize) -> bool {
        (self[outer].order..self[outer].end).contains(&self[inner].order)
    }

    /// The child of `outer` that `inner` is within.
    pub(super) fn child_towards(&self, outer: usize, inner: usize) -> usize {
        self.ancestors(inner).take_while(|&state| state != outer).last().unwrap_or(inner)
    }

    fn are_side_by_side(&self, a: usize, b: usize) -> bool {
        let common = self.ancestors(a).find(|&outer| self.is_within(b, outer));
        !self.is_within(a, b) && !self.is_within(b, a) && common.is_some_and(|outer| self[outer].kind == Kind::Parallel)
    }

    pub(crate) fn can_be_together(&self, a: usize, b: usize) -> bool {
        self.is_within(a, b) || self.is_within(b, a) || self.are_side_by_side(a, b)
    }

    /// The innermost state that a transition does not leave: SCXML's transition domain.
    pub(super) fn domain(&self, source: usize, targets: &[usize], is_local: bool) -> usize {
        let candidates = is_local.then_some(source).into_iter().chain(self.ancestors(source));
        let mut compound = candidates.filter(|&state| self[state].kind == Kind::Compound);
        compound.find(|&state| targets.iter().all(|&target| self.is_inside(target, state))).unwrap_or(self.root())
    }

    /// The states that are active at the start, in document order.
    pub(crate) fn first_states(&self) -> Vec<usize> {
        let mut active = Vec::new();
        self.enter_first(self.root(), &[], &mut active);
        active
    }

    fn enter_first(&self, state: usize, targets: &[usize], active: &mut Vec<usize>) {
        let State { kind, children, defaults, histories, .. } = &self[state];
        let inside = targets.iter().copied().filter(|&target| self.is_inside(target, state)).collect_vec();
        let mut inside = if inside.is_empty() { defaults.clone() } else { inside };
        if let Some(&history) = inside.iter().find(|target| histories.contains(target)) {
            inside = self.first_of_history(history).0;
        }
        for &child in children {
            if *kind == Kind::Parallel || inside.iter().any(|&target| self.is_within(target, child)) {
                active.push(child);
                self.enter_first(child, &inside, active);
            }
        }
    }

    /// Where a history state leads that has nothing recorded, and the actions on that way.
    pub(crate) fn first_of_history(&self, history: usize) -> (Vec<usize>, &[view::ActionRef<'a>]) {
        let parent = &self[self[history].parent.unwrap_or(history)];
        match &self[history].defaults[..] {
            [] if parent.defaults.iter().any(|it| parent.histories.contains(it)) => (vec![parent.children[0]], &[]),
            [] => (parent.defaults.clone(), &[]),
            own => (own.to_vec(), &self[history].default_actions),
        }
    }
}
