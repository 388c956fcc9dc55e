//! The variables that an instance of a statechart needs: for its regions, its histories and its queues.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::design::{Design, Machine};
use super::queue::Queue;
use super::timers::Timer;
use super::tree::{Kind, Tree};
use super::{Purpose, add_variable, fresh};
use crate::diagnostic::{Place, Result};
use crate::ir::view::{self, CellKind, EffectStmt, EventTrigger, View};
use crate::model::{Assertion, Domain, EnumId, Expr, Form, Model, Stmt, VarId, Variable};

/// What a region's variable holds while the region is not active.
const INACTIVE: &str = "—";
/// The room for deferred events, unless the machine gives the size of its inbox.
const USUAL_DEFERRED: usize = 3;
/// The room for the events that a machine raises, or sends itself, in a check.
const LEAST_ROOM: usize = 4;
const MOST_ROOM: usize = 64;
const LOOP_FACTOR: usize = 3;

/// An event that a machine makes for itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Signal {
    Event(usize),
    /// The state has finished.
    Done(usize),
}

/// A queue of such events. An entry is the position of its signal, plus one.
#[derive(Clone)]
pub(crate) struct Signals {
    pub(super) queue: Queue,
    all: Vec<Signal>,
    /// What fails if there is no room.
    limit: Assertion,
}

impl Signals {
    /// Nothing, if no cell answers the signal.
    pub(crate) fn push(&self, signal: Signal, place: Place) -> Option<Stmt> {
        Some(self.queue.push([self.code(signal)?], vec![Assertion { place, ..self.limit.clone() }.into()]))
    }

    pub(super) fn code(&self, signal: Signal) -> Option<Expr> {
        self.all.iter().position(|&other| other == signal).map(|at| Expr::Int(at as i64 + 1))
    }
}

pub(super) struct History {
    /// 0 until its parent is first left. Then a shallow history has the position of the child, plus one.
    pub(super) mark: VarId,
    /// For a deep history, copies of the variables of regions.
    pub(super) copies: IndexMap<usize, VarId>,
}

#[derive(Default)]
pub(crate) struct Parts {
    /// The variables of all regions but the first, which is the machine's own.
    pub(crate) regions: Vec<VarId>,
    pub(super) histories: FxHashMap<usize, History>,
    /// The states that actions test with `In`. These variables change as each state is left or entered, and the others
    /// only with the last action.
    pub(crate) watched: FxHashMap<usize, VarId>,
    pub(crate) raised: Option<Signals>,
    /// What it sends itself with no delay.
    pub(crate) sent: Option<Signals>,
    /// Its fields are the event's position plus one, the sender if there is one, and the values of all parameters.
    pub(super) deferred: Option<Queue>,
    pub(crate) timers: Vec<Timer>,
    /// Set while the first message of the inbox is to come once more.
    pub(super) again: Option<VarId>,
    /// Not 0 while the instance is inside a cell.
    pub(crate) counter: Option<VarId>,
}

impl Parts {
    pub(crate) fn deferred_count(&self) -> Option<Expr> {
        self.deferred.as_ref().map(Queue::length)
    }
}

impl Tree<'_> {
    /// That `state` is active if `top` is, where `variable` holds each region.
    pub(super) fn test(&self, state: usize, top: usize, variable: &dyn Fn(usize) -> (Expr, EnumId)) -> Expr {
        match self[state].parent {
            _ if self[state].kind.is_history() => Expr::FALSE,
            Some(parent) if state != top && self[parent].kind == Kind::Parallel => self.test(parent, top, variable),
            Some(_) if state != top => {
                let (variable, values) = variable(self[state].region);
                Expr::any(self[state].leaves.clone().map(|leaf| variable.clone().equals(Expr::Enum(values, leaf))))
            }
            _ => Expr::TRUE,
        }
    }
}

pub(super) fn typed(model: &Model, variable: VarId) -> (Expr, EnumId) {
    let Domain::Enumeration(values) = model[variable].domain else { unreachable!("a region holds one of its states") };
    (Expr::Var(variable), values)
}

impl Design<'_> {
    /// What holds a region of an instance, and its type.
    pub(super) fn region(&self, instance: usize, region: usize) -> (Expr, EnumId) {
        match region.checked_sub(1) {
            None => (self.state_of(instance), self.machine_of(instance).state_type),
            Some(inner) => typed(&self.model, self.instances[instance].parts.regions[inner]),
        }
    }

    pub(crate) fn is_in(&self, instance: usize, state: usize) -> Expr {
        let tree = &self.machine_of(instance).tree;
        tree.test(state, tree.root(), &|region| self.region(instance, region))
    }

    /// The name of a variable that an instance has for itself.
    pub(crate) fn own_name(&self, instance: usize, name: &str) -> String {
        if self.instances.len() == 1 { name.to_owned() } else { format!("{}.{name}", self.instances[instance].name) }
    }
}

/// Declares the variables of regions. They come after the user's, which keep their names.
pub(crate) fn declare_regions(design: &mut Design<'_>) {
    for number in 0..design.machines.len() {
        let first = design.machines[number].tree.first_states();
        for region in 1..design.machines[number].tree.regions.len() {
            let Machine { tree, states, instances, name, .. } = &design.machines[number];
            let own = &tree.regions[region];
            let root = states.all[own.root];
            let is_optional = |outer: usize| tree[outer].kind == Kind::Compound && tree[outer].children.len() > 1;
            let mut values =
                own.leaves.iter().map(|&leaf| (states.name(leaf).to_owned(), states.all[leaf].place())).collect_vec();
            let inactive = fresh(INACTIVE, |name| states.names.exact(name).is_some());
            values.extend(tree.ancestors(own.root).any(is_optional).then_some((inactive, root.place())));
            let initial = own.leaves.iter().position(|leaf| first.contains(leaf)).unwrap_or(own.leaves.len());
            let title = format!("{name}.{}", root.name());
            let domain = Domain::Enumeration(design.model.add_enumeration(title, root.place(), values));
            for instance in instances.clone() {
                let variable =
                    Variable::new(design.own_name(instance, root.name()), root.place(), domain, initial as i64);
                let id = add_variable(&mut design.model, Variable { every_value: true, ..variable });
                design.instances[instance].parts.regions.push(id);
            }
        }
    }
}

pub(super) fn declare(design: &mut Design<'_>, instance: usize, may_loop: bool) -> Result<()> {
    let machine = design.machine_of(instance);
    let place = machine.table.place();
    let statements = design.statements_of(machine);
    let mut raised = Vec::new();
    let mut sent = Vec::new();
    for statement in &statements {
        match statement {
            EffectStmt::Raise(raise) => raised.push(Signal::Event(machine.event(raise.event(), raise.place())?)),
            EffectStmt::StartTimer(start) if start.delay() == 0 => {
                sent.push(Signal::Event(machine.event(start.event(), start.place())?));
            }
            _ => {}
        }
    }
    // What nothing answers need not be queued.
    let answered = machine.table.cells().filter(|cell| cell.kind() != CellKind::Ignored);
    let answered = answered.filter_map(|cell| machine.events.names.find(cell.event())).unique().collect_vec();
    raised.retain(
        |it| matches!(*it, Signal::Event(event) if answered.contains(&event) || machine.rules[event].is_some()),
    );
    raised.extend(awaited_ends(machine)?.into_iter().map(Signal::Done));
    let tested = tested_states(machine, &statements)?;
    let least = if let Purpose::Walk { room, .. } = design.purpose { room } else { LEAST_ROOM };
    // One step can run a statement once for each state that it enters or leaves, and for each region.
    let uses = super::uses(design, machine, |statement| matches!(statement, EffectStmt::Raise(_)));
    let ends = (0..machine.tree.root()).filter(|&state| machine.tree[state].kind == Kind::Final).count();
    let room = (uses + 2 * ends).min(MOST_ROOM).max(least) * if may_loop { LOOP_FACTOR } else { 1 };
    let own = super::uses(design, machine, |it| matches!(it, EffectStmt::StartTimer(start) if start.delay() == 0));
    let has_repeats =
        machine.table.repeats() && design.instances[instance].inbox.is_some() && !design.purpose.is_code();

    let name = design.instances[instance].name.clone();
    let limit = |kind: &str, verb: &str, room: usize| Assertion {
        message: Some(format!("{name} does not settle before {room} such events wait, which is the limit")),
        undecided: kind == "overflow",
        ..Assertion::new(
            kind,
            format!("{name} has room for the events that it {verb}"),
            place,
            Form::Always,
            Expr::FALSE,
        )
    };
    // Where the transitions can feed each other, a queue that keeps growing is a step that never settles.
    let if_full = limit(if may_loop { "unsettled" } else { "overflow" }, "raises", room);
    let raised = signals(&mut design.model, &format!("{name}.raised"), room, raised, if_full);
    let room = (2 * own).min(MOST_ROOM).max(least);
    let sent = signals(&mut design.model, &format!("{name}.sent"), room, sent, limit("overflow", "sends itself", room));
    for state in tested {
        let title = format!("{name}.in.{}", design.machine_of(instance).states.name(state));
        let id = add_variable(&mut design.model, Variable::internal(title, place, Domain::Boolean, 0));
        design.instances[instance].parts.watched.insert(state, id);
    }
    let again = Variable::internal(format!("{name}.again"), place, Domain::Boolean, 0);
    let again = has_repeats.then(|| add_variable(&mut design.model, again));
    let deferred = deferred(design, instance);
    declare_histories(design, instance);
    let parts = &mut design.instances[instance].parts;
    (parts.raised, parts.sent, parts.deferred, parts.again) = (raised, sent, deferred, again);
    Ok(())
}

fn signals(model: &mut Model, name: &str, room: usize, all: Vec<Signal>, limit: Assertion) -> Option<Signals> {
    let place = limit.place;
    let all = all.into_iter().unique().collect_vec();
    let field = Variable::internal("event", place, Domain::Range(0, all.len() as i64), 0);
    (!all.is_empty()).then(|| Signals { queue: Queue::new(model, name, place, room, &[field]), all, limit })
}

/// The state whose end a cell waits for.
pub(super) fn awaited_end(machine: &Machine<'_>, cell: view::Cell<'_>) -> Result<Option<usize>> {
    let event = machine.events.all[machine.events.find(cell.event(), cell.place())?];
    let is_awaited = event.trigger() == Some(EventTrigger::Done) && cell.kind() == CellKind::Lines;
    is_awaited.then(|| machine.states.find(event.of().unwrap_or(cell.state()), cell.place())).transpose()
}

fn awaited_ends(machine: &Machine<'_>) -> Result<Vec<usize>> {
    machine.table.cells().map(|cell| awaited_end(machine, cell)).flatten_ok().collect()
}

fn tested_states(machine: &Machine<'_>, statements: &[EffectStmt<'_>]) -> Result<Vec<usize>> {
    let calls = statements.iter().flat_map(|statement| statement.node().descendants::<view::Send<'_>>());
    let names = calls.filter(|call| call.message() == "In").flat_map(|call| call.arguments().node().views());
    let states = names.map(|name: view::VarRef<'_>| machine.states.find(name.name(), name.place()));
    states.process_results(|states| states.unique().collect())
}

fn deferred(design: &mut Design<'_>, instance: usize) -> Option<Queue> {
    let machine = design.machine_of(instance);
    let place = machine.table.cells().find(|cell| cell.kind() == CellKind::Deferred)?.place();
    let room = machine.table.inbox().unwrap_or(USUAL_DEFERRED);
    let event = Variable::internal("event", place, Domain::Range(0, machine.events.all.len() as i64), 0);
    let carried = design.carried(instance).into_iter().enumerate().map(|(at, variable)| {
        let Variable { domain, initial, .. } = &design.model[variable];
        Variable::internal(format!("value{at}"), place, *domain, initial[0])
    });
    let fields = std::iter::once(event).chain(carried).collect_vec();
    let name = format!("{}.deferred", design.instances[instance].name);
    Some(Queue::new(&mut design.model, &name, place, room, &fields))
}

fn declare_histories(design: &mut Design<'_>, instance: usize) {
    let Machine { tree, states, .. } = &design.machines[design.instances[instance].machine];
    for state in (0..tree.root()).filter(|&state| tree[state].kind.is_history()) {
        let parent = tree[state].parent.unwrap_or(state);
        let place = states.all[state].place();
        let name = format!("{}.{}", design.instances[instance].name, states.name(state));
        let is_deep = tree[state].kind == Kind::DeepHistory;
        let marks = Domain::Range(0, if is_deep { 1 } else { tree[parent].children.len() as i64 });
        let mark = add_variable(&mut design.model, Variable::internal(&name, place, marks, 0));
        let inner = tree.subtree(parent).filter(|&it| is_deep && tree[it].kind == Kind::Compound);
        let mut copies = IndexMap::new();
        for region in inner.map(|it| tree[it].region).unique() {
            let domain = Domain::Enumeration(design.region(instance, region).1);
            let copy = Variable::internal(format!("{name}.{region}"), place, domain, 0);
            copies.insert(region, add_variable(&mut design.model, copy));
        }
        design.instances[instance].parts.histories.insert(state, History { mark, copies });
    }
}
