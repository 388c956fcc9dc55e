//! A model made ready to run: it gives the successors of a packed state.

use super::code::Instruction;
use super::dispatch::{Condition, Dispatch};
use super::guard::Guarded;
use super::interpret::{Assembler, run};
use super::layout::Layout;
use super::limits::Limits;
use super::native::Native;
use super::numbers::Numbers;
use crate::model::{Expr, Model, Op, Stmt};

/// How many tests on the way to a step may be shared with others, in a program that is worth the trouble.
const SHARED_TESTS: usize = 4;

/// What is done in a state that meets a guard.
pub(super) enum Action<'a> {
    Step { number: u32, rest: Vec<&'a [Stmt]>, code: Box<[Instruction]> },
    Quiet { number: u32 },
    Check { claim: u32, claimed: Condition },
}

pub(super) struct Program<'a> {
    pub(super) model: &'a Model,
    pub(super) numbers: &'a Numbers<'a>,
    pub(super) layout: Layout,
    pub(super) checks: Dispatch<Action<'a>>,
    pub(super) steps: Dispatch<Action<'a>>,
    /// The steps that change nothing and that nobody asks about, such as ignored events. One stands for all.
    pub(super) quiet: Dispatch<Action<'a>>,
    native: Option<Native>,
}

/// What became of the steps in the last state, and the marks of all states so far.
#[derive(Default)]
pub(super) struct Outcomes {
    /// The step to each successor.
    pub(super) steps: Vec<u32>,
    pub(super) failures: Vec<Failure>,
    pub(super) marks: Vec<bool>,
}

impl Outcomes {
    /// The steps to the successors, and then those that fail.
    pub(super) fn enabled(&self) -> impl Iterator<Item = usize> {
        let failing = self.failures.iter().filter_map(|failure| failure.step);
        self.steps.iter().copied().chain(failing).map(|step| step as usize)
    }
}

/// A claim that fails in a step, or with no step in the state itself, which then has no successors.
#[derive(Clone, Copy)]
pub(super) struct Failure {
    pub(super) claim: u32,
    pub(super) step: Option<u32>,
}

impl<'a> Program<'a> {
    /// A program that is quick to make.
    pub(super) fn interpreted(model: &'a Model, numbers: &'a Numbers<'a>) -> Self {
        Self::new(model, numbers, Layout::declared(model), 0)
    }

    /// A program that is quick to run: machine code, where the system allows it.
    pub(super) fn compiled(model: &'a Model, numbers: &'a Numbers<'a>, layout: Layout, limits: &Limits<'_>) -> Self {
        let program = Self::new(model, numbers, layout, SHARED_TESTS);
        Self { native: Native::compile(&program, limits), ..program }
    }

    fn new(model: &'a Model, numbers: &'a Numbers<'a>, layout: Layout, sharing: usize) -> Self {
        let assembler = Assembler::new(model, numbers, &layout);
        let mut steps = Vec::new();
        let mut quiet = Vec::new();
        for (number, (_, step)) in (0..).zip(model.steps()) {
            let Some(Guarded { guard, rest }) = Guarded::of(model, &step.body) else { continue };
            let code = assembler.sequence(&rest);
            if step.idle && !step.expected && code.is_empty() {
                quiet.push((guard, Action::Quiet { number }));
            } else {
                steps.push((guard, Action::Step { number, rest, code }));
            }
        }
        let invariants = model.invariants();
        let checks = invariants.iter().map(|(assertion, condition)| {
            let (guard, claimed) = match condition {
                Expr::Binary(Op::Implies, left, right) => (left.conjuncts(), &**right),
                _ => (Vec::new(), condition),
            };
            let claim = numbers.claims.number(assertion) as u32;
            (guard, Action::Check { claim, claimed: Condition::new(claimed, &layout) })
        });
        Self {
            model,
            numbers,
            checks: Dispatch::new(checks.collect(), &layout, sharing),
            steps: Dispatch::new(steps, &layout, sharing),
            quiet: Dispatch::new(quiet, &layout, sharing),
            native: None,
            layout,
        }
    }

    /// Adds the state after each step that is enabled and does not fail to `next`, in a fixed order.
    #[inline(always)]
    pub(super) fn successors(&self, state: &[u64], next: &mut Vec<u64>, outcomes: &mut Outcomes) {
        outcomes.steps.clear();
        outcomes.failures.clear();
        if outcomes.marks.len() != self.numbers.marks() {
            outcomes.marks = vec![false; self.numbers.marks()];
        }
        if !self.native.as_ref().is_some_and(|native| native.successors(state, next, outcomes)) {
            self.interpret(state, next, outcomes);
        }
    }

    #[inline(never)]
    fn interpret(&self, state: &[u64], next: &mut Vec<u64>, outcomes: &mut Outcomes) {
        let Outcomes { steps, failures, marks } = outcomes;
        self.each_broken(state, |claim| failures.push(Failure { claim, step: None }));
        if !failures.is_empty() {
            return;
        }
        self.steps.each(state, &mut |action| {
            let Action::Step { number, code, .. } = action else { return };
            let start = next.len();
            match *state {
                [word] => next.push(word),
                [first, second] => next.extend([first, second]),
                _ => next.extend_from_slice(state),
            }
            let outcome = run(code, &mut next[start..], marks);
            marks[*number as usize] |= outcome.is_some();
            match outcome {
                Some(Ok(())) => return steps.push(*number),
                Some(Err(claim)) => failures.push(Failure { claim, step: Some(*number) }),
                None => {}
            }
            next.truncate(start);
        });
        if let Some(Action::Quiet { number }) = self.quiet.first(state) {
            next.extend_from_slice(state);
            steps.push(*number);
        }
    }

    /// Whether `state` itself fails a claim.
    pub(super) fn is_faulty(&self, state: &[u64]) -> bool {
        let mut is_faulty = false;
        self.each_broken(state, |_| is_faulty = true);
        is_faulty
    }

    #[inline(always)]
    fn each_broken(&self, state: &[u64], mut visit: impl FnMut(u32)) {
        self.checks.each(state, &mut |action| {
            if let Action::Check { claim, claimed } = action
                && !claimed.test.holds(state)
            {
                visit(*claim);
            }
        });
    }
}
