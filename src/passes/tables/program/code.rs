//! The statements and functions of a program. Its variables and expressions are those of a model.

use std::ops::Index;

use crate::ir::deeper;
pub(crate) use crate::ir::view::Outcome;
use crate::model::{Expr, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionId(pub(crate) usize);

/// A function that ends without a `Return` gives [`Outcome::Ok`], and a fault in a call ends the caller too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Code {
    Assign(Expr, Expr),
    If(Expr, Vec<Code>, Vec<Code>),
    /// With the statements for any other value.
    Switch(Expr, Vec<Arm>, Vec<Code>),
    While(Expr, Vec<Code>),
    Call(FunctionId, Vec<Expr>),
    /// Gives what the function gives.
    Finish(FunctionId),
    /// Calls a function that may be refused, and sets the variable if it is not.
    Attempt(FunctionId, VarId),
    /// Calls one of the user's actions, with the index of the instance if it takes one.
    Perform(usize, i64),
    /// Ends with this fault unless the condition holds.
    Require(Expr, usize),
    Return(Outcome),
    Mark(Mark),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Arm {
    pub(crate) labels: Vec<Expr>,
    pub(crate) body: Vec<Code>,
}

/// Does nothing, and says what the code around it stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mark {
    /// This trigger of the program has come.
    Trigger(usize),
    /// The line with this mark is taken.
    Line(i64),
    Comment(String),
}

#[derive(Clone, Default)]
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) comment: String,
    pub(crate) parameters: Vec<VarId>,
    pub(crate) locals: Vec<VarId>,
    pub(crate) body: Vec<Code>,
    /// It reads better written out where it is called.
    pub(crate) is_inline: bool,
}

/// Each calls only those before it.
#[derive(Clone, Default)]
pub(crate) struct Functions(pub(crate) Vec<Function>);

impl Functions {
    pub(crate) fn add(&mut self, function: Function) -> FunctionId {
        self.0.push(function);
        FunctionId(self.0.len() - 1)
    }

    /// By function: whether `test` holds of one of its statements, or of those that it calls.
    pub(crate) fn reaching(&self, test: impl Fn(&Code) -> bool) -> Vec<bool> {
        let mut found: Vec<bool> = Vec::new();
        for function in &self.0 {
            let has = |code: &Code| test(code) || code.callee().is_some_and(|callee| found[callee.0]);
            found.push(Code::all_in(&function.body).any(has));
        }
        found
    }
}

impl Index<FunctionId> for Functions {
    type Output = Function;
    fn index(&self, id: FunctionId) -> &Function {
        &self.0[id.0]
    }
}

impl Function {
    pub(crate) fn new(name: impl Into<String>, comment: impl Into<String>, body: Vec<Code>) -> Self {
        Self { name: name.into(), comment: comment.into(), body, ..Self::default() }
    }
}

impl Code {
    pub(crate) fn when(condition: Expr, body: Vec<Self>) -> Self {
        Self::If(condition, body, Vec::new())
    }

    pub(crate) fn set(variable: VarId, value: Expr) -> Self {
        Self::Assign(Expr::Var(variable), value)
    }

    pub(crate) fn callee(&self) -> Option<FunctionId> {
        match *self {
            Self::Call(id, _) | Self::Finish(id) | Self::Attempt(id, _) => Some(id),
            _ => None,
        }
    }

    /// The variable that the statement itself changes.
    pub(crate) fn target(&self) -> Option<VarId> {
        match *self {
            Self::Assign(Expr::Var(id) | Expr::Element(id, _), _) | Self::Attempt(_, id) => Some(id),
            _ => None,
        }
    }

    /// The expressions that the statement itself evaluates.
    pub(crate) fn reads(&self) -> Vec<&Expr> {
        match self {
            Self::Assign(target, value) => target.operands().chain([value]).collect(),
            Self::If(expr, ..) | Self::Switch(expr, ..) | Self::While(expr, _) | Self::Require(expr, _) => vec![expr],
            Self::Call(_, arguments) => arguments.iter().collect(),
            Self::Finish(_) | Self::Attempt(..) | Self::Perform(..) | Self::Return(_) | Self::Mark(_) => Vec::new(),
        }
    }

    pub(crate) fn bodies(&self) -> Vec<&[Self]> {
        match self {
            Self::If(_, then, otherwise) => vec![then, otherwise],
            Self::Switch(_, arms, otherwise) => arms.iter().map(|arm| &arm.body[..]).chain([&otherwise[..]]).collect(),
            Self::While(_, body) => vec![body],
            _ => Vec::new(),
        }
    }

    fn bodies_mut(&mut self) -> Vec<&mut Vec<Self>> {
        match self {
            Self::If(_, then, otherwise) => vec![then, otherwise],
            Self::Switch(_, arms, otherwise) => arms.iter_mut().map(|arm| &mut arm.body).chain([otherwise]).collect(),
            Self::While(_, body) => vec![body],
            _ => Vec::new(),
        }
    }

    /// Every statement of `body`, nested ones too, in order.
    pub(crate) fn all_in(body: &[Self]) -> impl Iterator<Item = &Self> {
        let mut stack = vec![body.iter()];
        std::iter::from_fn(move || {
            loop {
                if let Some(code) = stack.last_mut()?.next() {
                    stack.extend(code.bodies().into_iter().rev().map(<[Self]>::iter));
                    return Some(code);
                }
                stack.pop();
            }
        })
    }

    /// Replaces each statement of `body`, inner ones first, by those that `change` adds to the list that it is given.
    pub(crate) fn rewrite(body: &mut Vec<Self>, change: &mut dyn FnMut(Self, &mut Vec<Self>)) {
        for mut code in std::mem::take(body) {
            deeper(|| code.bodies_mut().into_iter().for_each(|inner| Self::rewrite(inner, change)));
            change(code, body);
        }
    }

    /// Whether no path gets to the end of `body`.
    pub(crate) fn ends(body: &[Self]) -> bool {
        match body.last() {
            Some(Self::Return(_) | Self::Finish(_) | Self::While(Expr::Bool(true), _)) => true,
            Some(last @ (Self::If(..) | Self::Switch(..))) => deeper(|| last.bodies().into_iter().all(Self::ends)),
            _ => false,
        }
    }
}

/// The variables that an expression reads.
pub(crate) fn variables_in(expr: &Expr) -> impl Iterator<Item = VarId> {
    expr.parts().filter_map(|part| if let Expr::Var(id) | Expr::Element(id, _) = part { Some(*id) } else { None })
}
