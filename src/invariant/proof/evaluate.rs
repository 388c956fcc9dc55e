//! The term for an expression in a state of the symbolic execution.
//!
//! A region of the heap is a term in two variables, an object and an index. A read substitutes for them, so no query
//! needs a theory of arrays.

use itertools::Itertools;

use super::execute::{Execution, Fact, Heap, Moment, State};
use super::terms::{Bitwise, Bound, Range, Sort, Term};
use crate::analysis::java::program::{self, Expr, Kind, Region};
use crate::analysis::java::real;
use crate::analysis::java::ty::Ty;
use crate::ir::deeper;
use crate::ir::view::{BinaryOp, QuantifiedExprOp};

/// Null is 0. What the method itself makes is negative, a block of this size each. All else is positive.
pub(super) const BLOCK: i128 = 1 << 32;
pub(super) const REFERENCES: Range = Range { low: -(1 << 62), high: 1 << 62 };
pub(super) const OBJECT: Bound = Bound { depth: 0, range: REFERENCES };
pub(super) const INDEX: Bound = Bound { depth: 1, range: Range { low: i32::MIN as i128, high: i32::MAX as i128 } };
/// The depth of the outermost quantifier.
pub(super) const OUTERMOST: u32 = 2;
/// How many levels of a recursive definition are told to z3, and how many if the arguments are constants.
const UNFOLDINGS: u32 = 2;
const UNFOLDINGS_OF_CONSTANTS: u32 = 64;

/// What tells one unknown function from another.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// A function of the program, whether only its return is meant, and the regions that it reads.
    Function(usize, bool, Vec<Term>),
    Fold(QuantifiedExprOp, Term),
    Extends(usize),
}

pub(super) fn text_reference(text: usize) -> i128 {
    BLOCK + text as i128
}

fn enum_base(enumeration: usize) -> i128 {
    (enumeration as i128 + 2) * BLOCK
}

impl Execution<'_> {
    /// The sort of a value of the type that exists by now.
    pub(super) fn sort(&self, ty: &Ty) -> Sort {
        match ty {
            Ty::Boolean => Sort::Bool,
            Ty::Byte | Ty::Short | Ty::Char | Ty::Int | Ty::Long | Ty::Big => Sort::Int(Range::of(ty)),
            // These are ranks, which are compared and never computed with.
            Ty::Float | Ty::Double => Sort::Int(Range::of(&Ty::Long)),
            Ty::Enum(index) => Sort::Int(Range::new(0, self.program.enums[*index].constants.len() as i128)),
            Ty::Array(_) | Ty::Class(_) | Ty::Object | Ty::Text => {
                Sort::Int(Range::new(1 - (self.allocations + 1) * BLOCK, self.last_object()))
            }
        }
    }

    /// The greatest reference by now. What other code makes after each of the method's own objects has a block above it.
    pub(super) fn last_object(&self) -> i128 {
        REFERENCES.high / 2 + self.allocations * BLOCK
    }

    /// The sort of every value of the type, now or later.
    fn domain(&self, ty: &Ty) -> Sort {
        if ty.is_reference() && !matches!(ty, Ty::Enum(_)) { Sort::Int(REFERENCES) } else { self.sort(ty) }
    }

    pub(super) fn constant(&mut self, ty: &Ty, value: i64) -> Term {
        if *ty == Ty::Boolean { self.terms.bool(value != 0) } else { self.terms.int(value.into()) }
    }

    pub(super) fn region(&self, region: &Region) -> usize {
        self.regions.get_index_of(region).expect("every region of arrays is listed")
    }

    pub(super) fn read(&mut self, heap: &Heap, region: usize, operands: &[Term]) -> Term {
        let values = [OBJECT.depth, INDEX.depth].into_iter().zip(operands.iter().copied()).collect_vec();
        self.terms.substitute(heap[region], &values)
    }

    fn heap_at(state: &State, moment: program::Moment) -> Heap {
        moment.and_then(|snapshot| state.snapshots.get(&snapshot)).unwrap_or(&state.heap).clone()
    }

    pub(super) fn cast(&mut self, value: Term, from: &Ty, to: &Ty) -> Term {
        match (from, to) {
            _ if from == to => value,
            (_, to) if to.bounds().is_some() => self.terms.wrap(value, Range::of(to)),
            (Ty::Enum(index), _) => {
                let null = self.terms.int(0);
                let is_null = self.terms.eq(value, null);
                let reference = self.terms.plus(value, enum_base(*index));
                self.terms.ite(is_null, null, reference)
            }
            (_, Ty::Enum(index)) => {
                let count = self.program.enums[*index].constants.len() as i128;
                (1..=count).fold(self.terms.int(0), |otherwise, position| {
                    let [reference, position] =
                        [enum_base(*index) + position, position].map(|value| self.terms.int(value));
                    let is_it = self.terms.eq(value, reference);
                    self.terms.ite(is_it, position, otherwise)
                })
            }
            _ => value,
        }
    }

    pub(super) fn term(&mut self, expr: &Expr, state: &mut State) -> Term {
        deeper(|| self.evaluate(expr, state))
    }

    fn evaluate(&mut self, expr: &Expr, state: &mut State) -> Term {
        let mut all =
            |execution: &mut Self| expr.operands.iter().map(|operand| execution.term(operand, state)).collect_vec();
        match expr.kind {
            Kind::Constant(value) => self.constant(&expr.ty, value),
            Kind::Text(text) => self.terms.int(text_reference(text)),
            Kind::Variable(variable) => state.values[variable],
            Kind::Not => {
                let operand = all(self)[0];
                self.terms.not(operand)
            }
            Kind::Binary(op) => {
                let operands = all(self);
                self.binary(op, &expr.operands[0].ty, operands[0], operands[1], state)
            }
            Kind::RealOrder(op) => {
                let operands = all(self);
                self.real_order(op, [operands[0], operands[1]], state)
            }
            Kind::Search(_) => all(self)[0],
            Kind::Cast => {
                let operand = all(self)[0];
                self.cast(operand, &expr.operands[0].ty, &expr.ty)
            }
            Kind::Choice => {
                let condition = self.term(&expr.operands[0], state);
                match self.terms.truth(condition) {
                    Some(truth) => self.term(&expr.operands[if truth { 1 } else { 2 }], state),
                    None => {
                        let [then, otherwise] = [1, 2].map(|side| self.term(&expr.operands[side], state));
                        self.terms.ite(condition, then, otherwise)
                    }
                }
            }
            Kind::Length => {
                let operands = all(self);
                self.read(&state.heap, self.region(&Region::Length), &operands)
            }
            Kind::Element(moment) => {
                let operands = all(self);
                let value =
                    self.read(&Self::heap_at(state, moment), self.region(&Region::of_elements(&expr.ty)), &operands);
                if expr.ty.is_reference() { self.cast(value, &Ty::Object, &expr.ty) } else { value }
            }
            Kind::Read(region, moment) => {
                let operands = all(self);
                self.read(&Self::heap_at(state, moment), region, &operands)
            }
            Kind::Quantified(op, variable) => self.quantified(op, variable, expr, state),
            Kind::Call(function, moment) | Kind::Returns(function, moment) => {
                let operands = all(self);
                let scene =
                    State { heap: Self::heap_at(state, moment), values: state.values.clone(), ..State::default() };
                self.call(function, expr, operands, scene)
            }
            Kind::Extends(tested) => {
                let class = all(self)[0];
                let symbol = self.symbol(Key::Extends(tested.index()), vec![self.sort(&Ty::Int)], Sort::Bool, None);
                let known = self.program.subclasses.iter().filter(|(_, own, _)| *own == tested);
                known.fold(self.terms.apply(symbol, vec![class]), |otherwise, &(own, _, extends)| {
                    let own = self.terms.int(own.index() as i128);
                    let is_it = self.terms.eq(class, own);
                    let extends = self.terms.bool(extends);
                    self.terms.ite(is_it, extends, otherwise)
                })
            }
            Kind::Requiring(_) => self.term(&expr.operands[1], state),
        }
    }

    fn symbol(&mut self, key: Key, domain: Vec<Sort>, sort: Sort, cause: Option<usize>) -> usize {
        *self.symbols.entry(key).or_insert_with(|| self.terms.symbol(domain, sort, cause))
    }

    fn binary(&mut self, op: BinaryOp, ty: &Ty, left: Term, right: Term, state: &mut State) -> Term {
        let terms = &mut self.terms;
        let width = if *ty == Ty::Long { 64 } else { 32 };
        let exact = match op {
            BinaryOp::And => return terms.and([left, right]),
            BinaryOp::Or => return terms.or([left, right]),
            BinaryOp::BitAnd if *ty == Ty::Boolean => return terms.and([left, right]),
            BinaryOp::BitOr if *ty == Ty::Boolean => return terms.or([left, right]),
            BinaryOp::BitXor if *ty == Ty::Boolean => return self.binary(BinaryOp::Ne, ty, left, right, state),
            BinaryOp::Implies => return terms.implies(left, right),
            BinaryOp::Follows => return terms.implies(right, left),
            BinaryOp::Eq | BinaryOp::Iff => return terms.eq(left, right),
            BinaryOp::Ne | BinaryOp::Differs => {
                let is_equal = terms.eq(left, right);
                return terms.not(is_equal);
            }
            BinaryOp::Lt => return terms.lt(left, right),
            BinaryOp::Le => return terms.le(left, right),
            BinaryOp::Gt => return terms.lt(right, left),
            BinaryOp::Ge => return terms.le(right, left),
            BinaryOp::BitAnd => terms.bits(Bitwise::And, width, left, right),
            BinaryOp::BitOr => terms.bits(Bitwise::Or, width, left, right),
            BinaryOp::BitXor => terms.bits(Bitwise::Xor, width, left, right),
            BinaryOp::Shl => terms.bits(Bitwise::Shl, width, left, right),
            BinaryOp::Shr => terms.bits(Bitwise::Shr, width, left, right),
            BinaryOp::Ushr => terms.bits(Bitwise::Ushr, width, left, right),
            BinaryOp::Add => terms.add(left, right),
            BinaryOp::Sub => terms.sub(left, right),
            BinaryOp::Mul => terms.mul(left, right),
            BinaryOp::Div | BinaryOp::Rem => {
                let quotient = terms.div(left, right);
                let rest = terms.rem(left, right);
                let is_ground = terms.free(left) | terms.free(right) == 0 && terms.value(quotient).is_none();
                if is_ground && self.unrolling.is_none() && (op == BinaryOp::Div || terms.value(right).is_none()) {
                    self.explain_division(ty, [left, right, quotient, rest], state);
                }
                if op == BinaryOp::Div { quotient } else { rest }
            }
        };
        self.wrapped(exact, ty)
    }

    /// The two zeros are equal, and with a NaN only `!=` is true (JLS 15.20.1 and 15.21.1).
    fn real_order(&mut self, op: BinaryOp, ranks: [Term; 2], state: &mut State) -> Term {
        let terms = &mut self.terms;
        let [least, zero, most] = [-1 - real::INFINITY, 0, real::INFINITY].map(|rank| terms.int(rank.into()));
        let are_numbers = ranks.map(|rank| terms.is_between(rank, least, most));
        let are_numbers = terms.and(are_numbers);
        let [left, right] = ranks.map(|rank| {
            let is_negative = terms.lt(rank, zero);
            let raised = terms.plus(rank, 1);
            terms.ite(is_negative, raised, rank)
        });
        let otherwise = terms.bool(op == BinaryOp::Ne);
        let order = self.binary(op, &Ty::Big, left, right, state);
        self.terms.ite(are_numbers, order, otherwise)
    }

    pub(super) fn wrapped(&mut self, exact: Term, ty: &Ty) -> Term {
        if *ty == Ty::Big { exact } else { self.terms.wrap(exact, Range::of(ty)) }
    }

    /// Tells the tactics that take a quotient as unknown what they need of it.
    fn explain_division(&mut self, ty: &Ty, [left, right, quotient, rest]: [Term; 4], state: &mut State) {
        let zero = self.terms.int(0);
        let product = self.terms.mul(right, quotient);
        let hint = |term: Term, owner: Option<usize>| Fact { term, owner, is_nonlinear: true, is_hint: true };
        if self.terms.value(right).is_some() {
            // The algebra can use a division that leaves nothing over, so that is tried as a lemma.
            if self.has_algebra && self.unfolding == 0 {
                let lemma = self.helper();
                let is_exact = self.terms.eq(rest, zero);
                self.oblige(lemma, Moment::InPlace, state, is_exact);
                let product = self.wrapped(product, ty);
                state.facts.push(hint(self.terms.eq(left, product), Some(lemma)));
            }
            return;
        }
        let difference = self.terms.sub(left, product);
        let difference = self.wrapped(difference, ty);
        let terms = &mut self.terms;
        let is_rest = terms.eq(rest, difference);
        // For a divisor of zero the equation gives the remainder a value, which a constant cannot take.
        state.facts.extend(terms.value(rest).is_none().then_some(hint(is_rest, None)));
        let are_positive = [terms.le(zero, left), terms.lt(zero, right)];
        let bounds =
            [terms.is_between(rest, zero, left), terms.lt(rest, right), terms.is_between(quotient, zero, left)];
        let [are_positive, bounds] = [terms.and(are_positive), terms.and(bounds)];
        let fact = terms.implies(are_positive, bounds);
        [quotient, rest]
            .into_iter()
            .filter(|&term| terms.value(term).is_none())
            .collect_vec()
            .into_iter()
            .for_each(|term| _ = terms.axioms.insert(term, fact));
    }

    fn quantified(&mut self, op: QuantifiedExprOp, variable: usize, expr: &Expr, state: &mut State) -> Term {
        let ends = expr.operands[1..].iter().map(|end| self.term(end, state)).collect_vec();
        let whole = Range::of(&self.program.variables[variable].ty);
        let is_logical = matches!(op, QuantifiedExprOp::Forall | QuantifiedExprOp::Exists);
        // Outside its ends the body does not matter, and inside them an index such as `k + 1` does not wrap.
        let range = match ends[..] {
            [low, high] if is_logical => {
                Range::new(self.terms.range(low).low.max(whole.low), self.terms.range(high).high.min(whole.high))
            }
            _ => whole,
        };
        if range.size() <= 0 || self.depth == u64::BITS {
            self.is_too_large |= range.size() > 0;
            return self.constant(&expr.ty, (op == QuantifiedExprOp::Forall).into());
        }
        let bound = Bound { depth: self.depth, range };
        let outer = std::mem::replace(&mut state.values[variable], self.terms.bound(bound));
        self.depth += 1;
        let body = self.term(&expr.operands[0], state);
        self.depth -= 1;
        state.values[variable] = outer;
        match op {
            QuantifiedExprOp::Forall => self.terms.forall(bound, body),
            QuantifiedExprOp::Exists => {
                let fails = self.terms.not(body);
                let never = self.terms.forall(bound, fails);
                self.terms.not(never)
            }
            QuantifiedExprOp::Sum
            | QuantifiedExprOp::NumOf
            | QuantifiedExprOp::Product
            | QuantifiedExprOp::Max
            | QuantifiedExprOp::Min => {
                let fold = Fold { op, ty: &expr.ty, bound, body };
                let is_constant = ends.iter().all(|&end| self.terms.value(end).is_some());
                self.fold(&fold, ends[0], ends[1], if is_constant { UNFOLDINGS_OF_CONSTANTS } else { UNFOLDINGS })
            }
        }
    }

    /// A sum or the like is an unknown function of its ends, with an axiom that takes one term off each.
    fn fold(&mut self, fold: &Fold<'_>, low: Term, high: Term, levels: u32) -> Term {
        let (least, most) = fold.ty.bounds().unwrap_or((0, 0));
        let neutral = self.terms.int(match fold.op {
            QuantifiedExprOp::Product => 1,
            QuantifiedExprOp::Max => least.into(),
            QuantifiedExprOp::Min => most.into(),
            QuantifiedExprOp::Sum | QuantifiedExprOp::NumOf | QuantifiedExprOp::Forall | QuantifiedExprOp::Exists => 0,
        });
        let is_empty = self.terms.lt(high, low);
        if self.terms.truth(is_empty) == Some(true) {
            return neutral;
        }
        let outer = (OUTERMOST..fold.bound.depth).filter(|depth| self.terms.free(fold.body) >> depth & 1 == 1);
        let outer =
            outer.collect_vec().into_iter().filter_map(|depth| self.variable_at(fold.body, depth)).collect_vec();
        let symbol = self.symbol(
            Key::Fold(fold.op, fold.body),
            vec![Sort::Int(Range::ALL); 2 + outer.len()],
            self.sort(fold.ty),
            None,
        );
        let whole = self.terms.apply(symbol, [vec![low, high], outer].concat());
        if self.terms.free(whole) != 0 || !self.unfolds(whole, levels) {
            return whole;
        }
        let [before_last, after_first] = [self.terms.plus(high, -1), self.terms.plus(low, 1)];
        let splits =
            [(high, low, before_last, levels - 1), (low, after_first, high, 0)].map(|(at, low, high, levels)| {
                let one = self.terms.substitute(fold.body, &[(fold.bound.depth, at)]);
                let rest = deeper(|| self.fold(fold, low, high, levels));
                let joined = self.join(fold.op, rest, one);
                let value = self.terms.ite(is_empty, neutral, joined);
                self.terms.eq(whole, value)
            });
        let axiom = self.terms.and(splits);
        self.terms.axioms.insert(whole, axiom);
        whole
    }

    fn variable_at(&self, term: Term, depth: u32) -> Option<Term> {
        let is_free_in = |part: &Term| self.terms.free(*part) >> depth & 1 == 1;
        std::iter::successors(Some(term), |&part| self.terms.operands(part).iter().copied().find(is_free_in)).last()
    }

    fn join(&mut self, op: QuantifiedExprOp, rest: Term, one: Term) -> Term {
        match op {
            QuantifiedExprOp::Sum | QuantifiedExprOp::NumOf => self.terms.add(rest, one),
            QuantifiedExprOp::Product => self.terms.mul(rest, one),
            QuantifiedExprOp::Max | QuantifiedExprOp::Min => {
                let is_better =
                    if op == QuantifiedExprOp::Max { self.terms.lt(rest, one) } else { self.terms.lt(one, rest) };
                self.terms.ite(is_better, one, rest)
            }
            QuantifiedExprOp::Forall => self.terms.and([rest, one]),
            QuantifiedExprOp::Exists => self.terms.or([rest, one]),
        }
    }

    /// Whether an application is yet to be unfolded this deep.
    fn unfolds(&mut self, application: Term, levels: u32) -> bool {
        let done = self.unfolded.entry(application).or_default();
        let is_deeper = levels > *done;
        *done = levels.max(*done);
        is_deeper
    }

    /// The axiom of a call says that it returns just if its body does, and then with the body's value. The real method
    /// satisfies that even where it never ends.
    fn call(&mut self, index: usize, expr: &Expr, operands: Vec<Term>, mut scene: State) -> Term {
        let function = &self.program.functions[index];
        let domain = expr.operands.iter().map(|operand| self.domain(&operand.ty)).collect_vec();
        let regions = function
            .reads
            .iter()
            .filter_map(|region| Some(scene.heap[self.regions.get_index_of(region)?]))
            .collect_vec();
        let ty = function.definition.as_ref().map_or(&expr.ty, |(_, body)| &body.ty);
        let is_return = matches!(expr.kind, Kind::Returns(..));
        let mut application = |is_return: bool| {
            let sort = if is_return { Sort::Bool } else { self.domain(ty) };
            let symbol = self.symbol(
                Key::Function(index, is_return, regions.clone()),
                domain.clone(),
                sort,
                Some(function.cause),
            );
            self.terms.apply(symbol, operands.clone())
        };
        let Some((parameters, body)) = &function.definition else { return application(is_return) };
        let [value, returns] = [false, true].map(application);
        let is_constant = operands.iter().all(|&operand| self.terms.value(operand).is_some());
        let levels = (if is_constant { UNFOLDINGS_OF_CONSTANTS } else { UNFOLDINGS }).saturating_sub(self.unfolding);
        if self.terms.free(value) == 0 && !self.is_past_limits() && self.unfolds(value, levels) {
            parameters.iter().zip(&operands).for_each(|(&parameter, &operand)| scene.values[parameter] = operand);
            self.unfolding += 1;
            let is_defined = self.term(&body.is_defined(), &mut scene);
            let result = self.term(body, &mut scene);
            self.unfolding -= 1;
            let has_value = self.terms.eq(value, result);
            let parts = [self.terms.eq(returns, is_defined), self.terms.implies(returns, has_value)];
            let axiom = self.terms.and(parts);
            self.terms.axioms.extend([(value, axiom), (returns, axiom)]);
        }
        if is_return { returns } else { value }
    }
}

struct Fold<'e> {
    op: QuantifiedExprOp,
    ty: &'e Ty,
    bound: Bound,
    body: Term,
}
