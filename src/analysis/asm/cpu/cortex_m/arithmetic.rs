//! Thumb-2 data processing: shifted operands, flags and conditions.

use super::instructions::{immediate, register, write};
use super::profile::{is_modified_immediate, is_repeated_byte};
use super::{APSR, PC, WORD, core_register};
use crate::analysis::asm::cpu::{Meaning, meaning};
use crate::analysis::asm::machine::{Flow, Run};
use crate::analysis::asm::program::{Operand, Part};
use crate::analysis::asm::value::{Alu, Base, Reg, Relation, Value};

const N: u32 = 31;
const Z: u32 = 30;
const C: u32 = 29;
const V: u32 = 28;

/// A condition code, numbered as in the encoding: an odd one is the opposite of the one before.
#[derive(Clone, Copy)]
pub(super) struct Condition(usize);

impl Condition {
    pub(super) fn find(name: &str) -> Option<Self> {
        let codes = ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al"];
        let name = [("hs", "cs"), ("lo", "cc")].iter().find(|alias| alias.0 == name).map_or(name, |alias| alias.1);
        codes.iter().position(|code| *code == name).map(Self)
    }

    pub(super) fn holds(self, run: &mut Run<'_>) -> Flow<bool> {
        let holds = match self.0 / 2 {
            0 => flag(run, Z)?,
            1 => flag(run, C)?,
            2 => flag(run, N)?,
            3 => flag(run, V)?,
            4 => !flag(run, Z)? && flag(run, C)?,
            5 => flag(run, N)? == flag(run, V)?,
            6 => !flag(run, Z)? && flag(run, N)? == flag(run, V)?,
            _ => true,
        };
        Ok(holds == self.0.is_multiple_of(2))
    }
}

/// A flag that is not known is chosen once, so that the arms of an IT block agree.
fn flag(run: &mut Run<'_>, bit: u32) -> Flow<bool> {
    let flags = run.get(APSR);
    let set = run.field(flags, bit, 1)? == 1;
    if flags.bit(bit).is_none() {
        run.set(APSR, flags.with_bit(bit, Some(set)));
    }
    Ok(set)
}

fn set_flags(run: &mut Run<'_>, result: Value, flags: &[(u32, Option<bool>)]) {
    let old = if flags.len() == 4 { Value::ZERO } else { run.get(APSR) };
    let kept = [C, V].into_iter().fold(Value::ZERO, |kept, bit| kept.with_bit(bit, old.bit(bit)));
    let new = flags.iter().fold(kept, |new, (bit, value)| new.with_bit(*bit, *value));
    run.set(APSR, if result == Value::Undefined { result } else { new });
}

#[derive(Clone, Copy)]
enum Shift {
    Plain(Alu),
    Rotate,
}

impl Shift {
    fn find(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "lsl" => Self::Plain(Alu::ShiftLeft),
            "lsr" => Self::Plain(Alu::ShiftRight),
            "asr" => Self::Plain(Alu::ShiftRightSigned),
            "ror" => Self::Rotate,
            _ => return None,
        })
    }

    fn apply(self, value: Value, by: Value) -> Shifted {
        let by = WORD.apply(Alu::And, by, Value::number(0xFF));
        let result = match self {
            _ if by == Value::ZERO => return Shifted { value, carry: Carry::Kept },
            Self::Plain(op) => WORD.apply(op, value, by),
            Self::Rotate => WORD.opaque(value, by, |value, by| u64::from((value as u32).rotate_right(by as u32))),
        };
        let carry = match self {
            Self::Plain(op) => {
                WORD.apply(op, value, WORD.offset(by, -1)).bit(if op == Alu::ShiftLeft { 31 } else { 0 })
            }
            Self::Rotate => result.bit(31),
        };
        Shifted { value: result, carry: Carry::Set(carry.filter(|_| by.constant().is_some())) }
    }
}

enum Carry {
    Kept,
    Set(Option<bool>),
}

struct Shifted {
    value: Value,
    carry: Carry,
}

/// The flexible second operand.
#[derive(Clone)]
pub(super) struct Flexible(Form);

#[derive(Clone)]
enum Form {
    Constant(Value),
    Register(Reg),
    Shifted(Reg, Shift, Box<Flexible>),
}

impl Flexible {
    pub(super) fn read(operands: &[Operand]) -> Option<Self> {
        Some(Self(match operands {
            [only] if only.name().and_then(core_register).is_some() => Form::Register(register(only)?),
            [only] => Form::Constant(immediate(only)?),
            [value, Operand::Shift { name, amount }] => return Self::shifted(value, name, amount),
            _ => return None,
        }))
    }

    fn shifted(value: &Operand, name: &str, amount: &Operand) -> Option<Self> {
        Some(Self(Form::Shifted(
            register(value)?,
            Shift::find(name)?,
            Box::new(Self::read(std::slice::from_ref(amount))?),
        )))
    }

    pub(super) fn get(&self, run: &mut Run<'_>) -> Value {
        self.shift(run).value
    }

    fn shift(&self, run: &mut Run<'_>) -> Shifted {
        match &self.0 {
            Form::Constant(value) => {
                Shifted { value: *value, carry: value.constant().map_or(Carry::Kept, |bits| rotated(bits as u32)) }
            }
            Form::Register(register) => Shifted { value: run.get(*register), carry: Carry::Kept },
            Form::Shifted(register, shift, by) => shift.apply(run.get(*register), by.get(run)),
        }
    }
}

/// The carry of a constant: its top bit if it is encoded as a rotated byte.
fn rotated(bits: u32) -> Carry {
    if is_repeated_byte(bits) {
        Carry::Kept
    } else {
        // For any other constant the assembler picks the opposite instruction, and the carry is that one's.
        Carry::Set(is_modified_immediate(bits).then_some(bits >> 31 == 1))
    }
}

/// `sets` tells whether the mnemonic ends in `s`.
pub(super) fn decode(name: &str, sets: bool, operands: &[Operand]) -> Option<Meaning> {
    let [first, rest @ ..] = operands else { return None };
    let to = core_register(first.name()?)?;
    // The first source may be left out when it is the destination.
    let sources = if matches!(rest, [_] | [_, Operand::Shift { .. }]) { operands } else { rest };
    let (name, to, left, right) = match (name, sources) {
        ("mov" | "mvn" | "cpy", _) => (name, Some(to), None, Flexible::read(rest)?),
        ("cmp" | "cmn" | "tst" | "teq", _) => (name, None, Some(register(first)?), Flexible::read(rest)?),
        ("neg", [_, from]) => ("rsb", Some(to), Some(register(from)?), Flexible(Form::Constant(Value::ZERO))),
        ("lsl" | "lsr" | "asr" | "ror", [value, amount]) => {
            ("mov", Some(to), None, Flexible::shifted(value, name, amount)?)
        }
        (_, [left, right @ ..]) if let (Some(left), Some(right)) = (register(left), Flexible::read(right)) => {
            return binary(name, sets, Some(to), Some(left), right)
                .or_else(|| special(name, to, rest).filter(|_| !sets));
        }
        _ => return special(name, to, rest).filter(|_| !sets),
    };
    binary(name, sets || to.is_none(), to, left, right)
}

fn binary(name: &str, sets: bool, to: Option<Reg>, left: Option<Reg>, right: Flexible) -> Option<Meaning> {
    let (op, inverts) = match name {
        "mov" | "cpy" | "orr" => (Alu::Or, false),
        "mvn" | "orn" => (Alu::Or, true),
        "and" | "tst" => (Alu::And, false),
        "bic" => (Alu::And, true),
        "eor" | "teq" => (Alu::Xor, false),
        "mul" => (Alu::Mul, false),
        "add" | "addw" | "cmn" | "adc" => (Alu::Add, false),
        "sub" | "subw" | "cmp" | "rsb" | "sbc" => (Alu::Sub, false),
        _ => return None,
    };
    let reverses = name == "rsb";
    let carries = matches!(name, "adc" | "sbc");
    (to != Some(PC) || name == "mov").then_some(())?;
    meaning(move |run| {
        let a = left.map_or(Value::ZERO, |left| run.get(left));
        let Shifted { value: b, carry } = right.shift(run);
        let (a, b) = if reverses { (b, a) } else { (a, if inverts { WORD.not(b) } else { b }) };
        let extra = if carries { i64::from(flag(run, C)?) - i64::from(op == Alu::Sub) } else { 0 };
        let result = WORD.offset(run.compute(op, a, b), extra);
        if sets {
            let subtracts = op == Alu::Sub && !carries;
            let zero = if subtracts {
                run.relate(Relation::Equal, a, b)
            } else {
                WORD.relate(Relation::Equal, result, Value::ZERO)
            };
            let borrow = subtracts.then(|| run.relate(Relation::LessUnsigned, a, b)).flatten();
            // Two addresses are taken to lie less than half of memory apart.
            let order = borrow.filter(|_| matches!((a, b), (Value::At(..), Value::At(..))));
            let mut flags = vec![(N, result.bit(31).or(order)), (Z, zero)];
            if matches!(op, Alu::Add | Alu::Sub) {
                let exact = |read: fn(u64) -> i64| {
                    let a = read(a.constant()?);
                    let b = read(b.constant()?);
                    Some(extra + if op == Alu::Add { a + b } else { a - b })
                };
                let carry = exact(|bits| bits as i64).map(|sum| if op == Alu::Add { sum >> 32 != 0 } else { sum >= 0 });
                let overflow = exact(|bits| WORD.signed(bits)).map(|sum| i32::try_from(sum).is_err());
                flags.extend([(C, carry.or(borrow.map(|borrow| !borrow))), (V, overflow.or(order.map(|_| false)))]);
            } else if let Carry::Set(carry) = carry {
                flags.push((C, carry));
            }
            set_flags(run, result, &flags);
        }
        match to {
            Some(PC) => run.jump(result),
            Some(to) => write(run, to, result),
            None => Ok(()),
        }
    })
}

/// The instructions that never set flags and take no flexible operand.
fn special(name: &str, to: Reg, operands: &[Operand]) -> Option<Meaning> {
    (to != PC).then_some(())?;
    let unary = |from: Reg, operation: Box<dyn Fn(Value) -> Value + Sync>| {
        meaning(move |run| {
            let value = operation(run.get(from));
            write(run, to, value)
        })
    };
    let exact = |from, operation: fn(u32) -> u32| {
        unary(from, Box::new(move |value| WORD.opaque(value, Value::ZERO, |bits, _| operation(bits as u32).into())))
    };
    let field = |low: &Operand, width: &Operand| {
        let low = immediate(low)?.constant()?;
        let width = immediate(width)?.constant()?;
        (width > 0 && low + width <= 32)
            .then(|| (Value::number(low), width as u32, Value::number(((1 << width) - 1) << low)))
    };
    let half = |operand: &Operand, part: Part| match operand {
        Operand::Term(term) if term.label.is_none() && term.part == Some(Part::High) => {
            Some(WORD.number(term.offset >> 16 & 0xFFFF))
        }
        Operand::Term(term) if term.label.is_none() => Some(WORD.number(term.offset & 0xFFFF)),
        Operand::Term(term) if term.part == Some(part) => Some(term.value(WORD)),
        _ => None,
    };
    match (name, operands) {
        ("movw", [from]) => {
            let value = half(from, Part::Low)?;
            meaning(move |run| write(run, to, value))
        }
        ("movt", [from]) => match half(from, Part::High)? {
            upper @ Value::At(Base::Upper(_), _) => {
                unary(to, Box::new(move |lower| WORD.apply(Alu::Add, upper, lower)))
            }
            upper => {
                let upper = WORD.apply(Alu::ShiftLeft, upper, Value::number(16));
                unary(to, Box::new(move |lower| WORD.apply(Alu::Or, upper, WORD.extend(lower, 16, false))))
            }
        },
        ("uxtb" | "uxth" | "sxtb" | "sxth", [from]) => {
            let bits = if name.ends_with('b') { 8 } else { 16 };
            let signed = name.starts_with('s');
            unary(register(from)?, Box::new(move |value| WORD.extend(value, bits, signed)))
        }
        ("clz", [from]) => exact(register(from)?, u32::leading_zeros),
        ("rbit", [from]) => exact(register(from)?, u32::reverse_bits),
        ("rev", [from]) => exact(register(from)?, u32::swap_bytes),
        ("ubfx" | "sbfx", [from, low, width]) => {
            let (low, width, _) = field(low, width)?;
            let signed = name == "sbfx";
            unary(
                register(from)?,
                Box::new(move |value| WORD.extend(WORD.apply(Alu::ShiftRight, value, low), width, signed)),
            )
        }
        ("bfc", [low, width]) => {
            let (_, _, mask) = field(low, width)?;
            binary("bic", false, Some(to), Some(to), Flexible(Form::Constant(mask)))
        }
        ("bfi", [from, low, width]) => {
            let from = register(from)?;
            let (low, _, mask) = field(low, width)?;
            meaning(move |run| {
                let inserted = WORD.apply(Alu::And, WORD.apply(Alu::ShiftLeft, run.get(from), low), mask);
                let kept = WORD.apply(Alu::And, run.get(to), WORD.not(mask));
                write(run, to, WORD.apply(Alu::Or, kept, inserted))
            })
        }
        ("udiv" | "sdiv", [left, right]) => {
            let left = register(left)?;
            let right = register(right)?;
            let signed = name == "sdiv";
            let read = move |bits: u64| if signed { WORD.signed(bits) } else { bits as i64 };
            meaning(move |run| {
                let quotient =
                    WORD.opaque(run.get(left), run.get(right), |a, b| read(a).checked_div(read(b)).unwrap_or(0) as u64);
                write(run, to, quotient)
            })
        }
        ("mla" | "mls", [left, right, sum]) => {
            let left = register(left)?;
            let right = register(right)?;
            let sum = register(sum)?;
            let op = if name == "mla" { Alu::Add } else { Alu::Sub };
            meaning(move |run| {
                let product = WORD.apply(Alu::Mul, run.get(left), run.get(right));
                let result = WORD.apply(op, run.get(sum), product);
                write(run, to, result)
            })
        }
        _ => None,
    }
}
