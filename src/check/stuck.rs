//! Finds the states from which a waiting process can never move again, though others may.
//!
//! That is backward reachability, but the edges of a large space would take several times the memory of its states.
//! The search itself settles most states, by their steps and their edges to earlier ones. A sweep over the rest, last
//! first, works their successors out again; only the few that it leaves in doubt get stored edges.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use indexmap::IndexSet;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::code::Test;
use super::limits::{Limits, Stop};
use super::program::Program;
use super::rules::Scratch;
use super::space::Space;
use crate::model::{Answer, Form};

/// The states whose edges one thread works out at a time.
const CHUNK: usize = 128;
const BITS: usize = u8::BITS as usize;

struct Wait {
    claim: usize,
    bit: usize,
    test: Test,
}

/// By state, a bit for each process with a `stuck` claim: set while it is not known that the process can move again.
pub(super) struct Blocked {
    waits: Vec<Wait>,
    /// By bit.
    processes: IndexSet<usize, FxBuildHasher>,
    /// The bytes of one state.
    size: usize,
    rows: Vec<AtomicU8>,
    /// By byte: all its bits.
    full: Vec<u8>,
    /// By byte, then by step: the bit of the process that it moves.
    moved: Vec<Vec<u8>>,
    /// The rows before this one are written.
    written: usize,
}

impl Blocked {
    pub(super) fn new(program: &Program<'_>) -> Self {
        let mut processes = IndexSet::default();
        let waits = program.numbers.claims.iter().enumerate().filter_map(|(number, claim)| {
            let Form::Stuck(process) = claim.form else { return None };
            Some(Wait {
                claim: number,
                bit: processes.insert_full(process.0).0,
                test: program.layout.test(&claim.expr),
            })
        });
        let waits = waits.collect_vec();
        let size = processes.len().div_ceil(BITS);
        let mask = |byte: usize, bit: usize| u8::from(bit / BITS == byte) << (bit % BITS);
        let moved = |byte: usize| {
            let movers = program.numbers.steps.iter().map(|step| (!step.idle).then_some(step.process as usize));
            let bits = movers.map(|mover| processes.get_index_of(&mover?));
            bits.map(|bit| bit.map_or(0, |bit| mask(byte, bit))).collect()
        };
        Self {
            full: (0..size).map(|byte| (0..processes.len()).map(|bit| mask(byte, bit)).sum()).collect(),
            moved: (0..size).map(moved).collect(),
            waits,
            processes,
            size,
            rows: Vec::new(),
            written: 0,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.size == 0
    }

    pub(super) fn bytes(&self) -> usize {
        self.rows.len()
    }

    /// Makes room for `count` states, of which the first `expanded` are.
    pub(super) fn prepare(&mut self, expanded: usize, count: usize) {
        self.written = expanded;
        self.rows.resize_with(count * self.size, AtomicU8::default);
    }

    /// A state that was not stored or not expanded might lead anywhere, and has no bits.
    #[inline(always)]
    fn row(&self, state: usize) -> &[AtomicU8] {
        self.rows.get(state * self.size..(state + 1) * self.size).unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn is_in_doubt(&self, state: usize) -> bool {
        self.row(state).iter().any(|byte| byte.load(Relaxed) != 0)
    }

    fn has(&self, state: usize, bit: usize) -> bool {
        self.row(state).get(bit / BITS).is_some_and(|byte| byte.load(Relaxed) >> (bit % BITS) & 1 == 1)
    }

    pub(super) fn row_size(&self) -> usize {
        self.size
    }

    pub(super) fn bytes_of(&self, state: usize) -> impl Iterator<Item = u8> {
        let row = self.row(state);
        (0..self.size).map(|index| row.get(index).map_or(0, |byte| byte.load(Relaxed)))
    }

    /// The claims that the state with this number fails, once no row can be narrowed.
    pub(super) fn failed(&self, number: usize, state: &[u64]) -> impl Iterator<Item = usize> {
        self.waits
            .iter()
            .filter(move |wait| self.has(number, wait.bit) && wait.test.holds(state))
            .map(|wait| wait.claim)
    }

    /// Sets the bits of the processes that none of the enabled `steps` moves.
    #[inline(always)]
    pub(super) fn note(&self, state: usize, steps: &[u32]) {
        for ((byte, full), moved) in self.row(state).iter().zip(&self.full).zip(&self.moved) {
            byte.store(steps.iter().fold(*full, |left, &step| left & !moved[step as usize]), Relaxed);
        }
    }

    /// The claims whose process waits in `state`.
    pub(super) fn waiting(&self, state: &[u64]) -> impl Iterator<Item = usize> {
        self.waits.iter().filter(|wait| wait.test.holds(state)).map(|wait| wait.claim)
    }

    #[inline(always)]
    pub(super) fn learn(&self, state: usize, successors: &[u32]) {
        if self.is_in_doubt(state) {
            let written = successors.iter().filter(|&&next| (next as usize) < self.written);
            written.for_each(|&next| _ = self.narrow(state, next as usize, None));
        }
    }

    /// Clears the bits of `state` that `successor` lacks, and says whether there were any. Only one thread may write a
    /// row. `moves` has the process whose place each one takes on the way.
    #[inline(always)]
    fn narrow(&self, state: usize, successor: usize, moves: Option<&[usize]>) -> bool {
        let theirs = self.row(successor);
        self.narrow_by(state, |index| theirs.get(index).map_or(0, |byte| byte.load(Relaxed)), moves)
    }

    /// As [`Self::narrow`], given each byte of the successor's row.
    #[inline(always)]
    pub(super) fn narrow_by(&self, state: usize, theirs: impl Fn(usize) -> u8, moves: Option<&[usize]>) -> bool {
        let mut has_changed = false;
        for (index, byte) in self.row(state).iter().enumerate() {
            let old = byte.load(Relaxed);
            let kept = match moves {
                None => theirs(index),
                Some(moves) => {
                    let stays = |bit: &usize| {
                        let place = self.processes.get_index_of(&moves[self.processes[index * BITS + bit]]);
                        place.is_some_and(|place| theirs(place / BITS) >> (place % BITS) & 1 == 1)
                    };
                    (0..BITS).filter(|bit| old >> bit & 1 == 1).filter(stays).map(|bit| 1 << bit).sum()
                }
            };
            byte.store(old & kept, Relaxed);
            has_changed |= old & kept != old;
        }
        has_changed
    }
}

/// The answer to each `stuck` claim, by its number.
pub(super) fn answers(space: &Space<'_>, limits: &Limits<'_>) -> FxHashMap<usize, Result<Answer, Stop>> {
    let blocked = &space.blocked;
    if blocked.is_empty() {
        return FxHashMap::default();
    }
    let settled = settle(space, limits);
    let firsts = match &settled {
        Ok(left) => {
            let first = |wait: &Wait| {
                let mut states = left.iter().map(|&state| state as usize).filter(|&state| blocked.has(state, wait.bit));
                Some((wait.claim, states.find(|&state| wait.test.holds(&space.store().get(state)))?))
            };
            blocked.waits.iter().filter_map(first).collect()
        }
        Err(_) => space.deadlocks(),
    };
    let answer = |wait: &Wait| match (space.rules.first_of_kin(wait.claim, |claim| firsts.get(&claim)), &settled) {
        (Some((state, parts)), _) => Ok(Answer::False(Some(space.run_to(*state, parts.as_deref())))),
        (None, Ok(_)) => Ok(Answer::True(None)),
        (None, Err(stop)) => Err(stop.clone()),
    };
    blocked.waits.iter().map(|wait| (wait.claim, answer(wait))).collect()
}

/// Clears each bit whose process can move again, and gives the states that keep a bit.
fn settle(space: &Space<'_>, limits: &Limits<'_>) -> Result<Vec<u32>, Stop> {
    let blocked = &space.blocked;
    let count = space.expanded();
    let mut before = usize::MAX;
    let mut left = count;
    while left > count / 64 + CHUNK && left < before / 4 * 3 {
        before = left;
        left = sweep(space, limits)?;
    }

    let left: Vec<u32> = (0..count as u32).filter(|&state| blocked.is_in_doubt(state as usize)).collect();
    let mut backward = Vec::new();
    let mut all_moves = IndexSet::<Option<Vec<usize>>, FxBuildHasher>::default();
    let mut edges = Edges::default();
    for states in left.rchunks(CHUNK) {
        limits.allow(space.bytes() + size_of_val(backward.as_slice()))?;
        edges.each(space, states.iter().rev().map(|&state| state as usize), |from, to, moves| {
            blocked.narrow(from, to, moves);
            if blocked.is_in_doubt(from) {
                backward.push((to as u32, from as u32, all_moves.insert_full(moves.map(Vec::from)).0 as u32));
            }
        });
    }
    backward.par_sort_unstable();
    let mut changed = left.clone();
    while let Some(state) = changed.pop() {
        let arriving = backward[backward.partition_point(|&(to, ..)| to < state)..].iter();
        for &(to, from, moves) in arriving.take_while(|&&(to, ..)| to == state) {
            changed.extend(
                blocked.narrow(from as usize, to as usize, all_moves[moves as usize].as_deref()).then_some(from),
            );
        }
    }
    Ok(left.into_iter().filter(|&state| blocked.is_in_doubt(state as usize)).collect())
}

/// Narrows each state that is in doubt by its successors, last first, and counts those that still are.
fn sweep(space: &Space<'_>, limits: &Limits<'_>) -> Result<usize, Stop> {
    let blocked = &space.blocked;
    let chunks = space.expanded().div_ceil(CHUNK);
    let taken = std::sync::atomic::AtomicUsize::new(0);
    let work = |_| {
        let mut edges = Edges::default();
        let mut left = 0;
        while let Some(chunk) = chunks.checked_sub(taken.fetch_add(1, Relaxed) + 1) {
            if chunk.is_multiple_of(64) {
                limits.allow(0)?;
            }
            let states = (chunk * CHUNK..space.expanded().min((chunk + 1) * CHUNK)).rev();
            let in_doubt = states.filter(|&state| blocked.is_in_doubt(state));
            edges.each(space, in_doubt.clone(), |from, to, moves| _ = blocked.narrow(from, to, moves));
            left += in_doubt.count();
        }
        Ok(left)
    };
    (0..rayon::current_num_threads().min(chunks.div_ceil(8))).into_par_iter().map(work).sum()
}

/// Buffers for working out edges again.
#[derive(Default)]
struct Edges {
    scratch: Scratch,
    state: Vec<u64>,
    successors: Vec<u64>,
    sources: Vec<usize>,
    targets: Vec<u32>,
    moves: Vec<usize>,
}

impl Edges {
    /// Visits the edges that the search took from `states`, each with the moves of symmetry.
    fn each(
        &mut self,
        space: &Space<'_>,
        states: impl Iterator<Item = usize>,
        mut visit: impl FnMut(usize, usize, Option<&[usize]>),
    ) {
        let Self { scratch, state, successors, sources, targets, moves } = self;
        let count = space.rules.symmetry.map_or(0, |_| space.program().model.processes.len());
        scratch.moves.get_or_insert_default();
        successors.clear();
        sources.clear();
        moves.clear();
        for number in states {
            space.store().read(number..number + 1, state);
            space.rules.successors(state, successors, scratch);
            let steps = &scratch.outcomes.steps;
            let mut keep = |position: usize| {
                sources.push(number);
                if count > 0 {
                    moves.extend(scratch.moves.iter().flat_map(|all| &all[position * count..][..count]));
                }
            };
            if !space.rules.thin(state, successors, steps, &mut keep) {
                (0..steps.len()).for_each(keep);
            }
        }
        space.store().find_all(successors, targets);
        for (edge, (&from, &to)) in sources.iter().zip(&*targets).enumerate() {
            visit(from, to as usize, (count > 0).then(|| &moves[edge * count..][..count]));
        }
    }
}
