//! Lowers expressions. Effects become statements, in Java's order of evaluation, and what is left has none.

use itertools::Itertools;

use super::lower::{Lowered, Lowerer, Purpose, unsupported};
use super::{Action, Expr, Fault, Kind, Op};
use crate::analysis::java::literal::integer as literal;
use crate::analysis::java::shape::{self, changed_by};
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::{Attr, Node, Tag, deeper};

const OPERATORS: [(&str, Op); 19] = [
    ("+", Op::Add),
    ("-", Op::Sub),
    ("*", Op::Mul),
    ("/", Op::Div),
    ("%", Op::Rem),
    ("<<", Op::Shl),
    (">>", Op::Shr),
    (">>>", Op::Ushr),
    ("&", Op::And),
    ("|", Op::Or),
    ("^", Op::Xor),
    ("==", Op::Eq),
    ("!=", Op::Ne),
    ("<", Op::Lt),
    ("<=", Op::Le),
    (">", Op::Gt),
    (">=", Op::Ge),
    ("<==>", Op::Eq),
    ("<=!=>", Op::Ne),
];

fn null_type() -> Ty {
    Ty::named("null")
}

impl<'a> Lowerer<'a> {
    /// A value that later effects cannot change.
    pub(super) fn keep(&mut self, value: Expr) -> Expr {
        if value.value().is_some() {
            return value;
        }
        let variable = self.variable("value", value.ty.clone(), self.at, true);
        self.assign(variable, value);
        self.read(variable)
    }

    /// The values in a form that is cheap to repeat. JML must stay an expression, and is left as it is.
    pub(super) fn shared(&mut self, values: Vec<Expr>) -> Vec<Expr> {
        if self.claim.is_some() { values } else { values.into_iter().map(|value| self.keep(value)).collect() }
    }

    /// Lowers `next`. If it has effects, the `earlier` operands are evaluated before them.
    pub(super) fn after(&mut self, earlier: &mut [Expr], next: Node<'a>) -> Lowered<Expr> {
        let (effects, value) = self.collect(|lowerer| lowerer.expression(next))?;
        if !effects.is_empty() {
            earlier.iter_mut().for_each(|operand| *operand = self.keep(operand.clone()));
            self.out.extend(effects);
        }
        Ok(value)
    }

    pub(super) fn operands(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Lowered<Vec<Expr>> {
        let mut values = Vec::new();
        for node in nodes {
            let value = self.after(&mut values, node)?;
            values.push(value);
        }
        Ok(values)
    }

    /// A boolean that has been checked for faults.
    pub(super) fn condition(&mut self, node: Node<'a>) -> Lowered<Expr> {
        let value = self.typed(node, &Ty::Boolean)?;
        self.guard(&value);
        Ok(value)
    }

    fn typed(&mut self, node: Node<'a>, ty: &Ty) -> Lowered<Expr> {
        let value = self.expression(node)?;
        self.convert(value, ty, node)
    }

    pub(super) fn convert(&self, value: Expr, ty: &Ty, node: Node<'_>) -> Lowered<Expr> {
        if value.ty == *ty
            || value.ty.is_integral() && ty.is_integral()
            || value.ty == null_type() && value.value().is_some() && ty.is_reference()
        {
            return Ok(value.cast(ty));
        }
        unsupported(node, format!("a conversion from `{}` to `{ty}`", value.ty))
    }

    /// Gives a variable the value that it is declared with.
    pub(super) fn initialize(&mut self, variable: usize, value: Node<'a>) -> Lowered<()> {
        let ty = self.read(variable).ty;
        let value =
            if value.tag() == Tag::ArrayInitializer { self.listed_array(ty, value)? } else { self.typed(value, &ty)? };
        self.assign(variable, value);
        Ok(())
    }

    fn new_array(&mut self, ty: Ty, length: Expr, node: Node<'a>) -> Expr {
        self.guard(&length);
        if length.value().is_none_or(|length| length < 0) {
            self.emit(Action::Need(Fault::Size, length.clone().compare(Op::Ge, 0), node.place()));
        }
        let name = node.parent().and_then(|parent| parent.attr(Attr::Name)).unwrap_or("array");
        let array = self.variable(name, ty, node.id(), true);
        self.emit(Action::New(array, length));
        self.read(array)
    }

    fn listed_array(&mut self, ty: Ty, list: Node<'a>) -> Lowered<Expr> {
        let Some(element) = ty.element().cloned() else { return unsupported(list, "a list of values here") };
        let values = list.children().filter(|value| value.tag() != Tag::Comment).collect_vec();
        let array = self.new_array(ty, Expr::constant(Ty::Int, values.len() as i64), list);
        for (value, index) in values.into_iter().zip(0..) {
            let value = self.typed(value, &element)?;
            self.guard(&value);
            self.emit(Action::Store(array.clone(), Expr::constant(Ty::Int, index), value));
        }
        Ok(array)
    }

    pub(super) fn element(&mut self, array: Expr, index: Expr, node: Node<'a>) -> Lowered<Expr> {
        let Some(ty) = array.ty.element().cloned() else {
            return unsupported(node, "an element of what is not an array");
        };
        let fresh = self.number();
        let snapshot = self.is_old.then(|| *self.frame().snapshot.get_or_insert(fresh));
        Ok(Expr {
            place: node.place(),
            ..Expr::new(ty, Kind::Element(snapshot), vec![array, self.convert(index, &Ty::Int, node)?])
        })
    }

    /// An expression statement.
    pub(super) fn effect(&mut self, node: Node<'a>) -> Lowered<()> {
        match changed_by(node) {
            Some(target) => self.assignment(node, target, false).map(drop),
            None if node.tag() == Tag::Send => {
                self.call(node).map(|value| value.iter().for_each(|value| self.guard(value)))
            }
            None => self.discard(node),
        }
    }

    /// Evaluates a value that is only printed or thrown, and so may be text.
    pub(super) fn discard(&mut self, node: Node<'a>) -> Lowered<()> {
        match shape::unparenthesized(node) {
            text if text.tag() == Tag::LiteralString => Ok(()),
            sum if sum.tag() == Tag::BinaryExpr && sum.text(Attr::Op) == "+" => {
                sum.children().try_for_each(|part| deeper(|| self.discard(part)))
            }
            other => {
                let value = self.expression(other)?;
                self.guard(&value);
                // An enum may have a `toString` of its own.
                let has_methods = |name: &String| {
                    self.class_named(name, other)
                        .is_some_and(|class| class.subtree().any(|node| node.tag() == Tag::Method))
                };
                if matches!(&value.ty, Ty::Class(name) if has_methods(name)) {
                    unsupported(other, "the text of this enum")
                } else {
                    Ok(())
                }
            }
        }
    }

    fn assignment(&mut self, node: Node<'a>, target: Node<'a>, is_used: bool) -> Lowered<Expr> {
        let op = if node.tag() == Tag::UnaryExpr {
            &node.text(Attr::Op)[..1]
        } else {
            node.text(Attr::Op).trim_end_matches('=')
        };
        let place = self.expression(target)?;
        if !matches!(place.kind, Kind::Variable(_) | Kind::Element(None)) {
            return unsupported(target, "an assignment to this");
        }
        // The array and the index, then for a compound assignment the old value, come before the right side.
        let mut earlier = place.operands.iter().cloned().chain((!op.is_empty()).then(|| place.clone())).collect_vec();
        let right = match node.last().filter(|_| node.tag() == Tag::AssignmentExpr) {
            Some(right) => self.after(&mut earlier, right)?,
            None => Expr::constant(Ty::Int, 1),
        };
        let mut old = earlier.pop_if(|_| !op.is_empty());
        let is_post = is_used && node.flag(Attr::Post);
        if is_post {
            old = old.map(|old| self.keep(old));
        }
        let value = match old.clone() {
            Some(old) => self.operation(op, old, right, node)?,
            None => right,
        };
        let mut value = self.convert(value, &place.ty, node)?;
        earlier.iter().for_each(|operand| self.guard(operand));
        if is_used && !is_post {
            value = self.keep(value);
        }
        if let Kind::Variable(variable) = place.kind {
            self.assign(variable, value.clone());
        } else {
            self.guard(&value);
            self.guard(&Expr { operands: earlier.clone(), ..place });
            self.emit(Action::Store(earlier[0].clone(), earlier[1].clone(), value.clone()));
        }
        Ok(old.filter(|_| is_post).unwrap_or(value))
    }

    pub(super) fn operation(&self, spelling: &str, left: Expr, right: Expr, node: Node<'_>) -> Lowered<Expr> {
        let Some(&(_, op)) = OPERATORS.iter().find(|entry| entry.0 == spelling) else {
            return unsupported(node, format!("the operator `{spelling}`"));
        };
        let ty = match op {
            Op::Shl | Op::Shr | Op::Ushr if left.ty.is_integral() => left.ty.promoted(&Ty::Int),
            _ if left.ty.is_integral() => left.ty.promoted(&right.ty),
            Op::And | Op::Or | Op::Xor if left.ty == Ty::Boolean => Ty::Boolean,
            Op::Eq | Op::Ne if left.ty == null_type() => right.ty.clone(),
            Op::Eq | Op::Ne => left.ty.clone(),
            _ => return unsupported(node, format!("`{spelling}` on `{}`", left.ty)),
        };
        Ok(Expr { place: node.place(), ..self.convert(left, &ty, node)?.binary(op, self.convert(right, &ty, node)?) })
    }

    /// `condition ? then : otherwise`, where a side with no node is the constant `fixed`.
    fn choice(&mut self, condition: Expr, sides: [Option<Node<'a>>; 2], fixed: bool, node: Node<'a>) -> Lowered<Expr> {
        let [then, otherwise] = sides
            .map(|side| self.collect(|lowerer| side.map_or(Ok(Expr::truth(fixed)), |side| lowerer.expression(side))));
        let sides = [then?, otherwise?];
        let one = &sides[0].1;
        let other = &sides[1].1;
        // A constant that fits a narrower side does not change the value, only a type that nothing here depends on.
        let ty = match () {
            () if one.ty == other.ty || other.ty == null_type() => one.ty.clone(),
            () if one.ty.is_integral() => one.ty.promoted(&other.ty),
            () => other.ty.clone(),
        };
        if sides.iter().all(|(effects, _)| effects.is_empty()) {
            let [then, otherwise] = sides.map(|(_, value)| self.convert(value, &ty, node));
            return Ok(condition.choose(then?, otherwise?));
        }
        let result = self.variable("value", ty.clone(), node.id(), true);
        let [then, otherwise] = sides.map(|(effects, value)| {
            self.collect(|lowerer| {
                lowerer.out = effects;
                lowerer.convert(value, &ty, node).map(|value| lowerer.assign(result, value))
            })
        });
        self.guard(&condition);
        self.emit(Action::If(condition, then?.0, otherwise?.0));
        Ok(self.read(result))
    }

    pub(super) fn expression(&mut self, node: Node<'a>) -> Lowered<Expr> {
        deeper(|| self.lower_expression(node))
    }

    fn lower_expression(&mut self, node: Node<'a>) -> Lowered<Expr> {
        let first = node.first().unwrap_or(node);
        let last = node.last().unwrap_or(node);
        let op = node.text(Attr::Op);
        Ok(match node.tag() {
            _ if let Some(target) = changed_by(node) => self.assignment(node, target, true)?,
            _ if let Some((value, ty)) = literal(node) => Expr::constant(ty, value),
            Tag::LiteralBoolean => Expr::truth(node.flag(Attr::Value)),
            Tag::LiteralNull => Expr::constant(null_type(), 0),
            Tag::Paren | Tag::Base | Tag::Offset => self.expression(first)?,
            Tag::VarRef | Tag::VarSet | Tag::FieldAccess | Tag::FieldSet => self.name(node)?,
            Tag::ArrayRef => {
                let mut operands = self.operands([first, last])?;
                self.element(operands.remove(0), operands.remove(0), node)?
            }
            Tag::UnaryExpr if op == "!" => self.typed(first, &Ty::Boolean)?.negated(),
            Tag::UnaryExpr => {
                let value = self.expression(first)?;
                self.operation(
                    if op == "~" { "-" } else { op },
                    Expr::constant(Ty::Int, -i64::from(op == "~")),
                    value,
                    node,
                )?
            }
            Tag::BinaryExpr if matches!(op, "&&" | "||" | "==>" | "<==") => {
                let left = self.typed(first, &Ty::Boolean)?;
                match op {
                    "<==" => self.choice(left.negated(), [Some(last), None], false, node)?.negated(),
                    "||" => self.choice(left, [None, Some(last)], true, node)?,
                    _ => self.choice(left, [Some(last), None], op == "==>", node)?,
                }
            }
            Tag::BinaryExpr => {
                let mut operands = self.operands([first, last])?;
                // A model spells these out bit by bit, with a copy of each operand for each bit.
                let is_bitwise = |kind: Kind| {
                    matches!(kind, Kind::Binary(Op::And | Op::Or | Op::Xor | Op::Shl | Op::Shr | Op::Ushr))
                };
                if self.purpose == Purpose::Model
                    && matches!(op, "&" | "|" | "^" | "<<" | ">>" | ">>>")
                    && operands.iter().flat_map(Expr::parts).any(|part| is_bitwise(part.kind))
                {
                    operands = self.shared(operands);
                }
                self.operation(op, operands.remove(0), operands.remove(0), node)?
            }
            Tag::ConditionalExpr => {
                let condition = self.typed(first, &Ty::Boolean)?;
                self.choice(condition, [first.next(), Some(last)], false, node)?
            }
            Tag::CastExpr => {
                let ty = self.supported(Ty::of(first), node)?;
                self.typed(last, &ty)?
            }
            Tag::NewArray => {
                let ty = self
                    .supported(Ty::of(first).map(|ty| ty.nested(node.integer(Attr::Dimensions).unwrap_or(1))), node)?;
                match node.child(Tag::DimExpr).and_then(Node::last) {
                    Some(length) => self.typed(length, &Ty::Int).map(|length| self.new_array(ty, length, node))?,
                    None => self.listed_array(ty, last)?,
                }
            }
            Tag::Send if !self.is_old || self.is_math(node) => {
                self.call(node)?.map_or_else(|| unsupported(node, "the value of this call"), Ok)?
            }
            Tag::SwitchExpr => self.switch_value(node)?,
            Tag::OldExpr if self.claim.is_some() => {
                let outer = std::mem::replace(&mut self.is_old, true);
                let value = self.expression(first);
                self.is_old = outer;
                value?
            }
            Tag::ResultRef if self.claim == Some(Claim::Ensures) => {
                let frame = self.frame();
                let result = frame.results.get(&frame.routine.id()).copied();
                result
                    .map_or_else(|| unsupported(node, "`\\result` of a void method"), |result| Ok(self.read(result)))?
            }
            Tag::QuantifiedExpr => self.quantified(node)?,
            Tag::LiteralNumber => return unsupported(node, "floating point"),
            Tag::LiteralString => return unsupported(node, "a string"),
            Tag::New => return unsupported(node, "a new object"),
            Tag::Lambda | Tag::MethodRef => return unsupported(node, "a function as a value"),
            _ => return unsupported(node, format!("`{}`", text_of(node))),
        })
    }

    fn quantified(&mut self, node: Node<'a>) -> Lowered<Expr> {
        let is_all = node.text(Attr::Op) == "forall";
        if !is_all && node.text(Attr::Op) != "exists" {
            return unsupported(node, "this quantifier");
        }
        let mut variables = Vec::new();
        for formal in shape::parameters(node) {
            let Some(ty) = Ty::declared(formal).filter(Ty::is_integral) else {
                return unsupported(formal, "a quantifier over what is not an integer");
            };
            let variable = self.variable(formal.text(Attr::Name), ty, formal.id(), true);
            self.frame().locals.insert(formal.id(), variable);
            variables.push(variable);
        }
        let (effects, value) = self.collect(|lowerer| {
            let parts: Vec<Expr> =
                node.children().skip(1).map(|part| lowerer.typed(part, &Ty::Boolean)).try_collect()?;
            let mut body =
                parts.into_iter().reduce(if is_all { Expr::implies } else { Expr::and }).unwrap_or(Expr::truth(is_all));
            let ends = shape::quantifier_ends(node).unwrap_or_default();
            for (index, &variable) in variables.iter().enumerate().rev() {
                let mut operands = vec![body];
                for &(end, _) in ends.get(index).into_iter().flatten() {
                    operands.push(lowerer.expression(end)?);
                }
                body = Expr {
                    place: node.place(),
                    ..Expr::new(Ty::Boolean, Kind::Quantified(is_all, variable), operands)
                };
            }
            Ok(body)
        })?;
        if effects.is_empty() { Ok(value) } else { unsupported(node, "a call inside a quantifier") }
    }
}
