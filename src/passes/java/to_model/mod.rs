//! Java to the model dialect: one process that chooses the inputs and then runs a method, a statement a step.

mod inputs;
mod values;

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::inputs::Input;
pub(crate) use self::inputs::Range;
use self::values::{Array, Values, targets_of};
use super::edit::{self, ids};
use super::jml::{self, Arithmetic};
use crate::analysis::java::lower::{self, Effects};
use crate::analysis::java::program::{self as java, Action, Check, Fault, Program};
use crate::analysis::java::resolve::Resolver;
use crate::analysis::java::shape::{self, is_written};
use crate::analysis::java::ty::Ty;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::javaml::annotation::Math;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, Callable, Element, Var, View};
use crate::ir::{Ir, Node, NodeId, Tag, deeper};
use crate::model::{Assertion, Domain, Expr, Form, Label, Model, Note, NoteKind, Op, Process, Role, Step, Stmt};

/// An input with more values than this is chosen in several steps.
const MOST_CHOICES: i128 = 128;

/// Replaces the Java by the model of the method `entry`.
pub(crate) fn run(
    ir: &mut Ir,
    entry: Option<&str>,
    ranges: &[Range],
    math: Math,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    edit::restore_originals(ir);
    let expansion = jml::expand(ir, Arithmetic::Default(math));
    let method = find_entry(ir, entry)?;
    let entry = method.node();
    let is_parameter = |name: &str| shape::parameters(entry).any(|formal| formal.name() == name);
    let is_given = |field: Var<'_>| {
        let mut names = ranges.iter().map(|range| range.name.trim_end_matches(".length"));
        names
            .any(|name| name.strip_prefix("this.") == Some(field.name()) || name == field.name() && !is_parameter(name))
    };
    let program = lower::for_model(Callable::Method(method), &Effects::new(ir, &Resolver::new(ir)), &is_given)?;
    let not_checked = |place: Place, text: &str, reason: &str| {
        Diagnostic::warning(place, format!("`{text}` is not checked: {reason}"))
    };
    let sources = java::Stmt::all_in(&program.body)
        .map(|statement| ir.node(statement.node).place().source)
        .chain([entry.place().source])
        .unique()
        .collect_vec();
    let unread = expansion.unread.iter().filter(|unread| sources.contains(&unread.place.source));
    warnings.extend(
        unread.map(|unread| not_checked(unread.place, &format!("{} {}", unread.kind, unread.text), &unread.reason)),
    );
    let mut errors = Errors::default();
    for (claim, error) in &program.skipped {
        let claim = ir.node(*claim);
        if claim.view().is_none_or(is_written) && !matches!(Claim::of(claim), Some(Claim::Signals | Claim::Assignable))
        {
            errors.push(error.clone());
        } else {
            warnings.push(not_checked(claim.place(), &text_of_claim(claim), error.message()));
        }
    }
    errors.or(())?;
    let model = build(method, &program, &inputs::inputs(&program, ranges, entry.place())?)?.write(ir);
    ids(ir.root().all(Tag::JavaSourceProgram)).into_iter().for_each(|program| ir.detach(program));
    ir.append(Ir::ROOT, model);
    Ok(())
}

/// A claim as the user wrote it.
fn text_of_claim(claim: Node<'_>) -> String {
    claim.view().and_then(view::Assertion::text).map_or_else(|| text_of(claim.first().unwrap_or(claim)), str::to_owned)
}

fn find_entry<'a>(ir: &'a Ir, entry: Option<&str>) -> Result<view::Method<'a>> {
    let methods = shape::files(ir)
        .flat_map(Node::descendants::<view::Method<'a>>)
        .filter(|method| shape::is_routine(method.node()))
        .collect_vec();
    let name = |method: &view::Method<'_>| {
        format!(
            "{}.{}",
            method.node().parent().map_or(String::new(), shape::binary_name).replace('$', "."),
            method.name()
        )
    };
    let signature = |method: &view::Method<'_>| {
        format!(
            "{}({})",
            name(method),
            shape::parameters(method.node()).map(Var::FormalArgument).filter_map(Ty::declared).join(",")
        )
    };
    let Some(entry) = entry.map(|entry| entry.replace('$', ".").replace(' ', "")) else {
        let example = methods.first().map_or("Class.method".to_owned(), name);
        return Err(Diagnostic::error(Place::NONE, "Java is checked from one method, and none is named")
            .hint(format!("add `--entry {example}`"))
            .into());
    };
    let is_meant = |method: &&view::Method<'_>| {
        [name(method), signature(method)].iter().any(|own| format!(".{own}").ends_with(&format!(".{entry}")))
    };
    match methods.iter().filter(is_meant).collect_vec()[..] {
        [only] => Ok(*only),
        [] => Err(Diagnostic::error(Place::NONE, format!("the sources have no method `{entry}`"))
            .suggest(&entry, methods.iter().map(name))
            .into()),
        ref several => Err(Diagnostic::error(several[1].place(), format!("`{entry}` names several methods"))
            .hint(format!(
                "write one of {}",
                several.iter().map(|method| format!("`{}`", signature(method))).join(", ")
            ))
            .into()),
    }
}

/// The arrays that each variable may name, whatever the order of the assignments.
fn targets(program: &Program, inputs: &[Input]) -> Vec<BTreeSet<usize>> {
    let mut targets = vec![BTreeSet::new(); program.variables.len()];
    inputs
        .iter()
        .filter(|input| input.lengths.is_some())
        .for_each(|input| _ = targets[input.variable].insert(input.variable + 1));
    loop {
        let before = targets.clone();
        for statement in java::Stmt::all_in(&program.setup).chain(java::Stmt::all_in(&program.body)) {
            match &statement.action {
                Action::New(variable, _) => _ = targets[*variable].insert(variable + 1),
                Action::Assign(variable, value) if value.ty.element().is_some() => {
                    let more = targets_of(value, &targets);
                    targets[*variable].extend(more);
                }
                _ => {}
            }
        }
        if before == targets {
            return targets;
        }
    }
}

/// Statements that run as one step, and the places that may come next.
#[derive(Default)]
struct Piece {
    node: Option<NodeId>,
    /// For a step that chooses an input: what it does, one alternative for each choice.
    choices: Vec<(String, Vec<Stmt>)>,
    body: Vec<Stmt>,
    /// The snapshots to take after the body.
    snapshots: Vec<usize>,
    branch: Option<(Expr, usize)>,
    next: Option<usize>,
}

struct Builder<'a> {
    ir: &'a Ir,
    values: Values<'a>,
    pieces: Vec<Piece>,
    current: usize,
    /// The piece after each block.
    ends: FxHashMap<usize, usize>,
    loops: usize,
}

fn build(method: view::Method<'_>, program: &Program, inputs: &[Input]) -> Result<Model> {
    let entry = method.node();
    let place = entry.place();
    let (seen, is_exact) = inputs::sizes(program, inputs, entry.place())?;
    let name =
        format!("{}.{}", entry.parent().map_or(String::new(), |class| shape::class_name(class, ".")), method.name());
    let mut model = Model { name: name.clone(), place, ..Model::default() };
    let mut assume = |text: String| model.notes.push(Note { kind: NoteKind::Assumption, text, place });
    if inputs.iter().any(|input| program.variables[input.variable].ty.is_reference()) {
        assume("no input is null, and no two are the same array".to_owned());
    }
    let fresh = program
        .fields
        .values()
        .filter(|field| inputs.iter().all(|input| input.variable != **field))
        .map(|&field| &program.variables[field].name)
        .join(", ");
    if !fresh.is_empty() {
        assume(format!("these fields start as in a new object, since --range gives them none: {fresh}"));
    }
    let values = Values {
        model,
        program,
        seen,
        is_exact,
        targets: targets(program, inputs),
        at: place,
        state: Default::default(),
    };
    let mut builder = Builder {
        ir: entry.ir(),
        values,
        pieces: vec![Piece::default()],
        current: 0,
        ends: FxHashMap::default(),
        loops: 0,
    };
    builder.statements(&program.setup)?;
    inputs.iter().try_for_each(|input| builder.input(input, entry.id()))?;
    builder.statements(&program.body)?;
    builder.finish(name)
}

impl Builder<'_> {
    fn piece(&mut self) -> usize {
        self.pieces.push(Piece::default());
        self.pieces.len() - 1
    }

    /// Ends the current piece with a jump to `target`, and goes on in `next`.
    fn jump(&mut self, target: Option<usize>, next: usize) {
        self.pieces[self.current].next = target;
        self.current = next;
    }

    /// The piece to add to for the source at `node`: a new one unless that is on the line of the last.
    fn open(&mut self, node: NodeId) -> &mut Piece {
        let piece = &self.pieces[self.current];
        let line = |node: NodeId| (self.ir.node(node).place().source, self.ir.node(node).place().line);
        if piece.node.is_some_and(|last| line(last) != line(node))
            || !piece.choices.is_empty()
            || !piece.snapshots.is_empty()
        {
            let next = self.piece();
            self.jump(Some(next), next);
        }
        let piece = &mut self.pieces[self.current];
        piece.node.get_or_insert(node);
        piece
    }

    fn choice(&mut self, node: NodeId, choices: Vec<(String, Vec<Stmt>)>) {
        let next = self.piece();
        self.jump(Some(next), next);
        self.open(node).choices = choices;
    }

    /// Chooses a value from `low` to `high` for `target`, or only `low` unless `is_used`.
    fn choose(&mut self, node: NodeId, name: &str, target: Expr, (low, high): (i64, i64), is_used: &Expr) {
        let (Expr::Var(variable) | Expr::Element(variable, _)) = target else { return };
        let domain = self.values.model[variable].domain;
        let place = self.values.model[variable].place;
        let span = i128::from(high) - i128::from(low);
        let mut unit = 1;
        while span / unit >= MOST_CHOICES {
            unit *= MOST_CHOICES;
        }
        let mut is_first = true;
        while unit > 0 {
            let choice = |digit: i128| {
                let amount = (digit * unit) as i64;
                let value = (i128::from(low) + digit * unit) as i64;
                let fits = if is_first { Expr::TRUE } else { target.clone().binary(Op::Le, Expr::Int(high - amount)) };
                let new =
                    if is_first { Expr::of(domain, value) } else { target.clone().binary(Op::Add, Expr::Int(amount)) };
                let shown = match domain {
                    _ if !is_first => format!("{name} += {amount}"),
                    Domain::Boolean => format!("{name} = {}", value != 0),
                    Domain::Enumeration(id) => format!("{name} = {}", self.values.model[id].values[value as usize].0),
                    Domain::Range(..) => format!("{name} = {value}"),
                };
                let wait = Some(is_used.clone().and(fits))
                    .filter(|condition| *condition != Expr::TRUE)
                    .map(|condition| Stmt::Await(condition, place));
                (shown, wait.into_iter().chain(self.fitted(target.clone(), new, place)).collect())
            };
            let unused = (*is_used != Expr::TRUE)
                .then(|| (format!("no {name}"), vec![Stmt::Await(is_used.clone().negated(), place)]));
            let choices =
                (0..=if is_first { span / unit } else { MOST_CHOICES - 1 }).map(choice).chain(unused).collect();
            self.choice(node, choices);
            unit /= MOST_CHOICES;
            is_first = false;
        }
    }

    fn input(&mut self, input: &Input, node: NodeId) -> Result<()> {
        let name = &self.values.program.variables[input.variable].name;
        let scalar = self.values.scalar(input.variable).map(Expr::Var);
        let Some(lengths) = input.lengths else {
            scalar.into_iter().for_each(|target| self.choose(node, name, target, input.values, &Expr::TRUE));
            return Ok(());
        };
        let Array { elements, length } = self.values.array(input.variable + 1)?;
        let place = self.values.at;
        scalar.into_iter().for_each(|reference| {
            self.open(node).body.push(Stmt::Assign(reference, Expr::Int(input.variable as i64 + 1), place))
        });
        self.choose(node, &format!("{name}.length"), length.clone(), lengths, &Expr::TRUE);
        for index in 0..lengths.1 {
            let is_used = if index < lengths.0 { Expr::TRUE } else { length.clone().binary(Op::Gt, Expr::Int(index)) };
            self.choose(
                node,
                &format!("{name}[{index}]"),
                Expr::element(elements, Expr::Int(index)),
                input.values,
                &is_used,
            );
        }
        Ok(())
    }

    /// An assignment, after the claim that the variable can hold the value. If it cannot, the check is incomplete.
    fn fitted(&self, target: Expr, value: Expr, place: Place) -> Vec<Stmt> {
        let (least, most) = self.values.interval(&target);
        let (low, high) = self.values.interval(&value);
        let sides = [(low < least, Op::Ge, least), (high > most, Op::Le, most)].into_iter().filter(|side| side.0);
        let fits = Expr::all(sides.map(|(_, op, bound)| value.clone().binary(op, Expr::Int(bound as i64))));
        let claim = Assertion {
            undecided: true,
            ..Assertion::new("range", "the model's variables are wide enough", place, Form::Always, fits)
        };
        let assignment = target.constant().is_none().then_some(Stmt::Assign(target, value, place));
        (claim.expr != Expr::TRUE).then(|| claim.into()).into_iter().chain(assignment).collect()
    }

    fn check(&mut self, check: &Check) -> Result<()> {
        self.statements(&check.before)?;
        let claim = self.ir.node(check.claim);
        self.values.at = claim.place();
        let assertion = claim.view::<view::Assertion<'_>>();
        let kind = assertion.map_or("assert", view::Assertion::kind);
        let condition = self.values.value(&check.defined.clone().and(check.condition.clone()))?;
        let name = format!("{} (line {})", text_of_claim(claim), claim.place().line);
        let status = assertion.map_or(view::AssertionStatus::Written, view::Assertion::status);
        self.open(check.claim)
            .body
            .push(Assertion { status, ..Assertion::new(kind, name, claim.place(), Form::Always, condition) }.into());
        Ok(())
    }

    fn statements(&mut self, body: &[java::Stmt]) -> Result<()> {
        body.iter().try_for_each(|statement| deeper(|| self.statement(statement)))
    }

    fn statement(&mut self, java::Stmt { node, action }: &java::Stmt) -> Result<()> {
        let place = self.ir.node(*node).place();
        self.values.at = place;
        let mut body = Vec::new();
        match action {
            Action::Assign(variable, value) => {
                if let Some(target) = self.values.scalar(*variable) {
                    let value = self.values.value(value)?;
                    body = self.fitted(Expr::Var(target), value, place);
                }
            }
            Action::Store(array, index, value) => {
                let cases = self.values.cases(array)?;
                let index = self.values.value(index)?;
                let value = self.values.value(value)?;
                for (condition, number) in cases {
                    let elements = self.values.array(number)?.elements;
                    let store = self.fitted(Expr::element(elements, index.clone()), value.clone(), place);
                    body = if body.is_empty() { store } else { vec![Stmt::If(condition, store, body, place)] };
                }
            }
            Action::New(..) if self.loops > 0 => return fail(place, "a new array inside a loop is not supported"),
            Action::Proof(_) => unreachable!("a model has no step of a proof"),
            Action::New(variable, lengths) => {
                let array = self.values.array(variable + 1)?;
                let length = self.values.value(&lengths[0])?;
                body = self.fitted(array.length, length, place);
            }
            Action::Snapshot(snapshot) => self.open(*node).snapshots.push(*snapshot),
            Action::Need(fault, condition, at) => {
                let (kind, name) = match fault {
                    Fault::Null => ("null", "the reference is not null"),
                    Fault::Bounds | Fault::TextBounds => ("bounds", "the index is inside the array"),
                    Fault::Division => ("division", "the divisor is not zero"),
                    Fault::Size => ("bounds", "the length of the new array is not negative"),
                    Fault::Overflow => ("overflow", "the result fits its type"),
                    Fault::Cast | Fault::Call => ("exception", "nothing is thrown"),
                };
                let exception = fault.exception().unwrap_or("an exception");
                let at = if *at == Place::NONE { place } else { *at };
                let condition = self.values.value(condition)?;
                let claim = Assertion::new(kind, format!("{name} (line {})", at.line), at, Form::Always, condition);
                body.extend(
                    (claim.expr != Expr::TRUE)
                        .then(|| Assertion { message: Some(format!("Java throws {exception}")), ..claim }.into()),
                );
            }
            Action::Check(check) => self.check(check)?,
            Action::Assume(condition) => {
                // A step that waits is not taken at all, so it must hold no claim that comes before.
                let next = self.piece();
                self.jump(Some(next), next);
                body.push(Stmt::Await(self.values.value(condition)?, place));
            }
            Action::If(condition, then, otherwise) => {
                let condition = self.values.value(condition)?;
                let [yes, no, end] = [(); 3].map(|()| self.piece());
                self.open(*node).branch = Some((condition, yes));
                self.jump(Some(no), yes);
                self.statements(then)?;
                self.jump(Some(end), no);
                self.statements(otherwise)?;
                self.jump(Some(end), end);
            }
            Action::Block(label, inner) => {
                let end = self.piece();
                self.ends.insert(*label, end);
                self.statements(inner)?;
                self.jump(Some(end), end);
            }
            Action::Break(_) | Action::Throw => {
                if matches!(action, Action::Throw) {
                    self.open(*node).body.push(Stmt::Warn(
                        Expr::TRUE,
                        "an input in range reaches this `throw`, which ends its run".to_owned(),
                        place,
                    ));
                }
                let dead = self.piece();
                self.jump(if let Action::Break(label) = action { self.ends.get(label).copied() } else { None }, dead);
            }
            Action::Loop(invariants, inner) => {
                let head = self.piece();
                let dead = self.piece();
                self.jump(Some(head), head);
                self.loops += 1;
                invariants.iter().try_for_each(|invariant| self.check(invariant))?;
                self.statements(inner)?;
                self.loops -= 1;
                self.jump(Some(head), dead);
            }
        }
        if !body.is_empty() {
            self.open(*node).body.extend(body);
        }
        Ok(())
    }

    /// What a trace shows of the source at `node`.
    fn text(&self, node: NodeId) -> String {
        let node = self.ir.node(node);
        let value = |value: Option<Node<'_>>| value.map_or(String::new(), text_of);
        match node.element() {
            _ if let Some(variable) = node.view::<Var<'_>>() => [variable.name().to_owned()]
                .into_iter()
                .chain(variable.initializer().map(|value| text_of(value.node())))
                .join(" = "),
            Element::If(branch) => format!("if ({})", text_of(branch.test().expr().node())),
            Element::Assertion(assertion) => format!("{} {}", assertion.kind(), text_of_claim(node)),
            Element::Return(_) | Element::Yield(_) | Element::Assert(_) | Element::Throw(_) | Element::Switch(_) => {
                format!("{} {}", node.tag(), value(node.first()))
            }
            Element::Method(_) | Element::Constructor(_) => format!("enter {}", shape::member_name(node)),
            Element::Loop(_) => format!("for (... : {})", value(node.child(Tag::Iterable).and_then(Node::first))),
            _ => text_of(node),
        }
    }

    fn finish(mut self, name: String) -> Result<Model> {
        // A piece with nothing in it is no step: a jump to it goes where it would.
        let mut through = (0..self.pieces.len()).map(Some).collect_vec();
        for start in 0..through.len() {
            let mut passed = Vec::new();
            let mut at = Some(start);
            while let Some(empty) = at.filter(|&at| self.pieces[at].node.is_none()) {
                passed.push(empty);
                at = std::mem::take(&mut through[empty])
                    .and_then(|known| if known == empty { self.pieces[empty].next } else { Some(known) });
            }
            passed.into_iter().for_each(|empty| through[empty] = at);
        }
        let mut order = indexmap::IndexSet::new();
        let mut stack = Vec::from_iter(through[0]);
        while let Some(piece) = stack.pop() {
            if order.insert(piece) {
                let Piece { next, branch, .. } = &self.pieces[piece];
                stack.extend(
                    next.iter().chain(branch.iter().map(|branch| &branch.1)).filter_map(|&target| through[target]),
                );
            }
        }
        let place = self.values.model.place;
        let counter =
            Expr::Var(self.values.add("pc", place, Domain::Range(0, order.len() as i64), None, Role::Internal));
        let number = |piece: Option<usize>| {
            Expr::Int(piece.and_then(|piece| order.get_index_of(&through[piece]?)).unwrap_or(order.len()) as i64)
        };
        let mut steps = Vec::new();
        for &index in &order {
            let Piece { node, mut choices, mut body, snapshots, branch, next } =
                std::mem::take(&mut self.pieces[index]);
            let node = node.unwrap_or(Ir::ROOT);
            let at = self.ir.node(node).place();
            for ((_, array), copy) in
                self.values.state.copies.clone().into_iter().filter(|((snapshot, _), _)| snapshots.contains(snapshot))
            {
                let elements = self.values.array(array)?.elements;
                let indices = (0..self.values.model[copy].initial.len() as i64).map(Expr::Int);
                body.extend(
                    indices.map(|index| {
                        Stmt::Assign(Expr::element(copy, index.clone()), Expr::element(elements, index), at)
                    }),
                );
            }
            let target =
                branch.map_or(number(next), |(condition, yes)| condition.choose(number(Some(yes)), number(next)));
            if choices.is_empty() {
                choices.push((self.text(node), body));
            }
            for (text, own) in choices {
                let start = Stmt::Await(counter.clone().equals(number(Some(index))), at);
                let body =
                    [start].into_iter().chain(own).chain([Stmt::Assign(counter.clone(), target.clone(), at)]).collect();
                steps.push(Step {
                    place: at,
                    label: Label { text: Some(text), ..Label::default() },
                    body,
                    ..Step::default()
                });
            }
        }
        self.values.model.processes.push(Process { name, place, fair: true, steps });
        Ok(self.values.model)
    }
}
