//! Lowers methods, statements and claims.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Action, Check, Expr, Fault, Kind, Op, Program, Stmt, Variable};
use crate::analysis::java::flow::Flow;
use crate::analysis::java::shape::{self, claims, is_written};
use crate::analysis::java::ty::Ty;
use crate::diagnostic::Diagnostic;
use crate::ir::javaml::claim::Claim;
use crate::ir::{Attr, Ir, Node, NodeId, Tag, deeper};

/// With its calls written out, a method may have this many statements.
const MOST_STATEMENTS: usize = 50_000;

pub(super) type Lowered<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Of a called method's claims, only the loop invariants matter.
    Proof,
    Model,
}

/// One call of a method.
pub(super) struct Frame<'a> {
    pub(super) routine: Node<'a>,
    pub(super) locals: FxHashMap<NodeId, usize>,
    /// The label of each statement that is left or repeated, and the variable of each value that is returned or yielded.
    labels: FxHashMap<(NodeId, Tag), usize>,
    pub(super) results: FxHashMap<NodeId, usize>,
    /// For each variable that `\old` reads, its copy.
    pub(super) olds: indexmap::IndexMap<usize, usize>,
    pub(super) snapshot: Option<usize>,
}

pub(crate) struct Lowerer<'a> {
    pub(super) ir: &'a Ir,
    pub(super) flow: &'a Flow,
    pub(super) purpose: Purpose,
    pub(super) program: Program,
    pub(super) frames: Vec<Frame<'a>>,
    pub(super) out: Vec<Stmt>,
    /// The statement of the source that is being lowered.
    pub(super) at: NodeId,
    /// The kind of claim that is being lowered, and whether this part of it is under `\old`.
    pub(super) claim: Option<Claim>,
    pub(super) is_old: bool,
    /// The constants whose values are being worked out.
    pub(super) open_constants: Vec<NodeId>,
    numbers: usize,
    size: usize,
}

pub(super) fn unsupported<T>(node: Node<'_>, what: impl std::fmt::Display) -> Lowered<T> {
    Err(Diagnostic::error(node.place(), format!("{what} is not supported")))
}

impl<'a> Lowerer<'a> {
    /// Lowers `routine`, as called with any arguments and any values of the fields.
    pub(crate) fn new(routine: Node<'a>, flow: &'a Flow, purpose: Purpose) -> Lowered<Self> {
        let program = Program::default();
        let at = routine.id();
        let mut lowerer = Self {
            ir: routine.ir(),
            flow,
            purpose,
            program,
            frames: Vec::new(),
            out: Vec::new(),
            at,
            claim: None,
            is_old: false,
            open_constants: Vec::new(),
            numbers: 0,
            size: 0,
        };
        if let Some(prologue) = routine.child(Tag::Prologue) {
            return unsupported(prologue, "a statement before `super` or `this`");
        }
        let call = routine.child(Tag::ThisCall).or(routine.child(Tag::SuperCall));
        if let Some(change) = call.into_iter().flat_map(Node::subtree).find_map(shape::changed_by) {
            return unsupported(change, "an assignment before the object exists");
        }
        let parameters = shape::parameters(routine).map(|formal| lowerer.declare(formal).ok()).collect_vec();
        lowerer.program.parameters = parameters.clone();
        lowerer.routine(routine, &parameters, true)?;
        lowerer.program.body = std::mem::take(&mut lowerer.out);
        Ok(lowerer)
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    pub(crate) fn finish(self) -> Program {
        self.program
    }

    /// Adds the code that gives the fields their first values, apart from those for which `is_given`.
    pub(crate) fn add_setup(&mut self, entry: Node<'a>, is_given: &dyn Fn(Node<'_>) -> bool) -> Lowered<()> {
        let mut known = 0;
        while known < self.program.fields.len() {
            known = self.program.fields.len();
            let wanted =
                self.program.fields.keys().map(|&id| self.ir.node(id)).filter(|field| !is_given(*field)).collect_vec();
            let is_wanted = |id: NodeId| wanted.iter().any(|field| field.id() == id);
            for &field in &wanted {
                let variable = self.program.fields[&field.id()];
                let value = Expr::constant(self.type_of(field)?, 0);
                self.at = field.id();
                self.emit(Action::Assign(variable, value));
            }
            let is_own_call = |node: Node<'_>| {
                node.tag() == Tag::Send
                    && node.child(Tag::Target).is_none_or(|target| target.child(Tag::This).is_some())
            };
            let flow = self.flow;
            let matters = |member: &Node<'_>| {
                is_wanted(member.id())
                    || flow.named_in(*member).into_iter().any(is_wanted)
                    || member.subtree().any(is_own_call)
            };
            let classes = wanted.iter().filter_map(|field| field.parent()).unique_by(|class| class.id()).collect_vec();
            let own =
                entry.parent().filter(|_| entry.tag() == Tag::Method && !shape::is_static(entry) && !wanted.is_empty());
            let statics = classes.iter().flat_map(|class| class.children()).filter(|member| shape::is_static(*member));
            let instance = own.into_iter().flat_map(Node::children).filter(|member| !shape::is_static(*member));
            let is_code = |member: &Node<'_>| {
                matches!(member.tag(), Tag::StaticInitializer | Tag::InstanceInitializer)
                    || shape::initializer(*member).is_some()
            };
            for member in statics.chain(instance).filter(is_code).filter(matters) {
                self.frames.push(Frame::new(member));
                self.at = member.id();
                match shape::initializer(member) {
                    Some(value) => self.field(member).and_then(|field| self.initialize(field, value))?,
                    None => self.statements(member.children())?,
                }
                self.frames.pop();
            }
            let constructors = own.into_iter().flat_map(|class| class.all(Tag::Constructor)).collect_vec();
            let plain = constructors
                .iter()
                .find(|own| shape::parameters(**own).next().is_none() && own.child(Tag::ThisCall).is_none());
            match plain
                .or(constructors.iter().find(|own| matters(own)))
                .filter(|own| matters(own) || own.child(Tag::ThisCall).is_some())
            {
                Some(&constructor) if plain.is_some() => drop(self.routine(constructor, &[], false)?),
                Some(constructor) => {
                    let error = Diagnostic::error(
                        constructor.place(),
                        "the fields get their values from a constructor that takes arguments",
                    );
                    return Err(
                        error.hint(format!("give each a range, as in `--range {}=0..9`", wanted[0].text(Attr::Name)))
                    );
                }
                None => {}
            }
            self.program.setup = std::mem::take(&mut self.out);
        }
        Ok(())
    }

    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("code is lowered inside a frame")
    }

    pub(super) fn number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    pub(super) fn variable(&mut self, name: &str, ty: Ty, node: NodeId, is_temporary: bool) -> usize {
        self.program.variables.push(Variable {
            name: name.to_owned(),
            ty,
            place: self.ir.node(node).place(),
            is_temporary,
        });
        self.program.variables.len() - 1
    }

    pub(super) fn read(&self, variable: usize) -> Expr {
        Expr::new(self.program.variables[variable].ty.clone(), Kind::Variable(variable), Vec::new())
    }

    pub(super) fn declare(&mut self, declaration: Node<'a>) -> Lowered<usize> {
        let ty = self.type_of(declaration)?;
        Ok(self.variable(declaration.text(Attr::Name), ty, declaration.id(), false))
    }

    pub(super) fn emit(&mut self, action: Action) {
        self.size += 1;
        self.out.push(Stmt { node: self.at, action });
    }

    /// Emits what throws where evaluating `value` would.
    pub(super) fn guard(&mut self, value: &Expr) {
        for (fault, safe, place) in value.faults().into_iter().dedup_by(|one, other| one.1 == other.1) {
            self.emit(Action::Need(fault, safe, place));
        }
    }

    pub(super) fn assign(&mut self, variable: usize, value: Expr) {
        self.guard(&value);
        self.emit(Action::Assign(variable, value));
    }

    /// The statements that `work` emits.
    pub(super) fn collect<T>(&mut self, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Vec<Stmt>, T)> {
        let outer = std::mem::take(&mut self.out);
        let value = deeper(|| work(self));
        let inner = std::mem::replace(&mut self.out, outer);
        Ok((inner, value?))
    }

    /// Emits a block that jumps of one kind to `target` leave.
    fn block(
        &mut self,
        target: Node<'a>,
        jump: Tag,
        work: impl FnOnce(&mut Self, usize) -> Lowered<()>,
    ) -> Lowered<()> {
        let label = self.number();
        self.frame().labels.insert((target.id(), jump), label);
        let (body, ()) = self.collect(|lowerer| work(lowerer, label))?;
        self.emit(Action::Block(label, body));
        Ok(())
    }

    /// Writes out one call, and gives the variable of its result.
    pub(super) fn routine(
        &mut self,
        routine: Node<'a>,
        parameters: &[Option<usize>],
        is_entry: bool,
    ) -> Lowered<Option<usize>> {
        let mut frame = Frame::new(routine);
        frame.locals.extend(
            shape::parameters(routine)
                .zip(parameters)
                .filter_map(|(formal, variable)| Some((formal.id(), (*variable)?))),
        );
        let result = Ty::declared(routine)
            .map(|_| self.type_of(routine))
            .transpose()?
            .map(|ty| self.variable("result", ty, routine.id(), false));
        frame.results.extend(result.map(|result| (routine.id(), result)));
        let outer = (self.at, self.claim.take(), std::mem::take(&mut self.is_old));
        self.frames.push(frame);
        let lowered = self.collect(|lowerer| {
            for requires in claims(routine, Claim::Requires) {
                match (is_entry, is_written(requires)) {
                    (true, true) => lowerer.assume(requires),
                    (true, false) => {}
                    (false, _) => lowerer.check(requires),
                }
            }
            lowerer.block(routine, Tag::Return, |lowerer, _| lowerer.statements(routine.child(Tag::Block)))?;
            let is_open = is_entry
                && lowerer.purpose == Purpose::Model
                && !shape::is_static(routine)
                && routine.attr(Attr::Visibility) != Some("private");
            let invariants =
                routine.parent().filter(|_| is_open).into_iter().flat_map(|class| claims(class, Claim::ClassInvariant));
            claims(routine, Claim::Ensures).into_iter().chain(invariants).for_each(|claim| lowerer.check(claim));
            Ok(())
        });
        let frame = self.frames.pop();
        (self.at, self.claim, self.is_old) = (routine.id(), outer.1, outer.2);
        let (body, ()) = lowered?;
        for (&variable, &copy) in frame.iter().flat_map(|frame| &frame.olds) {
            self.assign(copy, self.read(variable));
        }
        frame.and_then(|frame| frame.snapshot).into_iter().for_each(|snapshot| self.emit(Action::Snapshot(snapshot)));
        self.out.extend(body);
        self.at = outer.0;
        Ok(result)
    }

    /// A claim, or `None` if it does not matter here or has been listed as skipped.
    fn lower_claim(&mut self, claim: Node<'a>, may_call: bool) -> Option<Check> {
        let is_own = self.frames.len() == 1;
        if !is_own
            && self.purpose == Purpose::Proof
            && Claim::of(claim) != Some(Claim::LoopInvariant)
            && claim.tag() != Tag::Assert
        {
            return None;
        }
        let first = self.program.variables.len();
        let outer = (std::mem::replace(&mut self.claim, Claim::of(claim)), std::mem::replace(&mut self.at, claim.id()));
        let lowered = self.collect(|lowerer| lowerer.expression(claim.first().unwrap_or(claim)));
        (self.claim, self.at, self.is_old) = (outer.0, outer.1, false);
        let is_seen = |statement: &Stmt| match statement.action {
            Action::Assign(variable, _) | Action::New(variable, _) => {
                variable < first || self.program.fields.values().any(|field| *field == variable)
            }
            _ => matches!(statement.action, Action::Store(..)),
        };
        let checked = lowered.and_then(|(before, condition)| match () {
            () if Stmt::all_in(&before).any(is_seen) => unsupported(claim, "a claim that changes the program's state"),
            () if !may_call && !before.is_empty() => unsupported(claim, "a call in this kind of claim"),
            () if (condition.ty == Ty::Boolean) == (Claim::of(claim) == Some(Claim::Decreases))
                || condition.ty.is_reference() =>
            {
                unsupported(claim, "a claim of this type")
            }
            () => Ok(Check { claim: claim.id(), is_own, before, condition }),
        });
        checked.map_err(|error| self.program.skipped.push((claim.id(), error))).ok()
    }

    fn check(&mut self, claim: Node<'a>) {
        let check = self.lower_claim(claim, true);
        self.out.extend(check.map(|check| Stmt { node: claim.id(), action: Action::Check(check) }));
    }

    fn assume(&mut self, claim: Node<'a>) {
        let condition = self.lower_claim(claim, false).map(|check| check.condition.is_defined().and(check.condition));
        self.out.extend(condition.map(|condition| Stmt { node: claim.id(), action: Action::Assume(condition) }));
    }

    pub(super) fn statements(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Lowered<()> {
        let outer = self.at;
        for node in nodes {
            if self.size > MOST_STATEMENTS {
                return Err(Diagnostic::error(
                    node.place(),
                    format!("with its calls written out, the method is past the limit of {MOST_STATEMENTS} statements"),
                ));
            }
            self.at = node.id();
            if shape::is_loop(node)
                || node.tag() == Tag::Switch
                || !matches!(node.tag(), Tag::Label | Tag::Comment | Tag::Assertion)
                    && shape::labels(node).next().is_some()
            {
                self.block(node, Tag::Break, |lowerer, label| lowerer.statement(node, label))?;
            } else {
                deeper(|| self.statement(node, 0))?;
            }
        }
        self.at = outer;
        Ok(())
    }

    /// `exit` is the label of the block around a loop or switch.
    fn statement(&mut self, node: Node<'a>, exit: usize) -> Lowered<()> {
        match node.tag() {
            Tag::Comment | Tag::Label | Tag::Case | Tag::DefaultCase => {}
            _ if shape::is_class(node) => {}
            Tag::Block => self.statements(node.children())?,
            Tag::Assert => {
                // A proof must not overlook what an `assert` might change.
                let skipped = self.program.skipped.len();
                self.check(node);
                let may_change = node
                    .first()
                    .into_iter()
                    .flat_map(Node::subtree)
                    .any(|part| matches!(part.tag(), Tag::Send | Tag::New) || shape::changed_by(part).is_some());
                if let Some((_, error)) = self.program.skipped.get(skipped).filter(|_| may_change) {
                    return Err(error.clone());
                }
            }
            Tag::Assertion => match Claim::of(node) {
                Some(Claim::Assume) if is_written(node) => self.assume(node),
                Some(Claim::LoopInvariant | Claim::Decreases)
                    if shape::subject_of(node).is_some_and(shape::is_loop) => {}
                Some(Claim::Assert | Claim::LoopPre | Claim::LoopPost) => self.check(node),
                _ => self
                    .program
                    .skipped
                    .push((node.id(), Diagnostic::error(node.place(), "this kind of claim cannot stand here"))),
            },
            Tag::LocalVariable => {
                let variable = match shape::initializer(node) {
                    Some(value) if Ty::declared(node).is_none() => {
                        let value = self.expression(value)?;
                        let variable = self.variable(node.text(Attr::Name), value.ty.clone(), node.id(), false);
                        self.assign(variable, value);
                        variable
                    }
                    _ => self.declare(node)?,
                };
                self.frame().locals.insert(node.id(), variable);
                shape::initializer(node)
                    .filter(|_| Ty::declared(node).is_some())
                    .map(|value| self.initialize(variable, value))
                    .transpose()?;
            }
            Tag::If => {
                let condition = self.condition(shape::guard(node).unwrap_or(node))?;
                let [then, otherwise] = [Tag::TrueCase, Tag::FalseCase]
                    .map(|arm| self.collect(|lowerer| lowerer.statements(node.child(arm).and_then(Node::first))));
                self.emit(Action::If(condition, then?.0, otherwise?.0));
            }
            Tag::Loop | Tag::DoLoop => self.looping(node, exit)?,
            Tag::Switch => self.switch(node, exit)?,
            Tag::Return | Tag::Yield | Tag::Break | Tag::Continue => {
                self.jump(shape::jump_target(node).unwrap_or(node), node.tag(), node.first())?
            }
            Tag::Throw if let Some(new) = node.child(Tag::New) => {
                shape::arguments(new).into_iter().try_for_each(|argument| self.discard(argument))?;
                self.emit(Action::Throw);
            }
            Tag::Try | Tag::Synchronized | Tag::Throw => return unsupported(node, format!("this `{}`", node.tag())),
            _ => self.effect(node)?,
        }
        Ok(())
    }

    fn jump(&mut self, target: Node<'a>, kind: Tag, value: Option<Node<'a>>) -> Lowered<()> {
        if let Some(value) = value {
            let Some(&result) = self.frame().results.get(&target.id()) else {
                return unsupported(value, "a value here");
            };
            let lowered = self.expression(value)?;
            if kind == Tag::Yield {
                self.settle(result, &lowered, value)?;
            }
            let lowered = self.convert(lowered, &self.read(result).ty, value)?;
            self.assign(result, lowered);
        }
        let Some(&label) = self.frame().labels.get(&(target.id(), kind)) else {
            return unsupported(self.ir.node(self.at), "a jump with no target");
        };
        self.emit(Action::Break(label));
        Ok(())
    }

    /// Gives the variable of a `switch` expression the type of its first value. All must have that one.
    fn settle(&mut self, result: usize, value: &Expr, node: Node<'a>) -> Lowered<()> {
        let ty = &mut self.program.variables[result].ty;
        if *ty == Ty::Class(String::new()) {
            *ty = value.ty.clone();
        }
        if *ty == value.ty || *ty == Ty::Long && value.ty.is_integral() {
            Ok(())
        } else {
            unsupported(node, "a `switch` whose values differ in type")
        }
    }

    pub(super) fn switch_value(&mut self, node: Node<'a>) -> Lowered<Expr> {
        let result = self.variable("switch", Ty::Class(String::new()), node.id(), true);
        self.frame().results.insert(node.id(), result);
        self.block(node, Tag::Yield, |lowerer, label| lowerer.switch(node, label))?;
        if self.read(result).ty == Ty::Class(String::new()) {
            unsupported(node, "a `switch` with no value")
        } else {
            Ok(self.read(result))
        }
    }

    /// Each arm follows a block that holds the arms before it, so that leaving the block enters the arm.
    fn switch(&mut self, node: Node<'a>, exit: usize) -> Lowered<()> {
        let selector = self.expression(node.first().unwrap_or(node))?;
        let selector = self.keep(selector);
        if selector.ty.is_reference() {
            self.emit(Action::Need(Fault::Null, selector.clone().compare(Op::Ne, 0), node.place()));
        }
        let arms = node
            .children()
            .skip(1)
            .filter(|arm| arm.tag() != Tag::Comment)
            .map(|arm| (arm, self.number()))
            .collect_vec();
        let (mut body, otherwise) = self.collect(|lowerer| {
            let mut otherwise = None;
            for &(arm, label) in &arms {
                otherwise = otherwise.or(arm.child(Tag::DefaultCase).map(|_| label));
                for value in arm.all(Tag::Case).flat_map(Node::children) {
                    let value = lowerer.case_value(value, &selector.ty)?;
                    let enter = Stmt { node: node.id(), action: Action::Break(label) };
                    lowerer.emit(Action::If(selector.clone().binary(Op::Eq, value), vec![enter], Vec::new()));
                }
            }
            Ok(otherwise)
        })?;
        let unmatched = if node.tag() == Tag::Switch { Action::Break(exit) } else { Action::Throw };
        body.push(Stmt { node: node.id(), action: otherwise.map_or(unmatched, Action::Break) });
        for (arm, label) in arms {
            (body, ()) = self.collect(|lowerer| {
                lowerer.emit(Action::Block(label, body));
                match arm.last().filter(|_| arm.tag() == Tag::SwitchRule) {
                    Some(value) if node.tag() == Tag::SwitchExpr && !matches!(value.tag(), Tag::Block | Tag::Throw) => {
                        lowerer.jump(node, Tag::Yield, Some(value))
                    }
                    Some(statement) => lowerer.statements([statement]).map(|()| lowerer.emit(Action::Break(exit))),
                    None => lowerer.statements(arm.children()),
                }
            })?;
        }
        self.out.extend(body);
        Ok(())
    }

    fn looping(&mut self, node: Node<'a>, exit: usize) -> Lowered<()> {
        let mut each = None;
        if let Some((iterable, variable)) =
            node.child(Tag::Iterable).and_then(Node::first).zip(node.child(Tag::Init).and_then(Node::first))
        {
            let array = self.expression(iterable)?;
            let array = self.keep(array);
            let index = self.variable("index", Ty::Int, node.id(), true);
            self.assign(index, Expr::constant(Ty::Int, 0));
            each = Some((self.element(array, self.read(index), iterable)?, index, variable));
        } else {
            self.statements(node.all(Tag::Init).flat_map(Node::children))?;
        }
        let invariants =
            claims(node, Claim::LoopInvariant).into_iter().filter_map(|claim| self.lower_claim(claim, false)).collect();
        let measures =
            claims(node, Claim::Decreases).into_iter().filter_map(|claim| self.lower_claim(claim, false)).collect_vec();
        let leave_unless = |lowerer: &mut Self, condition: Expr| {
            lowerer.guard(&condition);
            lowerer.emit(Action::If(
                condition,
                Vec::new(),
                vec![Stmt { node: lowerer.at, action: Action::Break(exit) }],
            ));
        };
        let test = |lowerer: &mut Self, tag: Tag| match shape::guard(node).filter(|_| node.tag() == tag) {
            Some(guard) => {
                lowerer.at = guard.id();
                lowerer.expression(guard).map(|condition| leave_unless(lowerer, condition))
            }
            None => Ok(()),
        };
        let (body, ()) = self.collect(|lowerer| {
            if let Some((element, index, declaration)) = each {
                leave_unless(
                    lowerer,
                    lowerer
                        .read(index)
                        .binary(Op::Lt, Expr { place: element.place, ..element.operands[0].clone().length() }),
                );
                let ty = if Ty::declared(declaration).is_some() {
                    lowerer.type_of(declaration)?
                } else {
                    element.ty.clone()
                };
                let value = lowerer.convert(element, &ty, declaration)?;
                let variable = lowerer.variable(declaration.text(Attr::Name), ty, declaration.id(), false);
                lowerer.frame().locals.insert(declaration.id(), variable);
                lowerer.emit(Action::Assign(variable, value));
                lowerer.assign(index, lowerer.read(index).compare(Op::Add, 1));
            }
            test(lowerer, Tag::Loop)?;
            let mut smaller = Vec::new();
            for measure in measures {
                let value = measure.condition.clone();
                let last = lowerer.variable("measure", measure.condition.ty.clone(), measure.claim, true);
                let about = |condition: Expr| Stmt {
                    node: measure.claim,
                    action: Action::Check(Check { condition, ..measure.clone() }),
                };
                lowerer.out.push(about(value.clone().compare(Op::Ge, 0)));
                smaller.push(about(value.clone().binary(Op::Lt, lowerer.read(last))));
                lowerer.emit(Action::Assign(last, value));
            }
            lowerer.block(node, Tag::Continue, |lowerer, _| lowerer.statements(shape::loop_body(node)))?;
            lowerer.statements(node.all(Tag::Update).flat_map(Node::children))?;
            test(lowerer, Tag::DoLoop)?;
            lowerer.out.extend(smaller);
            Ok(())
        })?;
        self.at = node.id();
        self.emit(Action::Loop(invariants, body));
        Ok(())
    }
}

impl<'a> Frame<'a> {
    fn new(routine: Node<'a>) -> Self {
        Self {
            routine,
            locals: FxHashMap::default(),
            labels: FxHashMap::default(),
            results: FxHashMap::default(),
            olds: Default::default(),
            snapshot: None,
        }
    }
}
