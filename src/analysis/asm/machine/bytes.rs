//! Values as the bytes that memory holds.

use super::{Run, Store, ValueId};
use crate::analysis::asm::value::{Alu, Base, Task, Token, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Byte {
    Bits {
        value: u8,
        known: u8,
    },
    /// The byte with this index of an address, a token or a word with a token's fields.
    Of(ValueId, u8),
    Undefined,
    Mangled,
    Fresh,
}

impl Byte {
    const UNKNOWN: Self = Self::Bits { value: 0, known: 0 };
}

impl Store {
    /// The values that a value is made of: itself, unless it is mixed.
    pub(crate) fn parts(&self, value: Value) -> impl Iterator<Item = Value> + '_ {
        let bytes: &[Byte] = if let Value::Mixed(index) = value { &self.mixed[index as usize] } else { &[] };
        let parts = bytes.iter().filter_map(|byte| match *byte {
            Byte::Of(whole, _) => Some(self.value(whole)),
            Byte::Undefined => Some(Value::Undefined),
            Byte::Bits { .. } | Byte::Mangled | Byte::Fresh => None,
        });
        parts.chain(bytes.is_empty().then_some(value))
    }

    pub(super) fn is_undefined(&self, value: Value) -> bool {
        self.parts(value).any(|part| part == Value::Undefined)
    }

    pub(crate) fn belongs_to(&self, value: ValueId, task: Task) -> bool {
        value != ValueId::UNDEFINED && self.parts(self.value(value)).any(|part| part.belongs_to(task))
    }

    /// Each byte of a mixed value that is part of another: that value, and which byte of it.
    pub(super) fn pieces(&self, index: u32) -> impl Iterator<Item = (Value, u8)> + '_ {
        self.mixed[index as usize]
            .iter()
            .filter_map(|byte| if let Byte::Of(whole, index) = *byte { Some((self.value(whole), index)) } else { None })
    }
}

impl Run<'_> {
    /// How many bytes a value fills.
    pub(super) fn width(&self, value: Value) -> usize {
        match value {
            Value::At(Base::Token(_, Token::Register(register)), _) if self.abi().floating.contains(&register) => {
                self.abi().float_bytes
            }
            _ => self.word().bytes(),
        }
    }

    pub(super) fn split(&mut self, value: Value) -> [Byte; 8] {
        let bits = |index: usize| {
            let (value, known) = value.known_bits();
            Byte::Bits { value: (value >> (8 * index)) as u8, known: (known >> (8 * index)) as u8 }
        };
        let own = match value {
            Value::Bits { .. } => return std::array::from_fn(bits),
            Value::Mixed(index) => return self.store.mixed[index as usize],
            Value::Undefined => return [Byte::Undefined; 8],
            Value::Mangled => return [Byte::Mangled; 8],
            Value::Fresh => return [Byte::Fresh; 8],
            Value::At(..) => u64::MAX >> (64 - 8 * self.width(value)),
            Value::Fields(fields) => fields.own,
        };
        let whole = self.store.value_id(value);
        std::array::from_fn(
            |index| if (own >> (8 * index)) as u8 == 0 { bits(index) } else { Byte::Of(whole, index as u8) },
        )
    }

    pub(super) fn join(&mut self, bytes: &[Byte]) -> Value {
        let word = self.word();
        let first_whole = bytes.iter().find_map(|byte| if let Byte::Of(whole, _) = byte { Some(*whole) } else { None });
        match first_whole.map(|whole| self.store.value(whole)) {
            Some(whole @ Value::At(..)) if bytes.starts_with(&self.split(whole)[..self.width(whole)]) => return whole,
            Some(whole @ Value::Fields(_)) if bytes.len() <= word.bytes() && self.split(whole).starts_with(bytes) => {
                return word.apply(Alu::And, whole, Value::number(u64::MAX >> (64 - 8 * bytes.len())));
            }
            _ => {}
        }
        let number = bytes.iter().rev().try_fold((0, u64::MAX), |(all, mask): (u64, u64), byte| match *byte {
            Byte::Bits { value, known } => Some((all << 8 | u64::from(value), mask << 8 | u64::from(known))),
            Byte::Of(..) | Byte::Undefined | Byte::Mangled | Byte::Fresh => None,
        });
        match number {
            Some((value, known)) if bytes.len() <= word.bytes() => word.partial(value, known),
            Some((value, known)) => Value::Bits { value, known },
            None if bytes.iter().all(|byte| *byte == Byte::Undefined) => Value::Undefined,
            None if bytes.contains(&Byte::Fresh) => Value::Fresh,
            None if bytes.contains(&Byte::Mangled) => Value::Mangled,
            None => {
                let padded = std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(Byte::UNKNOWN));
                Value::Mixed(self.store.mixed.insert_full(padded).0 as u32)
            }
        }
    }

    pub(super) fn narrow(&mut self, value: Value, size: usize) -> Value {
        let bytes = self.split(value);
        self.join(&bytes[..size])
    }

    /// Extends what a narrow load gave to a word.
    pub(crate) fn widen(&mut self, value: Value, size: usize, signed: bool) -> Value {
        let is_number = matches!(value, Value::Bits { .. } | Value::Fields(_));
        if is_number { self.word().extend(value, 8 * size as u32, signed) } else { value }
    }
}
