//! Types as the source writes them and as a lowered program holds them, and Java's arithmetic on each.

use crate::ir::operator::Typing;
use crate::ir::view::{self, BinaryOp, Var};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    Boolean,
    Byte,
    Short,
    Char,
    Int,
    Long,
    Float,
    Double,
    /// JML's `\bigint`.
    Big,
    Array(Box<Ty>),
    /// A class or a type variable, by its name as written.
    Class(String),
    /// In a lowered program: an enum by its position there, a string, and any other object.
    Enum(usize),
    Text,
    Object,
}

/// Each primitive type, its name, and the name of its box.
const PRIMITIVES: [(Ty, &str, Option<&str>); 9] = [
    (Ty::Boolean, "boolean", Some("Boolean")),
    (Ty::Byte, "byte", Some("Byte")),
    (Ty::Short, "short", Some("Short")),
    (Ty::Char, "char", Some("Character")),
    (Ty::Int, "int", Some("Integer")),
    (Ty::Long, "long", Some("Long")),
    (Ty::Float, "float", Some("Float")),
    (Ty::Double, "double", Some("Double")),
    (Ty::Big, "\\bigint", None),
];

impl Ty {
    pub(crate) fn primitive(name: &str) -> Option<Self> {
        PRIMITIVES.iter().find(|entry| entry.1 == name).map(|entry| entry.0.clone())
    }

    /// The type that a class of `java.lang` boxes.
    pub(crate) fn unboxed(class: &str) -> Option<Self> {
        PRIMITIVES.iter().find(|entry| entry.2 == Some(class)).map(|entry| entry.0.clone())
    }

    pub(crate) fn box_name(&self) -> Option<&'static str> {
        PRIMITIVES.iter().find(|entry| entry.0 == *self)?.2
    }

    pub(crate) fn nested(self, dimensions: usize) -> Self {
        (0..dimensions).fold(self, |element, _| Self::Array(element.into()))
    }

    /// A type as it is written; `None` for `void` and `var`.
    pub(crate) fn written(ty: view::Type<'_>) -> Option<Self> {
        let name = Some(ty.name()).filter(|name| !matches!(*name, "void" | "var"))?;
        Some(Self::primitive(name).unwrap_or_else(|| Self::Class(name.to_owned())).nested(ty.rank()))
    }

    /// The type that a variable is declared with.
    pub(crate) fn declared(variable: Var<'_>) -> Option<Self> {
        Some(Self::written(variable.written_type()?)?.nested(variable.is_varargs().into()))
    }

    /// The type of what a method returns.
    pub(crate) fn result(routine: crate::ir::Node<'_>) -> Option<Self> {
        Self::written(routine.view::<view::Method<'_>>()?.ty())
    }

    /// The least and the greatest value of one of Java's integral types.
    pub(crate) fn bounds(&self) -> Option<(i64, i64)> {
        Some(match self {
            Self::Byte => (i8::MIN.into(), i8::MAX.into()),
            Self::Short => (i16::MIN.into(), i16::MAX.into()),
            Self::Char => (0, u16::MAX.into()),
            Self::Int => (i32::MIN.into(), i32::MAX.into()),
            Self::Long => (i64::MIN, i64::MAX),
            _ => return None,
        })
    }

    pub(crate) fn is_integral(&self) -> bool {
        *self == Self::Big || self.bounds().is_some()
    }

    pub(crate) fn is_real(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub(crate) fn is_reference(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Class(_) | Self::Enum(_) | Self::Text | Self::Object)
    }

    pub(crate) fn element(&self) -> Option<&Self> {
        if let Self::Array(element) = self { Some(element) } else { None }
    }

    /// JLS 5.1.2, and identity.
    pub(crate) fn widens_to(&self, other: &Self) -> bool {
        match (self.bounds(), other.bounds()) {
            (Some(own), Some(others)) => others.0 <= own.0 && own.1 <= others.1,
            (Some(_), None) => other.is_real() || *other == Self::Big,
            (None, _) => self == other || *self == Self::Float && *other == Self::Double,
        }
    }

    /// The type in which an operator works on two numbers (JLS 5.6).
    pub(crate) fn promoted(&self, other: &Self) -> Self {
        [Self::Double, Self::Float, Self::Big, Self::Long]
            .into_iter()
            .find(|wide| self == wide || other == wide)
            .unwrap_or(Self::Int)
    }

    /// The value that a cast to this type gives.
    pub(crate) fn wrap(&self, value: i64) -> i64 {
        match self {
            Self::Byte => (value as i8).into(),
            Self::Short => (value as i16).into(),
            Self::Char => (value as u16).into(),
            Self::Int => (value as i32).into(),
            _ => value,
        }
    }

    /// Java's result for operands of this type: the operator's own value where it has one, and otherwise what wraps.
    /// It is 0 for a division by zero.
    pub(crate) fn apply(&self, op: BinaryOp, left: i64, right: i64) -> i64 {
        let count = right & if *self == Self::Long { 63 } else { 31 };
        let value = match op {
            BinaryOp::Shl => left << count,
            BinaryOp::Shr => left >> count,
            BinaryOp::Ushr if *self == Self::Long => (left as u64 >> count) as i64,
            BinaryOp::Ushr => (left as u32 >> count).into(),
            _ if let Some(exact) = op.apply(left, right) => exact,
            BinaryOp::Add => left.wrapping_add(right),
            BinaryOp::Sub => left.wrapping_sub(right),
            BinaryOp::Mul => left.wrapping_mul(right),
            BinaryOp::Div if right != 0 => left.wrapping_div(right),
            BinaryOp::Div | BinaryOp::Rem => 0,
            _ => unreachable!("`{op}` has a value for all operands"),
        };
        if matches!(op.typing(), Typing::Order | Typing::Equality | Typing::Logic) { value } else { self.wrap(value) }
    }
}

impl std::fmt::Display for Ty {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Array(element) => write!(f, "{element}[]"),
            Self::Class(name) => f.write_str(name),
            Self::Text => f.write_str("String"),
            _ => f.write_str(PRIMITIVES.iter().find(|entry| entry.0 == *self).map_or("Object", |entry| entry.1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_wraps_and_shifts_take_their_count_modulo_the_width() {
        let least = i64::from(i32::MIN);
        assert_eq!(Ty::Int.apply(BinaryOp::Div, least, -1), least);
        assert_eq!(Ty::Long.apply(BinaryOp::Div, i64::MIN, -1), i64::MIN);
        assert_eq!(Ty::Int.apply(BinaryOp::Ushr, -1, 60), 15);
        assert_eq!(Ty::Long.apply(BinaryOp::Shl, 1, 65), 2);
    }

    #[test]
    fn a_byte_does_not_widen_to_a_char() {
        assert!(Ty::Char.widens_to(&Ty::Int) && Ty::Long.widens_to(&Ty::Float));
        assert!(!Ty::Byte.widens_to(&Ty::Char) && !Ty::Char.widens_to(&Ty::Short) && !Ty::Boolean.widens_to(&Ty::Int));
    }
}
