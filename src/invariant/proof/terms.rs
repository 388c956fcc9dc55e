//! Typed terms over booleans and mathematical integers. Each integer knows its range, so a wrap that cannot happen is
//! never built, and equal terms are one.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::analysis::java::ty::Ty;
use crate::ir::deeper;
use crate::ir::view::BinaryOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Term(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Range {
    pub(super) low: i128,
    pub(super) high: i128,
}

impl Range {
    const LIMIT: i128 = 1 << 120;
    pub(super) const ALL: Self = Self { low: -Self::LIMIT, high: Self::LIMIT };

    pub(super) fn new(low: i128, high: i128) -> Self {
        if low <= -Self::LIMIT || high >= Self::LIMIT { Self::ALL } else { Self { low, high } }
    }

    pub(super) fn of(ty: &Ty) -> Self {
        ty.bounds().map_or(Self::ALL, |(low, high)| Self::new(low.into(), high.into()))
    }

    pub(super) fn is_bounded(self) -> bool {
        self != Self::ALL
    }

    pub(super) fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The number of values.
    pub(super) fn size(self) -> i128 {
        self.high - self.low + 1
    }

    fn magnitude(self) -> i128 {
        self.high.max(-self.low)
    }

    /// For an operation whose extremes are at the corners.
    fn corners(self, other: Self, op: impl Fn(i128, i128) -> i128) -> Self {
        let values = [self.low, self.high]
            .into_iter()
            .cartesian_product([other.low, other.high])
            .map(|(one, other)| op(one, other));
        match values.minmax().into_option() {
            Some((low, high)) if self.is_bounded() && other.is_bounded() => Self::new(low, high),
            _ => Self::ALL,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Bool,
    Int(Range),
}

/// A variable of a quantifier, by its depth; or one of the two that a heap is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bound {
    pub(super) depth: u32,
    pub(super) range: Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Bool(bool),
    Int(i128),
    Bound(Bound),
    Apply(usize),
    Not,
    And,
    Or,
    Ite,
    Eq,
    Lt,
    Le,
    Add,
    Sub,
    Mul,
    /// It truncates, as Java's does. For a divisor of zero it is some value.
    Div,
    Rem,
    /// Divides by this power of two, and rounds down.
    Floor(u32),
    /// The value in this range that is congruent modulo its size, a power of two.
    Wrap(Range),
    /// One of Java's operators on bits, at this width.
    Bits(Bitwise, u32),
    Forall(Bound),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Bitwise {
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Ushr,
}

impl Bitwise {
    fn operator(self) -> BinaryOp {
        match self {
            Self::And => BinaryOp::BitAnd,
            Self::Or => BinaryOp::BitOr,
            Self::Xor => BinaryOp::BitXor,
            Self::Shl => BinaryOp::Shl,
            Self::Shr => BinaryOp::Shr,
            Self::Ushr => BinaryOp::Ushr,
        }
    }
}

/// A constant or a function of which only the sort is known.
pub(super) struct Symbol {
    pub(super) domain: Vec<Sort>,
    pub(super) sort: Sort,
    pub(super) cause: Option<usize>,
}

#[derive(Default)]
pub(super) struct Terms {
    nodes: IndexSet<(Op, Vec<Term>), FxBuildHasher>,
    sorts: Vec<Sort>,
    /// How many operands they have in all.
    pub(super) weight: usize,
    /// A bit for the depth of each variable that is free in a term.
    free: Vec<u64>,
    pub(super) symbols: Vec<Symbol>,
    /// What is true of an application, and goes with it into each query.
    pub(super) axioms: FxHashMap<Term, Term>,
}

impl Terms {
    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn op(&self, term: Term) -> Op {
        self.nodes[term.0 as usize].0
    }

    pub(super) fn operands(&self, term: Term) -> &[Term] {
        &self.nodes[term.0 as usize].1
    }

    pub(super) fn sort(&self, term: Term) -> Sort {
        self.sorts[term.0 as usize]
    }

    pub(super) fn free(&self, term: Term) -> u64 {
        self.free[term.0 as usize]
    }

    pub(super) fn range(&self, term: Term) -> Range {
        match self.sort(term) {
            Sort::Int(range) => range,
            Sort::Bool => panic!("a boolean is used as an integer"),
        }
    }

    pub(super) fn value(&self, term: Term) -> Option<i128> {
        if let Op::Int(value) = self.op(term) { Some(value) } else { None }
    }

    pub(super) fn truth(&self, term: Term) -> Option<bool> {
        if let Op::Bool(truth) = self.op(term) { Some(truth) } else { None }
    }

    fn intern(&mut self, op: Op, operands: Vec<Term>, sort: Sort) -> Term {
        if let Sort::Int(Range { low, high }) = sort
            && low == high
            && !matches!(op, Op::Int(_) | Op::Bound(_))
        {
            return self.int(low);
        }
        let inner = operands.iter().fold(0, |all, &operand| all | self.free(operand));
        let (index, is_new) = self.nodes.insert_full((op, operands));
        if is_new {
            self.sorts.push(sort);
            self.weight += self.nodes[self.nodes.len() - 1].1.len();
            self.free.push(match op {
                Op::Bound(bound) => 1 << bound.depth,
                Op::Forall(bound) => inner & !(1 << bound.depth),
                _ => inner,
            });
        }
        Term(index as u32)
    }

    pub(super) fn bool(&mut self, truth: bool) -> Term {
        self.intern(Op::Bool(truth), Vec::new(), Sort::Bool)
    }

    pub(super) fn int(&mut self, value: i128) -> Term {
        self.intern(Op::Int(value), Vec::new(), Sort::Int(Range::new(value, value)))
    }

    pub(super) fn bound(&mut self, bound: Bound) -> Term {
        self.intern(Op::Bound(bound), Vec::new(), Sort::Int(bound.range))
    }

    pub(super) fn symbol(&mut self, domain: Vec<Sort>, sort: Sort, cause: Option<usize>) -> usize {
        self.symbols.push(Symbol { domain, sort, cause });
        self.symbols.len() - 1
    }

    pub(super) fn apply(&mut self, symbol: usize, operands: Vec<Term>) -> Term {
        self.intern(Op::Apply(symbol), operands, self.symbols[symbol].sort)
    }

    pub(super) fn fresh(&mut self, sort: Sort, cause: Option<usize>) -> Term {
        let symbol = self.symbol(Vec::new(), sort, cause);
        self.apply(symbol, Vec::new())
    }

    pub(super) fn not(&mut self, term: Term) -> Term {
        match self.op(term) {
            Op::Bool(truth) => self.bool(!truth),
            Op::Not => self.operands(term)[0],
            _ => self.intern(Op::Not, vec![term], Sort::Bool),
        }
    }

    /// `And` or `Or`, which `deciding` settles.
    fn junction(&mut self, op: Op, deciding: bool, parts: impl IntoIterator<Item = Term>) -> Term {
        let parts = parts.into_iter().filter(|&part| self.truth(part) != Some(!deciding)).unique().collect_vec();
        match parts[..] {
            _ if parts.iter().any(|&part| self.truth(part) == Some(deciding)) => self.bool(deciding),
            [] => self.bool(!deciding),
            [only] => only,
            [one, other] if self.not(one) == other => self.bool(deciding),
            _ => self.intern(op, parts, Sort::Bool),
        }
    }

    pub(super) fn and(&mut self, parts: impl IntoIterator<Item = Term>) -> Term {
        self.junction(Op::And, false, parts)
    }

    pub(super) fn or(&mut self, parts: impl IntoIterator<Item = Term>) -> Term {
        self.junction(Op::Or, true, parts)
    }

    pub(super) fn implies(&mut self, condition: Term, then: Term) -> Term {
        let unmet = self.not(condition);
        self.or([unmet, then])
    }

    pub(super) fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match (self.truth(condition), self.truth(then), self.truth(otherwise)) {
            (Some(truth), ..) => {
                if truth {
                    then
                } else {
                    otherwise
                }
            }
            _ if then == otherwise => then,
            (_, _, Some(false)) => self.and([condition, then]),
            (_, _, Some(true)) => self.implies(condition, then),
            (_, Some(true), _) => self.or([condition, otherwise]),
            (_, Some(false), _) => {
                let unmet = self.not(condition);
                self.and([unmet, otherwise])
            }
            (None, None, None) => {
                let sort = if self.sort(then) == Sort::Bool {
                    Sort::Bool
                } else {
                    Sort::Int(self.range(then).union(self.range(otherwise)))
                };
                self.intern(Op::Ite, vec![condition, then, otherwise], sort)
            }
        }
    }

    pub(super) fn eq(&mut self, one: Term, other: Term) -> Term {
        match (self.truth(one), self.truth(other)) {
            _ if one == other => self.bool(true),
            (Some(true), _) => other,
            (Some(false), _) => self.not(other),
            (None, Some(_)) => self.eq(other, one),
            _ if self.sort(one) != Sort::Bool && (self.is_below(one, other, 1) || self.is_below(other, one, 1)) => {
                self.bool(false)
            }
            (None, None) => self.intern(Op::Eq, vec![one, other], Sort::Bool),
        }
    }

    /// Whether the ranges alone put `high` at least `gap` above `low`.
    fn is_below(&self, low: Term, high: Term, gap: i128) -> bool {
        self.range(low).high + gap <= self.range(high).low
    }

    pub(super) fn lt(&mut self, one: Term, other: Term) -> Term {
        match () {
            () if self.is_below(one, other, 1) => self.bool(true),
            () if one == other || self.is_below(other, one, 0) => self.bool(false),
            () => self.intern(Op::Lt, vec![one, other], Sort::Bool),
        }
    }

    pub(super) fn le(&mut self, one: Term, other: Term) -> Term {
        match () {
            () if one == other || self.is_below(one, other, 0) => self.bool(true),
            () if self.is_below(other, one, 1) => self.bool(false),
            () => self.intern(Op::Le, vec![one, other], Sort::Bool),
        }
    }

    /// That `low <= term <= high`.
    pub(super) fn is_between(&mut self, term: Term, low: Term, high: Term) -> Term {
        let sides = [self.le(low, term), self.le(term, high)];
        self.and(sides)
    }

    /// A term as another and a constant that is added to it.
    fn offset(&self, term: Term) -> (Term, i128) {
        match (self.op(term), self.operands(term)) {
            (Op::Add, &[base, step]) if let Some(step) = self.value(step) => (base, step),
            _ => (term, 0),
        }
    }

    pub(super) fn plus(&mut self, term: Term, step: i128) -> Term {
        let step = self.int(step);
        self.add(term, step)
    }

    pub(super) fn add(&mut self, one: Term, other: Term) -> Term {
        match (self.value(one), self.value(other), self.offset(one)) {
            (_, Some(0), _) => one,
            (Some(_), None, _) => self.add(other, one),
            (None, Some(step), (base, earlier))
                if earlier != 0 && Range::new(step + earlier, step + earlier).is_bounded() =>
            {
                self.plus(base, step + earlier)
            }
            _ => self.intern(
                Op::Add,
                vec![one, other],
                Sort::Int(self.range(one).corners(self.range(other), i128::saturating_add)),
            ),
        }
    }

    pub(super) fn sub(&mut self, one: Term, other: Term) -> Term {
        match self.value(other) {
            _ if one == other => self.int(0),
            Some(step) => self.plus(one, -step),
            None => self.intern(
                Op::Sub,
                vec![one, other],
                Sort::Int(self.range(one).corners(self.range(other), i128::saturating_sub)),
            ),
        }
    }

    pub(super) fn mul(&mut self, one: Term, other: Term) -> Term {
        match (self.value(one), self.value(other)) {
            (Some(1), _) | (_, Some(0)) => other,
            (_, Some(1)) | (Some(0), _) => one,
            _ => self.intern(
                Op::Mul,
                vec![one.min(other), one.max(other)],
                Sort::Int(self.range(one).corners(self.range(other), i128::saturating_mul)),
            ),
        }
    }

    pub(super) fn div(&mut self, one: Term, other: Term) -> Term {
        let [dividend, divisor] = [one, other].map(|term| self.range(term));
        let range = match self.value(other) {
            Some(1) => return one,
            Some(0) => return other,
            Some(_) => dividend.corners(divisor, |one, other| one / other),
            None if divisor.low >= 0 => dividend.union(Range::new(0, 0)),
            None => Range::new(-dividend.magnitude(), dividend.magnitude()),
        };
        self.intern(Op::Div, vec![one, other], Sort::Int(range))
    }

    pub(super) fn rem(&mut self, one: Term, other: Term) -> Term {
        let [dividend, divisor] = [one, other].map(|term| self.range(term));
        let most = (divisor.magnitude() - 1).max(0);
        match (self.value(one), self.value(other)) {
            (Some(one), Some(other)) => self.int(one.checked_rem(other).unwrap_or(0)),
            _ if !divisor.is_bounded() => {
                self.intern(Op::Rem, vec![one, other], Sort::Int(dividend.union(Range::new(0, 0))))
            }
            _ => self.intern(
                Op::Rem,
                vec![one, other],
                Sort::Int(Range::new(dividend.low.clamp(-most, 0), dividend.high.clamp(0, most))),
            ),
        }
    }

    pub(super) fn floor(&mut self, term: Term, power: u32) -> Term {
        let range = self.range(term);
        if power == 0 {
            term
        } else {
            self.intern(Op::Floor(power), vec![term], Sort::Int(range.corners(range, |value, _| value >> power)))
        }
    }

    pub(super) fn wrap(&mut self, term: Term, range: Range) -> Term {
        match (self.op(term), self.value(term)) {
            _ if self.range(term).is_within(range) => term,
            (_, Some(value)) => self.int((value - range.low).rem_euclid(range.size()) + range.low),
            (Op::Wrap(inner), _) if inner.size() >= range.size() => self.wrap(self.operands(term)[0], range),
            _ => self.intern(Op::Wrap(range), vec![term], Sort::Int(range)),
        }
    }

    /// An operator on the bits of two `int`s or two `long`s.
    pub(super) fn bits(&mut self, op: Bitwise, width: u32, one: Term, other: Term) -> Term {
        let ty = if width == 64 { Ty::Long } else { Ty::Int };
        let whole = Range::of(&ty);
        let count = self.value(other).map(|count| count as u32 % width);
        let [left, right] = [one, other].map(|term| self.range(term));
        match (op, self.value(one), self.value(other), count) {
            (_, Some(one), Some(other), _) => self.int(ty.apply(op.operator(), one as i64, other as i64).into()),
            (Bitwise::Shl, .., Some(count)) => {
                let factor = self.int(1 << count);
                let product = self.mul(one, factor);
                self.wrap(product, whole)
            }
            (Bitwise::Shr, .., Some(count)) | (Bitwise::Ushr, .., Some(count @ 0)) => self.floor(one, count),
            (Bitwise::Ushr, .., Some(count)) => {
                let unsigned = self.wrap(one, Range::new(0, whole.size() - 1));
                self.floor(unsigned, count)
            }
            (Bitwise::And, _, Some(mask @ 0..), _) if (mask + 1) & mask == 0 => self.wrap(one, Range::new(0, mask)),
            (Bitwise::And, ..) if left.low >= 0 || right.low >= 0 => {
                let high = [left, right]
                    .iter()
                    .filter(|side| side.low >= 0)
                    .fold(whole.high, |high, side| high.min(side.high));
                self.intern(Op::Bits(op, width), vec![one, other], Sort::Int(Range::new(0, high)))
            }
            _ => self.intern(Op::Bits(op, width), vec![one, other], Sort::Int(whole)),
        }
    }

    pub(super) fn forall(&mut self, bound: Bound, body: Term) -> Term {
        if self.free(body) >> bound.depth & 1 == 0 {
            body
        } else {
            self.intern(Op::Forall(bound), vec![body], Sort::Bool)
        }
    }

    /// The term with a value for the variable at each of some depths.
    pub(super) fn substitute(&mut self, term: Term, values: &[(u32, Term)]) -> Term {
        self.substituted(term, values, &mut FxHashMap::default())
    }

    fn substituted(&mut self, term: Term, values: &[(u32, Term)], done: &mut FxHashMap<Term, Term>) -> Term {
        if values.iter().all(|(depth, _)| self.free(term) >> depth & 1 == 0) {
            return term;
        } else if let Some(&known) = done.get(&term) {
            return known;
        }
        let old = self.operands(term).to_vec();
        let mut new = |terms: &mut Self, index: usize| deeper(|| terms.substituted(old[index], values, done));
        let result = match self.op(term) {
            Op::Bound(bound) => {
                values.iter().find(|(depth, _)| *depth == bound.depth).map_or(term, |(_, value)| *value)
            }
            Op::Ite
                if let condition = new(self, 0)
                    && let Some(truth) = self.truth(condition) =>
            {
                new(self, if truth { 1 } else { 2 })
            }
            op => {
                let operands = (0..old.len()).map(|index| new(self, index)).collect_vec();
                self.rebuild(op, operands)
            }
        };
        done.insert(term, result);
        result
    }

    fn rebuild(&mut self, op: Op, all: Vec<Term>) -> Term {
        match op {
            Op::Bool(truth) => self.bool(truth),
            Op::Int(value) => self.int(value),
            Op::Bound(bound) => self.bound(bound),
            Op::Apply(symbol) => self.apply(symbol, all),
            Op::Not => self.not(all[0]),
            Op::And => self.and(all),
            Op::Or => self.or(all),
            Op::Ite => self.ite(all[0], all[1], all[2]),
            Op::Eq => self.eq(all[0], all[1]),
            Op::Lt => self.lt(all[0], all[1]),
            Op::Le => self.le(all[0], all[1]),
            Op::Add => self.add(all[0], all[1]),
            Op::Sub => self.sub(all[0], all[1]),
            Op::Mul => self.mul(all[0], all[1]),
            Op::Div => self.div(all[0], all[1]),
            Op::Rem => self.rem(all[0], all[1]),
            Op::Floor(power) => self.floor(all[0], power),
            Op::Wrap(range) => self.wrap(all[0], range),
            Op::Bits(op, width) => self.bits(op, width, all[0], all[1]),
            Op::Forall(bound) => self.forall(bound, all[0]),
        }
    }

    /// The terms that `roots` are made of, with the axioms that those bring, from the top down.
    pub(super) fn cone(&self, roots: &[Term]) -> IndexSet<Term, FxBuildHasher> {
        let mut all: IndexSet<Term, FxBuildHasher> = roots.iter().copied().collect();
        let mut at = 0;
        while let Some(&term) = all.get_index(at) {
            all.extend(self.operands(term).iter().chain(self.axioms.get(&term)));
            at += 1;
        }
        all
    }

    /// Whether it multiplies or divides by what is not a constant.
    pub(super) fn is_nonlinear(&self, term: Term) -> bool {
        match (self.op(term), self.operands(term)) {
            (Op::Mul, factors) => factors.iter().all(|&factor| self.value(factor).is_none()),
            (Op::Div | Op::Rem, &[_, divisor]) => self.value(divisor).is_none(),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrap_that_cannot_happen_is_left_out() {
        let mut terms = Terms::default();
        let length = terms.fresh(Sort::Int(Range::new(0, i32::MAX.into())), None);
        let [before, after] = [-1, 1].map(|step| terms.plus(length, step));
        assert_eq!(terms.wrap(before, Range::of(&Ty::Int)), before);
        assert_ne!(terms.wrap(after, Range::of(&Ty::Int)), after);
    }

    /// The value of a term is found by substitution, and must be Java's and lie in the range that the term had.
    #[test]
    fn values_and_ranges_agree_with_java() {
        let mut random = fastrand::Rng::with_seed(1);
        let whole = Range::of(&Ty::Int);
        for _ in 0..20_000 {
            let mut terms = Terms::default();
            let mut number = || i64::from(random.i32(..) >> random.u32(..32));
            let values = [number(), number()];
            let [one, other] = [0, 1].map(|depth| {
                let value = values[depth as usize];
                let other_end = if value % 3 == 0 { value } else { number() };
                let range = Range::new(value.min(other_end).into(), value.max(other_end).into());
                if value % 3 == 0 { terms.int(value.into()) } else { terms.bound(Bound { depth, range }) }
            });
            let bitwise = random
                .choice([Bitwise::And, Bitwise::Or, Bitwise::Xor, Bitwise::Shl, Bitwise::Shr, Bitwise::Ushr])
                .unwrap();
            let (op, exact) = match random.u32(..7) {
                0 => (BinaryOp::Add, terms.add(one, other)),
                1 => (BinaryOp::Sub, terms.sub(one, other)),
                2 => (BinaryOp::Mul, terms.mul(one, other)),
                3 if values[1] != 0 => (BinaryOp::Div, terms.div(one, other)),
                4 if values[1] != 0 => (BinaryOp::Rem, terms.rem(one, other)),
                _ => (bitwise.operator(), terms.bits(bitwise, 32, one, other)),
            };
            let term = terms.wrap(exact, whole);
            let given = [0, 1].map(|depth| (depth, terms.int(values[depth as usize].into())));
            let expected = i128::from(Ty::Int.apply(op, values[0], values[1]));
            let found = terms.substitute(term, &given);
            assert_eq!(terms.value(found), Some(expected), "{values:?} {op}");
            assert!(Range::new(expected, expected).is_within(terms.range(term)), "{values:?} {op}");
        }
    }
}
