//! Types, as far as they can be told without other files.

use crate::ir::{Attr, Node, Tag};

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
    Array(Box<Ty>),
    /// A class or a type variable, by its name as written.
    Class(String),
}

const PRIMITIVES: [(Ty, &str); 8] = [
    (Ty::Boolean, "boolean"),
    (Ty::Byte, "byte"),
    (Ty::Short, "short"),
    (Ty::Char, "char"),
    (Ty::Int, "int"),
    (Ty::Long, "long"),
    (Ty::Float, "float"),
    (Ty::Double, "double"),
];

impl Ty {
    /// The type that `name` spells, with any `[]` at its end.
    pub(crate) fn named(name: &str) -> Self {
        match name.strip_suffix("[]") {
            Some(element) => Self::named(element).nested(1),
            None => {
                PRIMITIVES.into_iter().find(|entry| entry.1 == name).map_or(Self::Class(name.into()), |entry| entry.0)
            }
        }
    }

    pub(crate) fn nested(self, dimensions: i64) -> Self {
        (0..dimensions.min(255)).fold(self, |element, _| Self::Array(element.into()))
    }

    /// The meaning of a `type` node; `None` for `void` and `var`.
    pub(crate) fn of(node: Node<'_>) -> Option<Self> {
        let name = node.attr(Attr::Name).filter(|name| !matches!(*name, "void" | "var"))?;
        Some(Self::named(name).nested(node.integer(Attr::Dimensions).unwrap_or(0)))
    }

    /// The type that a variable or method is declared with.
    pub(crate) fn declared(declaration: Node<'_>) -> Option<Self> {
        Some(Self::of(declaration.child(Tag::Type)?)?.nested(declaration.flag(Attr::Varargs).into()))
    }

    /// The least and the greatest value of an integral type.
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
        self.bounds().is_some()
    }

    pub(crate) fn is_real(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub(crate) fn is_reference(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Class(_))
    }

    pub(crate) fn element(&self) -> Option<&Self> {
        if let Self::Array(element) = self { Some(element) } else { None }
    }

    /// The type in which an operator works on two integral operands.
    pub(crate) fn promoted(&self, other: &Self) -> Self {
        if *self == Self::Long || *other == Self::Long { Self::Long } else { Self::Int }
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
}

impl std::fmt::Display for Ty {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Array(element) => write!(f, "{element}[]"),
            Self::Class(name) => f.write_str(name),
            _ => f.write_str(PRIMITIVES.iter().find(|entry| entry.0 == *self).map_or("", |entry| entry.1)),
        }
    }
}
