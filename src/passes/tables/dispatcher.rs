//! The statements that a dispatcher needs, and their meaning in the model.
//!
//! Each use becomes a procedure, which the code generator knows by its [`Primitive`]. A design that saves or restores
//! is a dispatcher: its events come from the running task, unless they say `interrupt` or `startup`.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::design::{Design, target_name};
use super::expr::Scope;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::NodeId;
use crate::ir::view::{self, EffectCall, View};
use crate::model::{Assertion, Domain, EnumId, Expr, Form, Model, ProcedureId, Step, Stmt, VarId, Variable};

/// The name of a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Word {
    Mask,
    Unmask,
    Wait,
    Save,
    Restore,
    Call,
    Interrupt,
    Startup,
}

impl Word {
    pub(super) fn of(call: EffectCall<'_>) -> Option<Self> {
        Some(match call.name() {
            "mask" => Self::Mask,
            "unmask" => Self::Unmask,
            "wait" => Self::Wait,
            "save" => Self::Save,
            "restore" => Self::Restore,
            "call" => Self::Call,
            "interrupt" => Self::Interrupt,
            "startup" => Self::Startup,
            _ => return None,
        })
    }
}

/// Each combination of the results of a step's calls is a step of its own.
const MOST_RESULTS: usize = 1024;

/// Who makes an event happen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Task,
    Interrupt,
    Startup,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Primitive {
    Mask,
    Unmask,
    Wait,
    Save(Expr),
    Restore(Expr),
    /// A C function, and the variable that gets its result.
    Call(String, Option<VarId>),
    From(Origin),
}

/// What a design's dispatcher statements stand for.
#[derive(Default)]
pub(crate) struct Dispatcher {
    pub(crate) primitives: FxHashMap<ProcedureId, Primitive>,
    /// Whether interrupts are masked between cells.
    pub(crate) masked: Option<VarId>,
    /// The task whose registers the CPU holds. The first value of its type is no task.
    pub(crate) context: Option<VarId>,
    /// The tasks that `wait` names: there must be none of them while the CPU sleeps.
    pub(crate) awaited: Vec<(VarId, Place)>,
    pub(super) uses: FxHashMap<NodeId, ProcedureId>,
    /// For each call that has a result, the variable in which a step chooses it, and its values.
    results: FxHashMap<ProcedureId, (VarId, Vec<Expr>)>,
}

/// Declares `masked`, `context` and a procedure for each statement.
pub(super) fn declare(design: &mut Design<'_>, errors: &mut Errors) -> Result<()> {
    let calls = design.statements().filter_map(|statement| statement.node().view());
    let statements = calls.filter_map(|call| Some((Word::of(call)?, call))).collect_vec();
    let named = |words: &[Word]| statements.iter().find(|(word, _)| words.contains(word)).map(|(_, call)| *call);
    if let Some((_, first)) = statements.first().filter(|_| design.instances.len() > 1) {
        return fail(
            first.place(),
            format!("`{}` is about one CPU, so it needs a design with one machine", first.name()),
        );
    }
    let switch = named(&[Word::Save, Word::Restore]);
    if let Some(first) = named(&[Word::Mask, Word::Unmask, Word::Wait, Word::Interrupt]).or(switch) {
        design.dispatcher.masked = Some(built_in(design, "masked", first, Domain::Boolean, switch.is_some().into())?);
    }
    if let Some(first) = switch {
        // `save(context)` cannot tell what the tasks are.
        let typed =
            statements.iter().filter(|(word, _)| *word != Word::Call).find_map(|(_, call)| task(design, *call).ok());
        let (_, tasks) = typed.map_or_else(|| task(design, named(&[Word::Restore]).unwrap_or(first)), Ok)?;
        design.dispatcher.context = Some(built_in(design, "context", first, Domain::Enumeration(tasks), 0)?);
        if named(&[Word::Startup]).is_none() {
            let error = Diagnostic::error(first.place(), "no event starts this dispatcher");
            errors
                .push(error.hint("write `startup` in the effect of the event that the kernel's start-up code raises"));
        }
    }
    for (word, call) in statements {
        errors.take(add(design, word, call));
    }
    Ok(())
}

fn built_in(design: &mut Design<'_>, name: &str, first: EffectCall<'_>, domain: Domain, initial: i64) -> Result<VarId> {
    let word = first.name();
    if let Some(own) = design.variables.exact(name) {
        return fail(
            design.model.variables[own].place,
            format!("`{word}` declares `{name}`, so this needs another name"),
        );
    }
    let id = design.model.add_variable(Variable::new(name, first.place(), domain, initial));
    design.variables.add(name, id.0);
    let mut assignments = design.statements().filter_map(|statement| statement.node().view());
    match assignments.find(|&each| target_name(each).and_then(|name| design.variables.find(name)) == Some(id.0)) {
        Some(target) => fail(target.place(), format!("only statements such as `{word}` can change `{name}`")),
        None => Ok(id),
    }
}

fn malformed(call: EffectCall<'_>) -> Errors {
    let name = call.name();
    let form = match Word::of(call) {
        Some(Word::Wait) => "wait` or `wait(TASK)".to_owned(),
        Some(Word::Save | Word::Restore) => format!("{name}(TASK)"),
        Some(Word::Call) => "call(FUNCTION)` or `call(FUNCTION, VARIABLE)".to_owned(),
        Some(Word::Mask | Word::Unmask | Word::Interrupt | Word::Startup) | None => name.to_owned(),
    };
    Diagnostic::error(call.place(), format!("cannot read this `{name}`")).hint(format!("write `{form}`")).into()
}

/// The operand of `save`, `restore` or `wait`, and its type.
fn task(design: &Design<'_>, call: EffectCall<'_>) -> Result<(Expr, EnumId)> {
    let Ok(operand) = call.arguments().exactly_one() else { return Err(malformed(call)) };
    let task = Scope::new(design, Some(0)).expr(operand, None)?.0;
    let wanted = design.dispatcher.context.map(|context| design.model[context].domain);
    match task {
        Expr::Var(id) | Expr::Element(id, _)
            if let domain @ Domain::Enumeration(tasks) = design.model[id].domain
                && tasks.0 >= design.machines.len()
                && design.model[tasks].values.len() > 1
                && wanted.is_none_or(|wanted| wanted == domain) =>
        {
            Ok((task, tasks))
        }
        _ => Err(Diagnostic::error(operand.place(), "this must be a variable that holds a task")
            .hint("give all such variables the same values, with no task first: `none, A, B`")
            .into()),
    }
}

fn claim(name: &str, place: Place, condition: Expr) -> Stmt {
    Assertion::new("context", name, place, Form::Always, condition).into()
}

fn add(design: &mut Design<'_>, word: Word, call: EffectCall<'_>) -> Result<()> {
    let name = call.name();
    let place = call.place();
    let operands = call.arguments().collect_vec();
    let masked = design.dispatcher.masked.map(Expr::Var);
    let context = design.dispatcher.context.map(Expr::Var);
    let is_of_event = call.node().enclosing::<view::EventRule<'_>>().is_some();
    let mut result = None;
    let (primitive, body) = match (word, operands.as_slice(), context) {
        (Word::Mask | Word::Unmask, [], _) => {
            let set = masked.map(|masked| Stmt::Assign(masked, Expr::Bool(word == Word::Mask), place));
            (if word == Word::Mask { Primitive::Mask } else { Primitive::Unmask }, set.into_iter().collect())
        }
        (Word::Wait, [], _) => (Primitive::Wait, Vec::new()),
        (Word::Wait, [_], Some(_)) if let (Expr::Var(id), _) = task(design, call)? => {
            design.dispatcher.awaited.push((id, place));
            (Primitive::Wait, Vec::new())
        }
        (Word::Save | Word::Restore, _, Some(context)) => {
            let (task, tasks) = task(design, call)?;
            let none = Expr::Enum(tasks, 0);
            let is_task = task.clone().equals(Expr::Enum(tasks, 0)).negated();
            if word == Word::Save {
                let is_held = is_task.and(context.clone().equals(task.clone()));
                let check = claim("a context is saved only for the task that runs", place, is_held);
                (Primitive::Save(task), vec![check, Stmt::Assign(context, none, place)])
            } else {
                let is_task = claim("a context is restored only for a task", place, is_task);
                let is_free =
                    claim("no context is restored over one that is not saved", place, context.clone().equals(none));
                (Primitive::Restore(task.clone()), vec![is_task, is_free, Stmt::Assign(context, task, place)])
            }
        }

        (Word::Call, [view::Expr::VarRef(function), target @ ..], _) if target.len() < 2 => {
            let target = target.first().map(|target| result_of_call(design, *target)).transpose()?;
            let copy = target.as_ref().map(|(id, chosen, _)| Stmt::Assign(Expr::Var(*id), Expr::Var(*chosen), place));
            let primitive = Primitive::Call(function.name().to_owned(), target.as_ref().map(|target| target.0));
            result = target.map(|(_, chosen, values)| (chosen, values));
            (primitive, copy.into_iter().collect())
        }
        (Word::Interrupt | Word::Startup, [], _) if !is_of_event => {
            return fail(place, format!("`{name}` says where an event comes from, so it belongs in the event table"));
        }
        (Word::Interrupt, [], _) => (Primitive::From(Origin::Interrupt), Vec::new()),
        (Word::Startup, [], Some(_)) => (Primitive::From(Origin::Startup), Vec::new()),
        (Word::Startup, [], None) => return fail(place, "only a design that restores a context has a `startup` event"),
        _ => return Err(malformed(call)),
    };
    let procedure = design.model.add_procedure(format!("{name} ({})", design.dispatcher.uses.len() + 1), place, body);
    design.dispatcher.primitives.insert(procedure, primitive);
    design.dispatcher.uses.insert(call.node_id(), procedure);
    design.dispatcher.results.extend(result.map(|result| (procedure, result)));
    Ok(())
}

/// The variable that gets a function's result, a new one in which steps choose that, and the values to choose from.
fn result_of_call(design: &mut Design<'_>, target: view::Expr<'_>) -> Result<(VarId, VarId, Vec<Expr>)> {
    let id = Scope::new(design, Some(0)).variable_named(target)?;
    let variable = design.model[id].clone();
    let (low, high) = design.model.bounds(variable.domain);
    if variable.is_array || [design.dispatcher.masked, design.dispatcher.context].contains(&Some(id)) {
        return fail(target.place(), format!("`{}` cannot take the result of a call", variable.name));
    }
    let values = design.listed.get(&id).cloned().unwrap_or_else(|| (low..=high).take(MOST_RESULTS + 1).collect());
    let name = format!("result.{}", design.dispatcher.results.len() + 1);
    let chosen = design.model.add_variable(Variable::internal(name, target.place(), variable.domain, values[0]));
    Ok((id, chosen, values.into_iter().map(|value| Expr::of(variable.domain, value)).collect()))
}

impl Dispatcher {
    /// Whether the variable only serves the model to choose the result of a call.
    pub(crate) fn is_result(&self, id: VarId) -> bool {
        self.results.values().any(|result| result.0 == id)
    }

    /// The dispatcher statements that a body runs, in order.
    fn within(&self, model: &Model, body: &[Stmt]) -> Vec<ProcedureId> {
        let invoked =
            Stmt::all_in(body).filter_map(|statement| if let Stmt::Invoke(id) = statement { Some(*id) } else { None });
        invoked
            .flat_map(
                |id| if self.primitives.contains_key(&id) { vec![id] } else { self.within(model, &model[id].body) },
            )
            .collect()
    }

    /// The origin of each event that states one.
    pub(super) fn origins<'a>(&self, design: &Design<'a>) -> FxHashMap<&'a str, Origin> {
        let machine = &design.machines[0];
        let stated = |(event, rule): (usize, &Option<view::EventRule<'a>>)| {
            let mut primitives =
                (*rule)?.node().subtree().filter_map(|node| self.primitives.get(self.uses.get(&node.id())?));
            primitives.find_map(|primitive| {
                if let Primitive::From(origin) = primitive { Some((machine.events.name(event), *origin)) } else { None }
            })
        };
        machine.rules.iter().enumerate().filter_map(stated).collect()
    }

    /// What must be true when a step has run these statements.
    fn claims(&self, model: &Model, run: &[ProcedureId], origin: Origin, place: Place) -> Vec<Stmt> {
        let Some(masked) = self.masked.map(Expr::Var) else { return Vec::new() };
        let has = |test: fn(&Primitive) -> bool| run.iter().any(|id| test(&self.primitives[id]));
        let waits = has(|it| *it == Primitive::Wait);
        let mut all = Vec::new();
        if waits || origin == Origin::Interrupt || has(|it| matches!(it, Primitive::Restore(_))) {
            all.push(claim("interrupts are enabled after an interrupt, a restore or a wait", place, masked.negated()));
        }
        let Some(context) = self.context else { return all };
        let is_none = |id: VarId| Expr::Var(id).equals(Expr::of(model[id].domain, 0));
        if waits {
            all.push(claim("the CPU waits only when no task has it", place, is_none(context)));
        } else if origin == Origin::Startup || has(|it| matches!(it, Primitive::Save(_))) {
            all.push(claim("the CPU goes to a task, or waits", place, is_none(context).negated()));
        }
        all.extend(self.awaited.iter().map(|(task, _)| {
            let condition = is_none(context).implies(is_none(*task));
            Stmt::from(Assertion::new("sleep", "no sleep while a task is ready", place, Form::Always, condition))
        }));
        all
    }
}

/// Adds what the code does not do itself: when each event can come, what C functions return, and the claims.
pub(super) fn surround(design: &mut Design<'_>) -> Result<()> {
    if design.dispatcher.primitives.is_empty() {
        return Ok(());
    }
    let origins = design.dispatcher.origins(design);
    let is_code = design.purpose.is_code();
    let Design { model, dispatcher, .. } = design;
    let started = dispatcher
        .context
        .map(|_| Expr::Var(model.add_variable(Variable::internal("cpu.started", model.place, Domain::Boolean, 0))));
    let mut steps = Vec::new();
    for mut step in std::mem::take(&mut model.processes[0].steps) {
        let place = step.place;
        let run = dispatcher.within(model, &step.body);
        let origin = step.label.event.as_deref().map(|event| origins.get(event).copied().unwrap_or(Origin::Task));
        let can_come = match (origin, &started, dispatcher.context, dispatcher.masked) {
            (Some(Origin::Interrupt), .., Some(masked)) => Expr::Var(masked).negated(),
            (Some(Origin::Startup), Some(started), ..) => started.clone().negated(),
            (Some(Origin::Task), _, Some(context), _) => {
                Expr::Var(context).equals(Expr::of(model[context].domain, 0)).negated()
            }
            (None, Some(_), ..)
                if !is_code && run.iter().any(|id| !matches!(dispatcher.primitives[id], Primitive::Call(..))) =>
            {
                return fail(
                    place,
                    "the first state's entry runs before `startup`, so of these statements it can have only `call`",
                );
            }
            _ => Expr::TRUE,
        };
        if let Some(Stmt::Await(condition, _)) = step.body.first_mut() {
            *condition = condition.clone().and(can_come);
        }
        step.body.extend(
            started
                .clone()
                .filter(|_| origin == Some(Origin::Startup))
                .map(|started| Stmt::Assign(started, Expr::TRUE, place)),
        );
        if is_code {
            steps.push(step);
            continue;
        }
        step.body.extend(origin.into_iter().flat_map(|origin| dispatcher.claims(model, &run, origin, place)));
        steps.extend(with_each_result(step, run.iter().filter_map(|id| dispatcher.results.get(id)).collect())?);
    }
    model.processes[0].steps = steps;
    Ok(())
}

/// A copy of a step for each combination of the results of its calls.
fn with_each_result(step: Step, calls: Vec<&(VarId, Vec<Expr>)>) -> Result<Vec<Step>> {
    let place = step.place;
    if !calls.iter().map(|call| call.0).all_unique() {
        return fail(place, "this cell runs one `call` with a result twice; give each its own action");
    }
    if calls.iter().fold(1_usize, |count, call| count.saturating_mul(call.1.len())) > MOST_RESULTS {
        return fail(place, format!("the calls of this cell can return more than the limit of {MOST_RESULTS} results"));
    }
    let set = |variable: VarId, value: &Expr| Stmt::Assign(Expr::Var(variable), value.clone(), place);
    let choices = calls.iter().map(|(variable, values)| values.iter().map(|value| set(*variable, value)).collect_vec());
    let copy = |choice: Vec<Stmt>| {
        let mut step = step.clone();
        step.body.splice(1..1, choice);
        step.body.extend(calls.iter().map(|(variable, values)| set(*variable, &values[0])));
        step
    };
    Ok(choices.multi_cartesian_product().map(copy).collect())
}
