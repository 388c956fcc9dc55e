//! Takes the `replay` words of a trace, each of which names one step.

use super::{Cause, Run, Walk, without_choice};
use crate::model::ProcessId;

/// The run, if the words are the steps of one, and say more than events and waits could.
pub(super) fn attempt(mut run: Run<'_, '_>, words: &[String]) -> Option<Walk> {
    let mut has_own_step = false;
    let mut has_wait = false;
    let mut has_event = false;
    run.note_broken_claims();
    run.show(None);
    for word in words {
        if run.failure.is_some() {
            return None;
        }
        let number = step_named(&run, word, 0).or_else(|| {
            let (name, choice) = without_choice(word);
            step_named(&run, name, choice)
        })?;
        let elapses = run.walker.step(number).label.elapses.as_ref();
        match run.causes[number] {
            Cause::Outside => has_event = true,
            _ if elapses.is_some_and(|elapses| elapses.times.is_none()) => has_wait = true,
            _ => has_own_step = true,
        }
        run.take(number);
        run.show(Some(word));
    }
    (has_own_step || (has_wait && has_event)).then(|| run.end(Vec::new()))
}

fn step_named(run: &Run<'_, '_>, word: &str, choice: usize) -> Option<usize> {
    let model = &run.design.model;
    let of = |process: usize| run.enabled(process, |_, step| model.trigger(ProcessId(process), step) == word);
    (0..model.processes.len()).flat_map(of).nth(choice)
}
