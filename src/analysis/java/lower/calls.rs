//! Lowers calls (JLS 15.12.4). A body is written out where it can be, and otherwise stands for its effects and contract.

use std::rc::Rc;

use itertools::Itertools;

use super::effects::Unit;
use super::{Context, Frame, Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::program::{Action, Expr, Fault, Kind, Region, Stmt};
use crate::analysis::java::resolve::{Call, ClassId, Code, Meaning, Method, Type};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, BinaryOp, Callable, Var, View};
use crate::ir::{Node, Tag};

/// Past this many statements, a proof writes out no more calls.
const MOST_WRITTEN_OUT: usize = 5_000;
/// Where the claims are all inferred, that is this many: a project has thousands of them. Small methods get more room.
const MOST_FOR_INFERRED: usize = 250;
const NODES_OF_A_SMALL_METHOD: usize = 60;

impl<'a> Lowerer<'a, '_> {
    /// Lowers a call, and gives its value if it has one.
    pub(super) fn call(&mut self, send: view::Send<'a>) -> Lowered<Option<Expr>> {
        let node = send.node();
        let target = send
            .target()
            .map(view::Target::expr)
            .filter(|target| !matches!(self.resolver.meaning(target.node()), Meaning::Class(_)));
        if let Some(array) =
            target.filter(|&target| send.message() == "clone" && self.resolver.type_of(target).element().is_some())
        {
            return self.copy_of(array, None, None, node).map(Some);
        } else if self.is_collection_call(send) {
            return self.collection_call(send);
        }
        let Some(call) = self.resolver.call(node) else {
            return self.unknown_call(send, target, ", which is not surely a method of the sources,");
        };
        let method = &call.method;
        let is_virtual = !method.is_static && !target.is_some_and(shape::is_super);
        let targets = if is_virtual { self.resolver.targets(&call) } else { Some(vec![(method.clone(), Vec::new())]) };
        let is_in_sources = |(method, _): &(Rc<Method<'a>>, Vec<ClassId>)| {
            !matches!(method.code, Code::Library(_)) && self.resolver[method.owner].node.is_some()
        };
        let targets = match (targets, &method.code) {
            (Some(targets), _) if targets.iter().all(is_in_sources) => targets,
            (targets, Code::Library(conduct))
                if targets.as_ref().is_none_or(|targets| targets.iter().all(|(own, _)| Rc::ptr_eq(own, method))) =>
            {
                return self.library_call(send, target, &call, *conduct);
            }
            _ => return self.unknown_call(send, target, ", which may be overridden by code that is not known,"),
        };
        let mut receiver = Vec::from_iter(match target {
            Some(target) if method.is_static => self.discard(target).map(|()| None)?,
            Some(target) => Some(self.object(target)?),
            None if method.is_static => None,
            None => Some(self.enclosing_object(call.searched, node)?),
        });
        let is_local = receiver.iter().all(|object| object.value() == Some(1));
        if self.purpose == Purpose::Model && (targets.len() > 1 || !is_local) {
            let why = if is_local { "which may be overridden" } else { "on another object" };
            return unsupported(node, format_args!("the call of `{}`, {why},", method.name));
        }
        let mut lower = |lowerer: &mut Self| {
            let mut arguments = lowerer.arguments(&call, node, &mut receiver)?;
            let receiver = receiver.pop().map(|object| lowerer.keep(object));
            lowerer.after(&mut arguments, |lowerer| {
                receiver.iter().for_each(|object| lowerer.need_object(object, node));
                if method.is_static { lowerer.trigger(method.owner, node) } else { Ok(()) }
            })?;
            lowerer.dispatch(&call, &targets, receiver, arguments, node)
        };
        if self.context.claim.is_some() { self.as_expression_if_possible(lower) } else { lower(self) }
    }

    pub(super) fn unknown_call(
        &mut self,
        send: view::Send<'a>,
        target: Option<view::Expr<'a>>,
        why: &str,
    ) -> Lowered<Option<Expr>> {
        let node = send.node();
        let what = format!("the call of `{}`{why}", send.message());
        self.beyond_models(node, &what)?;
        // A name before the dot may be that of a class, and if it is a variable, reading it does less than the call may.
        let is_unsure_name = |target: &view::Expr<'a>| {
            shape::is_dotted_name(target.node()) && self.resolver.type_of(*target) == Type::Unsure
        };
        if target.as_ref().is_some_and(is_unsure_name)
            && shape::arguments(node).any(|argument| !self.is_inert(argument))
        {
            self.unknown(node, &what)?;
        }
        self.summary.leaks |= target.is_none();
        self.discard_all(target.filter(|target| !is_unsure_name(target)).into_iter().chain(shape::arguments(node)))?;
        self.unknown(node, &what)?;
        match self.resolver.type_of(view::Expr::Send(send)) {
            Type::Void => Ok(None),
            ty => self
                .ty(&ty, node)
                .and_then(|ty| self.arbitrary(ty, node, &format!("the call of `{}`", send.message())))
                .map(Some),
        }
    }

    /// Whether an expression surely assigns nothing and calls nothing.
    fn is_inert(&self, expr: view::Expr<'a>) -> bool {
        expr.node().subtree().all(|part| {
            !matches!(part.tag(), Tag::Send | Tag::New | Tag::SwitchExpr) && shape::changed_by(part).is_none()
        })
    }

    /// The values of the parameters.
    pub(super) fn arguments(&mut self, call: &Call<'a>, node: Node<'a>, earlier: &mut [Expr]) -> Lowered<Vec<Expr>> {
        let parameters = &call.method.parameters;
        let mut written = shape::arguments(node).collect_vec();
        let spread = written.split_off(if call.is_spread { parameters.len() - 1 } else { written.len() });
        let lower = |lowerer: &mut Self, (index, ty): (usize, &Type)| match written.get(index) {
            Some(&argument) => lowerer.value_as(argument, ty),
            None => {
                let array = lowerer.new_array(ty, vec![Expr::int(spread.len() as i64)], node)?;
                for (&argument, index) in spread.iter().zip(0..) {
                    let value = lowerer.value_as(argument, ty.element().unwrap_or(ty))?;
                    lowerer.guard(&value);
                    lowerer.emit(Action::Store(array.clone(), Expr::int(index), value));
                }
                Ok(array)
            }
        };
        self.operands(earlier, parameters.iter().map(|parameter| &parameter.ty).enumerate(), lower)
    }

    fn dispatch(
        &mut self,
        call: &Call<'a>,
        targets: &[(Rc<Method<'a>>, Vec<ClassId>)],
        receiver: Option<Expr>,
        mut arguments: Vec<Expr>,
        node: Node<'a>,
    ) -> Lowered<Option<Expr>> {
        let ((method, classes), others) = targets.split_first().expect("a call has a target");
        let result = &call.method.result;
        let run = |lowerer: &mut Self, arguments: Vec<Expr>| {
            let value = lowerer.invoke(method, receiver.clone(), arguments, node)?;
            value.map(|value| lowerer.convert(value, &method.result, result, node)).transpose()
        };
        let Some(object) = receiver.clone().filter(|_| !others.is_empty()) else { return run(self, arguments) };
        if let Some(enumeration) =
            self.resolver.superclasses(call.searched).find(|&class| self.resolver[class].is_enum())
        {
            self.use_finals(enumeration);
        }
        arguments = arguments.into_iter().map(|argument| self.keep(argument)).collect();
        let class = self.read_region(Region::Class, Ty::Int, vec![object]);
        let is_first = Expr::any(classes.iter().map(|own| class.clone().compare(BinaryOp::Eq, own.index() as i64)));
        let or_nothing = |value: Option<Expr>| value.unwrap_or(Expr::truth(true));
        let first = |lowerer: &mut Self| run(lowerer, arguments.clone()).map(or_nothing);
        let rest = |lowerer: &mut Self| {
            lowerer.dispatch(call, others, receiver.clone(), arguments.clone(), node).map(or_nothing)
        };
        Ok(Some(self.choice(is_first, [&first, &rest])?).filter(|_| *result != Type::Void))
    }

    /// Runs one method or constructor of the sources.
    pub(super) fn invoke(
        &mut self,
        method: &Rc<Method<'a>>,
        this: Option<Expr>,
        arguments: Vec<Expr>,
        node: Node<'a>,
    ) -> Lowered<Option<Expr>> {
        match &method.code {
            Code::Accessor(field) => return self.read_field(field, this.unwrap_or(Expr::null()), node).map(Some),
            Code::Values => return self.enum_values(method, node).map(Some),
            Code::Written(_) | Code::ImplicitConstructor | Code::Library(_) => {}
        }
        let code = self.effects.node_of(&Unit::Method(method.clone()));
        if self.purpose == Purpose::Summary {
            arguments.iter().for_each(|argument| self.guard(argument));
            self.summary.calls.insert(code.id(), Unit::Method(method.clone()));
            let ty = self.ty(&method.result, node)?;
            return Ok((method.result != Type::Void).then(|| self.any_value(ty, None)));
        }
        let is_recursive = self.frames.iter().any(|frame| frame.code.id() == code.id() && frame.is_call);
        if is_recursive {
            self.beyond_models(node, format_args!("the call of `{}`, which is recursive,", method.name))?;
        }
        let formals = shape::parameters(code).map(Var::FormalArgument).collect_vec();
        let mut frame = Frame { is_call: true, ..Frame::new(code, this) };
        for (formal, argument) in formals.into_iter().zip(arguments) {
            let variable = self.declare(formal)?;
            self.program.variables[variable].is_fixed = !self.is_assigned(formal, code);
            self.assign(variable, argument.cast(&self.read(variable).ty));
            frame.locals.insert(formal.node_id(), self.read(variable));
        }
        let is_written_out = self.purpose == Purpose::Model || !is_recursive && self.size < self.room_for(code);
        let function = self.function_of(method)?;
        self.in_frame(frame, method, |lowerer| {
            let is_in_order = lowerer.pass_gate(method)?;
            let is_met = lowerer.precondition_of_call(node);
            let is_met = is_met.filter(|_| is_in_order);
            let has_contract = function.is_some()
                || !is_written_out
                || code.subtree().any(shape::is_loop)
                || code.subtree().any(|part| part.tag() == Tag::Send);
            let body = |lowerer: &mut Self| match function {
                Some(function) => {
                    lowerer.standing_for(code, &lowerer.effects.of(&Unit::Method(method.clone())), |_| {});
                    lowerer.call_function(function)
                }
                None if is_written_out => lowerer.body(method),
                None => lowerer.stand_in(method, node),
            };
            lowerer.with_contract(is_met.filter(|_| has_contract), is_written_out, body)
        })
    }

    /// Up to how many statements a call of `code` is written out.
    fn room_for(&self, code: Node<'a>) -> usize {
        let is_small = code.subtree().nth(NODES_OF_A_SMALL_METHOD).is_none();
        match self.has_written_claims {
            true => MOST_WRITTEN_OUT,
            // The making of an object says what its fields are, which no summary does.
            false if is_small || code.tag() != Tag::Method || self.judges_invariants => 3 * MOST_FOR_INFERRED,
            false => MOST_FOR_INFERRED,
        }
    }

    fn is_assigned(&self, formal: Var<'a>, code: Node<'a>) -> bool {
        code.subtree().filter_map(shape::changed_by).any(|target| shape::simple_name(target) == Some(formal.name()))
    }

    /// The method in hand.
    pub(super) fn enter(
        &mut self,
        method: &Rc<Method<'a>>,
        mut this: Option<Expr>,
        arguments: Vec<Option<Expr>>,
    ) -> Lowered<()> {
        let older = (self.purpose != Purpose::Model).then(|| self.allocate(None));
        if self.entry.tag() != Tag::Method {
            this = Some(self.object_of_entry(method.owner)?);
        }
        let mut frame = Frame { is_call: true, is_entry: true, ..Frame::new(self.entry, this) };
        for (formal, argument) in
            shape::parameters(self.entry).zip(arguments).filter_map(|(formal, argument)| Some((formal, argument?)))
        {
            let is_fixed = !self.is_assigned(Var::FormalArgument(formal), self.entry);
            argument.variable().into_iter().for_each(|variable| self.program.variables[variable].is_fixed = is_fixed);
            frame.locals.insert(formal.node_id(), argument);
        }
        self.in_frame(frame, method, |lowerer| {
            lowerer.take_preconditions(older)?;
            lowerer.take_invariants(method.owner)?;
            let body = |lowerer: &mut Self| lowerer.body(method);
            if lowerer.judges_invariants { lowerer.with_invariants(body) } else { lowerer.with_own_claims(body) }
        })
        .map(drop)
    }

    /// Runs `work` as the code of a call, after the copies that `\old` turns out to need. Gives the result.
    pub(super) fn in_frame(
        &mut self,
        mut frame: Frame<'a>,
        method: &Method<'a>,
        work: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<Option<Expr>> {
        let code = frame.code;
        let result = match method.result {
            Type::Void => None,
            _ => Some(self.ty(&method.result, code).map(|ty| self.variable("result", ty, code, false))?),
        };
        frame.results.extend(result.map(|result| (code.id(), result)));
        self.frames.push(frame);
        let outer = std::mem::replace(&mut self.at, code);
        let lowered = self.within(Context { claim: None, math: Default::default(), ..self.context }, |lowerer| {
            lowerer.collect(|lowerer| {
                // A method of an interface may run before the interface is initialized, on an object that is half made.
                if method.is_static || !lowerer.resolver[method.owner].is_interface {
                    lowerer.note_started(method.owner);
                }
                work(lowerer)
            })
        });
        let frame = self.frames.pop().expect("the frame was pushed");
        for (variable, copy) in frame.olds {
            self.emit(Action::Assign(copy, self.read(variable)));
        }
        frame.snapshot.into_iter().for_each(|snapshot| self.emit(Action::Snapshot(snapshot)));
        self.at = outer;
        self.out.extend(lowered?.0);
        Ok(result.map(|result| self.read(result)))
    }

    /// Writes out the body of the frame's method.
    pub(super) fn body(&mut self, method: &Method<'a>) -> Lowered<()> {
        let code = self.frame().code;
        if self.purpose == Purpose::Summary && method.result != Type::Void {
            let result = self.ty(&method.result, code).map(|ty| self.temporary(ty))?;
            self.frame().results.insert(code.id(), result);
        }
        self.target(code, Tag::Return, |lowerer, _| match method.written() {
            Some(own @ Callable::Method(_)) => match own.block() {
                Some(block) => lowerer.statements([block.node()]),
                None => lowerer
                    .unknown(code, &format!("`{}`, which has no body,", method.name))
                    .and_then(|()| lowerer.forget_result(code, "this method")),
            },
            Some(Callable::Constructor(_)) | None => lowerer.constructor_body(method),
        })
    }

    fn forget_result(&mut self, node: Node<'a>, what: &str) -> Lowered<()> {
        let code = self.frame().code.id();
        if let Some(&result) = self.frame().results.get(&code) {
            let value = self.arbitrary(self.read(result).ty, node, what)?;
            self.assign(result, value);
        }
        Ok(())
    }

    /// In place of a body: all that it may change has any value.
    fn stand_in(&mut self, method: &Rc<Method<'a>>, node: Node<'a>) -> Lowered<()> {
        let what = format!("this call of `{}`, beyond what its `ensures` says", method.name);
        if let Some(this) = self.frame().this.clone().filter(|_| !matches!(method.written(), Some(Callable::Method(_))))
        {
            return self.unknown_constructor(&this, Some(method.owner), node);
        }
        let summary = self.effects.of(&Unit::Method(method.clone()));
        let changes = summary.changes();
        if changes.as_ref().is_none_or(|regions| !regions.is_empty()) {
            self.forbid_writes();
        }
        let cause = self.cause(node, format_args!("nothing is known of what is changed by {what}"));
        let code = self.frame().code;
        self.standing_for(code, &summary, |lowerer| lowerer.disturb(changes, cause));
        self.may_throw(node, &format!("this call of `{}`", method.name))?;
        self.forget_result(node, &what)
    }

    fn call_function(&mut self, function: usize) -> Lowered<()> {
        let frame = self.frames.last().expect("a call has a frame");
        let parameters = shape::parameters(frame.code).map(|formal| frame.locals[&formal.node_id()].clone());
        let operands = frame.this.iter().cloned().chain(parameters).collect_vec();
        let result = frame.results[&frame.code.id()];
        let moment = self.moment();
        self.need(
            Fault::Call,
            Expr::new(Ty::Boolean, Kind::Returns(function, moment), operands.clone()),
            self.at.place(),
        );
        self.emit(Action::Assign(result, Expr::new(self.read(result).ty, Kind::Call(function, moment), operands)));
        Ok(())
    }

    /// Emits the body of a method that is called, and then what its claims say of how it ends.
    fn with_contract(
        &mut self,
        is_met: Option<Expr>,
        is_written_out: bool,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        if self.purpose == Purpose::Model {
            body(self)?;
            self.check_all(Claim::Ensures);
            return Ok(());
        }
        let Some(is_met) = is_met else { return body(self) };
        let code = self.frame().code;
        let is_watched = self.context.handler.is_some() || self.context.is_claimed;
        if is_watched
            && shape::claims(code, Claim::Signals).into_iter().any(shape::is_written)
            && self.context.old.is_none()
        {
            self.catching(false, body, |lowerer, thrown| {
                lowerer.rely_on(Claim::Signals, &is_met, false);
                lowerer.throw(thrown);
                Ok(())
            })?;
        } else {
            body(self)?;
        }
        self.rely_on(Claim::Ensures, &is_met, !is_written_out);
        Ok(())
    }

    fn enum_values(&mut self, method: &Method<'a>, node: Node<'a>) -> Lowered<Expr> {
        let class = method.owner;
        let is_running = self.classes.running.iter().any(|(running, _)| *running == class);
        if !self.is_settled(class) || is_running {
            self.may_throw(node, "`values` of an enum that may be half initialized")?;
        }
        let ty = self.ty(&Type::Class(class), node)?;
        let count = self.resolver[class].node.map_or(0, |node| node.all(Tag::EnumConstant).count()) as i64;
        let array = self.new_array(&method.result, vec![Expr::int(count)], node)?;
        let store = |index: i64| Stmt {
            node: self.at.id(),
            action: Action::Store(array.clone(), Expr::int(index), Expr::constant(ty.clone(), index + 1)),
        };
        self.out.extend((0..count).map(store).collect_vec());
        Ok(array)
    }
}
