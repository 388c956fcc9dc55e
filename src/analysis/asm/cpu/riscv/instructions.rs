//! The meaning of each RISC-V instruction and pseudo-instruction.

use super::csr::Csr;
use super::{RA, RiscV, ZERO, float_register, integer_register, need_fpu, read, trap_return, write};
use crate::analysis::asm::cpu::{Abi, Meaning, meaning};
use crate::analysis::asm::machine::{Flow, Run};
use crate::analysis::asm::program::{Instruction, Operand, Part, Program};
use crate::analysis::asm::value::{Alu, Base, Reg, Relation, Value, Word};

/// A register or a constant.
#[derive(Clone, Copy)]
enum Source {
    Register(Reg),
    Constant(Value),
}

impl Source {
    fn get(self, run: &mut Run<'_>) -> Value {
        match self {
            Self::Register(register) => read(run, register),
            Self::Constant(value) => value,
        }
    }
}

/// `offset(register)`, or an address that the assembler builds.
#[derive(Clone, Copy)]
struct Address(Reg, Value);

impl Address {
    fn get(self, run: &mut Run<'_>) -> Value {
        let base = read(run, self.0);
        run.compute(Alu::Add, base, self.1)
    }
}

/// What an instruction does to a control and status register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Write,
    Set,
    Clear,
}

impl Change {
    /// The change that the letter after `prefix` names.
    fn after(prefix: &str, mnemonic: &str) -> Option<Self> {
        match mnemonic.strip_prefix(prefix)? {
            "w" => Some(Self::Write),
            "s" => Some(Self::Set),
            "c" => Some(Self::Clear),
            _ => None,
        }
    }
}

type Operation = fn(Word, Value, Value) -> Value;

struct Decoder<'a> {
    abi: &'a Abi,
    program: &'a Program,
}

pub(super) fn decode(abi: &Abi, instruction: &Instruction, program: &Program) -> Option<Meaning> {
    let decoder = Decoder { abi, program };
    let (mnemonic, operands) = uncompressed(&instruction.mnemonic, &instruction.operands);
    let operands = operands.as_slice();
    (decoder.arithmetic(mnemonic, operands).or_else(|| decoder.transfer(mnemonic, operands)))
        .or_else(|| decoder.control(mnemonic, operands))
        .or_else(|| decoder.system(mnemonic, operands))
        .or_else(|| decoder.atomic(mnemonic, operands))
        .or_else(|| decoder.float_move(mnemonic, operands))
}

/// The full instruction that a `c.` mnemonic is short for.
fn uncompressed<'a>(mnemonic: &'a str, operands: &[Operand]) -> (&'a str, Vec<Operand>) {
    let Some(name) = mnemonic.strip_prefix("c.") else { return (mnemonic, operands.to_vec()) };
    let name = if name.starts_with("addi") && name != "addiw" { "addi" } else { name.trim_end_matches("sp") };
    match operands {
        [to, from] if operation(name.trim_end_matches(['i', 'w'])).is_some() => {
            (name, vec![to.clone(), to.clone(), from.clone()])
        }
        _ => (name, operands.to_vec()),
    }
}

fn shift(word: Word, op: Alu, value: Value, by: Value) -> Value {
    word.apply(op, value, word.apply(Alu::And, by, word.number(i64::from(word.bits) - 1)))
}

/// The operation of an instruction with two sources, by its name without `i` or `w`.
fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "add" => |word, a, b| word.apply(Alu::Add, a, b),
        "sub" => |word, a, b| word.apply(Alu::Sub, a, b),
        "and" => |word, a, b| word.apply(Alu::And, a, b),
        "or" => |word, a, b| word.apply(Alu::Or, a, b),
        "xor" => |word, a, b| word.apply(Alu::Xor, a, b),
        "mul" => |word, a, b| word.apply(Alu::Mul, a, b),
        "sll" => |word, a, b| shift(word, Alu::ShiftLeft, a, b),
        "srl" => |word, a, b| shift(word, Alu::ShiftRight, a, b),
        "sra" => |word, a, b| shift(word, Alu::ShiftRightSigned, a, b),
        "mulhu" => |word, a, b| word.opaque(a, b, |a, b| ((u128::from(a) * u128::from(b)) >> word.bits) as u64),
        "mulh" => |word, a, b| {
            word.opaque(a, b, |a, b| ((i128::from(word.signed(a)) * i128::from(word.signed(b))) >> word.bits) as u64)
        },
        "divu" => |word, a, b| word.opaque(a, b, |a, b| a.checked_div(b).unwrap_or(u64::MAX)),
        "remu" => |word, a, b| word.opaque(a, b, |a, b| a.checked_rem(b).unwrap_or(a)),
        "div" => |word, a, b| {
            word.opaque(a, b, |a, b| if b == 0 { u64::MAX } else { word.signed(a).wrapping_div(word.signed(b)) as u64 })
        },
        "rem" => |word, a, b| {
            word.opaque(a, b, |a, b| if b == 0 { a } else { word.signed(a).wrapping_rem(word.signed(b)) as u64 })
        },
        _ => return None,
    })
}

fn comparison(to: Reg, relation: Relation, left: Source, right: Source) -> Option<Meaning> {
    meaning(move |run| {
        let left = left.get(run);
        let right = right.get(run);
        let holds = run.relate(relation, left, right);
        write(run, to, Word::truth(holds, left, right))
    })
}

/// The unprivileged specification lets a core trap on any access that is not aligned.
fn need_alignment(run: &mut Run<'_>, address: Value, size: usize) -> Flow {
    let advice = "so a core may trap (`##assume misaligned-access` says that yours does not)";
    if run.cpu::<RiscV>().has_misaligned_access { Ok(()) } else { run.need_alignment(address, size, advice) }
}

impl Decoder<'_> {
    fn register(&self, operand: &Operand) -> Option<Reg> {
        integer_register(operand.name()?)
    }

    fn constant(&self, operand: &Operand) -> Option<Value> {
        let Operand::Term(term) = operand else { return None };
        if term.part == Some(Part::PcLow) {
            // It names the `auipc` that holds the other half.
            let upper = self.program.instruction_at(term)?.operands.last()?;
            let Value::At(Base::Upper(label), offset) = self.constant(upper)? else { return None };
            return Some(Value::At(Base::Lower(label), offset));
        }
        match (term.label, term.part) {
            (None, Some(Part::High)) => Some(self.abi.word.number((term.offset.wrapping_add(0x800) >> 12) & 0xF_FFFF)),
            (None, Some(Part::Low)) => Some(self.abi.word.number(term.offset << 52 >> 52)),
            _ => self.register(operand).is_none().then(|| term.value(self.abi.word)),
        }
    }

    fn source(&self, operand: &Operand) -> Option<Source> {
        self.register(operand).map(Source::Register).or_else(|| self.constant(operand).map(Source::Constant))
    }

    fn address(&self, operand: &Operand) -> Option<Address> {
        match operand {
            Operand::Indexed { offset, base } => Some(Address(self.register(base)?, self.constant(offset)?)),
            _ => Some(Address(ZERO, self.constant(operand)?)),
        }
    }

    fn arithmetic(&self, mnemonic: &str, operands: &[Operand]) -> Option<Meaning> {
        let word = self.abi.word;
        let [to, sources @ ..] = operands else { return None };
        let to = self.register(to)?;
        let number = |value| Source::Constant(word.number(value));
        let (name, left, right) = match (mnemonic, sources) {
            ("mv" | "move" | "li" | "la" | "lla", [from]) => ("add", self.source(from)?, number(0)),
            ("lui" | "auipc", [from]) => match self.constant(from)? {
                upper @ Value::At(Base::Upper(_), _) => ("add", Source::Constant(upper), number(0)),
                bits if mnemonic == "lui" => ("add", number(i64::from((bits.constant()? << 12) as i32)), number(0)),
                _ => return None,
            },
            ("not", [from]) => ("xor", self.source(from)?, number(-1)),
            ("neg", [from]) => ("sub", number(0), self.source(from)?),
            ("negw", [from]) => ("subw", number(0), self.source(from)?),
            ("sext.w", [from]) => ("addw", self.source(from)?, number(0)),
            ("zext.b", [from]) => ("and", self.source(from)?, number(0xFF)),
            ("seqz", [from]) => ("sltu", self.source(from)?, number(1)),
            ("snez", [from]) => ("sltu", number(0), self.source(from)?),
            ("sltz", [from]) => ("slt", self.source(from)?, number(0)),
            ("sgtz", [from]) => ("slt", number(0), self.source(from)?),
            (_, [left, right]) => (mnemonic, Source::Register(self.register(left)?), self.source(right)?),
            _ => return None,
        };
        let (name, narrow) =
            name.strip_suffix('w').filter(|_| word.bits == 64).map_or((name, false), |name| (name, true));
        match name {
            "slt" | "slti" => return comparison(to, Relation::Less, left, right),
            "sltu" | "sltiu" => return comparison(to, Relation::LessUnsigned, left, right),
            "sgt" => return comparison(to, Relation::Less, right, left),
            "sgtu" => return comparison(to, Relation::LessUnsigned, right, left),
            _ => {}
        }
        let name = name.strip_suffix('i').unwrap_or(name);
        let operation = operation(name)?;
        let selects_bits = name == "and";
        meaning(move |run| {
            let left = left.get(run);
            let right = right.get(run);
            let result = if narrow {
                let low = |value| word.extend(value, 32, false);
                word.extend(operation(Word { bits: 32, ..word }, low(left), low(right)), 32, true)
            } else if selects_bits {
                run.compute(Alu::And, left, right)
            } else {
                operation(word, left, right)
            };
            write(run, to, result)
        })
    }

    fn transfer(&self, mnemonic: &str, operands: &[Operand]) -> Option<Meaning> {
        // With a symbol for its address, a store or a floating-point load builds that address in a third register.
        let (data, address, scratch) = match operands {
            [data, address] => (data, self.address(address)?, ZERO),
            [data, address, scratch] => (data, self.address(address)?, self.register(scratch)?),
            _ => return None,
        };
        let (name, float) = mnemonic.strip_prefix('f').map_or((mnemonic, false), |name| (name, true));
        let (name, signed) = name.strip_suffix('u').map_or((name, !float), |name| (name, false));
        let (loads, size) = match name.as_bytes() {
            [direction @ (b'l' | b's'), size] => {
                (*direction == b'l', 1 << b"bhwd".iter().position(|known| known == size)?)
            }
            _ => return None,
        };
        let data = if float { float_register(data.name()?)? } else { self.register(data)? };
        let width = if float { self.abi.float_bytes } else { self.abi.word.bytes() };
        (size <= width).then_some(())?;
        meaning(move |run| {
            if float {
                need_fpu(run, loads)?;
            }
            let address = address.get(run);
            need_alignment(run, address, size)?;
            write(run, scratch, Value::UNKNOWN)?;
            if loads {
                let value = run.load(address, size)?;
                // What a narrow floating-point load leaves in the upper half is of no use to anyone.
                let value = if size == width || float { value } else { run.widen(value, size, signed) };
                write(run, data, value)
            } else {
                let value = read(run, data);
                run.store(address, size, value)
            }
        })
    }

    /// With one hart, only an interrupt comes between two accesses, and `sc` may fail for that or for no reason.
    fn atomic(&self, mnemonic: &str, operands: &[Operand]) -> Option<Meaning> {
        let mut parts = mnemonic.split('.');
        let name = parts.next()?;
        let size = [("w", 4), ("d", 8)].into_iter().find(|(letter, _)| parts.clone().next() == Some(letter))?.1;
        let (to, source, address) = match operands {
            [to, address] if name == "lr" => (self.register(to)?, ZERO, self.address(address)?),
            [to, source, address] => (self.register(to)?, self.register(source)?, self.address(address)?),
            _ => return None,
        };
        let combine: Option<Operation> = match name {
            "lr" | "sc" => None,
            "amoswap" => Some(|_, _, new| new),
            _ => Some(operation(name.strip_prefix("amo")?)?),
        };
        let is_conditional = name == "sc";
        (size <= self.abi.word.bytes()).then_some(())?;
        meaning(move |run| {
            let address = address.get(run);
            let operand = read(run, source);
            run.need_alignment(address, size, "so the access traps")?;
            if is_conditional {
                // Ports clear a reservation with an `sc` whose result they drop, at an address that they never reserved.
                let fails = to == ZERO || run.choose(2) == 1;
                if !fails {
                    run.store(address, size, operand)?;
                }
                return write(run, to, Value::number(fails.into()));
            }
            let old = run.load(address, size)?;
            let old = if size == run.word().bytes() { old } else { run.widen(old, size, true) };
            if let Some(combine) = combine {
                run.store(address, size, combine(run.word(), old, operand))?;
            }
            write(run, to, old)
        })
    }

    /// Moves of a whole register's bits to, from and within the FPU.
    fn float_move(&self, mnemonic: &str, operands: &[Operand]) -> Option<Meaning> {
        let [to, from] = operands else { return None };
        let float = |operand: &Operand| float_register(operand.name()?);
        let (to, from, format) = match mnemonic.split('.').collect::<Vec<_>>().as_slice() {
            ["fmv", "x", format] => (self.register(to)?, float(from)?, *format),
            ["fmv", format, "x"] => (float(to)?, self.register(from)?, *format),
            ["fmv", format] => (float(to)?, float(from)?, *format),
            _ => return None,
        };
        let size = match format {
            "w" | "s" => 4,
            "d" => 8,
            _ => return None,
        };
        (size == self.abi.float_bytes && (size == self.abi.word.bytes() || !mnemonic.contains('x'))).then_some(())?;
        let writes = self.abi.floating.contains(&to);
        meaning(move |run| {
            need_fpu(run, writes)?;
            let value = read(run, from);
            write(run, to, value)
        })
    }

    fn control(&self, mnemonic: &str, operands: &[Operand]) -> Option<Meaning> {
        let through =
            |operand| self.register(operand).map(|base| Address(base, Value::ZERO)).or_else(|| self.address(operand));
        let t1 = Reg(6);
        let (link, target, scratch) = match (mnemonic, operands) {
            ("ret", []) => (ZERO, Address(RA, Value::ZERO), ZERO),
            ("j" | "jr", [target]) => (ZERO, through(target)?, ZERO),
            ("tail", [target]) => (ZERO, self.address(target)?, t1),
            ("jump", [target, scratch]) => (ZERO, self.address(target)?, self.register(scratch)?),
            ("jal" | "jalr" | "call", [target]) => (RA, through(target)?, ZERO),
            ("jal" | "jalr", [link, target])
                if self.register(link).is_some() && self.constant(target).and_then(Value::constant).is_none() =>
            {
                (self.register(link)?, through(target)?, ZERO)
            }
            ("jalr", [link, base, offset]) => {
                (self.register(link)?, Address(self.register(base)?, self.constant(offset)?), ZERO)
            }
            _ => return self.branch(mnemonic, operands),
        };
        meaning(move |run| {
            let target = target.get(run);
            write(run, scratch, Value::UNKNOWN)?;
            if link == ZERO { run.jump(target) } else { run.call(target, link) }
        })
    }

    fn branch(&self, mnemonic: &str, operands: &[Operand]) -> Option<Meaning> {
        let (name, left, right, target) = match (mnemonic.strip_suffix('z'), operands) {
            (Some(name), [left, target]) => (name, self.register(left)?, ZERO, target),
            (None, [left, right, target]) => (mnemonic, self.register(left)?, self.register(right)?, target),
            _ => return None,
        };
        let (name, less) = name.strip_suffix('u').map_or((name, Relation::Less), |name| (name, Relation::LessUnsigned));
        let (relation, left, right, taken) = match name {
            "beq" => (Relation::Equal, left, right, true),
            "bne" => (Relation::Equal, left, right, false),
            "blt" => (less, left, right, true),
            "bge" => (less, left, right, false),
            "bgt" => (less, right, left, true),
            "ble" => (less, right, left, false),
            _ => return None,
        };
        let target = self.constant(target)?;
        meaning(move |run| {
            let left = read(run, left);
            let right = read(run, right);
            if run.test(relation, left, right)? == taken { run.jump(target) } else { Ok(()) }
        })
    }

    fn system(&self, mnemonic: &str, operands: &[Operand]) -> Option<Meaning> {
        let csr = |operand: &Operand| match operand {
            Operand::Term(term) => Csr::find(operand.name(), term.offset),
            _ => None,
        };
        let has_immediate_form = |name: &&str| name.starts_with("csr") || matches!(*name, "fsrm" | "fsflags");
        let name = mnemonic.strip_suffix('i').filter(has_immediate_form).unwrap_or(mnemonic);
        let float_csr = |suffix: &str| match suffix {
            "csr" | "sr" => Some(Csr::FCSR),
            "rm" => Some(Csr::ROUNDING_MODE),
            "flags" => Some(Csr::FLAGS),
            _ => None,
        };
        let none = Source::Register(ZERO);
        let (change, to, csr, source) = match (name, operands) {
            // One hart sees its own accesses in order, so a fence changes nothing that the model has.
            ("nop" | "fence.i", []) | ("fence", [] | [_, _]) => return meaning(|_| Ok(())),
            ("wfi", []) => return meaning(|run| run.sleep()),
            ("mret", []) => return meaning(trap_return),
            ("ecall", []) => return meaning(|run| run.trap()),
            ("csrr", [to, from]) => (Change::Set, self.register(to)?, csr(from)?, none),
            (_, [to, source]) if let Some(change) = Change::after("csr", name) => {
                (change, ZERO, csr(to)?, self.source(source)?)
            }
            (_, [to, from, source]) if let Some(change) = Change::after("csrr", name) => {
                (change, self.register(to)?, csr(from)?, self.source(source)?)
            }
            (_, [to]) if let Some(csr) = name.strip_prefix("fr").and_then(float_csr) => {
                (Change::Set, self.register(to)?, csr, none)
            }
            (_, [to @ .., source])
                if to.len() < 2
                    && let Some(csr) = name.strip_prefix("fs").and_then(float_csr) =>
            {
                (Change::Write, to.first().map_or(Some(ZERO), |to| self.register(to))?, csr, self.source(source)?)
            }
            _ => return None,
        };
        let word = self.abi.word;
        meaning(move |run| {
            let operand = source.get(run);
            let old = if change == Change::Write && to == ZERO { Value::Undefined } else { csr.read(run)? };
            match change {
                Change::Write => csr.write(run, operand)?,
                Change::Set | Change::Clear if operand == Value::ZERO => {}
                Change::Set => csr.write(run, word.apply(Alu::Or, old, operand))?,
                Change::Clear => csr.write(run, word.apply(Alu::And, old, word.not(operand)))?,
            }
            write(run, to, old)
        })
    }
}
