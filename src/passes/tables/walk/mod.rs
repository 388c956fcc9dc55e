//! Runs one path of a design, on the same model that is checked.
//!
//! Words are read in one of two ways. Events and waits each let the design settle. The `replay` words of a trace name
//! every single step, and then none is taken that they do not name.

mod events;
pub(crate) mod log;
mod replay;

use itertools::Itertools;

use super::chart::{Cause, Purpose, Rank};
use super::design::Design;
use crate::diagnostic::{Place, Result};
use crate::ir::view::{Outcome, Tables};
use crate::model::{Assertion, Expr, Form, ProcessId, Role, Step, Type, VarId, Walker};

/// The ranges that are tried for an integer that has none. In ECMAScript, integers are exact up to 53 bits.
const WIDTHS: [u32; 5] = [51, 31, 26, 17, 8];
const EXACT_BITS: u32 = 54;
/// How many texts a run may make by joining others.
const MOST_TEXTS: usize = 1000;
/// The room for the events that a machine makes itself. A run that needs more is made again with more.
const LEAST_ROOM: usize = 8;
const MOST_ROOM: usize = 512;
/// A wait can run millions of actions.
const MOST_ACTIONS: usize = 1000;

/// The design at the start, or after a word.
#[derive(Default)]
pub(crate) struct Moment {
    pub(crate) word: Option<String>,
    /// Each instance, with its innermost active states.
    pub(crate) machines: Vec<(String, Vec<String>)>,
    pub(crate) values: Vec<(String, String)>,
    /// In microseconds, if the design has time.
    pub(crate) clock: Option<i64>,
    pub(crate) actions: Vec<String>,
    pub(crate) notes: Vec<String>,
}

/// Why a run could not go on.
pub(crate) struct Failure {
    pub(crate) kind: String,
    pub(crate) name: String,
    pub(crate) message: Option<String>,
    pub(crate) place: Place,
    /// The run met a limit of the model, and not a fault of the design.
    pub(crate) is_limit: bool,
    /// More room in the queues might let it go on.
    is_full: bool,
}

impl Failure {
    fn at(claim: &Assertion) -> Self {
        Self {
            kind: claim.kind.clone(),
            name: claim.name.clone(),
            message: claim.message.clone(),
            place: claim.place,
            is_limit: claim.undecided,
            is_full: claim.kind == "unsettled" || (claim.kind == "overflow" && claim.undecided),
        }
    }
}

pub(crate) struct Walk {
    pub(crate) moments: Vec<Moment>,
    pub(crate) failure: Option<Failure>,
    /// The words that would do something next.
    pub(crate) offers: Vec<String>,
}

/// The start of a run, or an event or a wait, as the model that is checked takes it.
pub(super) struct Spelled {
    /// The `replay` word of each step; of a refused event, its own.
    pub(super) words: Vec<String>,
    pub(super) outcome: Outcome,
    pub(super) fault: Option<String>,
}

struct Run<'r, 'a> {
    design: &'r Design<'a>,
    walker: Walker<'r>,
    /// By the number of a step.
    causes: Vec<Cause>,
    /// The same, for the machines of a statechart.
    ranks: Vec<Rank>,
    clock: i64,
    has_time: bool,
    /// The moment that is being made.
    moment: Moment,
    moments: Vec<Moment>,
    /// The claims that have been noted as broken.
    broken: Vec<&'r Assertion>,
    failure: Option<Failure>,
}

pub(crate) fn walk(unit: Tables<'_>, words: &[String]) -> Result<Walk> {
    // In a statechart, a step that no event causes has a word with a colon or a parenthesis.
    let may_be_step = |word: &String| word.ends_with(')') || (word.contains(':') && events::time_in(word).is_none());
    if words.iter().any(may_be_step) || (!words.is_empty() && !super::chart::is_chart(unit)) {
        let design = super::complete(unit, false, Purpose::Check).map(checked)?;
        if let Some(walk) = replay::attempt(Run::new(&design), words) {
            return Ok(walk);
        }
    }
    by_events(unit, words)
}

/// As [`walk`], where the words are known to be events and waits.
pub(crate) fn by_events(unit: Tables<'_>, words: &[String]) -> Result<Walk> {
    let mut texts = Vec::new();
    let mut room = LEAST_ROOM;
    loop {
        let design = widest(unit, &texts, room)?;
        let mut run = Run::new(&design);
        let offers = events::follow(&mut run, words)?;
        let made = run.unknown_texts();
        if room < MOST_ROOM && run.failure.as_ref().is_some_and(|failure| failure.is_full) {
            room *= 8;
        } else if made.iter().all(|text| texts.contains(text)) || texts.len() > MOST_TEXTS {
            return Ok(run.end(offers));
        }
        texts.extend(made);
    }
}

/// Spells out each run of events and waits, up to a fault or to a wait that ends at no deadline.
pub(super) fn spell_out(unit: Tables<'_>, runs: impl Iterator<Item = Vec<String>>) -> Result<Vec<Vec<Spelled>>> {
    let design = super::complete(unit, false, Purpose::Check).map(checked)?;
    let mut run = Run::new(&design);
    runs.map(|words| events::spell_out(&mut run, &words)).collect()
}

fn checked(mut design: Design<'_>) -> Design<'_> {
    crate::passes::model::range_checks::insert(&mut design.model);
    design
}

/// The model whose open integers have the widest range in which all arithmetic is exact.
fn widest<'a>(unit: Tables<'a>, texts: &[String], room: usize) -> Result<Design<'a>> {
    let with =
        |bits: u32| super::complete(unit, false, Purpose::Walk { widest: 1 << bits, room, texts: texts.to_vec() });
    for bits in WIDTHS {
        let design = with(bits)?;
        if design.open.is_empty() || design.model.check_width(EXACT_BITS, "ECMAScript").is_ok() {
            return design.model.check_width(64, "a simulation").map(|()| checked(design));
        }
    }
    let design = with(0)?;
    design.model.check_width(EXACT_BITS, "ECMAScript").map(|()| checked(design))
}

fn cause_in_plain_table(design: &Design<'_>, instance: usize, step: &Step) -> Cause {
    let machine = design.machine_of(instance);
    match step.label.event.as_deref().and_then(|name| machine.events.names.exact(name)) {
        Some(event) if machine.is_from_outside(event) => Cause::Outside,
        _ if step.idle => Cause::World,
        _ => Cause::Own,
    }
}

impl<'r, 'a> Run<'r, 'a> {
    fn new(design: &'r Design<'a>) -> Self {
        let cause = |process: usize, at: usize, step: &Step| match design.causes.get(process) {
            Some(causes) => causes.get(at).copied().unwrap_or(Cause::World),
            None => cause_in_plain_table(design, process, step),
        };
        let processes = design.model.processes.iter().enumerate();
        let causes = processes
            .flat_map(|(process, it)| it.steps.iter().enumerate().map(move |(at, step)| cause(process, at, step)));
        let has_timers = design.instances.iter().any(|instance| !instance.parts.timers.is_empty());
        Self {
            design,
            walker: Walker::new(&design.model),
            causes: causes.collect(),
            ranks: design.instances.iter().flat_map(|instance| &instance.turns).map(|turn| turn.rank).collect(),
            clock: 0,
            has_time: has_timers || design.model.steps().any(|(_, step)| step.label.elapses.is_some()),
            moment: Moment::default(),
            moments: Vec::new(),
            broken: Vec::new(),
            failure: None,
        }
    }

    fn enabled(&self, process: usize, wanted: impl Fn(Cause, &Step) -> bool) -> Vec<usize> {
        self.walker.enabled(ProcessId(process), |number| wanted(self.causes[number], self.walker.step(number)))
    }

    /// Takes a step, and gives the procedures that it ran.
    fn take(&mut self, number: usize) -> Vec<crate::model::ProcedureId> {
        let model = &self.design.model;
        let taken = self.walker.take(number);
        self.clock = self.clock.saturating_add(taken.elapsed);
        let actions = match self.design.is_chart {
            true => taken.invoked.iter().filter_map(|&id| model[id].action.as_ref()).collect_vec(),
            false => self.walker.step(number).label.actions.iter().collect(),
        };
        let room = MOST_ACTIONS.saturating_sub(self.moment.actions.len());
        self.moment.actions.extend(actions.into_iter().take(room).cloned());
        self.failure = taken.failed.map(Failure::at);
        if self.failure.is_none() {
            self.note_broken_claims();
        }
        taken.invoked
    }

    /// Notes, once each, the claims that this one state refutes.
    fn note_broken_claims(&mut self) {
        let model = &self.design.model;
        let is_refuted = |claim: &&Assertion| {
            let goal = claim.goal(false).filter(|goal| !goal.proves && claim.form != Form::Reach);
            goal.is_some_and(|goal| self.walker.value(&goal.condition) != 0)
        };
        for claim in self.walker.broken().into_iter().chain(model.assertions.iter().filter(is_refuted)).collect_vec() {
            if !self.broken.contains(&claim) {
                self.broken.push(claim);
                self.moment.notes.push(format!("violated ({}): {}", claim.kind, claim.name));
            }
        }
    }

    fn left(&self, slot: VarId) -> i64 {
        self.walker.value(&Expr::Var(slot))
    }

    /// The slots of all timers that have some time left.
    fn running(&self) -> Vec<VarId> {
        let timers = self.design.instances.iter().flat_map(|instance| &instance.parts.timers);
        timers
            .flat_map(|timer| timer.slots.iter().copied().take_while(|&slot| self.left(slot) >= 0))
            .filter(|&slot| self.left(slot) > 0)
            .collect()
    }

    /// Lets `time` pass, or less if a deadline comes first, and gives how much has.
    fn pass_up_to(&mut self, time: i64) -> i64 {
        let running = self.running();
        let passing = running.iter().map(|&slot| self.left(slot)).fold(time, i64::min);
        running.into_iter().for_each(|slot| self.walker.set(slot, self.left(slot) - passing));
        self.clock = self.clock.saturating_add(passing);
        passing
    }

    /// Each instance, with its innermost active states.
    fn active_states(&self) -> Vec<(String, Vec<String>)> {
        let design = self.design;
        let active = |(number, instance): (usize, &super::design::Instance)| {
            let machine = design.machine_of(number);
            let tree = &machine.tree;
            let is_active = |&state: &usize| {
                tree[state].children.is_empty() && self.walker.value(&design.is_in(number, state)) != 0
            };
            let states = tree.subtree(tree.root()).filter(is_active).map(|state| machine.states.name(state).to_owned());
            (instance.name.clone(), states.collect())
        };
        design.instances.iter().enumerate().map(active).collect()
    }

    /// Ends the moment that is being made.
    fn show(&mut self, word: Option<&str>) {
        let design = self.design;
        let model = &design.model;
        let is_hidden = |id: VarId| {
            design
                .instances
                .iter()
                .any(|instance| instance.parts.regions.contains(&id) || instance.passing.contains(&id))
        };
        let mut values = Vec::new();
        for (id, variable) in model.variables.iter().enumerate().map(|(id, variable)| (VarId(id), variable)) {
            for at in (0..variable.initial.len()).filter(|_| variable.role == Role::Data && !is_hidden(id)) {
                let name = variable.element_name(at);
                let value = self.walker.value(&Expr::element(id, Expr::Int(at as i64)));
                values.push((name, model.spell(variable.domain, value)));
            }
        }
        let moment = Moment {
            word: word.map(str::to_owned),
            machines: self.active_states(),
            values,
            clock: self.has_time.then_some(self.clock),
            ..std::mem::take(&mut self.moment)
        };
        self.moments.push(moment);
    }

    /// What the `join` at which the run stopped would have made.
    fn unknown_texts(&self) -> Vec<String> {
        let model = &self.design.model;
        let spell = |(part, of): &(Expr, Type)| match (*of, self.walker.value(part)) {
            (Type::Enumeration(id), value) => model[id].values[value as usize].0.clone(),
            (Type::Boolean, value) => (value != 0).to_string(),
            (Type::Integer, value) => value.to_string(),
        };
        let place = self.failure.as_ref().filter(|failure| failure.is_limit).map(|failure| failure.place);
        let joins = self.design.joins.borrow();
        joins
            .iter()
            .filter(|join| Some(join.place) == place)
            .map(|join| join.parts.iter().map(spell).collect())
            .collect()
    }

    fn end(self, offers: Vec<String>) -> Walk {
        Walk { moments: self.moments, failure: self.failure, offers }
    }
}

/// A word without its `#2`, and which of the steps that answer to it that asks for, from 0.
fn without_choice(word: &str) -> (&str, usize) {
    let split =
        word.rsplit_once('#').and_then(|(name, number)| Some((name, number.parse::<usize>().ok()?.checked_sub(1)?)));
    split.unwrap_or((word, 0))
}
