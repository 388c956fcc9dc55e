//! `stuck` across processes: each asks the owners of a state's successors which machines can move again from there.

use itertools::Itertools;

use super::link::{Link, Lost};
use super::share::{Share, Sighting, WORDS_IN_A_ROUND, owner};
use crate::check::limits::Limits;

impl Share<'_> {
    /// Adds a sighting for each `stuck` claim that one of this process's states fails. Says whether it got that far.
    pub(super) fn find_stuck(&mut self, link: &mut Link<'_>, limits: &Limits<'_>) -> Result<bool, Lost> {
        // One way follows a run of edges to deeper states at once, and the other way a run of edges back.
        for is_backward in [true, false].into_iter().cycle() {
            let in_doubt =
                self.depths.iter().positions(|states| states.clone().any(|state| self.blocked.is_in_doubt(state)));
            let mut depths = link.gather(in_doubt.map(|depth| depth as u64).collect())?.concat();
            depths.sort_unstable_by_key(|&depth| if is_backward { !depth } else { depth });
            let mut has_changed = false;
            for depth in depths.into_iter().dedup() {
                has_changed |= self.narrow(depth as usize, link)?;
            }
            if !link.any(has_changed)? {
                break;
            }
            if link.any(limits.allow(0).is_err())? {
                return Ok(false);
            }
        }
        for (length, states) in self.depths.iter().enumerate() {
            for number in states.clone().filter(|&number| self.blocked.is_in_doubt(number)) {
                let state = self.store.get(number);
                for claim in self.blocked.failed(number, &state) {
                    self.sightings.entry(claim).or_insert_with(|| Sighting {
                        length,
                        step: None,
                        state: state.clone(),
                    });
                }
            }
        }
        Ok(true)
    }

    /// Narrows each state at `depth` by its successors, and says whether any of this process's changed.
    fn narrow(&mut self, depth: usize, link: &mut Link<'_>) -> Result<bool, Lost> {
        let Self { rules, store, blocked, scratch, .. } = self;
        let count = link.count();
        let width = store.width();
        let processes = rules.symmetry.map_or(0, |_| rules.program.model.processes.len());
        let mut left = self.depths[depth].clone().filter(|&state| blocked.is_in_doubt(state)).peekable();
        let mut has_changed = false;
        let mut state = Vec::new();
        let mut numbers = Vec::new();
        scratch.moves.get_or_insert_default();
        loop {
            let mut successors = Vec::new();
            let mut sources = Vec::new();
            let mut moves = Vec::new();
            while successors.len() + moves.len() < WORDS_IN_A_ROUND
                && let Some(number) = left.next()
            {
                store.read(number..number + 1, &mut state);
                rules.successors(&state, &mut successors, scratch);
                sources.resize(successors.len() / width, number);
                moves.extend(scratch.moves.iter().flatten());
            }
            let owners = successors.chunks_exact(width).map(|successor| owner(successor, count)).collect_vec();
            let mut questions = vec![vec![u64::from(left.peek().is_some())]; count];
            for (successor, &owner) in successors.chunks_exact(width).zip(&owners) {
                questions[owner].extend(successor);
            }

            let questions = link.exchange(questions)?;
            let answer = |question: &Vec<u64>| {
                store.find_all(&question[1..], &mut numbers);
                numbers.iter().flat_map(|&number| blocked.bytes_of(number as usize)).map(u64::from).collect()
            };
            let answers = link.exchange(questions.iter().map(answer).collect())?;

            let mut rows = answers.iter().map(|answer| answer.chunks_exact(blocked.row_size())).collect_vec();
            for (edge, (source, owner)) in sources.into_iter().zip(owners).enumerate() {
                let row = rows[owner].next().expect("each question has its answer");
                let moves = (processes > 0).then(|| &moves[edge * processes..][..processes]);
                has_changed |= blocked.narrow_by(source, |index| row[index] as u8, moves);
            }
            if questions.iter().all(|question| question[0] == 0) {
                return Ok(has_changed);
            }
        }
    }
}
