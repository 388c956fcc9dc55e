//! Partial-order reduction: where some processes' next steps commute with all that the others can do, only those move.
//!
//! For each step, a look at the model gives the *company* of processes that must move too wherever it is enabled. That
//! makes their steps a strong stubborn set. With [`progress`], every run of the model is then a reordering of the start
//! of a run that is searched, in which each step reads and writes what it did. So the same steps are enabled and fail,
//! and each variable takes the same values. A claim about states counts as a process that only reads.

mod conflicts;
mod footprint;
mod progress;

use conflicts::{Conflicts, Known, Processes};
use footprint::{Footprint, Surveyor, Use};
use indexmap::IndexMap;
use itertools::Itertools;
use progress::Order;

use super::guard::Guarded;
use super::layout::Layout;
use super::numbers::{Numbers, StepFacts};
use crate::model::{Expr, Form, Model, ProcessId, Role};

/// A model that takes more operations than this to look at is not reduced.
const BUDGET: usize = 4_000_000;
/// A process's location is the values of this many of the things that its guards test.
const KEYS: usize = 3;

/// The values that a step's guard asks of those, where it asks.
type Location = [Option<i64>; KEYS];

#[derive(Clone, Copy)]
struct Company {
    processes: Processes,
    /// Whether the step is progress only if it leads to a later state.
    is_cyclic: bool,
}

/// By step: its company, unless that is every process.
pub(super) struct Companies(Vec<Option<Company>>);

impl Companies {
    /// `model` still has its inboxes. Each of `alike` is processes that symmetry may exchange.
    /// `None` if the reduction would not keep some claim, or would save nothing.
    pub(super) fn find(model: &Model, numbers: &Numbers<'_>, alike: &[&[usize]]) -> Option<Self> {
        let is_kept = |claim: &crate::model::Assertion| {
            matches!(claim.form, Form::Always | Form::Stuck(_)) || claim.goal(!model.justice.is_empty()).is_some()
        };
        if !(2..=Processes::BITS as usize).contains(&model.processes.len()) || !model.assertions.iter().all(is_kept) {
            return None;
        }
        let survey = Survey::of(model, &numbers.steps)?;
        let whole = survey.whole_processes();
        let everyone = numbers.steps.iter().fold(0, |all, step| all | 1 << step.process);
        let mut companies = Vec::new();
        for (process, first) in numbers.first_steps.iter().enumerate() {
            let steps = *first..first + model.processes[process].steps.len();
            let direct = survey.at_locations(model, steps)?;
            companies.extend(
                direct.into_iter().map(|direct| {
                    Some(closure(process, direct?, &whole)).filter(|processes| everyone & !processes != 0)
                }),
            );
        }
        // What counts as progress must not change when processes are exchanged.
        for class in alike {
            for offset in 0..model.processes[class[0]].steps.len() {
                let twins = class.iter().map(|&process| numbers.first_steps[process] + offset);
                if twins.clone().any(|step| companies[step].is_none()) {
                    twins.for_each(|step| companies[step] = None);
                }
            }
        }
        let mut cyclic = companies.iter().positions(Option::is_some).collect_vec();
        if cyclic.is_empty() {
            return None;
        }
        progress::keep_cyclic(&mut cyclic, &survey.prints);
        let company = |(step, processes): (usize, Option<Processes>)| {
            Some(Company { processes: processes?, is_cyclic: cyclic.binary_search(&step).is_ok() })
        };
        Some(Self(companies.into_iter().enumerate().map(company).collect()))
    }
}

/// `process`, and all that conflict with `direct` or with each other. `whole` has the conflicts of each process.
fn closure(process: usize, direct: Processes, whole: &[Processes]) -> Processes {
    let mut found: Processes = 1 << process;
    let mut next = direct & !found;
    while next != 0 {
        let member = next.trailing_zeros();
        found |= 1 << member;
        next = (next | whole[member as usize]) & !found;
    }
    found
}

struct Survey<'a> {
    facts: &'a [StepFacts],
    /// By step; `None` if it is never enabled.
    guards: Vec<Option<Vec<&'a Expr>>>,
    prints: Vec<Footprint>,
    conflicts: Conflicts,
}

impl<'a> Survey<'a> {
    fn of(model: &'a Model, facts: &'a [StepFacts]) -> Option<Self> {
        let mut surveyor = Surveyor::new(model, BUDGET);
        let guards = model.steps().map(|(_, step)| Some(Guarded::of(model, &step.body)?.guard)).collect_vec();
        let prints = model.steps().zip(&guards).map(|((_, step), guard)| {
            guard.as_ref().map_or_else(Footprint::default, |guard| surveyor.of_step(guard, &step.body))
        });
        let prints = prints.collect_vec();
        let claims =
            model.assertions.iter().map(|claim| (claim.form, surveyor.of_condition(&claim.expr))).collect_vec();
        let steps = || prints.iter().zip(facts);
        let mut conflicts = Conflicts::default();
        steps().for_each(|(print, step)| conflicts.add_reader(print, 1 << step.process));
        claims.iter().for_each(|(_, print)| conflicts.add_reader(print, 0));
        if prints.iter().map(|print| conflicts.cost(print)).sum::<usize>() >= surveyor.budget {
            return None;
        }
        steps().for_each(|(print, step)| conflicts.add_writer(print, 1 << step.process));

        let writers_of = |print: &Footprint| {
            conflicts.over_variables(print) | conflicts.over_inboxes(print.uses.iter().copied(), &Known::default())
        };
        let writers = claims.iter().map(|(_, print)| writers_of(print)).collect_vec();
        for ((form, print), writers) in claims.iter().zip(writers) {
            match *form {
                // A process that is stuck must stay so, and waiting, however the others go on.
                Form::Stuck(ProcessId(process)) => {
                    let mut idle = steps().filter(|(_, step)| step.idle && step.process as usize == process);
                    let ends_wait = |(step, _)| conflicts.changed(step).any(|resource| print.reads.contains(&resource));
                    if writers & !(1 << process) != 0 || !print.uses.is_empty() || idle.any(ends_wait) {
                        return None;
                    }
                }
                Form::Always | Form::Reach | Form::Ltl | Form::Ctl => conflicts.add_reader(print, writers),
            }
        }
        Some(Self { facts, guards, prints, conflicts })
    }

    /// By process: those that any of its steps conflicts with.
    fn whole_processes(&self) -> Vec<Processes> {
        let mut whole = vec![0; Processes::BITS as usize];
        for (print, step) in self.prints.iter().zip(self.facts) {
            whole[step.process as usize] |= self.conflicts.over_variables(print)
                | self.conflicts.over_inboxes(print.uses.iter().copied(), &Known::default());
        }
        whole
    }

    /// The steps of one process, by location.
    fn locations(&self, model: &Model, steps: std::ops::Range<usize>) -> IndexMap<Location, Vec<usize>> {
        let tests = |step: usize| self.guards[step].iter().flatten().filter_map(|condition| condition.as_test());
        let is_control = |subject: &&Expr| match subject {
            Expr::Var(id) => model[*id].role != Role::Data,
            other => matches!(other, Expr::Head(..)),
        };
        let mut uses = IndexMap::<&Expr, usize>::new();
        for subject in steps.clone().flat_map(tests).map(|(subject, _)| subject).filter(is_control) {
            *uses.entry(subject).or_default() += 1;
        }
        uses.sort_by(|_, first, _, second| second.cmp(first));
        let mut locations = IndexMap::<_, Vec<_>>::new();
        for step in steps.filter(|&step| self.guards[step].is_some()) {
            let asked = |key: usize| {
                let (wanted, _) = uses.get_index(key)?;
                tests(step).find(|(subject, _)| subject == wanted).map(|(_, value)| value)
            };
            locations.entry(std::array::from_fn(asked)).or_default().push(step);
        }
        locations
    }

    /// For each step of one process that changes something: those that conflict with the steps that its location allows.
    fn at_locations(&self, model: &Model, steps: std::ops::Range<usize>) -> Option<Vec<Option<Processes>>> {
        let mut found = vec![None; steps.len()];
        let first = steps.start;
        let locations = self.locations(model, steps);
        if locations.len().pow(2) > BUDGET {
            return None;
        }
        let over_variables = |steps: &Vec<usize>| {
            steps.iter().fold(0, |all, &step| all | self.conflicts.over_variables(&self.prints[step]))
        };
        let uses = |steps: &Vec<usize>| steps.iter().flat_map(|&step| &self.prints[step].uses).unique().collect_vec();
        let summaries = locations.values().map(|steps| (over_variables(steps), uses(steps), steps.len())).collect_vec();
        for (location, steps) in &locations {
            let agrees = |other: &Location| {
                location.iter().zip(other).all(|(own, other)| own.is_none() || other.is_none() || own == other)
            };
            let allowed =
                || locations.keys().zip(&summaries).filter(|(other, _)| agrees(other)).map(|(_, found)| found);
            let variables = allowed().fold(0, |all, (some, ..)| all | some);
            let uses = allowed().flat_map(|(_, uses, _)| uses).map(|used| **used).unique().collect_vec();
            let is_alone = allowed().map(|(.., count)| count).sum::<usize>() == 1;
            for &step in steps {
                let print = &self.prints[step];
                let may_put = print.uses.iter().filter(|(_, kind)| matches!(kind, Use::Put | Use::Room));
                let with_room = may_put.filter(|used| is_alone || print.sure.contains(used)).map(|(inbox, _)| *inbox);
                let known = Known { has_message: print.needs_message.clone(), has_room: with_room.collect() };
                let transfers = print.uses.iter().any(|(_, kind)| matches!(kind, Use::Put | Use::Take));
                found[step - first] = (transfers || !print.writes.is_empty())
                    .then(|| variables | self.conflicts.over_inboxes(uses.iter().copied(), &known));
            }
        }
        Some(found)
    }
}

/// Picks the processes that move in a state.
pub(super) struct Chooser<'a> {
    companies: &'a [Option<Company>],
    facts: &'a [StepFacts],
    order: Order,
}

impl<'a> Chooser<'a> {
    pub(super) fn new(companies: &'a Companies, model: &Model, numbers: &'a Numbers<'_>, layout: &Layout) -> Self {
        Self { companies: &companies.0, facts: &numbers.steps, order: Order::new(model, layout) }
    }

    /// Given the successors of `state` and the steps to them, gives a test for the steps to take, unless all are needed.
    #[inline]
    pub(super) fn choose(
        &self,
        state: &[u64],
        successors: &[u64],
        steps: &[u32],
    ) -> Option<impl Fn(u32) -> bool + use<'a>> {
        let mut best = Processes::MAX;
        for (position, &step) in steps.iter().enumerate() {
            if let Some(Company { processes, is_cyclic }) = self.companies[step as usize]
                && (processes.count_ones(), processes) < (best.count_ones(), best)
                && (!is_cyclic || self.order.is_forward(state, &successors[position * state.len()..]))
            {
                best = processes;
            }
        }
        let facts = self.facts;
        (best != Processes::MAX).then_some(move |step: u32| best >> facts[step as usize].process & 1 == 1)
    }
}
