//! Lowers a method to a [`Program`].
//!
//! A construct either gets the meaning that the JLS gives it, or goes through [`Lowerer::unknown`]: in a proof it may
//! then do anything to all that it can reach, and a model refuses it.

mod arrays;
mod assignable;
mod builtins;
mod calls;
mod claims;
mod classes;
mod collections;
mod effects;
mod exceptions;
mod expressions;
mod functions;
mod invariants;
mod library;
mod quantifiers;
mod statements;
mod texts;
mod values;
mod variables;

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::effects::Effects;
use self::effects::Summary;
pub(crate) use self::invariants::for_invariants;
use super::program::{Action, Disturbance, Expr, Fault, Kind, Program, Region, Step, Stmt, Variable};
use super::resolve::{ClassId, Method, Resolver};
use super::shape;
use super::ty::Ty;
use crate::diagnostic::Diagnostic;
use crate::ir::javaml::annotation::Math;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{Callable, Var, View};
use crate::ir::{Node, NodeId, Tag, deeper};

/// With its calls written out, a method may have this many statements.
const MOST_STATEMENTS: usize = 50_000;

type Lowered<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// The method is called at any time, on any object.
    Proof,
    /// As for a proof, but the call is the first of a run, on a new object. Only a real run can confirm what it shows.
    Refutation,
    /// Exactly that first call.
    Model,
    /// One piece of code, to learn what it touches. Its calls are only noted.
    Summary,
}

/// One call of a method, or one run of an initializer.
struct Frame<'a> {
    code: Node<'a>,
    /// It is a call of `code`, and not a run of its initializers.
    is_call: bool,
    /// It is the call that the program is about.
    is_entry: bool,
    this: Option<Expr>,
    locals: FxHashMap<NodeId, Expr>,
    /// The label of each statement that is left or repeated.
    labels: FxHashMap<(NodeId, Tag), usize>,
    /// The variable of each value that is returned or yielded, and the index of each enhanced `for`.
    results: FxHashMap<NodeId, usize>,
    /// For each variable that `\old` reads, its copy.
    olds: IndexMap<usize, usize>,
    snapshot: Option<usize>,
    cleanups: Vec<exceptions::Cleanup<'a>>,
}

impl<'a> Frame<'a> {
    fn new(code: Node<'a>, this: Option<Expr>) -> Self {
        Self {
            code,
            is_call: false,
            is_entry: false,
            this,
            locals: FxHashMap::default(),
            labels: FxHashMap::default(),
            results: FxHashMap::default(),
            olds: IndexMap::new(),
            snapshot: None,
            cleanups: Vec::new(),
        }
    }
}

/// How the code in hand is read.
#[derive(Clone, Copy, Default)]
struct Context {
    /// The kind of JML that it is.
    claim: Option<Claim>,
    /// It runs for the sake of a claim, which an exception breaks.
    is_claimed: bool,
    /// Under `\old`, the frame whose entry is meant.
    old: Option<usize>,
    math: Math,
    /// The label of the block that an exception leaves.
    handler: Option<usize>,
}

/// What is known because of the statements that every run to this place has passed.
#[derive(Default)]
struct Passed {
    /// The classes whose initialization has begun.
    started: Vec<ClassId>,
    /// The arrays that no other code can reach.
    private_arrays: Vec<Expr>,
}

struct Lowerer<'a, 'r> {
    resolver: &'r Resolver<'a>,
    effects: &'r Effects<'a, 'r>,
    purpose: Purpose,
    entry: Node<'a>,
    checks_calls: bool,
    /// The claims in hand are the invariants of the class, and not those of the method.
    judges_invariants: bool,
    /// The inferred preconditions are taken as given.
    takes_inferred: bool,
    /// Some claim in hand is the user's own.
    has_written_claims: bool,
    subject: Option<invariants::Subject<'a>>,
    program: Program,
    frames: Vec<Frame<'a>>,
    out: Vec<Stmt>,
    /// The statement of the source that is being lowered.
    at: Node<'a>,
    context: Context,
    passed: Passed,
    classes: classes::Classes,
    frame_conditions: Vec<assignable::FrameCondition>,
    /// The methods whose contracts are being lowered.
    open_contracts: Vec<NodeId>,
    thrown: Option<usize>,
    /// The function for each recursive method, if it has one.
    definitions: FxHashMap<NodeId, Option<usize>>,
    allocated: IndexSet<ClassId>,
    tested: IndexSet<ClassId>,
    summary: Summary<'a>,
    numbers: usize,
    size: usize,
}

fn unsupported<T>(node: Node<'_>, what: impl std::fmt::Display) -> Lowered<T> {
    Err(Diagnostic::error(node.place(), format!("{what} is not supported")))
}

/// The program for a proof about `routine`. With `checks_calls`, the precondition of each call is one of its claims.
pub(crate) fn for_proof<'a>(routine: Callable<'a>, effects: &Effects<'a, '_>, checks_calls: bool) -> Lowered<Program> {
    Lowerer { checks_calls, ..Lowerer::new(routine.node(), effects, Purpose::Proof) }.whole(routine)
}

/// The program in which to look for an input that breaks a claim.
pub(crate) fn for_refutation<'a>(
    routine: Callable<'a>,
    effects: &Effects<'a, '_>,
    checks_calls: bool,
    takes_inferred: bool,
) -> Lowered<Program> {
    Lowerer { checks_calls, takes_inferred, ..Lowerer::new(routine.node(), effects, Purpose::Refutation) }
        .whole(routine)
}

/// The program for a model. The fields for which `is_given` are inputs, and the others start as in a new object.
pub(crate) fn for_model<'a>(
    routine: Callable<'a>,
    effects: &Effects<'a, '_>,
    is_given: &dyn Fn(Var<'_>) -> bool,
) -> Lowered<Program> {
    // Only the initializers that bear on the fields in use are written out, and those may use further fields.
    let mut wanted = FxHashSet::default();
    loop {
        let mut lowerer = Lowerer::new(routine.node(), effects, Purpose::Model);
        lowerer.classes.wanted = wanted.clone();
        let program = lowerer.whole(routine)?;
        let used = program.fields.keys().filter_map(|&id| routine.node().ir().node(id).view::<Var<'_>>());
        let known = wanted.len();
        wanted.extend(used.filter(|&field| !is_given(field)).map(View::node_id));
        if wanted.len() == known {
            return Ok(program);
        }
    }
}

impl<'a, 'r> Lowerer<'a, 'r> {
    fn new(entry: Node<'a>, effects: &'r Effects<'a, 'r>, purpose: Purpose) -> Self {
        Self {
            resolver: effects.resolver,
            effects,
            purpose,
            entry,
            checks_calls: false,
            judges_invariants: false,
            takes_inferred: false,
            has_written_claims: true,
            subject: None,
            program: Program::default(),
            frames: Vec::new(),
            out: Vec::new(),
            at: entry,
            context: Context::default(),
            passed: Passed::default(),
            classes: classes::Classes::default(),
            frame_conditions: Vec::new(),
            open_contracts: Vec::new(),
            thrown: None,
            definitions: FxHashMap::default(),
            allocated: IndexSet::new(),
            tested: IndexSet::new(),
            summary: Summary::default(),
            numbers: 0,
            size: 0,
        }
    }

    fn whole(self, routine: Callable<'a>) -> Lowered<Program> {
        match self.resolver.method_of(routine) {
            Some(method) => self.whole_of(&method),
            None => unsupported(self.entry, "a method outside a class"),
        }
    }

    fn whole_of(mut self, method: &Rc<Method<'a>>) -> Lowered<Program> {
        let is_users = |node: Node<'a>| node.tag() == Tag::Assert || node.view().is_some_and(shape::is_written);
        let class = self.resolver[method.owner].node.filter(|_| self.judges_invariants);
        let invariants =
            class.into_iter().flat_map(|class| shape::claims(class, Claim::ClassInvariant)).map(View::node);
        let is_any_written = shape::preamble(self.entry).chain(self.entry.subtree()).chain(invariants).any(is_users);
        self.has_written_claims = is_any_written || self.checks_calls;
        let formals = shape::parameters(self.entry).map(Var::FormalArgument);
        self.program.parameters = formals.map(|formal| self.declare(formal).ok()).collect();
        let (making, this) = self.collect(|lowerer| lowerer.receiver_of_entry(method))?;
        let arguments =
            self.program.parameters.iter().map(|variable| variable.map(|variable| self.read(variable))).collect_vec();
        (self.program.body, ()) = self.collect(|lowerer| lowerer.enter(method, this, arguments))?;
        self.subject = None;
        (self.program.setup, ()) = self.collect(|lowerer| lowerer.set_up_classes(method.owner))?;
        self.program.setup.extend(making);
        for (&class, &tested) in self.allocated.iter().cartesian_product(&self.tested) {
            self.program.subclasses.extend(
                self.resolver.is_subclass(class, tested).sure().map(|is_subclass| (class, tested, is_subclass)),
            );
        }
        let steady = self.program.regions.keys().filter(|region| self.effects.is_steady(region));
        self.program.steady = steady.cloned().collect();
        Ok(self.program)
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("code is lowered inside a frame")
    }

    fn number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    fn variable(&mut self, name: &str, ty: Ty, node: Node<'_>, is_temporary: bool) -> usize {
        self.program.variables.push(Variable {
            name: name.to_owned(),
            ty,
            place: node.place(),
            is_temporary,
            is_fixed: false,
        });
        self.program.variables.len() - 1
    }

    fn temporary(&mut self, ty: Ty) -> usize {
        self.variable("value", ty, self.at, true)
    }

    fn read(&self, variable: usize) -> Expr {
        Expr::new(self.program.variables[variable].ty.clone(), Kind::Variable(variable), Vec::new())
    }

    fn emit(&mut self, action: Action) {
        self.size += 1;
        self.out.push(Stmt { node: self.at.id(), action });
    }

    fn step(&mut self, step: Step) {
        self.emit(Action::Proof(step));
    }

    /// Emits what throws where evaluating `value` would.
    fn guard(&mut self, value: &Expr) {
        for (fault, safe, place) in value.faults().into_iter().dedup_by(|one, other| one.1 == other.1) {
            self.need(fault, safe, place);
        }
    }

    fn assign(&mut self, variable: usize, value: Expr) {
        self.guard(&value);
        self.emit(Action::Assign(variable, value));
    }

    /// A value that later effects cannot change.
    fn keep(&mut self, value: Expr) -> Expr {
        if value.value().is_some() || value.variable().is_some_and(|variable| self.program.variables[variable].is_fixed)
        {
            return value;
        }
        let variable = self.temporary(value.ty.clone());
        self.program.variables[variable].is_fixed = true;
        self.assign(variable, value);
        self.read(variable)
    }

    /// The statements that `work` emits.
    fn collect<T>(&mut self, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Vec<Stmt>, T)> {
        let outer = std::mem::take(&mut self.out);
        let started = self.passed.started.len();
        let private_arrays = self.passed.private_arrays.len();
        let value = deeper(|| work(self));
        self.passed.started.truncate(started);
        self.passed.private_arrays.truncate(private_arrays);
        let inner = std::mem::replace(&mut self.out, outer);
        Ok((inner, value?))
    }

    fn within<T>(&mut self, context: Context, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let value = work(self);
        self.context = outer;
        value
    }

    /// Emits `work` under a condition that does not throw.
    fn when(&mut self, condition: Expr, work: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        let (body, ()) = self.collect(work)?;
        self.emit(Action::If(condition, body, Vec::new()));
        Ok(())
    }

    /// Emits a block, and gives `work` the label that leaves it.
    fn block(&mut self, work: impl FnOnce(&mut Self, usize) -> Lowered<()>) -> Lowered<()> {
        let label = self.number();
        let (body, ()) = self.collect(|lowerer| work(lowerer, label))?;
        self.emit(Action::Block(label, body));
        Ok(())
    }

    /// Refuses what only a proof can take.
    fn beyond_models(&self, node: Node<'_>, what: impl std::fmt::Display) -> Lowered<()> {
        if self.purpose == Purpose::Model { unsupported(node, what) } else { Ok(()) }
    }

    fn cause(&mut self, node: Node<'_>, why: impl std::fmt::Display) -> usize {
        self.program.causes.insert_full(format!("line {}: {why}", node.place().line)).0
    }

    fn any_value(&mut self, ty: Ty, cause: Option<usize>) -> Expr {
        let variable = self.temporary(ty);
        self.program.variables[variable].is_fixed = true;
        self.step(Step::Forget(variable, cause));
        self.read(variable)
    }

    /// A value of which nothing is known.
    fn arbitrary(&mut self, ty: Ty, node: Node<'_>, what: &str) -> Lowered<Expr> {
        self.beyond_models(node, what)?;
        self.summary.is_unsteady = true;
        let cause = self.cause(node, format_args!("nothing is known of the value of {what}"));
        Ok(self.any_value(ty, Some(cause)))
    }

    fn arbitrary_object(&mut self, ty: Ty, node: Node<'_>, what: &str) -> Lowered<Expr> {
        let value = self.arbitrary(ty, node, what)?;
        if value.ty.is_reference() {
            self.emit(Action::Assume(value.is_present()));
        }
        Ok(value)
    }

    /// Code that is not understood. It may change every field and every array that it could reach, and it may throw.
    fn unknown(&mut self, node: Node<'_>, what: &str) -> Lowered<()> {
        self.beyond_models(node, what)?;
        self.summary.is_unknown = true;
        let cause = self.cause(node, format_args!("{what} may do anything"));
        self.forbid_writes();
        self.disturb_all(cause);
        self.may_throw(node, what)
    }

    fn disturb_all(&mut self, cause: usize) {
        let untouched = self.unseen_object();
        let kept = [self.passed.private_arrays.clone(), self.unseen_contents()].concat();
        let disturbance = Disturbance { regions: None, kept, untouched, spares_steady: true, cause: Some(cause) };
        self.calling_out(|lowerer| lowerer.step(Step::Disturb(disturbance)));
    }

    fn disturb(&mut self, regions: Option<Vec<Region>>, cause: usize) {
        if regions.as_ref().is_none_or(|regions| !regions.is_empty()) {
            self.step(Step::Disturb(Disturbance {
                regions,
                kept: self.passed.private_arrays.clone(),
                untouched: None,
                spares_steady: true,
                cause: Some(cause),
            }));
        }
    }

    /// Emits a test that `object` is not null, unless it is `this`.
    fn need_object(&mut self, object: &Expr, node: Node<'_>) {
        self.guard(object);
        if !self.is_this(object) {
            self.need(Fault::Null, object.is_present(), node.place());
        }
    }

    fn is_this(&self, object: &Expr) -> bool {
        self.frames.last().is_some_and(|frame| {
            frame.this.as_ref().is_some_and(|this| this.kind == object.kind && this.operands == object.operands)
        })
    }
}
