//! Remembers what z3 has decided. Like methods ask the same, and so does a proof that is tried again.

use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::diagnostic::Result;
use crate::invariant::proof::Solver;

/// A longer script is seldom asked twice.
const LONGEST_SCRIPT: usize = 1 << 14;
const MOST_SCRIPTS: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Answers(Mutex<FxHashMap<String, Vec<String>>>);

impl Answers {
    /// What `solver` would give.
    pub(super) fn of(&self, scripts: &[String], solver: &Solver<'_>) -> Result<Vec<Vec<String>>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut answers = scripts.iter().map(|script| lock().get(script).cloned()).collect_vec();
        let open = answers.iter().positions(Option::is_none).collect_vec();
        let asked = open.iter().map(|&at| scripts[at].clone()).collect_vec();
        for ((at, answer), script) in open.into_iter().zip(solver(&asked)?).zip(asked) {
            let mut known = lock();
            let is_decided = answer == ["sat"] || answer == ["unsat"];
            if is_decided && script.len() <= LONGEST_SCRIPT && known.len() < MOST_SCRIPTS {
                known.insert(script, answer.clone());
            }
            answers[at] = Some(answer);
        }
        Ok(answers.into_iter().map(Option::unwrap_or_default).collect())
    }
}
