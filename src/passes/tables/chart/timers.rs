//! The timers of a design, and the unit in which each counts.
//!
//! Timers that can never run together need no common unit. Those that can form a *group*, whose unit divides all its
//! delays. Every order of events and deadlines that can happen at all can then happen with each event at a whole number
//! of units, as long as things that fall on one instant may come in any order (Henzinger, Manna and Pnueli, "What good
//! are digital clocks?", 1992).

use indexmap::IndexMap;
use itertools::Itertools;
use num_integer::Integer;

use super::super::design::{Design, Machine};
use super::{Purpose, add_variable, assign};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::duration;
use crate::ir::view::{self, CellKind, EffectStmt, EventTrigger, View};
use crate::model::{Assertion, Domain, Expr, Form, Op, ProcedureId, Stmt, VarId, Variable};

const MOST_TIMERS: usize = 2000;
/// How many events one `send ... after` may have pending. Each multiplies the states by its number of units.
const PENDING_IF_SHORT: usize = 3;
const PENDING_IF_LONG: usize = 2;
const LONGEST_SHORT: i64 = 50;
const PENDING_IN_CODE: usize = 8;
const MILLISECOND: i64 = 1000;
/// What the variable of a timer holds while it does not run.
pub(super) const STOPPED: Expr = Expr::Int(-1);

#[derive(Clone)]
pub(crate) struct Timer {
    /// What `start` and `stop` call it.
    pub(crate) name: Option<String>,
    pub(crate) event: usize,
    /// For `after`: the state that starts and stops it.
    pub(super) state: Option<usize>,
    /// Whether starting it leaves what is pending.
    pub(crate) adds: bool,
    /// For each delay that it is started with, the procedure that does so.
    pub(crate) starts: IndexMap<i64, ProcedureId>,
    /// The units that are left of each pending event, soonest first.
    pub(crate) slots: Vec<VarId>,
    pub(crate) unit: i64,
    pub(crate) group: usize,
    /// A state outside which it never runs, and on whose entry alone it starts.
    pub(super) home: Option<usize>,
    pub(super) place: Place,
}

impl Timer {
    pub(crate) fn stop(&self) -> impl Iterator<Item = Stmt> {
        self.slots.iter().map(|&slot| assign(slot, STOPPED, self.place))
    }

    pub(super) fn is_due(&self) -> Expr {
        Expr::Var(self.slots[0]).equals(Expr::Int(0))
    }

    pub(super) fn expire(&self) -> Vec<Stmt> {
        let later = self.slots[1..].iter().map(|&slot| Expr::Var(slot)).chain([STOPPED]);
        self.slots.iter().zip(later).map(|(&slot, value)| assign(slot, value, self.place)).collect()
    }
}

/// Whether two timers, each with its instance, may run at once.
pub(super) fn may_overlap(design: &Design<'_>, first: (usize, &Timer), second: (usize, &Timer)) -> bool {
    let homes = first.1.home.zip(second.1.home).filter(|_| first.0 == second.0);
    homes.is_none_or(|(a, b)| design.machine_of(first.0).tree.can_be_together(a, b))
}

pub(super) fn declare(design: &mut Design<'_>) -> Result<()> {
    let mut all: Vec<(usize, Timer)> = Vec::new();
    for machine in &design.machines {
        let timers = of_machine(design, machine)?;
        all.extend(machine.instances.clone().cartesian_product(timers));
        if all.len() > MOST_TIMERS {
            return fail(machine.table.place(), format!("this design is past the limit of {MOST_TIMERS} timers"));
        }
    }
    let mut groups = (0..all.len()).collect_vec();
    for (a, b) in (0..all.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
        let (kept, joined) = (groups[a], groups[b]);
        if kept != joined && may_overlap(design, (all[a].0, &all[a].1), (all[b].0, &all[b].1)) {
            groups.iter_mut().filter(|group| **group == joined).for_each(|group| *group = kept);
        }
    }
    let mut units = vec![0; all.len()];
    for ((_, timer), &group) in all.iter().zip(&groups) {
        units[group] = timer.starts.keys().fold(units[group], |unit, delay| delay.gcd(&unit));
    }
    let has_whole_milliseconds = units.iter().all(|unit| unit % MILLISECOND == 0);
    for ((instance, timer), group) in all.into_iter().zip(groups) {
        let unit = match design.purpose {
            Purpose::Check => units[group],
            Purpose::Code { .. } if has_whole_milliseconds => MILLISECOND,
            Purpose::Code { .. } | Purpose::Walk { .. } => 1,
        };
        let timer = with_variables(design, instance, Timer { unit, group, ..timer });
        design.instances[instance].parts.timers.push(timer);
    }
    Ok(())
}

fn of_machine(design: &Design<'_>, machine: &Machine<'_>) -> Result<Vec<Timer>> {
    let new = |event: usize, delay: i64, place: Place| {
        if !(1..=duration::LONGEST).contains(&delay) {
            let error =
                Diagnostic::error(place, "a delay must be more than nothing, and within the limit of ten years");
            return Err(error.hint("what follows at once goes under the event `(always)`"));
        }
        let starts = IndexMap::from([(delay, ProcedureId(0))]);
        Ok(Timer {
            name: None,
            event,
            state: None,
            adds: false,
            starts,
            slots: Vec::new(),
            unit: 1,
            group: 0,
            home: None,
            place,
        })
    };
    let mut timers = Vec::new();
    for cell in machine.table.cells().filter(|cell| cell.kind() == CellKind::Lines) {
        let event = machine.events.find(cell.event(), cell.place())?;
        let row = machine.events.all[event];
        if row.trigger() == Some(EventTrigger::After) {
            let state = Some(machine.states.find(cell.state(), cell.place())?);
            timers.push(Timer { state, home: state, ..new(event, row.delay().unwrap_or(0), cell.place())? });
        }
    }
    let statements = design.statements_of(machine);
    let starts = statements.iter().filter_map(|it| it.node().view::<view::StartTimer<'_>>()).collect_vec();
    let mut named = IndexMap::<_, Timer>::new();
    for start in starts.iter().filter(|start| start.delay() != 0 || !start.adds()) {
        let event = machine.event(start.event(), start.place())?;
        let timer = Timer {
            name: Some(start.timer().to_owned()),
            adds: start.adds(),
            home: home(design, machine, *start),
            ..new(event, start.delay(), start.place())?
        };
        // Starts that each have a state of their own need share nothing.
        let key = (start.timer(), event, start.adds().then(|| start.delay()), timer.home);
        named.entry(key).and_modify(|old| old.starts.extend(timer.starts.clone())).or_insert(timer);
    }
    for stop in statements.iter().filter_map(|it| it.node().view::<view::StopTimer<'_>>()) {
        if !starts.iter().any(|start| start.timer() == stop.timer()) {
            let error =
                Diagnostic::error(stop.place(), format!("`{}` starts no timer `{}`", machine.name, stop.timer()));
            return Err(error.suggest(stop.timer(), starts.iter().map(|start| start.timer())).into());
        }
    }
    Ok(timers.into_iter().chain(named.into_values()).collect())
}

/// The state whose entry is the only place where the timer is started so, and whose exit stops it.
fn home(design: &Design<'_>, machine: &Machine<'_>, start: view::StartTimer<'_>) -> Option<usize> {
    let is_alike = |statement: &EffectStmt<'_>| {
        matches!(statement, EffectStmt::StartTimer(other) if other.timer() == start.timer()
            && other.event() == start.event()
            && (other.delay() == start.delay() || !start.adds()))
    };
    let row = |action: view::ActionRef<'_>| design.actions.get(action.name());
    let starts = |action: view::Action<'_>| action.node().descendants().any(|statement| is_alike(&statement));
    let stops = |action: view::Action<'_>| {
        action
            .effect()
            .statements()
            .any(|it| matches!(it, EffectStmt::StopTimer(stop) if stop.timer() == start.timer()))
    };
    let is_home = |state: &view::State<'_>| {
        state.on_entry().is_some_and(|entry| entry.action_refs().filter_map(row).any(starts))
            && state.on_exit().is_some_and(|exit| exit.action_refs().filter_map(row).any(stops))
    };
    machine.states.all.iter().position(is_home).filter(|_| super::uses(design, machine, is_alike) == 1)
}

fn with_variables(design: &mut Design<'_>, instance: usize, mut timer: Timer) -> Timer {
    let machine = design.machine_of(instance);
    let place = timer.place;
    let event = machine.events.name(timer.event);
    let title = timer.state.map_or(event.to_owned(), |state| format!("{} {event}", machine.states.name(state)));
    let name = format!("{}.{title}", design.instances[instance].name);
    let longest = timer.starts.keys().max().map_or(0, |delay| delay / timer.unit);
    let count = match design.purpose {
        _ if !timer.adds || timer.home.is_some() => 1,
        Purpose::Walk { room, .. } => room,
        Purpose::Code { .. } => PENDING_IN_CODE,
        Purpose::Check if longest <= LONGEST_SHORT => PENDING_IF_SHORT,
        Purpose::Check => PENDING_IF_LONG,
    };
    let slot = Variable::internal(&name, place, Domain::Range(-1, longest), -1);
    timer.slots = (0..count).map(|_| add_variable(&mut design.model, slot.clone())).collect();
    let overflow = Assertion {
        undecided: true,
        message: Some(format!(
            "`{event}` is sent again while {count} are pending, which is the limit; cancel those no longer wanted"
        )),
        ..Assertion::new(
            "overflow",
            format!("at most {count} of {event} are pending"),
            place,
            Form::Always,
            Expr::FALSE,
        )
    };
    for (&delay, procedure) in &mut timer.starts {
        let set = |slot: VarId| vec![assign(slot, Expr::Int(delay / timer.unit), place)];
        let in_first_free = |otherwise: Vec<Stmt>, &slot: &VarId| {
            vec![Stmt::If(Expr::Var(slot).binary(Op::Lt, Expr::Int(0)), set(slot), otherwise, place)]
        };
        let body = match timer.slots[..] {
            [only] => set(only),
            _ => timer.slots.iter().rev().fold(vec![overflow.clone().into()], in_first_free),
        };
        *procedure = design.add_procedure(&format!("start {name}"), place, body);
    }
    timer
}
