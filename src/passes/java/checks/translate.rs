//! The Java for an expression of JML.

use itertools::Itertools;

use super::Checker;
use crate::analysis::java::points::{RESULT, THROWN};
use crate::analysis::java::ty::Ty;
use crate::analysis::java::{ranges, shape};
use crate::diagnostic::Result;
use crate::ir::javaml::annotation::{Builtin, Math};
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::operator::Typing;
use crate::ir::view::{self, BinaryOp, Expr, QuantifiedExprOp, UnaryOp, Var, View};
use crate::ir::{Node, NodeId, Tag, deeper};
use crate::passes::java::edit::{expression, ids, statements};

const BIG: &str = "java.math.BigInteger";

/// Where and how an expression is read.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) routine: Option<NodeId>,
    /// A parameter means its value on entry.
    pub(super) is_at_exit: bool,
    /// Under an `\old` that is worked out late, from copies of its variables and arrays.
    pub(super) is_old: bool,
    /// The code itself runs on entry.
    pub(super) is_on_entry: bool,
    pub(super) math: Math,
}

impl Checker<'_> {
    /// Why an expression of a claim cannot be checked.
    pub(super) fn obstacle(
        &self,
        root: Node<'_>,
        claim: Option<Claim>,
        routine: Option<Node<'_>>,
    ) -> Option<&'static str> {
        let is_bounded = |formal: view::FormalArgument<'_>| {
            Ty::declared(Var::FormalArgument(formal)).is_some_and(|ty| ty.bounds().is_some())
        };
        root.descendants().find_map(|part| match part {
            Expr::QuantifiedExpr(own) if !shape::parameters(own.node()).all(is_bounded) => {
                Some("it quantifies over what is not one of Java's integers")
            }
            Expr::QuantifiedExpr(own) if ranges::quantifier_ends(own).is_none() => {
                Some("a quantifier's range does not give both ends")
            }
            Expr::QuantifiedExpr(own) if !self.flow.primitives.contains_key(&own.node_id()) => {
                Some("the type of what it adds up is not sure")
            }
            Expr::OldExpr(_) if routine.is_none() || claim == Some(Claim::Requires) => {
                Some("`\\old` has no meaning here")
            }
            Expr::OldExpr(old)
                if !self.is_simple(old.node()) && old.node().subtree().any(|name| self.is_local(name, old.node())) =>
            {
                Some("`\\old` of this expression cannot be kept")
            }
            Expr::ResultRef(_) if claim != Some(Claim::Ensures) || routine.and_then(Ty::result).is_none() => {
                Some("`\\result` has no meaning here")
            }
            Expr::VarRef(name)
                if name.name().starts_with('\\') && Builtin::of(name.name()) != Some(Builtin::Exception) =>
            {
                Some("it has a word of JML that Java cannot say")
            }
            Expr::Send(call)
                if call.message().starts_with('\\')
                    && !Builtin::of(call.message()).is_some_and(Builtin::is_transparent) =>
            {
                Some("it has a word of JML that Java cannot say")
            }
            _ => None,
        })
    }

    /// Whether a name is that of a local or quantified variable from outside `old`, which has no value on entry.
    fn is_local(&self, name: Node<'_>, old: Node<'_>) -> bool {
        let is_bound = |variable: Node<'_>| {
            variable.parent().and_then(Node::parent).is_some_and(|outer| outer.tag() == Tag::QuantifiedExpr)
        };
        let variable = self.flow.declaration(name).map(View::node);
        variable.is_some_and(|variable| {
            variable.tag() == Tag::LocalVariable || is_bound(variable) && !shape::is_within(variable, old)
        })
    }

    /// Whether `\old` of an expression can be worked out late.
    fn is_simple(&self, old: Node<'_>) -> bool {
        let is_known = |node: Node<'_>| self.flow.declaration(node).is_some();
        old.subtree().all(|node| match node.view() {
            Some(Expr::VarRef(_)) => {
                is_known(node) || node.parent().is_some_and(|outer| self.flow.constants.contains(&outer.id()))
            }
            Some(Expr::FieldAccess(access)) => {
                is_known(node) && node.child(Tag::This).is_some()
                    || access.field() == "length"
                    || self.flow.constants.contains(&node.id())
            }
            Some(Expr::ArrayRef(element)) => is_known(element.base().expr().node()),
            Some(Expr::Send(call)) => {
                Builtin::of(call.message()).is_some()
                    || call.target().is_some_and(|target| self.flow.texts.contains(&target.expr().node_id()))
            }
            Some(Expr::New(_) | Expr::NewArray(_)) => false,
            _ => true,
        })
    }

    fn fill(&mut self, template: &str, holes: &[NodeId], at: NodeId) -> Result<NodeId> {
        expression(self.ir, template, holes, self.ir.node(at).place())
    }

    fn integer_type(&self, id: NodeId) -> Option<&Ty> {
        self.flow.primitives.get(&id).filter(|ty| ty.is_integral())
    }

    /// The operator and the operands of integer arithmetic. A negation has one operand.
    fn arithmetic(&self, id: NodeId) -> Option<(&'static str, Vec<NodeId>)> {
        let node = self.ir.node(id);
        let method = match node.view().filter(|_| self.integer_type(id).is_some())? {
            Expr::BinaryExpr(binary) => match binary.op() {
                BinaryOp::Add => "add",
                BinaryOp::Sub => "subtract",
                BinaryOp::Mul => "multiply",
                BinaryOp::Div => "divide",
                BinaryOp::Rem => "remainder",
                _ => return None,
            },
            Expr::UnaryExpr(unary)
                if unary.op() == UnaryOp::Minus && unary.operand().node().tag() != Tag::LiteralNumber =>
            {
                "negate"
            }
            Expr::UnaryExpr(unary) if unary.op() == UnaryOp::Complement => "not",
            _ => return None,
        };
        Some((method, ids(node.children())))
    }

    /// Whether the value of an integer expression may be past its type.
    fn is_unbounded(&self, id: NodeId, math: Math) -> bool {
        let is_own = |part: Node<'_>| {
            part.view().is_some_and(|call: view::Send<'_>| {
                matches!(Builtin::of(call.message()), Some(Builtin::Math(Math::Bigint | Math::Safe)))
            })
        };
        let has_big_parts = || {
            self.ir
                .node(id)
                .subtree()
                .any(|part| is_own(part) || self.flow.primitives.get(&part.id()) == Some(&Ty::Big))
        };
        self.integer_type(id).is_some() && (math != Math::Java || has_big_parts())
    }

    /// An integer as a `BigInteger`.
    pub(super) fn big(&mut self, id: NodeId, reading: Reading) -> Result<NodeId> {
        let node = self.ir.node(id);
        let is_exact = reading.math != Math::Java || self.integer_type(id) == Some(&Ty::Big);
        let parts = ids(node.views::<Expr<'_>>().map(View::node));
        if let Some((method, operands)) = self.arithmetic(id).filter(|_| is_exact) {
            let holes: Vec<NodeId> =
                operands.into_iter().map(|operand| deeper(|| self.big(operand, reading))).try_collect()?;
            return self.fill(&format!("$$0.{method}({})", if holes.len() == 2 { "$$1" } else { "" }), &holes, id);
        }
        match node.view() {
            Some(Expr::Paren(_)) => self.big(parts[0], reading),
            Some(Expr::UnaryExpr(unary)) if unary.op() == UnaryOp::Plus => self.big(parts[0], reading),
            Some(Expr::CastExpr(_)) if self.integer_type(id) == Some(&Ty::Big) => self.big(parts[0], reading),
            Some(Expr::ConditionalExpr(_)) => {
                let holes = [self.java(parts[0], reading)?, self.big(parts[1], reading)?, self.big(parts[2], reading)?];
                self.fill("$$0 ? $$1 : $$2", &holes, id)
            }
            Some(Expr::OldExpr(_)) => self.old(id, parts[0], reading, Self::big),
            Some(Expr::Send(call)) if let Some((inner, reading)) = unwrapped(call, reading) => self.big(inner, reading),
            Some(Expr::QuantifiedExpr(_)) if is_exact => self.quantifier(id, reading),
            _ => self.plain(id, reading).and_then(|value| self.fill(&format!("{BIG}.valueOf($$0)"), &[value], id)),
        }
    }

    /// The expression, of the type that Java gives it. An unbounded value that does not fit that type throws.
    pub(super) fn java(&mut self, id: NodeId, reading: Reading) -> Result<NodeId> {
        let is_computed = self.arithmetic(id).is_some() || self.ir.node(id).tag() == Tag::QuantifiedExpr;
        match self.integer_type(id).cloned() {
            Some(ty)
                if is_computed && reading.math != Math::Java
                    || ty == Ty::Big && self.ir.node(id).tag() != Tag::VarRef =>
            {
                let value = self.big(id, reading)?;
                self.fill(if ty == Ty::Int { "$$0.intValueExact()" } else { "$$0.longValueExact()" }, &[value], id)
            }
            _ => deeper(|| self.plain(id, reading)),
        }
    }

    fn plain(&mut self, id: NodeId, reading: Reading) -> Result<NodeId> {
        let node = self.ir.node(id);
        let parts = ids(node.views::<Expr<'_>>().map(View::node));
        let variable = self.flow.declaration(node).filter(|_| !self.is_local(node, node));
        let is_changed = |variable: Var<'_>| {
            matches!(variable, Var::FormalArgument(_)) && self.flow.assigned.contains(&variable.node_id())
        };
        if let Some(variable) =
            variable.filter(|&variable| reading.is_old || reading.is_at_exit && is_changed(variable))
        {
            let is_copied = reading.is_old
                && node.parent().is_some_and(|outer| outer.tag() == Tag::Base)
                && Ty::declared(variable).is_some();
            let key = format!("{} {is_copied}", text_of(node));
            let holes = [self.ir.duplicate(id), self.ir.duplicate(id)];
            let value = self.fill(if is_copied { "$$0 == null ? null : $$1.clone()" } else { "$$0" }, &holes, id)?;
            return self.keep(reading, key, value);
        }
        let is_own_field = |variable: Var<'_>| {
            let class = variable.node().parent().map(Node::id);
            matches!(variable, Var::Field(_))
                && class == shape::class_of(node).map(Node::id)
                && !shape::is_static(variable.node())
        };
        let template = match node.view() {
            Some(Expr::OldExpr(_)) => return self.old(id, parts[0], reading, Self::java),
            Some(Expr::Send(call)) if let Some((inner, reading)) = unwrapped(call, reading) => {
                return self.java(inner, reading);
            }
            Some(Expr::ResultRef(_)) => RESULT,
            // An invariant is checked in each method, where a parameter may hide the field.
            Some(Expr::VarRef(name)) if reading.routine.is_none() && variable.is_some_and(is_own_field) => {
                &format!("this.{}", name.name())
            }
            Some(Expr::VarRef(name)) if Builtin::of(name.name()) == Some(Builtin::Exception) => {
                &format!("(java.lang.Throwable) {THROWN}")
            }
            Some(Expr::QuantifiedExpr(_)) => {
                let value = self.quantifier(id, reading)?;
                let narrowing = self.integer_type(id).map_or(String::new(), |ty| format!(".{ty}Value()"));
                return self.fill(&format!("$$0{narrowing}"), &[value], id);
            }
            Some(Expr::CastExpr(_))
                if let Some(ty) =
                    self.integer_type(id).cloned().filter(|_| self.is_unbounded(parts[0], reading.math)) =>
            {
                return self
                    .big(parts[0], reading)
                    .and_then(|value| self.fill(&format!("({ty}) $$0.longValue()"), &[value], id));
            }
            Some(Expr::BinaryExpr(binary)) => match binary.op() {
                BinaryOp::Implies => "!$$0 || $$1",
                BinaryOp::Follows => "$$0 || !$$1",
                BinaryOp::Iff => "$$0 == $$1",
                BinaryOp::Differs => "$$0 != $$1",
                op if matches!(op.typing(), Typing::Order | Typing::Equality)
                    && self.compares_unbounded(&parts, reading.math) =>
                {
                    let holes = [self.big(parts[0], reading)?, self.big(parts[1], reading)?];
                    return self.fill(&format!("$$0.compareTo($$1) {op} 0"), &holes, id);
                }
                _ => return self.copy(id, reading),
            },
            _ => return self.copy(id, reading),
        };
        let holes: Vec<NodeId> = parts.into_iter().map(|part| self.java(part, reading)).try_collect()?;
        self.fill(template, &holes, id)
    }

    fn compares_unbounded(&self, sides: &[NodeId], math: Math) -> bool {
        sides.iter().all(|&side| self.integer_type(side).is_some())
            && sides.iter().any(|&side| self.is_unbounded(side, math))
    }

    /// A node as it is, over the Java for its children.
    fn copy(&mut self, id: NodeId, reading: Reading) -> Result<NodeId> {
        let node = self.ir.node(id);
        let attrs = node.attrs().map(|(name, value)| (name, value.to_owned())).collect_vec();
        let tag = node.tag();
        let place = node.place();
        let children: Vec<NodeId> =
            ids(node.children()).into_iter().map(|child| self.java(child, reading)).try_collect()?;
        Ok(self.ir.add(tag, place, &attrs.iter().map(|(name, value)| (*name, &**value)).collect_vec(), children))
    }

    fn old(
        &mut self,
        old: NodeId,
        inner: NodeId,
        reading: Reading,
        translate: fn(&mut Self, NodeId, Reading) -> Result<NodeId>,
    ) -> Result<NodeId> {
        if reading.is_on_entry || self.is_simple(self.ir.node(old)) {
            return translate(self, inner, Reading { is_old: !reading.is_on_entry, ..reading });
        }
        let value = translate(self, inner, Reading { is_on_entry: true, is_old: false, is_at_exit: false, ..reading })?;
        let Some(routine) = reading.routine else { return Ok(value) };
        let ty = self.flow.primitives.get(&inner).filter(|ty| **ty != Ty::Big && reading.math == Math::Java).cloned();
        let is_part = self.ir.node(inner).tag() == Tag::FieldAccess;
        let place = self.ir.node(routine).place();
        // The clause may be for calls in which this does not throw, and the others must still be able to start.
        let value = match (ty, self.ir.node(inner).first().map(Node::id)) {
            (Some(ty), _) => {
                let nothing = if ty == Ty::Boolean { "false".to_owned() } else { format!("({ty}) 0") };
                let text = format!(
                    "switch (0) {{ default -> {{ try {{ yield $$0; }} catch (java.lang.RuntimeException $undefined) {{ yield {nothing}; }} }} }}"
                );
                expression(self.ir, &text, &[value], place)?
            }
            (None, Some(object)) if is_part && self.flow.declaration(self.ir.node(object)).is_some() => {
                let object = self.ir.duplicate(object);
                expression(self.ir, "$$0 == null ? null : $$1", &[object, value], place)?
            }
            (None, _) => value,
        };
        self.keep(reading, format!("{old:?} {value:?}"), value)
    }

    /// A name for the value that the Java `value` has on entry to the method.
    fn keep(&mut self, reading: Reading, key: String, value: NodeId) -> Result<NodeId> {
        let Some(routine) = reading.routine else { return Ok(value) };
        let place = self.ir.node(routine).place();
        if !self.olds.entry(routine).or_default().contains_key(&key) {
            let name = self.temporary("old");
            let declaration = statements(self.ir, &format!("final var {name} = $$0;"), &[value], place)?[0];
            self.olds[&routine].insert(key.clone(), (name, declaration));
        }
        expression(self.ir, &self.olds[&routine][&key].0, &[], place)
    }

    /// A lambda could not read the loop's variables, so the search is a `switch` expression. A sum is a `BigInteger`.
    fn quantifier(&mut self, id: NodeId, reading: Reading) -> Result<NodeId> {
        let quantifier: view::QuantifiedExpr<'_> = self.ir.node(id).view().expect("the node is a quantifier");
        let op = quantifier.op();
        let ends = ranges::quantifier_ends(quantifier).expect("a quantifier without ends is an obstacle");
        let ends = ends.into_iter().map(|ends| ends.map(|end| (end.value.node_id(), end.offset))).collect_vec();
        let declared = |formal: view::FormalArgument<'_>| {
            Some((formal.name().to_owned(), Ty::declared(Var::FormalArgument(formal))?))
        };
        let variables = shape::parameters(quantifier.node()).filter_map(declared).collect_vec();
        let range = quantifier.range().map(View::node_id);
        let body = quantifier.body().node_id();
        let all = self.temporary("all");
        let (least, most) = self.integer_type(id).and_then(Ty::bounds).unwrap_or((i64::MIN, i64::MAX));
        let fold = |first: i64, method: &str| {
            (format!("{BIG} {all} = {BIG}.valueOf({first}L);"), format!("{all} = {all}.{method}($$1);"), all.clone())
        };
        let (start, step, end) = match op {
            QuantifiedExprOp::Forall => (String::new(), "if (!$$1) yield false;".to_owned(), "true".to_owned()),
            QuantifiedExprOp::Exists => (String::new(), "if ($$1) yield true;".to_owned(), "false".to_owned()),
            QuantifiedExprOp::Sum | QuantifiedExprOp::NumOf => fold(0, "add"),
            QuantifiedExprOp::Product => fold(1, "multiply"),
            QuantifiedExprOp::Max => fold(least, "max"),
            QuantifiedExprOp::Min => fold(most, "min"),
        };
        let range = match range {
            Some(range) => self.java(range, reading)?,
            None => self.fill("true", &[], id)?,
        };
        let body = match op {
            QuantifiedExprOp::Forall | QuantifiedExprOp::Exists => self.java(body, reading)?,
            QuantifiedExprOp::NumOf => self
                .java(body, reading)
                .and_then(|test| self.fill(&format!("{BIG}.valueOf($$0 ? 1 : 0)"), &[test], id))?,
            QuantifiedExprOp::Sum | QuantifiedExprOp::Product | QuantifiedExprOp::Max | QuantifiedExprOp::Min => {
                self.big(body, reading)?
            }
        };
        let mut holes = vec![range, body];
        let mut loops = String::new();
        for ((name, ty), [low, high]) in variables.iter().zip(ends) {
            let counter = self.temporary("at");
            let (least, most) = ty.bounds().unwrap_or((i64::MIN, i64::MAX));
            let first = format!("java.lang.Math.max($${} + {}L, {least}L)", holes.len(), low.1);
            let last = format!("java.lang.Math.min($${} + {}L, {most}L)", holes.len() + 1, high.1);
            holes.extend([self.java(low.0, reading)?, self.java(high.0, reading)?]);
            loops += &format!(
                "for (long {counter} = {first}; {counter} <= {last}; {counter}++) {{ {ty} {name} = ({ty}) {counter};"
            );
        }
        let closers = "}".repeat(variables.len());
        self.fill(
            &format!("switch (0) {{ default -> {{ {start} {loops} if ($$0) {step} {closers} yield {end}; }} }}"),
            &holes,
            id,
        )
    }
}

/// What is inside a word of JML that only says how to read it.
fn unwrapped(call: view::Send<'_>, reading: Reading) -> Option<(NodeId, Reading)> {
    let builtin = Builtin::of(call.message()).filter(|builtin| builtin.is_transparent())?;
    let math = if let Builtin::Math(math) = builtin { math } else { reading.math };
    Some((shape::arguments(call.node()).next()?.node_id(), Reading { math, ..reading }))
}
