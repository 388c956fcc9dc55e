//! A compiled model: it gives the successors of a packed state.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::code::{Instruction, Test};
use super::layout::{Field, Layout};
use crate::diagnostic::{Diagnostic, Place};
use crate::ir::deeper;
use crate::model::{Claims, Expr, Form, Model, Op, ProcessId, Stmt};

/// A longer procedure is called, not copied into each step.
const LONGEST_INLINED: usize = 12;
const LARGEST_SWITCH: u64 = 1 << 22;

pub(super) struct CompiledStep {
    pub(super) number: u32,
    pub(super) process: u32,
    pub(super) idle: bool,
    pub(super) optional: bool,
    /// The tests at its start that the dispatch tree has not already made.
    guard: Box<[Test]>,
    code: Box<[Instruction]>,
}

/// Finds the steps that may be enabled, by the values of the fields that their guards compare with constants.
#[derive(Default)]
struct Dispatch {
    steps: Vec<CompiledStep>,
    switches: Vec<(Field, Vec<Dispatch>)>,
}

/// A step whose guard is not yet compiled.
struct Draft<'a> {
    step: CompiledStep,
    guard: Vec<&'a Expr>,
}

impl<'a> Draft<'a> {
    /// What is only a test of a state, and no step of any process.
    fn of_test(number: u32, guard: Vec<&'a Expr>, code: Box<[Instruction]>) -> Self {
        Self { step: CompiledStep { number, process: 0, idle: true, optional: false, guard: [].into(), code }, guard }
    }
}

/// Numbered conditions, of which a state is tested only against those that it may meet.
pub(super) struct Conditions(Dispatch);

impl Conditions {
    pub(super) fn new<'a>(conditions: impl Iterator<Item = (usize, &'a Expr)>, layout: &Layout) -> Self {
        let drafts =
            conditions.map(|(number, condition)| Draft::of_test(number as u32, condition.conjuncts(), [].into()));
        Self(Dispatch::new(drafts.collect(), layout))
    }

    pub(super) fn each_met(&self, state: &[u64], mut visit: impl FnMut(usize)) {
        self.0.each(state, &mut |condition| visit(condition.number as usize));
    }
}

/// How a step that is enabled ends: `Err` has the claim that it fails.
pub(super) type Outcome = Result<(), u32>;

pub(super) struct Program<'a> {
    pub(super) layout: Layout,
    steps: Dispatch,
    /// The steps that change nothing and that nobody asks about, such as ignored events. One stands for all.
    quiet: Dispatch,
    invariants: Dispatch,
    /// The process and the condition of each `stuck` claim, in order.
    pub(super) waits: Vec<(ProcessId, Test)>,
    pub(super) processes: usize,
    /// By step: whether it has been enabled.
    pub(super) fired: Vec<AtomicBool>,
    warnings: Vec<(Place, &'a str, AtomicBool)>,
}

struct Compiler<'a, 'b> {
    model: &'a Model,
    claims: &'b Claims<'a>,
    layout: &'b Layout,
    procedures: Vec<Arc<[Instruction]>>,
    warnings: IndexSet<(Place, &'a str)>,
}

impl<'a> Program<'a> {
    pub(super) fn compile(model: &'a Model, claims: &Claims<'a>) -> Self {
        let layout = Layout::new(model);
        let mut compiler =
            Compiler { model, claims, layout: &layout, procedures: Vec::new(), warnings: IndexSet::new() };
        for procedure in &model.procedures {
            let code = compiler.code(&procedure.body);
            compiler.procedures.push(code.into());
        }
        let mut drafts = Vec::new();
        let mut quiet = Vec::new();
        for (number, (process, step)) in model.steps().enumerate() {
            let (guard, rest) = leading_awaits(model, &step.body);
            let code = rest.into_iter().rev().fold(Vec::new(), |code, part| compiler.append(code, part));
            let is_quiet = step.idle && !step.expected && code.is_empty();
            let step = CompiledStep {
                number: number as u32,
                process: process.0 as u32,
                idle: step.idle,
                optional: step.optional,
                guard: [].into(),
                code: code.into(),
            };
            if is_quiet { &mut quiet } else { &mut drafts }.push(Draft { step, guard });
        }
        let invariants = model.invariants();
        let checks = invariants.iter().map(|(assertion, condition)| {
            let (guard, claimed) = if let Expr::Binary(Op::Implies, left, right) = condition {
                (left.conjuncts(), &**right)
            } else {
                (Vec::new(), condition)
            };
            let code = [Instruction::Assert(layout.test(claimed), claims.number(assertion) as u32)].into();
            Draft::of_test(0, guard, code)
        });
        let waits = claims.iter().filter_map(|claim| {
            if let Form::Stuck(process) = claim.form { Some((process, layout.test(&claim.expr))) } else { None }
        });
        Self {
            fired: model.steps().map(|_| AtomicBool::new(false)).collect(),
            steps: Dispatch::new(drafts, &layout),
            quiet: Dispatch::new(quiet, &layout),
            invariants: Dispatch::new(checks.collect(), &layout),
            waits: waits.collect(),
            processes: model.processes.len(),
            warnings: compiler
                .warnings
                .into_iter()
                .map(|(place, text)| (place, text, AtomicBool::new(false)))
                .collect(),
            layout,
        }
    }

    pub(super) fn width(&self) -> usize {
        self.layout.initial.len()
    }

    /// Tells `visit` of each enabled step, in a fixed order, and adds the state after each that does not fail to `next`.
    #[inline]
    pub(super) fn successors(
        &self,
        state: &[u64],
        next: &mut Vec<u64>,
        visit: &mut impl FnMut(&CompiledStep, Outcome),
    ) {
        self.steps.each(state, &mut |step| {
            let start = next.len();
            match *state {
                [word] => next.push(word),
                [first, second] => next.extend([first, second]),
                _ => next.extend_from_slice(state),
            }
            let outcome = self.run(&step.code, &mut next[start..]);
            if outcome != Some(Ok(())) {
                next.truncate(start);
            }
            if let Some(outcome) = outcome {
                visit(step, outcome);
            }
        });
        if let Some(step) = self.quiet.first(state) {
            next.extend_from_slice(state);
            visit(step, Ok(()));
        }
    }

    /// Tells `visit` of each claim that `state` fails, and says whether there was one.
    #[inline]
    pub(super) fn is_faulty(&self, state: &[u64], mut visit: impl FnMut(u32)) -> bool {
        let mut faulty = false;
        self.invariants.each(state, &mut |check| {
            if let [Instruction::Assert(test, claim)] = &*check.code
                && !test.holds(state)
            {
                faulty = true;
                visit(*claim);
            }
        });
        faulty
    }

    /// `None` if the step is disabled.
    #[inline(always)]
    fn run(&self, code: &[Instruction], state: &mut [u64]) -> Option<Outcome> {
        let mut rest = code.iter();
        while let Some(instruction) = rest.next() {
            match instruction {
                Instruction::Set { word, keep, bits } => state[*word as usize] = state[*word as usize] & keep | bits,
                Instruction::Add { word, amount } => {
                    state[*word as usize] = state[*word as usize].wrapping_add(*amount)
                }
                Instruction::Await(test) if !test.holds(state) => return None,
                Instruction::Assert(test, claim) if !test.holds(state) => return Some(Err(*claim)),
                Instruction::SkipUnless(test, count) if !test.holds(state) => {
                    rest = rest.as_slice()[*count as usize..].iter()
                }
                Instruction::Warn(test, number) if test.holds(state) => raise(&self.warnings[*number as usize].2),
                Instruction::Await(_)
                | Instruction::Assert(..)
                | Instruction::SkipUnless(..)
                | Instruction::Warn(..) => {}
                Instruction::Skip(count) => rest = rest.as_slice()[*count as usize..].iter(),
                Instruction::Store(field, value) => field.set(state, value(state)),
                Instruction::StoreElement(fields, index, value) => {
                    fields.get(index(state) as usize).into_iter().for_each(|field| field.set(state, value(state)));
                }
                Instruction::Invoke(code) => match self.invoke(code, state) {
                    Some(Ok(())) => {}
                    halted => return halted,
                },
            }
        }
        Some(Ok(()))
    }

    #[inline(never)]
    fn invoke(&self, code: &[Instruction], state: &mut [u64]) -> Option<Outcome> {
        self.run(code, state)
    }

    pub(super) fn raised_warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.warnings
            .iter()
            .filter(|(.., raised)| raised.load(Relaxed))
            .map(|(place, text, _)| Diagnostic::warning(*place, *text))
    }
}

/// Sets a flag that threads share. Reading first keeps its cache line from bouncing between them.
#[inline(always)]
pub(super) fn raise(flag: &AtomicBool) {
    if !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}

/// The conditions that `body` awaits before it does anything else, and what is left of it, last part first.
fn leading_awaits<'a>(model: &'a Model, body: &'a [Stmt]) -> (Vec<&'a Expr>, Vec<&'a [Stmt]>) {
    let mut guard = Vec::new();
    let mut rest = vec![body];
    while let Some(part) = rest.pop() {
        match part {
            [] => {}
            [Stmt::Await(condition, _), tail @ ..] => {
                guard.extend(condition.conjuncts());
                rest.push(tail);
            }
            [Stmt::Invoke(id), tail @ ..] if model[*id].body.len() <= LONGEST_INLINED => {
                rest.extend([tail, &model[*id].body])
            }
            _ => {
                rest.push(part);
                break;
            }
        }
    }
    (guard, rest)
}

impl<'a> Compiler<'a, '_> {
    fn code(&mut self, body: &'a [Stmt]) -> Vec<Instruction> {
        deeper(|| self.append(Vec::new(), body))
    }

    fn append(&mut self, mut code: Vec<Instruction>, body: &'a [Stmt]) -> Vec<Instruction> {
        // Instructions from here on are not the target of a skip, so they may be merged.
        let mut straight = code.len();
        for statement in body {
            match statement {
                Stmt::Await(condition, _) => code
                    .extend(condition.conjuncts().into_iter().map(|part| Instruction::Await(self.layout.test(part)))),
                Stmt::Assert(assertion) => {
                    let claim = self.claims.number(assertion) as u32;
                    code.extend(
                        assertion
                            .expr
                            .conjuncts()
                            .into_iter()
                            .map(|part| Instruction::Assert(self.layout.test(part), claim)),
                    );
                }
                Stmt::Assign(target, value, _) => {
                    match (self.layout.assignment(target, value), code[straight..].last_mut()) {
                        (
                            Instruction::Set { word, keep, bits },
                            Some(Instruction::Set { word: same, keep: kept, bits: set }),
                        ) if word == *same => {
                            (*kept, *set) = (*kept & keep, *set & keep | bits);
                        }
                        (instruction, _) => code.push(instruction),
                    }
                }
                Stmt::If(condition, then, otherwise, _) => {
                    let mut then = self.code(then);
                    let otherwise = self.code(otherwise);
                    then.extend((!otherwise.is_empty()).then_some(Instruction::Skip(otherwise.len() as u32)));
                    code.push(Instruction::SkipUnless(self.layout.test(condition), then.len() as u32));
                    code.extend(then.into_iter().chain(otherwise));
                    straight = code.len();
                }
                Stmt::Invoke(id) if self.procedures[id.0].len() <= LONGEST_INLINED => {
                    code = deeper(|| self.append(code, &self.model[*id].body));
                    straight = code.len();
                }
                Stmt::Invoke(id) => code.push(Instruction::Invoke(self.procedures[id.0].clone())),
                Stmt::Warn(condition, text, place) => {
                    code.push(Instruction::Warn(
                        self.layout.test(condition),
                        self.warnings.insert_full((*place, text)).0 as u32,
                    ));
                }
                Stmt::Enqueue(..) | Stmt::Dequeue(_) => unreachable!("inboxes are lowered before the search"),
            }
        }
        code
    }
}

impl Dispatch {
    fn new(drafts: Vec<Draft<'_>>, layout: &Layout) -> Self {
        let key = |condition: &Expr| match layout.comparison(condition)? {
            (field, Op::Eq, constant) if field.mask < LARGEST_SWITCH => Some((field, field.encode(constant)?)),
            _ => None,
        };
        let mut uses = IndexMap::<Field, usize, FxBuildHasher>::default();
        for (field, _) in drafts.iter().flat_map(|draft| &draft.guard).filter_map(|condition| key(condition)) {
            *uses.entry(field).or_default() += 1;
        }
        // A switch is worth its table only if it tells several steps apart.
        let worth = |field: &Field| Some(uses[field]).filter(|&count| count > 2 && field.mask < 64 * count as u64);
        let mut dispatch = Self::default();
        let mut groups = IndexMap::<Field, Vec<Vec<Draft<'_>>>, FxBuildHasher>::default();
        for mut draft in drafts {
            let keys =
                draft.guard.iter().enumerate().rev().filter_map(|(index, condition)| Some((index, key(condition)?)));
            if let Some((index, (field, bits))) =
                keys.filter(|(_, (field, _))| worth(field).is_some()).max_by_key(|(_, (field, _))| worth(field))
            {
                draft.guard.remove(index);
                groups.entry(field).or_insert_with(|| (0..=field.mask).map(|_| Vec::new()).collect())[bits as usize]
                    .push(draft);
            } else {
                dispatch.steps.push(CompiledStep {
                    guard: draft.guard.iter().map(|condition| layout.test(condition)).collect(),
                    ..draft.step
                });
            }
        }
        let arms = |arms: Vec<Vec<Draft<'_>>>| arms.into_iter().map(|arm| deeper(|| Self::new(arm, layout))).collect();
        dispatch.switches = groups.into_iter().map(|(field, group)| (field, arms(group))).collect();
        dispatch
    }

    /// Visits the steps whose guards hold.
    #[inline(always)]
    fn each(&self, state: &[u64], visit: &mut impl FnMut(&CompiledStep)) {
        self.own(state, visit);
        for (field, arms) in &self.switches {
            let arm = &arms[field.bits(state) as usize];
            if arm.switches.is_empty() { arm.own(state, visit) } else { arm.nested(state, visit) }
        }
    }

    /// Some step whose guard holds; the same one whenever the state is.
    #[inline]
    fn first(&self, state: &[u64]) -> Option<&CompiledStep> {
        let own = self.steps.iter().find(|step| step.guard.iter().all(|test| test.holds(state)));
        own.or_else(|| self.switches.iter().find_map(|(field, arms)| arms[field.bits(state) as usize].first(state)))
    }

    #[inline(always)]
    fn own(&self, state: &[u64], visit: &mut impl FnMut(&CompiledStep)) {
        self.steps.iter().filter(|step| step.guard.iter().all(|test| test.holds(state))).for_each(visit);
    }

    #[inline(never)]
    fn nested(&self, state: &[u64], visit: &mut impl FnMut(&CompiledStep)) {
        self.each(state, visit);
    }
}
