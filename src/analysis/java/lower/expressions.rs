//! Lowers expressions. Effects become statements, in Java's order of evaluation, and what is left has none.

use itertools::Itertools;

use super::values::Typed;
use super::{Context, Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::answer::Answer;
use crate::analysis::java::program::{Action, Expr, Fault, Kind};
use crate::analysis::java::resolve::Type;
use crate::analysis::java::ty::Ty;
use crate::analysis::java::{literal, real, shape};
use crate::ir::javaml::annotation::Builtin;
use crate::ir::operator::Typing;
use crate::ir::view::{
    self, BinaryOp, Expr as Source, FieldAccessOwner, InstanceofTestAgainst, Pattern, UnaryOp, Var, View,
    expr_of_model, expr_of_tables,
};
use crate::ir::{Node, deeper};

/// One side of a choice.
type Side<'s, 'a, 'r> = &'s dyn Fn(&mut Lowerer<'a, 'r>) -> Lowered<Expr>;

impl<'a, 'r> Lowerer<'a, 'r> {
    /// Lowers what comes next. If it has effects, the `earlier` operands are evaluated before them.
    pub(super) fn after<T>(&mut self, earlier: &mut [Expr], next: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let outer = std::mem::take(&mut self.out);
        let value = next(self);
        let effects = std::mem::replace(&mut self.out, outer);
        // What only tells more of the heap changes no operand, and must not make a claim's operands into statements.
        if !effects.iter().all(|statement| matches!(statement.action, Action::Assume(_))) {
            earlier.iter_mut().for_each(|operand| *operand = self.keep(operand.clone()));
        }
        self.out.extend(effects);
        value
    }

    /// Evaluates `earlier`, and then each of `nodes`.
    pub(super) fn operands<T>(
        &mut self,
        earlier: &mut [Expr],
        nodes: impl IntoIterator<Item = T>,
        mut lower: impl FnMut(&mut Self, T) -> Lowered<Expr>,
    ) -> Lowered<Vec<Expr>> {
        let mut values = earlier.to_vec();
        for node in nodes {
            let value = self.after(&mut values, |lowerer| lower(lowerer, node))?;
            values.push(value);
        }
        let own = values.split_off(earlier.len());
        earlier.clone_from_slice(&values);
        Ok(own)
    }

    pub(super) fn value_as(&mut self, expr: Source<'a>, ty: &Type) -> Lowered<Expr> {
        let value = self.expression(expr)?;
        let own = self.resolver.type_of(expr);
        match ty {
            // An unbounded value that is used as an index or an argument must be one.
            Type::Primitive(ty) if value.ty == Ty::Big && ty.is_integral() => Ok(super::values::fitted(value, ty)),
            _ => self.convert(value, &own, ty, expr.node()),
        }
    }

    pub(super) fn typed(&mut self, expr: Source<'a>) -> Lowered<Typed> {
        Ok((self.expression(expr)?, self.resolver.type_of(expr)))
    }

    /// The object that a member is taken from.
    pub(super) fn object(&mut self, owner: Source<'a>) -> Lowered<Expr> {
        match shape::unparenthesized(owner.node()).view() {
            Some(Source::This(_) | Source::Super(_)) => self.this(owner.node()),
            _ => self.expression(owner).map(|object| object.cast(&Ty::Object)),
        }
    }

    fn this(&mut self, node: Node<'a>) -> Lowered<Expr> {
        self.frame().this.clone().map_or_else(|| unsupported(node, "`this` here"), Ok)
    }

    /// A boolean that has been checked for faults.
    pub(super) fn condition(&mut self, expr: Source<'a>) -> Lowered<Expr> {
        let value = self.value_as(expr, &Type::BOOLEAN)?;
        self.guard(&value);
        Ok(value)
    }

    /// Evaluates an expression whose value is not used. Even a model takes text here.
    pub(super) fn discard(&mut self, expr: Source<'a>) -> Lowered<()> {
        let value = match expr {
            Source::Paren(paren) => return deeper(|| self.discard(paren.expr())),
            Source::LiteralString(_) | Source::This(_) | Source::Super(_) => None,
            Source::BinaryExpr(sum)
                if sum.op() == BinaryOp::Add && self.resolver.type_of(expr) == self.resolver.string() =>
            {
                let sides = [sum.left(), sum.right()];
                // Releases of javac differ on whether the left side becomes text before the right one is evaluated.
                for side in sides {
                    deeper(|| self.discard(side))?;
                    self.stringify(&self.resolver.type_of(side), side.node())?;
                }
                return self.stringify(&self.resolver.type_of(sum.left()), sum.left().node());
            }
            Source::AssignmentExpr(own) => {
                return self.assignment(expr.node(), own.op().binary(), Some(own.value()), false).map(drop);
            }
            Source::UnaryExpr(own) if own.op().assigns() => {
                return self.assignment(expr.node(), Some(step_of(own.op())), None, false).map(drop);
            }
            Source::Send(call) if Builtin::of(call.message()).is_none() => self.call(call)?,
            _ => Some(self.expression(expr)?),
        };
        value.iter().for_each(|value| self.guard(value));
        Ok(())
    }

    /// Evaluates what is handed to code that is not written out.
    pub(super) fn discard_all(&mut self, exprs: impl IntoIterator<Item = Source<'a>>) -> Lowered<()> {
        exprs.into_iter().try_for_each(|expr| {
            self.summary.leaks |= matches!(expr, Source::This(_));
            self.discard(expr)
        })
    }

    pub(super) fn choice(&mut self, condition: Expr, sides: [Side<'_, 'a, 'r>; 2]) -> Lowered<Expr> {
        let (then_effects, then) = self.collect(sides[0])?;
        let (otherwise_effects, otherwise) = self.collect(sides[1])?;
        let ty = if otherwise.ty == Ty::Big { Ty::Big } else { then.ty.clone() };
        if then_effects.is_empty() && otherwise_effects.is_empty() {
            return Ok(condition.choose(then.cast(&ty), otherwise.cast(&ty)));
        }
        let result = self.temporary(ty.clone());
        let [then, otherwise] = [(then_effects, then), (otherwise_effects, otherwise)].map(|(effects, value)| {
            self.collect(|lowerer| {
                lowerer.out = effects;
                lowerer.assign(result, value.cast(&ty));
                Ok(())
            })
        });
        self.guard(&condition);
        self.emit(Action::If(condition, then?.0, otherwise?.0));
        Ok(self.read(result))
    }

    pub(super) fn expression(&mut self, expr: Source<'a>) -> Lowered<Expr> {
        deeper(|| self.lower_expression(expr))
    }

    fn lower_expression(&mut self, expr: Source<'a>) -> Lowered<Expr> {
        let node = expr.node();
        match expr {
            Source::LiteralNumber(_) | Source::LiteralChar(_) if let Some((value, ty)) = literal::integer(node) => {
                // Only `-2147483648` and its `long` peer come out negative in decimal; unbounded, they must not.
                let is_negated = value < 0
                    && node
                        .view()
                        .is_some_and(|number: view::LiteralNumber<'_>| !number.value().starts_with(['0', '-']));
                let is_unbounded = is_negated && self.context.math != Default::default();
                Ok(if is_unbounded {
                    Expr::constant(Ty::Big, 0).binary(BinaryOp::Sub, Expr::constant(Ty::Big, value))
                } else {
                    Expr::constant(ty, value)
                })
            }
            Source::LiteralNumber(number) if literal::number_type(number).is_real() => {
                let ty = literal::number_type(number);
                match real::of_literal(number.value(), &ty) {
                    Some(rank) => self.real(rank, ty, node),
                    None => self.apply(number.value(), ty, Vec::new(), node, "floating point in hexadecimal"),
                }
            }
            Source::LiteralNumber(_) | Source::LiteralChar(_) => {
                unsupported(node, "a literal that does not fit its type")
            }
            Source::LiteralBoolean(truth) => Ok(Expr::truth(truth.value())),
            Source::LiteralNull(_) => Ok(Expr::null()),
            Source::LiteralString(string) => match literal::code_units(string.value()).filter(|_| !string.text_block())
            {
                Some(units) => {
                    self.beyond_models(node, "a string")?;
                    Ok(Expr::new(Ty::Text, Kind::Text(self.program.texts.insert_full(units).0), Vec::new()))
                }
                None => self.arbitrary_object(Ty::Text, node, "a text block"),
            },
            Source::This(_) | Source::Super(_) => {
                self.summary.leaks = true;
                let ty = self.ty(&self.resolver.type_of(expr), node)?;
                Ok(self.this(node)?.cast(&ty))
            }
            Source::Paren(paren) => self.expression(paren.expr()),
            Source::VarRef(name) if let Some(builtin) = Builtin::of(name.name()) => self.builtin_value(builtin, node),
            Source::VarRef(name) if name.name().starts_with('\\') => {
                unsupported(node, format_args!("`{}`", name.name()))
            }
            Source::FieldAccess(access)
                if let FieldAccessOwner::Type(ty) = access.owner()
                    && matches!(access.field(), "class" | "this" | "super") =>
            {
                let held = self.ty(&self.resolver.type_of(expr), node)?;
                match self.resolver.written_type(ty).class().filter(|_| access.field() != "class") {
                    Some(class) if self.resolver[class].is_interface && access.field() == "super" => self.this(node),
                    Some(class) => self.enclosing_object(class, node).map(|object| object.cast(&held)),
                    None => self.arbitrary_object(held, node, "this class"),
                }
            }
            Source::VarRef(_) | Source::FieldAccess(_) => self.name(node),
            Source::ArrayRef(element) => self.array_element(element),
            Source::UnaryExpr(unary) => self.unary(unary),
            Source::BinaryExpr(binary) => self.binary(binary),
            Source::AssignmentExpr(own) => self.assignment(node, own.op().binary(), Some(own.value()), true),
            Source::ConditionalExpr(choice) => {
                let ty = self.resolver.type_of(expr);
                let condition = self.value_as(choice.condition(), &Type::BOOLEAN)?;
                let side = |lowerer: &mut Self, side: Source<'a>| match &ty {
                    Type::Primitive(ty) => {
                        lowerer.typed(side).and_then(|typed| lowerer.promote(typed, ty, side.node()))
                    }
                    _ => lowerer.value_as(side, &ty),
                };
                self.choice(
                    condition,
                    [&|lowerer| side(lowerer, choice.then()), &|lowerer| side(lowerer, choice.otherwise())],
                )
            }
            Source::CastExpr(cast) => self.cast(cast),
            Source::InstanceofTest(test) => {
                let typed = self.typed(test.operand())?;
                match test.against() {
                    InstanceofTestAgainst::Type(ty) => self.is_instance(typed, &self.resolver.written_type(ty), node),
                    InstanceofTestAgainst::Pattern(pattern) => self.matches(typed, pattern),
                }
            }
            Source::New(new) => self.new_object(new),
            Source::NewArray(array) => {
                let ty = self.resolver.type_of(expr);
                if let Some(list) = array.array_initializer() {
                    return self.initial_value(view::Initializer::ArrayInitializer(list), &ty);
                }
                let lengths = self
                    .operands(&mut [], array.dim_exprs(), |lowerer, size| lowerer.value_as(size.expr(), &Type::INT))?;
                self.new_array(&ty, lengths, node)
            }
            Source::Send(call) if let Some(builtin) = Builtin::of(call.message()) => self.builtin_call(builtin, call),
            Source::Send(call) if call.message().starts_with('\\') => {
                unsupported(node, format_args!("`{}`", call.message()))
            }
            Source::Send(call) => self.call(call)?.map_or_else(|| unsupported(node, "the value of this call"), Ok),
            Source::SwitchExpr(switch) => self.switch_value(switch),
            Source::Lambda(_) | Source::MethodRef(_) => {
                self.summary.leaks = true;
                let function = self.arbitrary_object(Ty::Object, node, "a function as a value")?;
                // Before `::`, a name may be that of a class, or of a static field whose class is yet to be initialized.
                for owner in node.views::<Source<'a>>().filter(|_| matches!(expr, Source::MethodRef(_))) {
                    if !matches!(self.resolver.meaning(owner.node()), crate::analysis::java::resolve::Meaning::Class(_))
                    {
                        self.discard(owner)?;
                        self.may_throw(node, "this reference to a method")?;
                    }
                }
                Ok(function)
            }
            Source::QuantifiedExpr(quantifier) => self.quantified(quantifier),
            Source::OldExpr(old) if self.context.claim.is_some() => {
                let (effects, value) = self
                    .within(Context { old: Some(self.frames.len() - 1), ..self.context }, |lowerer| {
                        lowerer.collect(|lowerer| lowerer.expression(old.expr()))
                    })?;
                if effects.is_empty() {
                    Ok(value)
                } else {
                    unsupported(node, "`\\old` of what is not a plain expression")
                }
            }
            Source::ResultRef(_) if self.context.claim == Some(crate::ir::javaml::claim::Claim::Ensures) => {
                let frame = self.frame();
                let result = frame.results.get(&frame.code.id()).copied();
                result.map_or_else(|| unsupported(node, "`\\result` of a void method"), |result| Ok(self.read(result)))
            }
            Source::OldExpr(_) | Source::ResultRef(_) => unsupported(node, "`\\old` or `\\result` here"),
            Source::TemporalExpr(_) | expr_of_tables!() | expr_of_model!() => {
                unsupported(node, format_args!("`{}`", node.tag()))
            }
        }
    }

    fn unary(&mut self, unary: view::UnaryExpr<'a>) -> Lowered<Expr> {
        let node = unary.node();
        let (op, left) = match unary.op() {
            UnaryOp::Increment | UnaryOp::Decrement => {
                return self.assignment(node, Some(step_of(unary.op())), None, true);
            }
            UnaryOp::Not => return Ok(self.value_as(unary.operand(), &Type::BOOLEAN)?.negated()),
            UnaryOp::Plus => (BinaryOp::Add, 0),
            UnaryOp::Minus => (BinaryOp::Sub, 0),
            UnaryOp::Complement => (BinaryOp::Sub, -1),
        };
        let operand = self.typed(unary.operand())?;
        match self.resolver.unboxed(&operand.1) {
            Some(ty) if ty.is_real() => {
                let value = self.promote(operand, &ty, node)?;
                if unary.op() == UnaryOp::Minus { self.negated_real(value, node) } else { Ok(value) }
            }
            Some(_) => self.operation(op, (Expr::int(left), Type::INT), operand, node),
            None => self.operation(BinaryOp::Sub, (Expr::int(left), Type::INT), operand, node),
        }
    }

    fn binary(&mut self, binary: view::BinaryExpr<'a>) -> Lowered<Expr> {
        let op = binary.op();
        if op.typing() == Typing::Logic {
            let mut left = [self.value_as(binary.left(), &Type::BOOLEAN)?];
            let right = |lowerer: &mut Self| lowerer.value_as(binary.right(), &Type::BOOLEAN);
            let side = |lowerer: &mut Self, left: bool| match op.short_circuit(left) {
                Some(settled) => Ok(Expr::truth(settled)),
                None if op.apply(left.into(), 1) == Some(1) => right(lowerer),
                None => right(lowerer).map(Expr::negated),
            };
            if op.short_circuit(true).or(op.short_circuit(false)).is_some() {
                let [left] = left;
                return self.choice(left, [&|lowerer| side(lowerer, true), &|lowerer| side(lowerer, false)]);
            }
            let right = self.after(&mut left, right)?;
            let [left] = left;
            return Ok(left.binary(op, right));
        }
        let types = [binary.left(), binary.right()].map(|side| self.resolver.type_of(side));
        let mut left = [self.expression(binary.left())?];
        if op == BinaryOp::Add && self.resolver.unboxed(&types[0]).is_none() {
            self.after(&mut left, |lowerer| lowerer.stringify(&types[0], binary.node()))?;
        }
        let right = self.after(&mut left, |lowerer| lowerer.expression(binary.right()))?;
        let [left] = left;
        let mut operands = [left, right];
        // A model spells these out bit by bit, with a copy of each operand for each bit.
        let is_bitwise = |op: BinaryOp| matches!(op.typing(), Typing::Bitwise | Typing::Shift);
        let nests = operands
            .iter()
            .flat_map(Expr::parts)
            .any(|part| matches!(part.kind, Kind::Binary(inner) if is_bitwise(inner)));
        if self.purpose == Purpose::Model && self.context.claim.is_none() && is_bitwise(op) && nests {
            operands = operands.map(|operand| self.keep(operand));
        }
        let Some((left, right)) = operands.into_iter().zip(types).collect_tuple() else {
            unreachable!("there are two operands")
        };
        self.operation(op, left, right, binary.node())
    }

    fn cast(&mut self, cast: view::CastExpr<'a>) -> Lowered<Expr> {
        let node = cast.node();
        let ty = self.resolver.type_of(Source::CastExpr(cast));
        let (mut value, own) = self.typed(cast.operand())?;
        if ty.is_reference() && own.is_reference() && self.resolver.is_subtype(&own, &ty) != Answer::Yes {
            if ty.class().is_some() {
                let fits = value.is_present().implies(self.is_instance((value.clone(), own.clone()), &ty, node)?);
                value = value.requiring(Fault::Cast, fits).at(node.place());
            } else {
                value = self.keep(value);
                self.may_throw(node, "this cast")?;
            }
        }
        self.convert(value, &own, &ty, node)
    }

    /// Whether a value matches a pattern, whose variables it then gives their values.
    pub(super) fn matches(&mut self, (value, own): Typed, pattern: Pattern<'a>) -> Lowered<Expr> {
        let node = pattern.node();
        self.beyond_models(node, "a pattern")?;
        if let Pattern::TypePattern(binding) = pattern
            && own.is_reference()
            && let ty = self.resolver.type_of_variable(Var::TypePattern(binding))
            && ty.is_reference()
        {
            let value = if self.context.claim.is_some() { value } else { self.keep(value) };
            let bound = value.clone().cast(&self.ty(&ty, node)?);
            if self.context.claim.is_some() {
                self.frame().locals.insert(binding.node_id(), bound);
            } else {
                let variable = self.declare_local(Var::TypePattern(binding))?;
                self.assign(variable, bound);
            }
            return self.is_instance((value, own), &ty, node);
        }
        self.guard(&value);
        self.unknown(node, "this pattern, which calls accessors,")?;
        for binding in node.descendants::<Var<'a>>() {
            let variable = self.declare_local(binding)?;
            let value = self.arbitrary(self.read(variable).ty, node, "this pattern")?;
            self.assign(variable, value);
        }
        self.arbitrary(Ty::Boolean, node, "this pattern")
    }
}

fn step_of(op: UnaryOp) -> BinaryOp {
    if op == UnaryOp::Decrement { BinaryOp::Sub } else { BinaryOp::Add }
}
