//! Java's values in a model, whose integers never wrap and whose arrays have fixed sizes.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::java::program::{self as java, Kind, Program};
use crate::analysis::java::run::Seen;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::{Place, Result, fail};
use crate::ir::deeper;
use crate::ir::view::{BinaryOp as Java, QuantifiedExprOp};
use crate::model::{Domain, EnumId, Expr, Model, Op, Role, VarId, Variable};

/// A quantifier is written out for at most this many values.
const MOST_INSTANCES: i128 = 10_000;
const MOST_PARTS: usize = 100_000;
const LONGEST_ARRAY: i64 = 10_000;

/// One array of the program: an input, or what one `new` makes.
#[derive(Clone)]
pub(super) struct Array {
    pub(super) elements: VarId,
    /// A constant, or a variable.
    pub(super) length: Expr,
}

pub(super) struct Values<'a> {
    pub(super) model: Model,
    pub(super) program: &'a Program,
    pub(super) seen: Vec<[Seen; 3]>,
    /// Whether `seen` covers every input.
    pub(super) is_exact: bool,
    /// The arrays that each variable may name: 0 is null, and any other is the variable that first held it, from 1.
    pub(super) targets: Vec<BTreeSet<usize>>,
    /// What is being lowered, for errors.
    pub(super) at: Place,
    pub(super) state: State,
}

#[derive(Default)]
pub(super) struct State {
    scalars: FxHashMap<usize, VarId>,
    arrays: FxHashMap<usize, Array>,
    /// The copy of an array in a snapshot.
    pub(super) copies: IndexMap<(usize, usize), VarId>,
    enums: FxHashMap<usize, EnumId>,
    names: FxHashSet<String>,
    /// The values of the quantified variables in the instance that is being written.
    bound: FxHashMap<usize, i64>,
    instances: i128,
}

fn int(value: i64) -> Expr {
    Expr::Int(value)
}

/// The arrays that `array` may name.
pub(super) fn targets_of(array: &java::Expr, targets: &[BTreeSet<usize>]) -> BTreeSet<usize> {
    match array.kind {
        Kind::Variable(variable) => targets[variable].clone(),
        Kind::Requiring(_) => targets_of(&array.operands[1], targets),
        Kind::Choice => &targets_of(&array.operands[1], targets) | &targets_of(&array.operands[2], targets),
        _ => BTreeSet::from([0]),
    }
}

impl Values<'_> {
    pub(super) fn add(&mut self, name: &str, place: Place, domain: Domain, size: Option<usize>, role: Role) -> VarId {
        let mut names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}#{number}")));
        let name = names.find(|name| self.state.names.insert(name.clone())).expect("the names do not run out");
        let (low, high) = self.model.bounds(domain);
        let initial = vec![0.clamp(low, high); size.unwrap_or(1)];
        self.model.add_variable(Variable {
            is_array: size.is_some(),
            initial,
            role,
            ..Variable::new(name, place, domain, 0)
        })
    }

    fn domain(&mut self, ty: &Ty, seen: Seen) -> Domain {
        let (low, high) = seen.unwrap_or((0, 0));
        match ty {
            Ty::Boolean => Domain::Boolean,
            Ty::Enum(index) => {
                let java::Enumeration { name, constants } = &self.program.enums[*index];
                let values = std::iter::once("null".to_owned())
                    .chain(constants.iter().cloned())
                    .map(|constant| (constant, self.at))
                    .collect();
                Domain::Enumeration(
                    *self
                        .state
                        .enums
                        .entry(*index)
                        .or_insert_with(|| self.model.add_enumeration(name, self.at, values)),
                )
            }
            // NuSMV takes a variable with one value for a constant.
            _ if self.is_exact && low == high => Domain::Range(low - i64::from(low > 0), high + i64::from(low <= 0)),
            _ if self.is_exact => Domain::Range(low, high),
            // Two longs of the full range could not be multiplied in a model.
            _ => ty
                .bounds()
                .filter(|_| *ty != Ty::Long)
                .map_or(Domain::Range(low.min(i32::MIN.into()), high.max(i32::MAX.into())), |(low, high)| {
                    Domain::Range(low, high)
                }),
        }
    }

    pub(super) fn constant(&mut self, ty: &Ty, value: i64) -> Expr {
        if ty.element().is_some() || *ty == Ty::Object { int(value) } else { Expr::of(self.domain(ty, None), value) }
    }

    /// The model's variable for a scalar, or for a reference; none if that can name only one array.
    pub(super) fn scalar(&mut self, variable: usize) -> Option<VarId> {
        let own = &self.program.variables[variable];
        let targets = &self.targets[variable];
        if !self.state.scalars.contains_key(&variable) {
            let (domain, name) = match own.ty.element() {
                Some(_) if targets.len() < 2 => return None,
                Some(_) => (
                    Domain::Range(*targets.first()? as i64, *targets.last()? as i64),
                    format!("{} reference", own.name),
                ),
                None => (self.domain(&own.ty, self.seen[variable][0]), own.name.clone()),
            };
            let role = if own.is_temporary || own.ty.element().is_some() { Role::Internal } else { Role::Data };
            let id = self.add(&if own.is_temporary { format!("{name}#") } else { name }, own.place, domain, None, role);
            self.state.scalars.insert(variable, id);
        }
        self.state.scalars.get(&variable).copied()
    }

    pub(super) fn array(&mut self, number: usize) -> Result<Array> {
        if let Some(array) = self.state.arrays.get(&number) {
            return Ok(array.clone());
        }
        let own = &self.program.variables[number - 1];
        let [_, lengths, elements] = self.seen[number - 1];
        let (shortest, longest) = lengths.unwrap_or((0, 0));
        let (shortest, longest) =
            if self.is_exact || !own.is_temporary { (shortest, longest) } else { (0, longest.max(16)) };
        if longest > LONGEST_ARRAY {
            return fail(own.place, format!("this array can be longer than the limit of {LONGEST_ARRAY} elements"));
        }
        let domain = self.domain(own.ty.element().unwrap_or(&own.ty), elements);
        let elements = self.add(&own.name, own.place, domain, Some(longest.max(1) as usize), Role::Data);
        let length = if shortest == longest {
            int(longest)
        } else {
            Expr::Var(self.add(
                &format!("{}.length", own.name),
                own.place,
                Domain::Range(shortest, longest),
                None,
                Role::Data,
            ))
        };
        Ok(self.state.arrays.entry(number).or_insert(Array { elements, length }).clone())
    }

    pub(super) fn interval(&self, value: &Expr) -> (i128, i128) {
        let interval = self.model.interval(value, &mut |_, interval| interval);
        (interval.low, interval.high)
    }

    /// Each array that `array` may name, with the condition that it does.
    pub(super) fn cases(&mut self, array: &java::Expr) -> Result<Vec<(Expr, usize)>> {
        let reference = self.value(array)?;
        Ok(targets_of(array, &self.targets)
            .into_iter()
            .filter(|&number| number > 0)
            .map(|number| (reference.clone().equals(int(number as i64)), number))
            .collect())
    }

    /// The remainder that is never negative.
    fn modulo(&self, value: Expr, modulus: i64) -> Expr {
        let (low, high) = self.interval(&value);
        match value {
            _ if low >= 0 && high < modulus.into() => value,
            _ if low >= 0 => value.binary(Op::Rem, int(modulus)),
            _ => value.binary(Op::Rem, int(modulus)).binary(Op::Add, int(modulus)).binary(Op::Rem, int(modulus)),
        }
    }

    /// The value as a Java value of type `ty`.
    fn wrap(&self, value: Expr, ty: &Ty) -> Result<Expr> {
        let (least, most) = ty.bounds().unwrap_or((i64::MIN, i64::MAX));
        let (low, high) = self.interval(&value);
        if *ty == Ty::Big || low >= least.into() && high <= most.into() {
            Ok(value)
        } else if *ty == Ty::Long {
            fail(self.at, "a value here could overflow a long, which is past the limit of a model; narrow the ranges")
        } else {
            let modulus = most - least + 1;
            let rest = value.binary(Op::Rem, int(modulus));
            Ok(rest.binary(Op::Add, int(modulus - least)).binary(Op::Rem, int(modulus)).binary(Op::Add, int(least)))
        }
    }

    fn shift(&self, op: Java, value: Expr, count: i64, ty: &Ty) -> Result<Expr> {
        let is_negative = self.interval(&value).0 < 0;
        let power = 1i64 << count.min(62);
        match op {
            _ if count == 0 => Ok(value),
            Java::Shl if count < 63 => self.wrap(value.binary(Op::Mul, int(power)), ty),
            _ if !is_negative && op != Java::Shl => {
                Ok(value.binary(Op::Div, int(power)).binary(Op::Div, int(1 + count / 63)))
            }
            Java::Shr => Ok(value.clone().binary(Op::Lt, int(0)).choose(
                value
                    .clone()
                    .binary(Op::Add, int(1))
                    .binary(Op::Div, int(power))
                    .binary(Op::Div, int(1 + count / 63))
                    .binary(Op::Sub, int(1)),
                value.binary(Op::Div, int(power)).binary(Op::Div, int(1 + count / 63)),
            )),
            // Counting down from the greatest result keeps every part within 32 bits.
            Java::Ushr if *ty != Ty::Long => {
                let below = self
                    .modulo(int(-1).binary(Op::Sub, value.clone()), -self.interval(&value).0 as i64)
                    .binary(Op::Div, int(power));
                Ok(value
                    .clone()
                    .binary(Op::Lt, int(0))
                    .choose(int((1 << (32 - count)) - 1).binary(Op::Sub, below), value.binary(Op::Div, int(power))))
            }
            _ => fail(self.at, "this shift of a long is past the limit of a model"),
        }
    }

    /// `&`, `|` or `^`, a bit at a time, in the fewest bits that hold both operands.
    fn bitwise(&self, op: Java, left: Expr, right: Expr) -> Result<Expr> {
        if let Some(mask) =
            right.constant().filter(|mask| op == Java::BitAnd && (0..1 << 62).contains(mask) && (mask + 1) & mask == 0)
        {
            return Ok(self.modulo(left, mask + 1));
        }
        let ends = [&left, &right].map(|side| self.interval(side));
        let bits = ends
            .iter()
            .flat_map(|&(low, high)| [low, high])
            .map(|end| 128 - (end ^ end >> 127).leading_zeros())
            .max()
            .unwrap_or(0);
        if bits > 60 {
            return fail(
                self.at,
                "the operands here are past the limit of 60 bits that a model has for `&`, `|` and `^`",
            );
        }
        let term = |bit: u32| {
            let [left, right] = [&left, &right].map(|side| {
                if bit == bits {
                    side.clone().binary(Op::Lt, int(0))
                } else {
                    self.modulo(side.clone(), 2 << bit).binary(Op::Ge, int(1 << bit))
                }
            });
            logic(op, left, right).choose(int(if bit == bits { -1 << bit } else { 1 << bit }), int(0))
        };
        Ok((0..bits + u32::from(ends.iter().any(|end| end.0 < 0)))
            .map(term)
            .tree_reduce(|sum, term| sum.binary(Op::Add, term))
            .unwrap_or(int(0)))
    }

    fn binary(&mut self, op: Java, ty: &Ty, left: Expr, right: Expr) -> Result<Expr> {
        let plain = match op {
            Java::And | Java::Or | Java::Implies | Java::Follows | Java::Iff | Java::Differs => {
                return Ok(logic(op, left, right));
            }
            _ if *ty == Ty::Boolean => return Ok(logic(op, left, right)),
            Java::BitAnd | Java::BitOr | Java::BitXor => return self.bitwise(op, left, right),
            Java::Shl | Java::Shr | Java::Ushr => {
                let count = self.modulo(right, if *ty == Ty::Long { 64 } else { 32 });
                let (low, high) = self.interval(&count);
                let last = self.shift(op, left.clone(), high as i64, ty)?;
                return (low.max(0) as i64..high as i64).try_rfold(last, |otherwise, own| {
                    Ok(count.clone().equals(int(own)).choose(self.shift(op, left.clone(), own, ty)?, otherwise))
                });
            }
            Java::Add => Op::Add,
            Java::Sub => Op::Sub,
            Java::Mul => Op::Mul,
            Java::Div => Op::Div,
            Java::Rem => Op::Rem,
            Java::Eq => Op::Eq,
            Java::Ne => Op::Ne,
            Java::Lt => Op::Lt,
            Java::Le => Op::Le,
            Java::Gt => Op::Gt,
            Java::Ge => Op::Ge,
        };
        if plain.is_arithmetic() { self.wrap(left.binary(plain, right), ty) } else { Ok(left.binary(plain, right)) }
    }

    pub(super) fn value(&mut self, expr: &java::Expr) -> Result<Expr> {
        if let Kind::Variable(variable) = expr.kind
            && let Some(&value) = self.state.bound.get(&variable)
        {
            return Ok(int(value));
        }
        let mut operand = |index: usize| deeper(|| self.value(&expr.operands[index]));
        Ok(match expr.kind {
            Kind::Constant(value) => self.constant(&expr.ty, value),

            Kind::Variable(variable) => self
                .scalar(variable)
                .map_or(int(self.targets[variable].first().map_or(0, |only| *only as i64)), Expr::Var),
            Kind::Not => operand(0)?.negated(),
            Kind::Requiring(_) => operand(1)?,
            Kind::Text(_)
            | Kind::Read(..)
            | Kind::Call(..)
            | Kind::Returns(..)
            | Kind::Extends(_)
            | Kind::RealOrder(_)
            | Kind::Search(_) => {
                unreachable!("a model has only integers and arrays")
            }
            Kind::Binary(op) => {
                let left = operand(0)?;
                let right = operand(1)?;
                let value = self.binary(op, &expr.operands[0].ty, left, right)?;
                if value.parts().nth(MOST_PARTS).is_some() {
                    return fail(
                        self.at,
                        format!("in a model, this expression is past the limit of {MOST_PARTS} parts"),
                    );
                }
                value
            }
            Kind::Cast => match (operand(0)?, &expr.operands[0].ty) {
                (value, ty @ Ty::Enum(index)) => (1..=self.program.enums[*index].constants.len() as i64)
                    .fold(int(0), |otherwise, own| {
                        value.clone().equals(self.constant(ty, own)).choose(int(own), otherwise)
                    }),
                (value, _) => self.wrap(value, &expr.ty)?,
            },
            Kind::Choice => match operand(0)? {
                Expr::Bool(is_true) => operand(2 - usize::from(is_true))?,
                condition => match (operand(1)?, operand(2)?) {
                    (then, Expr::Bool(false)) => condition.and(then),
                    (then, Expr::Bool(true)) => condition.implies(then),
                    (Expr::Bool(true), otherwise) => condition.or(otherwise),
                    (then, otherwise) => condition.choose(then, otherwise),
                },
            },
            Kind::Length | Kind::Element(_) => {
                let index = expr.operands.get(1).map(|_| operand(1)).transpose()?;
                let mut value = None::<Expr>;
                for (condition, number) in self.cases(&expr.operands[0])? {
                    let Array { mut elements, length } = self.array(number)?;
                    if let Kind::Element(Some(snapshot)) = expr.kind {
                        let Variable { name, place, domain, initial, .. } = self.model[elements].clone();
                        let known = self.state.copies.get(&(snapshot, number)).copied();
                        elements = known.unwrap_or_else(|| {
                            self.add(&format!("old {name}"), place, domain, Some(initial.len()), Role::Internal)
                        });
                        self.state.copies.insert((snapshot, number), elements);
                    }
                    // A check before this has ruled out an index beyond the array.
                    let is_beyond = |index: &Expr| {
                        index
                            .constant()
                            .is_some_and(|index| !(0..self.model[elements].initial.len() as i64).contains(&index))
                    };
                    let own = index.clone().map_or(length, |index| {
                        Expr::element(elements, if is_beyond(&index) { int(0) } else { index })
                    });
                    value = Some(value.map_or(own.clone(), |otherwise| condition.choose(own, otherwise)));
                }
                value.unwrap_or_else(|| self.constant(&expr.ty, 0))
            }
            Kind::Quantified(..) if expr.operands.len() < 3 => {
                return fail(self.at, "a quantifier whose range does not give both ends is not supported");
            }
            Kind::Quantified(op, variable) => {
                let ends = [operand(1)?, operand(2)?];
                self.quantified(op, variable, ends, expr)?
            }
        })
    }

    /// Writes a quantifier out, for each value that its variable may have.
    fn quantified(
        &mut self,
        op: QuantifiedExprOp,
        variable: usize,
        [first, last]: [Expr; 2],
        expr: &java::Expr,
    ) -> Result<Expr> {
        let (least, most) = self.program.variables[variable].ty.bounds().unwrap_or((i64::MIN, i64::MAX));
        let low = self.interval(&first).0.max(least.into());
        let high = self.interval(&last).1.min(most.into());
        self.state.instances += (high - low).max(0);
        if high - low > MOST_INSTANCES || self.state.instances > 100 * MOST_INSTANCES {
            return fail(
                self.at,
                format!("this quantifier is past the limit of {MOST_INSTANCES} values; narrow the ranges"),
            );
        }
        let instance = |value: i64| {
            self.state.bound.insert(variable, value);
            let is_inside = first.clone().binary(Op::Le, int(value)).and(int(value).binary(Op::Le, last.clone()));
            self.value(&expr.operands[0]).map(|body| (is_inside, body))
        };
        let instances: Vec<(Expr, Expr)> = (low as i64..=high as i64).map(instance).try_collect()?;
        let terms =
            |neutral: i64| instances.iter().cloned().map(move |(is_inside, body)| is_inside.choose(body, int(neutral)));
        let fold =
            |neutral: i64, op: Op| terms(neutral).tree_reduce(|all, one| all.binary(op, one)).unwrap_or(int(neutral));
        let extreme = |neutral: i64, op: Op| {
            let better = |one: Expr, other: Expr| one.clone().binary(op, other.clone()).choose(one, other);
            terms(neutral).tree_reduce(better).unwrap_or(int(neutral))
        };
        let (smallest, greatest) = expr.ty.bounds().unwrap_or((i64::MIN, i64::MAX));
        Ok(match op {
            QuantifiedExprOp::Forall => Expr::all(instances.into_iter().map(|(_, body)| body)),
            QuantifiedExprOp::Exists => Expr::any(instances.into_iter().map(|(_, body)| body)),
            QuantifiedExprOp::Sum | QuantifiedExprOp::NumOf => fold(0, Op::Add),
            QuantifiedExprOp::Product => fold(1, Op::Mul),
            QuantifiedExprOp::Max | QuantifiedExprOp::Min if instances.len().pow(2) > MOST_PARTS => {
                return fail(self.at, "this has too many values for a model; narrow the ranges");
            }
            QuantifiedExprOp::Max => extreme(smallest, Op::Gt),
            QuantifiedExprOp::Min => extreme(greatest, Op::Lt),
        })
    }
}

/// An operator on booleans, by its table of values.
fn logic(op: Java, left: Expr, right: Expr) -> Expr {
    match [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(left, right)| op.apply(left, right) == Some(1)) {
        [false, false, false, true] => left.and(right),
        [false, true, true, true] => left.or(right),
        [true, true, false, true] => left.implies(right),
        [true, false, true, true] => right.implies(left),
        [true, false, false, true] => left.binary(Op::Iff, right),
        [false, true, true, false] => left.binary(Op::Iff, right).negated(),
        _ => unreachable!("`{op}` takes no booleans"),
    }
}
