//! Keeps every state that the design can be in after the lines so far.
//!
//! An event from outside comes only where the log names it. An event that the design makes itself is taken unseen,
//! unless the log names it anywhere: then each is to be in the log.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::super::{Cause, Rank, Run};
use super::read::{Entry, Fact};
use crate::diagnostic::Result;
use crate::ir::view::{CellKind, View};
use crate::job;
use crate::model::verdict::Trace;
use crate::model::{Assertion, Expr, ProcessId, Snapshot};

/// How many states may be met for one line.
const MOST_STATES: usize = 500_000;
/// The run that is shown covers this many lines.
const SHOWN_LINES: usize = 30;
const MOST_LISTED: usize = 4;

/// Why a line cannot be followed.
pub(super) struct Parting {
    pub(super) why: String,
    pub(super) trace: Trace,
    /// No limit has cut off a run that might have made the line.
    pub(super) is_certain: bool,
}

/// A state, and how it came about.
struct Node {
    state: Snapshot,
    parent: usize,
    /// With none, time has passed.
    step: Option<usize>,
}

pub(super) struct Follower<'r, 'a> {
    run: Run<'r, 'a>,
    /// By step: it is taken only for a line.
    is_logged: Vec<bool>,
    is_timed: bool,
    /// The nodes of the last lines. Their numbers count the `forgotten` too.
    nodes: VecDeque<Node>,
    forgotten: usize,
    /// The number of the first node of each of those lines.
    starts: VecDeque<usize>,
    current: Vec<usize>,
    /// The first failure that this line has met: its node, its step and its claim.
    fault: Option<(usize, usize, &'r Assertion)>,
    /// What has cut off a run.
    limit: Option<String>,
}

impl<'r, 'a> Follower<'r, 'a> {
    pub(super) fn new(run: Run<'r, 'a>, entries: &[Entry], is_timed: bool) -> Self {
        let mut is_logged = run.causes.iter().map(|&cause| cause == Cause::Outside).collect_vec();
        for taker in entries.iter().flat_map(|entry| &entry.event) {
            taker.steps.iter().for_each(|&step| is_logged[step] = true);
        }
        let nodes = VecDeque::from([Node { state: run.walker.snapshot(), parent: 0, step: None }]);
        let starts = VecDeque::new();
        Self { run, is_logged, is_timed, nodes, forgotten: 0, starts, current: vec![0], fault: None, limit: None }
    }

    /// How many states have been met.
    pub(super) fn seen(&self) -> usize {
        self.forgotten + self.nodes.len()
    }

    /// Lets `wait` microseconds pass, and takes a line.
    pub(super) fn follow(&mut self, wait: i64, entry: &Entry) -> Result<Option<Parting>> {
        self.forget();
        self.fault = None;
        let before = self.pass_time(wait, entry)?;
        let mut kept = Vec::new();
        let mut reached = Vec::new();
        let takers = entry.event.iter().map(Some).pad_using(1, |_| None);
        for taker in takers {
            let instance = taker.map(|taker| taker.instance);
            let after = match taker {
                None => before.clone(),
                Some(taker) => {
                    let is_it = |_: &Self, step: usize| taker.steps.binary_search(&step).is_ok();
                    let taken = before.iter().flat_map(|&node| self.successors(node, &is_it)).collect();
                    self.close(taken, &|it, step| it.is_unseen_own(step))?
                }
            };
            let resting = after.iter().copied().filter(|&node| self.rests(node, instance)).collect_vec();
            // Another machine's line may come while this one is still at work.
            if entry.facts.is_empty() && !resting.is_empty() && self.run.design.instances.len() > 1 {
                kept.extend(after);
            } else {
                kept.extend(resting.iter().filter(|&&node| self.agrees(node, entry, instance)));
            }
            reached.extend(resting);
        }
        if self.is_full() {
            let hint = if self.is_timed || !self.run.has_time { "states" } else { "times" };
            self.limit =
                Some(format!("one line is past the limit of {MOST_STATES} states; give more {hint} in the log"));
        }
        if kept.is_empty() {
            return Ok(Some(self.parting(entry, &before, &reached)));
        }
        self.current = kept;
        Ok(None)
    }

    fn forget(&mut self) {
        self.starts.push_back(self.seen());
        if self.starts.len() > SHOWN_LINES {
            self.starts.pop_front();
            let first = self.current.iter().copied().fold(self.starts[0], usize::min);
            self.nodes.drain(..first - self.forgotten);
            self.forgotten = first;
        }
    }

    fn is_full(&self) -> bool {
        self.seen() - self.starts[self.starts.len() - 1] > MOST_STATES
    }

    fn node(&self, node: usize) -> &Node {
        &self.nodes[node - self.forgotten]
    }

    fn go_to(&mut self, node: usize) {
        self.run.walker.restore(&self.nodes[node - self.forgotten].state);
    }

    fn add(&mut self, parent: usize, step: Option<usize>) -> usize {
        self.nodes.push_back(Node { state: self.run.walker.snapshot(), parent, step });
        self.seen() - 1
    }

    fn enabled(&mut self, node: usize, wanted: &dyn Fn(&Self, usize) -> bool) -> Vec<usize> {
        self.go_to(node);
        let processes = (0..self.run.design.model.processes.len()).map(ProcessId);
        processes.flat_map(|process| self.run.walker.enabled(process, |step| wanted(self, step))).collect()
    }

    fn successors(&mut self, node: usize, wanted: &dyn Fn(&Self, usize) -> bool) -> Vec<usize> {
        let mut found = Vec::new();
        for step in self.enabled(node, wanted) {
            self.go_to(node);
            match self.run.walker.take(step).failed {
                Some(claim) if claim.undecided => self.limit = claim.message.clone().or(Some(claim.name.clone())),
                Some(claim) => _ = self.fault.get_or_insert((node, step, claim)),
                None => found.push(self.add(node, Some(step))),
            }
        }
        found
    }

    /// The distinct states to which the `wanted` steps lead from `nodes`, with these.
    fn close(&mut self, nodes: Vec<usize>, wanted: &dyn Fn(&Self, usize) -> bool) -> Result<Vec<usize>> {
        let mut waiting = VecDeque::from(nodes);
        let mut seen = FxHashSet::default();
        let mut all = Vec::new();
        while let Some(node) = waiting.pop_front().filter(|_| !self.is_full()) {
            job::go_on()?;
            if seen.insert(self.node(node).state.clone()) {
                all.push(node);
                waiting.extend(self.successors(node, wanted));
            }
        }
        Ok(all)
    }

    fn is_unseen_own(&self, step: usize) -> bool {
        !self.is_logged[step] && self.run.causes[step] == Cause::Own
    }

    /// Every state from which the line's event might come, after `wait`.
    fn pass_time(&mut self, wait: i64, entry: &Entry) -> Result<Vec<usize>> {
        let unseen = |it: &Self, step: usize| {
            let is_tick = it.is_timed && it.run.walker.step(step).label.elapses.is_some();
            !it.is_logged[step] && !is_tick
        };
        // A timer's own line may be a little late.
        let is_urgent = |it: &Self, step: usize| match it.run.causes[step] {
            Cause::Timer(_) => entry.event.iter().all(|taker| !taker.steps.contains(&step)),
            _ => it.is_unseen_own(step),
        };
        let mut ahead = std::collections::BTreeMap::from([(0, self.current.clone())]);
        while let Some((passed, nodes)) = ahead.pop_first() {
            let nodes = self.close(nodes, &unseen)?;
            if passed == wait {
                return Ok(nodes);
            }
            for node in nodes {
                if self.enabled(node, &is_urgent).is_empty() {
                    let passing = self.run.pass_up_to(wait - passed);
                    ahead.entry(passed + passing).or_default().push(self.add(node, None));
                }
                self.current = vec![node];
            }
        }
        Ok(Vec::new())
    }

    /// Whether the instance, or with none each, has finished with its event. A lone machine also takes what it raised.
    fn rests(&mut self, node: usize, instance: Option<usize>) -> bool {
        self.go_to(node);
        let count = self.run.design.instances.len();
        let goes_on = |step: usize| match self.run.ranks.get(step) {
            _ if !self.is_unseen_own(step) => false,
            Some(&rank) => count == 1 || rank < Rank::Sent,
            None => count == 1 || self.run.walker.step(step).continues,
        };
        let mut instances = instance.map_or(0..count, |instance| instance..instance + 1);
        instances.all(|instance| self.run.walker.enabled(ProcessId(instance), goes_on).is_empty())
    }

    /// A state's name is that of the instance which took the event, if it has one so named.
    fn agrees(&mut self, node: usize, entry: &Entry, taker: Option<usize>) -> bool {
        self.go_to(node);
        let value = |expr: &Expr| self.run.walker.value(expr);
        entry.facts.iter().all(|fact| match fact {
            Fact::Value(element, expected) => value(element) == *expected,
            Fact::State(states) => {
                let meant = states.iter().min_set_by_key(|(instance, _)| Some(*instance) != taker);
                meant.into_iter().any(|&(instance, state)| value(&self.run.design.is_in(instance, state)) != 0)
            }
        })
    }

    /// The states of the machines, and the variables that the line speaks of.
    fn describe(&mut self, nodes: &[usize], entry: &Entry) -> String {
        let model = &self.run.design.model;
        let mut one = |&node: &usize| {
            self.go_to(node);
            let machines = self.run.active_states();
            let is_alone = machines.len() == 1;
            let states = machines.into_iter().map(|(name, states)| match is_alone {
                true => format!("`{}`", states.join("` and `")),
                false => format!("`{name}.{}`", states.join(&format!("` and `{name}."))),
            });
            let values = entry.facts.iter().filter_map(|fact| match fact {
                Fact::Value(element @ (Expr::Var(id) | Expr::Element(id, _)), _) => {
                    let value = model.spell(model[*id].domain, self.run.walker.value(element));
                    Some(format!("`{}` = {value}", model[*id].name))
                }
                _ => None,
            });
            states.chain(values).join(", ")
        };
        let mut all = nodes.iter().map(&mut one).unique().take(MOST_LISTED + 1).collect_vec();
        if all.len() > MOST_LISTED {
            all[MOST_LISTED] = "others".to_owned();
        }
        all.join("; or ")
    }

    /// What a `×` says of the line's event. The model has no step for one that comes from outside.
    fn cross(&mut self, node: usize, entry: &Entry) -> Option<String> {
        self.go_to(node);
        let design = self.run.design;
        entry.event.iter().find_map(|taker| {
            let machine = design.machine_of(taker.instance);
            let is_active = |state: usize| self.run.walker.value(&design.is_in(taker.instance, state)) != 0;
            let cell = machine.table.cells().find(|cell| {
                cell.kind() == CellKind::Impossible
                    && machine.events.names.exact(cell.event()) == Some(taker.event)
                    && machine.states.names.exact(cell.state()).is_some_and(is_active)
            })?;
            Some(format!("the design says at {} that {} cannot happen in {}", cell.place(), cell.event(), cell.state()))
        })
    }

    fn parting(&mut self, entry: &Entry, before: &[usize], reached: &[usize]) -> Parting {
        let (why, node, last) = match (reached.first(), self.fault) {
            (Some(&node), _) => (format!("the design is then in {}", self.describe(reached, entry)), node, None),
            (None, Some((node, step, claim))) => (
                format!("the design fails on the way ({}): {}, at {}", claim.kind, claim.name, claim.place),
                node,
                Some(step),
            ),
            (None, None) if before.is_empty() => {
                ("before this time the design has an event that is not in the log".to_owned(), self.current[0], None)
            }
            (None, None) => {
                let settled = before.iter().copied().filter(|&node| self.rests(node, None)).collect_vec();
                let nodes = if settled.is_empty() { before } else { &settled };
                let states = self.describe(nodes, entry);
                let why = self.cross(nodes[0], entry).unwrap_or_else(|| "the design cannot take this now".to_owned());
                (format!("{why}; it is in {states}"), nodes[0], None)
            }
        };
        let mut steps = last.map(|step| (&self.node(node).state, step)).into_iter().collect_vec();
        let mut at = node;
        while at > 0 && self.node(at).parent >= self.forgotten {
            let Node { parent, step, .. } = *self.node(at);
            steps.extend(step.map(|step| (&self.node(parent).state, step)));
            at = parent;
        }
        steps.reverse();
        let trace = self.run.walker.trace(&self.node(at).state, &steps);
        Parting { is_certain: self.limit.is_none(), why: self.limit.clone().unwrap_or(why), trace }
    }
}
