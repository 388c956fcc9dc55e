//! What the generated views of Java lack: the parts that several elements share.

use crate::ir::view::{
    Block, Callable, Expr, FormalArgument, FormalArgumentType, Initializer, MethodBody, QuantifiedExpr, Type, TypeDecl,
    UnaryExpr, Var, Visibility,
};

impl UnaryExpr<'_> {
    pub(crate) fn is_postfix(self) -> bool {
        self.post() == Some(true)
    }
}

impl Expr<'_> {
    /// Whether Java lets it stand as a statement (JLS 14.8).
    pub(crate) fn has_effect(self) -> bool {
        matches!(self, Self::AssignmentExpr(_) | Self::Send(_) | Self::New(_))
            || matches!(self, Self::UnaryExpr(unary) if unary.op().assigns())
    }
}

impl Type<'_> {
    /// How many dimensions it has.
    pub(crate) fn rank(self) -> usize {
        self.dimensions().unwrap_or(0)
    }
}

impl<'a> FormalArgument<'a> {
    /// Its type, if it has just one.
    pub(crate) fn written_type(self) -> Option<Type<'a>> {
        match self.ty()? {
            FormalArgumentType::Type(ty) => Some(ty),
            FormalArgumentType::UnionType(_) => None,
        }
    }
}

impl<'a> QuantifiedExpr<'a> {
    pub(crate) fn range(self) -> Option<Expr<'a>> {
        self.second().map(|_| self.first())
    }

    pub(crate) fn body(self) -> Expr<'a> {
        self.second().unwrap_or_else(|| self.first())
    }
}

impl<'a> Var<'a> {
    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::Field(field) => field.name(),
            Self::EnumConstant(constant) => constant.name(),
            Self::LocalVariable(local) => local.name(),
            Self::FormalArgument(formal) => formal.name(),
            Self::TypePattern(pattern) => pattern.name(),
        }
    }

    /// Whether it is written with `final`.
    pub(crate) fn says_final(self) -> bool {
        match self {
            Self::Field(field) => field.is_final(),
            Self::EnumConstant(_) => false,
            Self::LocalVariable(local) => local.is_final(),
            Self::FormalArgument(formal) => formal.is_final(),
            Self::TypePattern(pattern) => pattern.is_final(),
        }
    }

    pub(crate) fn written_type(self) -> Option<Type<'a>> {
        match self {
            Self::Field(field) => Some(field.ty()),
            Self::EnumConstant(_) => None,
            Self::LocalVariable(local) => Some(local.ty()),
            Self::FormalArgument(formal) => formal.written_type(),
            Self::TypePattern(pattern) => Some(pattern.ty()),
        }
    }

    pub(crate) fn is_varargs(self) -> bool {
        matches!(self, Self::FormalArgument(formal) if formal.varargs())
    }

    pub(crate) fn initializer(self) -> Option<Initializer<'a>> {
        match self {
            Self::Field(field) => field.initializer(),
            Self::LocalVariable(local) => local.initializer(),
            Self::EnumConstant(_) | Self::FormalArgument(_) | Self::TypePattern(_) => None,
        }
    }
}

impl<'a> Callable<'a> {
    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::Method(method) => method.name(),
            Self::Constructor(constructor) => constructor.name(),
        }
    }

    pub(crate) fn visibility(self) -> Option<Visibility> {
        match self {
            Self::Method(method) => method.visibility(),
            Self::Constructor(constructor) => constructor.visibility(),
        }
    }

    pub(crate) fn block(self) -> Option<Block<'a>> {
        match self {
            Self::Method(method) => match method.body()? {
                MethodBody::Block(block) => Some(block),
                MethodBody::DefaultValue(_) => None,
            },
            Self::Constructor(constructor) => Some(constructor.block()),
        }
    }
}

impl<'a> TypeDecl<'a> {
    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::Class(class) => class.name(),
            Self::Interface(interface) => interface.name(),
            Self::Enum(enumeration) => enumeration.name(),
            Self::Record(record) => record.name(),
        }
    }

    pub(crate) fn visibility(self) -> Option<Visibility> {
        match self {
            Self::Class(class) => class.visibility(),
            Self::Interface(interface) => interface.visibility(),
            Self::Enum(enumeration) => enumeration.visibility(),
            Self::Record(record) => record.visibility(),
        }
    }
}
