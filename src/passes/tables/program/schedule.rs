//! The functions that let the machines take turns, and that keep time.

use itertools::Itertools;

use super::super::chart::add_variable;
use super::super::design::Design;
use super::code::{Arm, Code, Function, FunctionId, Functions, Outcome};
use crate::diagnostic::Place;
use crate::model::{Domain, Expr, Model, Op, VarId, Variable};

/// How many turns each machine may take in one call.
pub(super) const MOST_TURNS: i64 = 100_000;

fn local(model: &mut Model, name: &str, domain: Domain) -> VarId {
    model.add_variable(Variable::internal(name, Place::NONE, domain, 0))
}

fn is(variable: VarId, op: Op, value: i64) -> Expr {
    Expr::Var(variable).binary(op, Expr::Int(value))
}

fn increment(variable: VarId) -> Code {
    Code::set(variable, is(variable, Op::Add, 1))
}

/// Timers that run out together are answered in the order in which they were started.
pub(super) struct Order {
    /// The slots of each timer.
    timers: Vec<Vec<VarId>>,
    /// There is none if no two slots can run at once.
    list: Option<List>,
}

struct List {
    /// The number of each slot, with the one that was started last at the end.
    numbers: VarId,
    move_to_end: FunctionId,
    /// Takes the numbers of the first and the last slot of a timer whose events have each moved up a slot.
    rotate: FunctionId,
}

impl Order {
    pub(super) fn new(design: &mut Design<'_>, functions: &mut Functions) -> Self {
        let all = || design.instances.iter().flat_map(|instance| &instance.parts.timers);
        let timers = all().map(|timer| timer.slots.clone()).collect_vec();
        let can_coincide = !all().flat_map(|timer| timer.slots.iter().map(|_| timer.group)).all_unique();
        let count = timers.iter().flatten().count() as i64;
        Self { timers, list: can_coincide.then(|| List::new(&mut design.model, functions, count)) }
    }

    fn number(&self, slot: VarId) -> Option<Expr> {
        self.timers.iter().flatten().position(|&other| other == slot).map(|at| Expr::Int(at as i64))
    }

    /// Follows each statement that starts a timer with one that notes this.
    pub(super) fn note_starts(&self, body: &mut Vec<Code>) {
        let Some(list) = &self.list else { return };
        Code::rewrite(body, &mut |code, body| {
            let started =
                if let Code::Assign(Expr::Var(slot), Expr::Int(1..)) = code { self.number(slot) } else { None };
            body.push(code);
            body.extend(started.map(|number| Code::Call(list.move_to_end, vec![number])));
        });
    }

    pub(super) fn after_expiry(&self, slots: &[VarId]) -> Option<Code> {
        let [first, .., last] = *slots else { return None };
        Some(Code::Call(self.list.as_ref()?.rotate, vec![self.number(first)?, self.number(last)?]))
    }

    /// The function that answers one timer that has run out. `expiries` has the code for each.
    pub(super) fn expire(
        &self,
        model: &mut Model,
        functions: &mut Functions,
        expiries: Vec<Vec<Code>>,
    ) -> Option<FunctionId> {
        let mut function =
            Function::new("expire", "Answers one timer that has run out, and is refused if none has", Vec::new());
        match &self.list {
            _ if expiries.is_empty() => return None,
            None => function.body = expiries.concat(),
            Some(list) => {
                let count = model[list.numbers].initial.len() as i64;
                let at = local(model, "at", Domain::Range(0, count));
                let arm = |(slots, body): (&Vec<VarId>, Vec<Code>)| Arm {
                    labels: Vec::from_iter(self.number(slots[0])),
                    body,
                };
                let arms = self.timers.iter().zip(expiries).map(arm).collect();
                let switch = Code::Switch(Expr::element(list.numbers, Expr::Var(at)), arms, Vec::new());
                function.locals.push(at);
                function.body.push(Code::While(is(at, Op::Lt, count), vec![switch, increment(at)]));
            }
        }
        function.body.push(Code::Return(Outcome::Refused));
        Some(functions.add(function))
    }
}

impl List {
    fn new(model: &mut Model, functions: &mut Functions, count: i64) -> Self {
        let domain = Domain::Range(0, count - 1);
        let array = Variable::internal("timer order", Place::NONE, domain, 0);
        let numbers = add_variable(model, Variable { is_array: true, initial: (0..count).collect(), ..array });
        let entry = |index: Expr| Expr::element(numbers, index);

        let timer = local(model, "timer", domain);
        let at = local(model, "at", domain);
        let body = vec![
            Code::While(entry(Expr::Var(at)).binary(Op::Ne, Expr::Var(timer)), vec![increment(at)]),
            Code::While(
                is(at, Op::Lt, count - 1),
                vec![Code::Assign(entry(Expr::Var(at)), entry(is(at, Op::Add, 1))), increment(at)],
            ),
            Code::Assign(entry(Expr::Var(at)), Expr::Var(timer)),
        ];
        let comment = "Notes that this timer is the last to have been started";
        let function =
            Function { parameters: vec![timer], locals: vec![at], ..Function::new("note start", comment, body) };
        let move_to_end = functions.add(function);

        let first = local(model, "first", domain);
        let last = local(model, "last", domain);
        let at = local(model, "at", Domain::Range(0, count));
        let own = entry(Expr::Var(at));
        let is_later = own.clone().binary(Op::Gt, Expr::Var(first)).and(own.clone().binary(Op::Le, Expr::Var(last)));
        let renumber = Code::If(
            own.clone().equals(Expr::Var(first)),
            vec![Code::Assign(own.clone(), Expr::Var(last))],
            vec![Code::when(is_later, vec![Code::Assign(own.clone(), own.binary(Op::Sub, Expr::Int(1)))])],
        );
        let body = vec![Code::While(is(at, Op::Lt, count), vec![renumber, increment(at)])];
        let comment = "Notes that the pending events of one timer each move up a slot";
        let function = Function::new("note expiry", comment, body);
        let rotate = functions.add(Function { parameters: vec![first, last], locals: vec![at], ..function });
        Self { numbers, move_to_end, rotate }
    }
}

/// What can happen with no event from outside.
pub(super) struct Settling {
    pub(super) steps: Vec<FunctionId>,
    pub(super) expire: Option<FunctionId>,
    /// The fault of a lone machine that does not come to rest.
    pub(super) unsettled: Option<usize>,
}

impl Settling {
    /// The function that goes on until nothing is left to do at this instant.
    pub(super) fn add(self, model: &mut Model, functions: &mut Functions) -> Option<FunctionId> {
        if self.steps.is_empty() && self.expire.is_none() {
            return None;
        }
        let turns = local(model, "turns", Domain::Range(0, MOST_TURNS));
        let moved = local(model, "moved", Domain::Boolean);
        let is_still = Expr::Var(moved).negated();
        let mut round = vec![Code::set(moved, Expr::FALSE)];
        round.extend(self.steps.iter().map(|&step| Code::Attempt(step, moved)));
        round.extend(self.expire.map(|expire| Code::when(is_still.clone(), vec![Code::Attempt(expire, moved)])));
        round.extend([Code::when(is_still, vec![Code::Return(Outcome::Ok)]), increment(turns)]);
        let mut body = vec![Code::While(is(turns, Op::Lt, MOST_TURNS), round)];
        body.extend(self.unsettled.map(|fault| Code::Require(Expr::FALSE, fault)));
        body.push(Code::Return(Outcome::Busy));
        let function = Function::new("settle", "Goes on until nothing is left to do at this instant", body);
        Some(functions.add(Function { locals: vec![turns, moved], ..function }))
    }
}

/// The function that lets time pass, from one deadline to the next.
pub(super) fn elapse(model: &mut Model, timers: &[VarId], settle: Option<FunctionId>) -> Function {
    let time = local(model, "time", Domain::Range(i32::MIN.into(), i32::MAX.into()));
    let mut function = Function { parameters: vec![time], ..Function::new("elapse", "", Vec::new()) };
    function.body.push(Code::when(is(time, Op::Lt, 0), vec![Code::Return(Outcome::Refused)]));
    if !timers.is_empty() {
        let passing = local(model, "passing", Domain::Range(i32::MIN.into(), i32::MAX.into()));
        let less = |variable: VarId| Code::set(variable, Expr::Var(variable).binary(Op::Sub, Expr::Var(passing)));
        let mut round = vec![Code::set(passing, Expr::Var(time))];
        for &timer in timers {
            let is_sooner = is(timer, Op::Gt, 0).and(Expr::Var(timer).binary(Op::Lt, Expr::Var(passing)));
            round.push(Code::when(is_sooner, vec![Code::set(passing, Expr::Var(timer))]));
        }
        round.extend(timers.iter().map(|&timer| Code::when(is(timer, Op::Gt, 0), vec![less(timer)])));
        round.push(less(time));
        round.extend(settle.map(|settle| Code::when(is(time, Op::Gt, 0), vec![Code::Call(settle, Vec::new())])));
        function.locals.push(passing);
        function.body.push(Code::While(is(time, Op::Gt, 0), round));
    }
    function.body.push(settle.map_or(Code::Return(Outcome::Ok), Code::Finish));
    function
}
