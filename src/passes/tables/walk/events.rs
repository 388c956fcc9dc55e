//! Gives a design events and time, and lets it settle after each.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Cause, Failure, Run, Spelled, without_choice};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::front::names::fold;
use crate::ir::duration;
use crate::ir::view::{Outcome, View};
use crate::job;
use crate::model::ProcedureId;

/// How many steps a design may take by itself at one instant, and in one wait.
const MOST_AT_ONCE: usize = 100_000;
const MOST_IN_A_WAIT: usize = 20_000_000;
/// The event that stands for all that an SCXML document does not name.
const ANY_OTHER: &str = "*";

struct Driver<'d, 'r, 'a> {
    run: &'d mut Run<'r, 'a>,
    /// By the procedure that starts it: an instance and its timer.
    starts: FxHashMap<ProcedureId, (usize, usize)>,
    /// By timer: the turn of each of its starts so far. Deadlines that fall together come in that order.
    turns: FxHashMap<(usize, usize), Vec<usize>>,
    started: usize,
    steps: usize,
    /// The ways that the word asks for at the next choices, last first, and whether there was one beyond those.
    choices: Vec<usize>,
    has_chosen: bool,
    /// The `replay` words of the steps taken, if they are wanted.
    spelled: Option<Vec<String>>,
}

impl<'d, 'r, 'a> Driver<'d, 'r, 'a> {
    fn new(run: &'d mut Run<'r, 'a>) -> Self {
        let mut starts = FxHashMap::default();
        for (instance, own) in run.design.instances.iter().enumerate() {
            for (number, timer) in own.parts.timers.iter().enumerate() {
                starts.extend(timer.starts.values().map(|&procedure| (procedure, (instance, number))));
            }
        }
        let turns = FxHashMap::default();
        Self { run, starts, turns, started: 0, steps: 0, choices: Vec::new(), has_chosen: false, spelled: None }
    }
}

/// Follows the words from the start on a model that is made for a check, whose time passes by steps of its own.
pub(super) fn spell_out(run: &mut Run<'_, '_>, words: &[String]) -> Result<Vec<Spelled>> {
    run.walker.restart();
    run.failure = None;
    let mut driver = Driver::new(run);
    let mut all = Vec::new();
    for word in [None].into_iter().chain(words.iter().map(Some)) {
        driver.spelled = Some(Vec::new());
        match word {
            Some(word) if let Some(time) = wait_in(word)? => {
                if !driver.wait_by_steps(time)? {
                    break;
                }
            }
            Some(word) => driver.give(word),
            None => driver.fail_if_broken(),
        }
        let is_refused = word.is_some() && driver.spelled.as_ref().is_some_and(Vec::is_empty);
        driver.settle()?;
        let fault = driver.run.failure.as_ref().map(|failure| failure.name.clone());
        let words = driver.spelled.take().unwrap_or_default();
        all.push(match (is_refused, fault) {
            (true, _) => Spelled { words: word.into_iter().cloned().collect(), outcome: Outcome::Refused, fault: None },
            (false, None) => Spelled { words, outcome: Outcome::Ok, fault: None },
            (false, fault) => Spelled { words, outcome: Outcome::Fault, fault },
        });
        if driver.run.failure.is_some() {
            break;
        }
    }
    Ok(all)
}

/// Gives the words that would do something next.
pub(super) fn follow(run: &mut Run<'_, '_>, words: &[String]) -> Result<Vec<String>> {
    let waits: Vec<Option<i64>> = words.iter().map(|word| wait_in(word)).try_collect()?;
    let mut driver = Driver::new(run);
    driver.run.note_broken_claims();
    driver.settle()?;
    driver.run.show(None);
    for (word, wait) in words.iter().zip(waits) {
        if driver.run.failure.is_some() {
            break;
        }
        driver.steps = 0;
        driver.choices.clear();
        driver.has_chosen = false;
        match wait {
            Some(time) => driver.wait(time)?,
            None => driver.give(word),
        }
        driver.settle()?;
        if driver.has_chosen {
            let hint = if wait.is_some() { String::new() } else { format!("; `{word}#2` takes the second") };
            driver.run.moment.notes.push(format!("at a choice, the first way was taken{hint}"));
        }
        driver.run.show(Some(word));
    }
    Ok(driver.offers())
}

/// What follows `wait:`, unless that is the name of an event.
pub(super) fn time_in(word: &str) -> Option<&str> {
    word.strip_prefix("wait:").filter(|time| !time.starts_with(char::is_alphabetic))
}

fn wait_in(word: &str) -> Result<Option<i64>> {
    let Some(time) = time_in(word) else { return Ok(None) };
    let error = || {
        Diagnostic::error(Place::NONE, format!("`{time}` is no length of time")).hint("write `wait:100ms` or `wait:2s`")
    };
    Ok(Some(duration::parse(time).ok_or_else(error)?))
}

impl Driver<'_, '_, '_> {
    fn take(&mut self, number: usize) {
        self.steps += 1;
        self.spelled.iter_mut().for_each(|words| words.push(self.run.walker.word(number)));
        for timer in self.run.take(number).iter().filter_map(|procedure| self.starts.get(procedure)) {
            self.started += 1;
            self.turns.entry(*timer).or_default().push(self.started);
        }
        if self.spelled.is_some() {
            self.fail_if_broken();
        }
    }

    /// A model that runs stops in a state that fails an assertion, as it does at a step that fails one.
    fn fail_if_broken(&mut self) {
        let broken = self.run.walker.broken().first().map(|claim| Failure::at(claim));
        self.run.failure = self.run.failure.take().or(broken);
    }

    /// Takes the longest steps of the clock that fit, and says whether they add up to `time`.
    fn wait_by_steps(&mut self, mut time: i64) -> Result<bool> {
        while time > 0 && self.run.failure.is_none() {
            let clock = self.run.design.model.processes.len() - 1;
            let steps = self.run.enabled(clock, |_, step| step.label.elapses.is_some());
            let fitting = steps.into_iter().map(|step| (self.run.walker.elapsed(step), step)).filter(|it| it.0 <= time);
            let Some((elapsed, step)) = fitting.max_by_key(|it| it.0) else { return Ok(false) };
            self.take(step);
            self.settle()?;
            time -= elapsed;
        }
        Ok(true)
    }

    /// The step of the timer that is due, and was started first.
    fn due(&self) -> Option<usize> {
        let design = self.run.design;
        let instances =
            (0..design.instances.len()).filter(|&instance| !design.instances[instance].parts.timers.is_empty());
        let steps = instances.flat_map(|instance| {
            self.run
                .enabled(instance, |cause, _| matches!(cause, Cause::Timer(_)))
                .into_iter()
                .map(move |step| (instance, step))
        });
        let turn = |&(instance, step): &(usize, usize)| {
            let Cause::Timer(timer) = self.run.causes[step] else { return None };
            let pending =
                design.instances[instance].parts.timers[timer].slots.iter().filter(|&&slot| self.run.left(slot) >= 0);
            self.turns.get(&(instance, timer))?.iter().rev().nth(pending.count().checked_sub(1)?).copied()
        };
        steps.min_by_key(turn).map(|(_, step)| step)
    }

    /// Lets the machines take turns until none has more to do at this instant.
    fn settle(&mut self) -> Result<()> {
        let design = self.run.design;
        let count = design.instances.len();
        let mut turn = 0;
        for _ in 0..MOST_AT_ONCE {
            job::go_on()?;
            let own = |instance: usize| {
                Some((instance, self.run.enabled(instance, |cause, _| cause == Cause::Own)))
                    .filter(|it| !it.1.is_empty())
            };
            let next = (turn..turn + count).map(|instance| instance % count).find_map(own);
            // After a timer, the turns begin again with the first machine.
            let next = next.or_else(|| Some((count - 1, vec![self.due()?]))).filter(|_| self.run.failure.is_none());
            let Some((instance, steps)) = next else { return Ok(()) };
            let steps = steps.into_iter().min_set_by_key(|&step| self.run.ranks.get(step));
            turn = instance + 1;
            let step = self.choose(&steps);
            self.take(step);
        }
        let message = format!("it has not settled after the limit of {MOST_AT_ONCE} steps");
        if count > 1 {
            self.run.moment.notes.push(message);
            return Ok(());
        }
        self.run.failure = Some(Failure {
            kind: "unsettled".to_owned(),
            name: format!("{} settles after each event", design.instances[0].name),
            message: Some(message),
            place: design.machines[0].table.place(),
            is_limit: false,
            is_full: false,
        });
        Ok(())
    }

    fn wait(&mut self, mut time: i64) -> Result<()> {
        while time > 0 && self.run.failure.is_none() {
            if self.steps > MOST_IN_A_WAIT {
                return fail(Place::NONE, format!("this wait is past the limit of {MOST_IN_A_WAIT} steps"));
            }
            time -= self.run.pass_up_to(time);
            self.settle()?;
        }
        Ok(())
    }

    /// The enabled steps of an instance for the event that `name` stands for, if it has such an event.
    fn steps_for(&self, instance: usize, name: &str) -> Option<Vec<usize>> {
        let machine = self.run.design.machine_of(instance);
        let (bare, values) = name
            .find('(')
            .filter(|_| machine.events.names.find(name).is_none())
            .map_or((name, ""), |at| name.split_at(at));
        let event = if machine.table.ordered() {
            // In SCXML, `a.b` is also an `a`.
            let shorter = std::iter::successors(Some(bare), |name| Some(name.rsplit_once('.')?.0));
            shorter.chain([ANY_OTHER]).find_map(|name| machine.events.names.exact(name))?
        } else {
            machine.events.names.find(bare)?
        };
        let wanted = fold(values);
        let is_it =
            |label: &str| label.strip_prefix(machine.events.name(event)).is_some_and(|rest| fold(rest) == wanted);
        Some(
            self.run.enabled(instance, |cause, step| {
                cause == Cause::Outside && step.label.event.as_deref().is_some_and(is_it)
            }),
        )
    }

    /// For each instance that `word` may be meant for and that has such an event: its enabled steps.
    fn addressed(&self, word: &str) -> Vec<(usize, Vec<usize>)> {
        let instances = self.run.design.instances.iter().enumerate();
        let named = instances.clone().filter_map(|(instance, own)| {
            let signs: &[char] =
                if self.run.design.machine_of(instance).table.ordered() { &[':'] } else { &[':', '.'] };
            Some((instance, self.steps_for(instance, word.strip_prefix(&own.name)?.strip_prefix(signs)?)?))
        });
        let named = named.collect_vec();
        let any = instances.filter_map(|(instance, _)| Some((instance, self.steps_for(instance, word)?)));
        if named.is_empty() { any.collect() } else { named }
    }

    /// The one of `steps` to take. Those that answer the same event as the first are a choice.
    fn choose(&mut self, steps: &[usize]) -> usize {
        let event = |step: usize| &self.run.walker.step(step).label.event;
        let rivals = steps.iter().copied().filter(|&step| event(step) == event(steps[0])).collect_vec();
        if rivals.len() == 1 {
            return steps[0];
        }
        let asked = self.choices.pop();
        self.has_chosen |= asked.is_none();
        let choice = asked.unwrap_or(0);
        self.run
            .moment
            .notes
            .extend((choice >= rivals.len()).then(|| format!("there are only {} ways here", rivals.len())));
        rivals[choice.min(rivals.len() - 1)]
    }

    fn give(&mut self, word: &str) {
        let design = self.run.design;
        let is_known = |name: &str| design.machines.iter().any(|machine| machine.events.names.exact(name).is_some());
        let mut name = word;
        while let (shorter, choice) = without_choice(name)
            && shorter != name
            && !is_known(name)
        {
            name = shorter;
            self.choices.push(choice);
        }
        let found = self.addressed(name);
        let moves = |steps: &[usize]| steps.iter().any(|&step| !self.run.walker.step(step).idle);
        let best = found.iter().find(|(_, steps)| moves(steps)).or(found.iter().find(|(_, steps)| !steps.is_empty()));
        let Some(&(instance, ref steps)) = best else {
            let known = design.machines.iter().flat_map(|machine| machine.events.names.all());
            let note = match found.is_empty() {
                true => Diagnostic::warning(Place::NONE, format!("`{word}` is ignored: the design has no such event"))
                    .suggest(name, known),
                false => {
                    Diagnostic::warning(Place::NONE, format!("`{word}` is ignored: it cannot come from outside now"))
                }
            };
            return self.run.moment.notes.push(note.to_string());
        };
        let deferred =
            |driver: &Self| design.instances[instance].parts.deferred_count().map(|it| driver.run.walker.value(&it));
        let before = deferred(self);
        let step = self.choose(steps);
        self.take(step);
        let what = if deferred(self) > before { "deferred" } else { "ignored: no active state takes it" };
        self.run.moment.notes.extend(self.run.walker.step(step).idle.then(|| format!("`{word}` is {what}")));
    }

    fn offers(&self) -> Vec<String> {
        let design = self.run.design;
        let mut offers = Vec::new();
        for (instance, own) in design.instances.iter().enumerate() {
            let machine = design.machine_of(instance);
            let is_usual =
                |name: &&str| machine.events.names.exact(name).is_none_or(|event| machine.is_from_outside(event));
            let steps = self
                .run
                .enabled(instance, |cause, step| cause == Cause::Outside && (!step.idle || step.body.len() > 1));
            let names =
                steps.into_iter().filter_map(|step| self.run.walker.step(step).label.event.as_deref()).filter(is_usual);
            let word =
                |name: &str| if design.instances.len() > 1 { format!("{}:{name}", own.name) } else { name.to_owned() };
            offers.extend(names.unique().map(word));
        }
        let next = self.run.running().into_iter().map(|slot| self.run.left(slot)).min();
        offers.extend(next.map(|time| format!("wait:{}", duration::spell(time).replace(' ', ""))));
        offers
    }
}
