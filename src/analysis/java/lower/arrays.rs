//! The contracts of the library's methods that copy and change arrays.

use itertools::Itertools;

use super::{Lowered, Lowerer};
use crate::analysis::java::program::{Action, Expr, Fault, Region, Step};
use crate::analysis::java::resolve::Type;
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::Node;
use crate::ir::view::{self, BinaryOp, Expr as Source, View};

impl<'a> Lowerer<'a, '_> {
    pub(super) fn fill(&mut self, array: &Expr, value: impl FnOnce(&mut Self, Expr) -> Lowered<Expr>) -> Lowered<()> {
        let index = self.temporary(Ty::Int);
        let value = value(self, self.read(index))?;
        self.step(Step::Fill(array.clone(), index, value));
        Ok(())
    }

    /// Whether no store to an array can throw an `ArrayStoreException`.
    pub(super) fn takes_all(&self, array: Source<'a>) -> bool {
        let privacy = &self.effects.privacy;
        self.resolver.type_of(array).element().is_some_and(|element| !self.resolver.has_subtypes(element))
            || privacy.variable(array.node()).is_some_and(|variable| privacy.takes_all(variable))
    }

    /// `array.clone()`, `Arrays.copyOf(array, end)` or `Arrays.copyOfRange(array, start, end)`.
    pub(super) fn copy_of(
        &mut self,
        array: Source<'a>,
        start: Option<Source<'a>>,
        end: Option<Source<'a>>,
        node: Node<'a>,
    ) -> Lowered<Expr> {
        self.beyond_models(node, "a copy of an array")?;
        let source = self.expression(array).map(|source| self.keep(source))?;
        let mut index = |own: Source<'a>| self.value_as(own, &Type::INT).map(|own| self.keep(own));
        let start = start.map(&mut index).transpose()?;
        let end = end.map(&mut index).transpose()?;
        let whole = source.clone().length();
        let first = start.clone().unwrap_or(Expr::int(0));
        if let Some(end) = &end {
            let ordered = [(Expr::int(0), &first), (first.clone(), &whole), (first.clone(), end)];
            let are_ordered = Expr::all(ordered.map(|(one, next)| one.binary(BinaryOp::Le, next.clone())));
            // Which exception these throw differs between releases.
            self.need(Fault::Call, source.is_present().and(are_ordered), node.place());
        }
        let from_start =
            |index: Expr| start.iter().fold(index, |index, start| index.binary(BinaryOp::Sub, start.clone()));
        let copy =
            self.new_array(&self.resolver.type_of(array), vec![from_start(end.unwrap_or(whole.clone()))], node)?;
        self.fill(&copy, |lowerer, index| {
            let shifted = start.iter().fold(index.clone(), |index, start| index.binary(BinaryOp::Add, start.clone()));
            let element = lowerer.element(source, shifted, node)?;
            let zero = Expr::constant(element.ty.clone(), 0);
            Ok(index.binary(BinaryOp::Lt, from_start(whole)).choose(element, zero))
        })?;
        Ok(copy)
    }

    /// `Arrays.fill`, `Arrays.sort` or `System.arraycopy`, where the argument that is changed is known to be an array.
    pub(super) fn change_array(&mut self, send: view::Send<'a>, changed: usize) -> Lowered<()> {
        let node = send.node();
        let arguments = shape::arguments(node).collect_vec();
        let types = arguments.iter().map(|&argument| self.resolver.type_of(argument)).collect_vec();
        let element = types[changed].element().cloned().unwrap_or(Type::Unsure);
        let is_flat = matches!(element, Type::Primitive(_));
        let has_like_source = types[0] == types[changed];
        let rest = match (send.message(), arguments.len()) {
            ("fill", 2) => vec![element],
            ("fill", 4) => vec![Type::INT, Type::INT, element],
            ("sort", 1) if is_flat => Vec::new(),
            ("arraycopy", _) if has_like_source => vec![Type::INT, types[changed].clone(), Type::INT, Type::INT],
            (_, _) => return self.scramble(send, changed, is_flat),
        };
        let wanted = [vec![types[0].clone()], rest].concat();
        let values = self.operands(&mut [], arguments.iter().zip(&wanted), |lowerer, (&argument, ty)| {
            lowerer.value_as(argument, ty)
        })?;
        let values = values.into_iter().map(|value| self.keep(value)).collect_vec();
        let array = values[changed].clone();
        self.need(Fault::Null, values[0].is_present().and(array.is_present()), node.place());
        self.note_change(&array);
        let may_refuse = !self.takes_all(arguments[changed]);
        let is_null = changed == 0 && values.last().is_some_and(|value| value.value() == Some(0));
        if !is_flat && may_refuse && !is_null {
            self.may_break_off_in(&array, node)?;
        }
        match &values[..] {
            [_, value] => self.fill(&array, |_, _| Ok(value.clone())),
            [_, from, to, value] => {
                let ends = [Expr::int(0), from.clone(), to.clone(), array.clone().length()];
                let are_ordered =
                    ends.into_iter().tuple_windows().map(|(one, next): (Expr, Expr)| one.binary(BinaryOp::Le, next));
                self.need(Fault::Call, Expr::all(are_ordered), node.place());
                self.fill(&array, |lowerer, index| {
                    let old = lowerer.element(array.clone(), index.clone(), node)?;
                    Ok(index.is_between(from.clone(), to.clone()).choose(value.clone().cast(&old.ty), old))
                })
            }
            [source, from, _, to, count] => {
                let fits = |array: &Expr, start: &Expr| {
                    let room = array.clone().length().binary(BinaryOp::Sub, count.clone());
                    start.clone().compare(BinaryOp::Ge, 0).and(start.clone().binary(BinaryOp::Le, room))
                };
                let is_inside = count.clone().compare(BinaryOp::Ge, 0).and(fits(source, from)).and(fits(&array, to));
                self.need(Fault::Bounds, is_inside, node.place());
                self.fill(&array, |lowerer, index| {
                    let is_copied = index.is_between(to.clone(), to.clone().binary(BinaryOp::Add, count.clone()));
                    let origin = index.clone().binary(BinaryOp::Sub, to.clone()).binary(BinaryOp::Add, from.clone());
                    let old = lowerer.element(array.clone(), index, node)?;
                    let copied = lowerer.element(source.clone(), origin, node)?;
                    Ok(is_copied.choose(copied.cast(&old.ty), old))
                })
            }
            _ => self.sort(&array, node),
        }
    }

    fn note_change(&mut self, array: &Expr) {
        let region = Region::of_elements(array.ty.element().unwrap_or(&array.ty));
        self.summary.writes.insert(region.clone());
        self.check_write(&region, array, None);
    }

    /// Gives the elements of an array any values.
    fn forget_elements(&mut self, array: &Expr, node: Node<'a>) -> Lowered<()> {
        let ty = array.ty.element().cloned().unwrap_or(Ty::Object);
        let run = self.arbitrary(Ty::Long, node, "the elements after this call")?;
        self.fill(array, |lowerer, index| {
            lowerer.apply("element", ty, vec![run, index], node, "the elements after this call")
        })
    }

    /// The runs on which a call throws when it has changed some of the elements.
    fn may_break_off_in(&mut self, array: &Expr, node: Node<'a>) -> Lowered<()> {
        if self.context.handler.is_none() && !self.context.is_claimed {
            return Ok(());
        }
        let breaks_off = self.any_value(Ty::Boolean, None);
        self.when(breaks_off, |lowerer| {
            lowerer.forget_elements(array, node)?;
            lowerer.throw_unknown(node, "this call");
            Ok(())
        })
    }

    /// A call that may leave anything in the array. To sort objects, it runs their code while it does so.
    fn scramble(&mut self, send: view::Send<'a>, changed: usize, is_flat: bool) -> Lowered<()> {
        let node = send.node();
        let values = self.operands(&mut [], shape::arguments(node), Self::expression)?;
        let array = values.into_iter().map(|value| self.keep(value)).collect_vec().swap_remove(changed);
        self.note_change(&array);
        self.forget_elements(&array, node)?;
        if is_flat {
            return self.may_throw(node, "this call");
        }
        self.unknown(node, &format!("the call of `{}`", send.message()))?;
        self.forget_elements(&array, node)?;
        self.may_throw(node, "this call")
    }

    /// Of a sorted array, only the order is known, and not that it has the same elements.
    fn sort(&mut self, array: &Expr, node: Node<'a>) -> Lowered<()> {
        let ty = array.ty.element().cloned().unwrap_or(Ty::Int);
        self.forget_elements(array, node)?;
        if ty.is_integral() {
            let variables = [(); 2].map(|()| self.temporary(Ty::Int));
            let [first, second] = variables.map(|variable| self.read(variable));
            let are_inside =
                first.clone().compare(BinaryOp::Ge, 0).and(second.is_between(first.clone(), array.clone().length()));
            let is_ordered = self
                .element(array.clone(), first, node)?
                .binary(BinaryOp::Le, self.element(array.clone(), second, node)?);
            let for_all = |body: Expr, variable: usize| {
                Expr::new(
                    Ty::Boolean,
                    crate::analysis::java::program::Kind::Quantified(view::QuantifiedExprOp::Forall, variable),
                    vec![body],
                )
            };
            self.emit(Action::Assume(variables.into_iter().rfold(are_inside.implies(is_ordered), for_all)));
        }
        Ok(())
    }
}
