//! Runs a program, notes each goal that the run touches, and can run it with one small change.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::program::Program;
use super::super::program::code::{Code, Mark, Outcome, variables_in};
use super::goals::{Goal, Goals, Kind, Watch};
use crate::ir::deeper;
use crate::model::{Domain, Expr, Op, Role, VarId};

/// How many statements and operators one call may take. A design that needs more does not come to rest.
const FUEL: usize = 400_000;

/// The values of the fields.
pub(super) type State = Box<[i64]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Move {
    Start,
    /// With the parameters of `deliver`.
    Deliver(Vec<i64>),
    Wait(i64),
}

/// What a call did.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Effect {
    pub(super) outcome: Outcome,
    pub(super) fault: Option<usize>,
    pub(super) actions: Vec<(usize, i64)>,
    pub(super) state: State,
}

/// Each site has goals of its own, from the one that it holds on.
enum Value {
    Constant(i64),
    /// The goals are to see it one more, and one less.
    Literal(i64, Goal),
    Slot(usize),
    Element(usize, usize, Box<Value>),
    Not(Box<Value>),
    Binary(Op, Box<[Value; 2]>),
    Choice(Box<[Value; 3]>),
    /// The goals are the left side below, at and above the right; then the other result in each case.
    Test(Op, Box<[Value; 2]>, Goal, Scale),
}

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    /// Only equality counts.
    Names,
    Numbers,
}

enum Action {
    /// The goal is to see it left out.
    Assign(Value, Value, Goal),
    If(Value, Vec<Action>, Vec<Action>),
    /// The arms, the last being for any other value, each have a goal.
    Switch(Value, FxHashMap<i64, usize>, Vec<Vec<Action>>, Goal),
    While(Value, Vec<Action>),
    /// The goal is a fault in the call.
    Call(usize, Vec<Value>, Goal),
    Finish(usize),
    /// Each outcome has a goal.
    Attempt(usize, usize, Goal),
    Perform(usize, i64),
    Require(Value, usize),
    Return(Outcome),
    Trigger(usize),
    Touch(Goal),
}

struct Routine {
    parameters: Vec<usize>,
    locals: Vec<usize>,
    body: Vec<Action>,
}

/// A [`Watch`] as it is run.
struct Cell {
    is_active: Value,
    is_met: Value,
    active: Goal,
    met: Goal,
    /// The condition of each line, and the goals that it is false and true.
    guards: Vec<(Value, Goal)>,
}

/// The cells of one trigger: under the value that one field must have, or else apart.
#[derive(Default)]
struct Cells {
    slot: usize,
    by_value: FxHashMap<i64, Vec<Cell>>,
    others: Vec<Cell>,
}

pub(super) struct Machine<'p> {
    pub(super) program: &'p Program,
    /// By variable. The fields come first.
    offsets: Vec<usize>,
    fields: usize,
    slots: usize,
    routines: Vec<Routine>,
    triggers: Vec<Cells>,
    shown: Vec<usize>,
}

struct Compiler<'c> {
    program: &'c Program,
    offsets: &'c [usize],
    goals: &'c mut Goals,
}

impl<'p> Machine<'p> {
    pub(super) fn new(program: &'p Program, goals: &mut Goals) -> Self {
        let model = &program.model;
        let size = |id: &VarId| model[*id].initial.len();
        let mut offsets = vec![0; model.variables.len()];
        let mut slots = 0;
        for id in program.fields.iter().copied().chain((0..offsets.len()).map(VarId)).unique() {
            offsets[id.0] = slots;
            slots += size(&id);
        }
        let watches = goals.watches.clone();
        let mut compiler = Compiler { program, offsets: &offsets, goals };
        let slots_of = |variables: &[VarId]| variables.iter().map(|id| offsets[id.0]).collect();
        let routines = program.functions.0.iter().map(|function| Routine {
            parameters: slots_of(&function.parameters),
            locals: slots_of(&function.locals),
            body: compiler.body(&function.body),
        });
        let routines = routines.collect();
        let triggers = watches.iter().enumerate().map(|(trigger, watches)| compiler.cells(trigger, watches)).collect();
        let shown = program.shown.iter().flat_map(|id| offsets[id.0]..offsets[id.0] + size(id)).collect();
        Self { program, fields: program.fields.iter().map(size).sum(), offsets, slots, routines, triggers, shown }
    }

    pub(super) fn value(&self, state: &[i64], variable: VarId, index: usize) -> i64 {
        state[self.slot(variable) + index]
    }

    pub(super) fn slot(&self, variable: VarId) -> usize {
        self.offsets[variable.0]
    }

    /// Whether a test could tell the two apart.
    pub(super) fn differ(&self, first: &Effect, second: &Effect) -> bool {
        first.outcome != second.outcome
            || first.actions != second.actions
            || first.outcome != Outcome::Fault && self.shown.iter().any(|&slot| first.state[slot] != second.state[slot])
    }
}

impl Compiler<'_> {
    fn is_local(&self, expr: &Expr) -> bool {
        let arguments = &self.program.functions[self.program.deliver].parameters;
        let is_local = |id: VarId| self.program.model[id].role == Role::Internal && !arguments.contains(&id);
        variables_in(expr).any(|id| is_local(id) && self.program.fields.binary_search(&id).is_err())
    }

    /// An expression with no goals.
    fn plain(&self, expr: &Expr) -> Value {
        self.assemble(expr, expr.operands().map(|operand| deeper(|| self.plain(operand))).collect())
    }

    fn assemble(&self, expr: &Expr, operands: Vec<Value>) -> Value {
        let mut operands = operands.into_iter();
        let mut next = || operands.next().expect("each operand has been compiled");
        match *expr {
            Expr::Var(id) => Value::Slot(self.offsets[id.0]),
            Expr::Element(id, _) => {
                Value::Element(self.offsets[id.0], self.program.model[id].initial.len(), next().into())
            }
            Expr::Not(_) => Value::Not(next().into()),
            Expr::Binary(op, ..) => Value::Binary(op, [next(), next()].into()),
            Expr::Choice(..) => Value::Choice([next(), next(), next()].into()),
            _ => Value::Constant(expr.constant().unwrap_or_default()),
        }
    }

    fn scale(&self, expr: &Expr) -> Scale {
        let is_number = |id: &VarId| matches!(self.program.model[*id].domain, Domain::Range(..));
        let is_own = |id: &VarId| {
            self.program.model[*id].role != Role::Internal || self.program.fields.binary_search(id).is_err()
        };
        match expr {
            Expr::Var(id) | Expr::Element(id, _) if is_number(id) && is_own(id) => Scale::Numbers,
            Expr::Binary(op, ..) if op.is_arithmetic() => Scale::Numbers,
            Expr::Choice(_, then, otherwise)
                if [then, otherwise].iter().any(|arm| self.scale(arm) == Scale::Numbers) =>
            {
                Scale::Numbers
            }
            _ => Scale::Names,
        }
    }

    fn test(&mut self, op: Op, sides: [Value; 2], scale: Scale, whole: &Expr) -> Value {
        let first = self.goals.add(Kind::Path, 3);
        self.goals.add(if self.is_local(whole) { Kind::Unused } else { Kind::Change }, 3);
        Value::Test(op, sides.into(), first, scale)
    }

    fn value(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Int(number) => Value::Literal(*number, self.goals.add(Kind::Change, 2)),
            Expr::Var(id) | Expr::Element(id, _) if self.program.model[*id].domain == Domain::Boolean => {
                let sides = [self.place(expr), Value::Constant(0)];
                self.test(Op::Ne, sides, Scale::Names, expr)
            }
            Expr::Var(_) | Expr::Element(..) => self.place(expr),
            Expr::Binary(op, left, right) if !op.is_arithmetic() && !op.is_logical() => {
                let is_numbers =
                    [left, right].iter().any(|side| self.scale(side) == Scale::Numbers) && !self.is_local(expr);
                let sides = [left, right].map(|side| self.operand(side));
                self.test(*op, sides, if is_numbers { Scale::Numbers } else { Scale::Names }, expr)
            }
            _ => {
                let operands = expr.operands().map(|operand| deeper(|| self.value(operand))).collect();
                self.assemble(expr, operands)
            }
        }
    }

    /// A constant that is compared, or is an index, has no goals of its own.
    fn operand(&mut self, expr: &Expr) -> Value {
        if expr.constant().is_some() { self.plain(expr) } else { deeper(|| self.value(expr)) }
    }

    fn place(&mut self, expr: &Expr) -> Value {
        let operands = expr.operands().map(|index| self.operand(index)).collect();
        self.assemble(expr, operands)
    }

    fn body(&mut self, body: &[Code]) -> Vec<Action> {
        body.iter().filter_map(|code| deeper(|| self.action(code))).collect()
    }

    fn action(&mut self, code: &Code) -> Option<Action> {
        Some(match code {
            Code::Assign(target, value) if self.is_local(target) || self.is_local(value) => {
                Action::Assign(self.plain(target), self.plain(value), self.goals.add(Kind::Unused, 1))
            }
            Code::Assign(target, value) => {
                Action::Assign(self.place(target), self.value(value), self.goals.add(Kind::Change, 1))
            }
            Code::If(condition, then, otherwise) => {
                Action::If(self.value(condition), self.body(then), self.body(otherwise))
            }
            Code::Switch(subject, arms, otherwise) => {
                let labels = arms
                    .iter()
                    .enumerate()
                    .flat_map(|(at, arm)| arm.labels.iter().filter_map(move |it| Some((it.constant()?, at))));
                let bodies = arms.iter().map(|arm| &arm.body).chain([otherwise]).map(|body| self.body(body)).collect();
                Action::Switch(
                    self.plain(subject),
                    labels.collect(),
                    bodies,
                    self.goals.add(Kind::Path, arms.len() + 1),
                )
            }
            Code::While(condition, body) => Action::While(self.value(condition), self.body(body)),
            Code::Call(id, arguments) => {
                Action::Call(id.0, arguments.iter().map(|it| self.plain(it)).collect(), self.goals.add(Kind::Path, 1))
            }
            Code::Finish(id) => Action::Finish(id.0),
            Code::Attempt(id, flag) => {
                Action::Attempt(id.0, self.offsets[flag.0], self.goals.add(Kind::Path, Outcome::ALL.len()))
            }
            Code::Perform(action, index) => Action::Perform(*action, *index),
            Code::Require(condition, fault) => Action::Require(self.value(condition), *fault),
            Code::Return(outcome) => Action::Return(*outcome),
            Code::Mark(Mark::Trigger(trigger)) => Action::Trigger(*trigger),
            Code::Mark(Mark::Line(mark)) => Action::Touch(*self.goals.lines.get(mark)?),
            Code::Mark(Mark::Comment(_)) => return None,
        })
    }

    fn cells(&self, trigger: usize, watches: &[Watch]) -> Cells {
        let mut cells = Cells::default();
        for (meeting, watch) in self.program.triggers[trigger].meetings.cells.iter().zip(watches) {
            let guards = meeting.lines.iter().zip(&watch.guards);
            let cell = Cell {
                is_active: self.plain(&meeting.is_active),
                is_met: self.plain(&meeting.is_met),
                active: watch.active,
                met: watch.met,
                guards: guards
                    .map(|(line, &goal)| (self.plain(line.holds.as_ref().unwrap_or(&Expr::TRUE)), goal))
                    .collect(),
            };
            match meeting.is_active.as_test() {
                Some((Expr::Var(id), value)) if cells.by_value.is_empty() || cells.slot == self.offsets[id.0] => {
                    cells.slot = self.offsets[id.0];
                    cells.by_value.entry(value).or_default().push(cell);
                }
                _ => cells.others.push(cell),
            }
        }
        cells
    }
}

/// A goal that a run has touched, and how far the sides of its comparison were apart.
pub(super) type Touch = (Goal, u32);

/// Makes calls of a machine.
pub(super) struct Runner<'r> {
    machine: &'r Machine<'r>,
    memory: Vec<i64>,
    actions: Vec<(usize, i64)>,
    fault: Option<usize>,
    fuel: usize,
    /// The change that this call runs with. A call with none notes what it touches.
    change: Option<Goal>,
    pub(super) touched: Vec<Touch>,
    /// The fuel of all calls so far.
    pub(super) spent: usize,
}

impl<'r> Runner<'r> {
    pub(super) fn new(machine: &'r Machine<'r>) -> Self {
        let memory = vec![0; machine.slots];
        Self { machine, memory, actions: Vec::new(), fault: None, fuel: 0, change: None, touched: Vec::new(), spent: 0 }
    }

    /// The outcome is [`Outcome::Busy`] if the call has not ended in time.
    pub(super) fn call(&mut self, state: &[i64], step: &Move, change: Option<Goal>) -> Effect {
        let program = self.machine.program;
        self.memory[..state.len()].copy_from_slice(state);
        self.fuel = FUEL;
        self.change = change;
        if change.is_none() {
            self.touched.clear();
        }
        let outcome = match step {
            Move::Start => self.enter(program.start.0, &[]),
            Move::Deliver(arguments) => self.enter(program.deliver.0, arguments),
            Move::Wait(time) => self.enter(program.elapse.0, &[*time]),
        };
        self.spent += FUEL - self.fuel + self.machine.fields / 4 + 8;
        Effect {
            outcome: if self.fuel == 0 { Outcome::Busy } else { outcome },
            fault: self.fault.take(),
            actions: std::mem::take(&mut self.actions),
            state: self.memory[..self.machine.fields].into(),
        }
    }

    /// Says whether this call runs with that change.
    fn touch(&mut self, goal: Goal, distance: u32) -> bool {
        if self.change.is_none() {
            self.touched.push((goal, distance));
        }
        self.change == Some(goal)
    }

    fn enter(&mut self, routine: usize, arguments: &[i64]) -> Outcome {
        let routine = &self.machine.routines[routine];
        routine.parameters.iter().zip(arguments).for_each(|(&slot, &value)| self.memory[slot] = value);
        routine.locals.iter().for_each(|&slot| self.memory[slot] = 0);
        self.run(&routine.body).err().unwrap_or(Outcome::Ok)
    }

    /// `Err` if the function has ended.
    fn run(&mut self, body: &'r [Action]) -> Result<(), Outcome> {
        for action in body {
            self.fuel = self.fuel.checked_sub(1).ok_or(Outcome::Fault)?;
            match action {
                Action::Assign(target, value, goal) => {
                    let value = self.value(value);
                    let slot = self.slot(target);
                    if self.memory[slot] != value && !self.touch(*goal, 0) {
                        self.memory[slot] = value;
                    }
                }
                Action::If(condition, then, otherwise) => {
                    let arm = if self.value(condition) != 0 { then } else { otherwise };
                    deeper(|| self.run(arm))?;
                }
                Action::Switch(subject, labels, arms, goal) => {
                    let arm = labels.get(&self.value(subject)).copied().unwrap_or(arms.len() - 1);
                    self.touch(goal.plus(arm), 0);
                    self.run(&arms[arm])?;
                }
                Action::While(condition, body) => {
                    while self.value(condition) != 0 {
                        self.run(body)?;
                    }
                }
                Action::Call(routine, arguments, goal) => {
                    let arguments = arguments.iter().map(|argument| self.value(argument)).collect_vec();
                    if self.enter(*routine, &arguments) == Outcome::Fault {
                        self.touch(*goal, 0);
                        return Err(Outcome::Fault);
                    }
                }
                Action::Finish(routine) => return Err(self.enter(*routine, &[])),
                Action::Attempt(routine, flag, goal) => {
                    let outcome = self.enter(*routine, &[]);
                    self.touch(goal.plus(outcome as usize), 0);
                    match outcome {
                        Outcome::Ok => self.memory[*flag] = 1,
                        Outcome::Fault => return Err(outcome),
                        Outcome::Refused | Outcome::Busy => {}
                    }
                }
                Action::Perform(action, index) => self.actions.push((*action, *index)),
                Action::Require(condition, fault) => {
                    if self.value(condition) == 0 {
                        self.fault = Some(*fault);
                        return Err(Outcome::Fault);
                    }
                }
                Action::Return(outcome) => return Err(*outcome),
                Action::Trigger(trigger) if self.change.is_none() => self.meet(&self.machine.triggers[*trigger]),
                Action::Trigger(_) => {}
                Action::Touch(goal) => _ = self.touch(*goal, 0),
            }
        }
        Ok(())
    }

    fn meet(&mut self, cells: &'r Cells) {
        for cell in cells.by_value.get(&self.memory[cells.slot]).into_iter().flatten().chain(&cells.others) {
            if self.value(&cell.is_active) == 0 {
                continue;
            }
            self.touch(cell.active, 0);
            if self.value(&cell.is_met) != 0 {
                self.touch(cell.met, 0);
                for (guard, goal) in &cell.guards {
                    let holds = self.value(guard) != 0;
                    self.touch(goal.plus(holds.into()), 0);
                }
            }
        }
    }

    /// Only a changed program can go past an array.
    fn slot(&mut self, place: &Value) -> usize {
        match place {
            Value::Element(first, size, index) => first + self.value(index).clamp(0, *size as i64 - 1) as usize,
            Value::Slot(slot) => *slot,
            _ => unreachable!("a program assigns only variables and elements"),
        }
    }

    fn value(&mut self, value: &Value) -> i64 {
        self.fuel = self.fuel.saturating_sub(1);
        match value {
            Value::Constant(number) => *number,
            Value::Literal(number, goal) => {
                number.wrapping_add(i64::from(self.touch(*goal, 0)) - i64::from(self.touch(goal.plus(1), 0)))
            }
            Value::Slot(_) | Value::Element(..) => {
                let slot = self.slot(value);
                self.memory[slot]
            }
            Value::Not(operand) => (self.value(operand) == 0).into(),
            Value::Binary(op, sides) => match (op, deeper(|| self.value(&sides[0]))) {
                (Op::And, 0) => 0,
                (Op::Or, 1) | (Op::Implies, 0) => 1,
                (_, left) => op.apply(left, deeper(|| self.value(&sides[1]))).unwrap_or(0),
            },
            Value::Choice(parts) => {
                let arm = if self.value(&parts[0]) != 0 { 1 } else { 2 };
                deeper(|| self.value(&parts[arm]))
            }
            Value::Test(op, sides, goal, scale) => {
                let left = self.value(&sides[0]);
                let right = self.value(&sides[1]);
                let holds = op.apply(left, right) != Some(0);
                let (case, distance) = match scale {
                    Scale::Names => (usize::from(holds), 0),
                    Scale::Numbers => {
                        ((left.cmp(&right) as i8 + 1) as usize, u32::try_from(left.abs_diff(right)).unwrap_or(u32::MAX))
                    }
                };
                self.touch(goal.plus(case), distance);
                (holds != self.touch(goal.plus(3 + case), distance)).into()
            }
        }
    }
}
