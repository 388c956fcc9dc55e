//! Turns the procedures and steps of a design's model into functions.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::chart::{Cause, Part, Rank, Turn, fresh};
use super::super::design::Design;
use super::code::{Arm, Code, Function, FunctionId, Functions, Mark, Outcome};
use super::decide::{Alternative, decide};
use super::known::Known;
use super::schedule::{self, Order, Settling};
use super::{Action, Event, Fault, Program, Trigger};
use crate::diagnostic::{Place, Result, fail};
use crate::ir::deeper;
use crate::ir::view::View;
use crate::job;
use crate::model::{Domain, EnumId, Expr, Op, ProcedureId, Role, Stmt, VarId, Variable};
use crate::passes::model::{inboxes, range_checks};
use crate::passes::shape::guards;

/// With more `×` cells than this, they are all one fault.
const MOST_CROSSES: usize = 200;

/// A step, with its `await` apart.
struct Guarded {
    turn: Turn,
    guard: Expr,
    body: Vec<Code>,
}

/// What the scheduler and `deliver` need of an instance.
#[derive(Default)]
struct Instance {
    start: Vec<Code>,
    step: Option<FunctionId>,
    /// By event, and by timer: the steps by which it comes.
    outside: IndexMap<usize, Vec<Guarded>>,
    timers: IndexMap<usize, Vec<Guarded>>,
}

struct Builder<'a> {
    design: Design<'a>,
    functions: Functions,
    /// By procedure, and by instance if it performs an action that takes an index.
    made: FxHashMap<(ProcedureId, Option<usize>), FunctionId>,
    /// The procedures that stand for the mark of a line.
    actions: IndexMap<String, Action>,
    faults: IndexMap<String, Place>,
    has_many_crosses: bool,
    triggers: Vec<Trigger>,
    order: Order,
}

pub(super) fn build(mut design: Design<'_>) -> Result<Program> {
    refuse_changes_of_state(&design)?;
    prepare(&mut design)?;
    let is_cross = |statement: &&Stmt| matches!(statement, Stmt::Assert(claim) if claim.kind == "impossible");
    let mut functions = Functions::default();
    let order = Order::new(&mut design, &mut functions);
    let mut builder = Builder {
        has_many_crosses: design.model.statements().filter(is_cross).count() > MOST_CROSSES,
        design,
        functions,
        made: FxHashMap::default(),
        actions: IndexMap::new(),
        faults: IndexMap::new(),
        triggers: Vec::new(),
        order,
    };
    let instances: Vec<Instance> = (0..builder.design.instances.len()).map(|it| builder.instance(it)).try_collect()?;
    Ok(builder.finish(&instances))
}

/// Code looks for the cell after the effect of the event has run, and the model before.
fn refuse_changes_of_state(design: &Design<'_>) -> Result<()> {
    for machine in &design.machines {
        let assignments = machine.rules.iter().flatten().flat_map(|rule| rule.node().descendants());
        let is_own = |it: &_| super::super::design::target_name(*it) == Some(machine.name);
        if let Some(assignment) = assignments.into_iter().find(is_own) {
            return fail(
                assignment.place(),
                "for code, only a cell can change the state of the machine that takes the event",
            );
        }
    }
    Ok(())
}

/// Leaves a model with range checks, no inboxes, and one `await` at the start of each step.
fn prepare(design: &mut Design<'_>) -> Result<()> {
    let model = &mut design.model;
    model.assertions.clear();
    range_checks::insert(model);
    let mut processes = std::mem::take(&mut model.processes);
    let takers = (0..model.inboxes.len()).map(crate::model::InboxId).map(|id| {
        model.add_procedure(format!("take a message of {}", model[id].name), model[id].place, vec![Stmt::Dequeue(id)])
    });
    let takers = takers.collect_vec();
    for step in processes.iter_mut().flat_map(|process| &mut process.steps) {
        Stmt::rewrite(&mut step.body, &mut |statement, body| {
            body.push(if let Stmt::Dequeue(id) = statement { Stmt::Invoke(takers[id.0]) } else { statement });
        });
    }
    model.processes = processes;
    inboxes::lower(model);
    // A message at the head of an inbox shows that there is one to take.
    takers.iter().for_each(|id| model.procedures[id.0].body.retain(|it| !matches!(it, Stmt::Await(..))));
    guards::hoist(model, true)
}

fn choose(known: &mut Known<'_>, steps: &[Guarded], otherwise: &[Code]) -> Vec<Code> {
    let alternatives = steps.iter().map(|step| Alternative { guard: step.guard.clone(), body: &step.body });
    decide(known, &alternatives.collect_vec(), otherwise)
}

impl Builder<'_> {
    fn statements(&mut self, instance: usize, body: &[Stmt]) -> Vec<Code> {
        body.iter().map(|statement| deeper(|| self.statement(instance, statement))).collect()
    }

    fn statement(&mut self, instance: usize, statement: &Stmt) -> Code {
        match statement {
            Stmt::Assign(target, value, _) => Code::Assign(target.clone(), value.clone()),
            Stmt::If(condition, then, otherwise, _) => {
                Code::If(condition.clone(), self.statements(instance, then), self.statements(instance, otherwise))
            }
            Stmt::Assert(claim) if claim.kind == "impossible" && self.has_many_crosses => {
                Code::Require(claim.expr.clone(), self.fault("an event cannot happen in this state", Place::NONE))
            }
            Stmt::Assert(claim) => Code::Require(claim.expr.clone(), self.fault(&claim.name, claim.place)),
            Stmt::Invoke(id) => Code::Call(self.procedure(instance, *id), Vec::new()),
            Stmt::Warn(Expr::Int(line), ..) => Code::Mark(Mark::Line(*line)),
            Stmt::Await(..) | Stmt::Warn(..) | Stmt::Enqueue(..) | Stmt::Dequeue(_) => {
                unreachable!("`prepare` has taken these out")
            }
        }
    }

    fn fault(&mut self, name: &str, place: Place) -> usize {
        let entry = self.faults.entry(name.to_owned());
        let index = entry.index();
        entry.or_insert(place);
        index
    }

    fn procedure(&mut self, instance: usize, id: ProcedureId) -> FunctionId {
        let is_array = self.design.machine_of(instance).table.instances().is_some();
        let key = (id, is_array.then_some(instance));
        if let Some(&function) = self.made.get(&key) {
            return function;
        }
        let procedure = self.design.model[id].clone();
        let row = procedure.action.as_deref().and_then(|name| self.design.actions.get(name));
        let mut body = self.statements(instance, &procedure.body);
        self.order.note_starts(&mut body);
        let is_statement = row.is_some_and(|row| row.inline());
        let action = procedure.action.filter(|_| !is_statement);
        let has_effect = !body.is_empty();
        if let Some(name) = &action {
            let effect = row.and_then(|row| row.effect().text()).filter(|text| !text.is_empty()).map(str::to_owned);
            let entry = self.actions.entry(name.clone());
            body.push(Code::Perform(entry.index(), self.design.instances[instance].index as i64));
            let new = || Action { name: name.clone(), effect, place: procedure.place, has_index: false };
            entry.or_insert_with(new).has_index |= is_array;
        }
        let name = match &action {
            Some(action) => {
                format!("do {}", if is_array { self.design.own_name(instance, action) } else { action.clone() })
            }
            None if let Some(event) = procedure.name.strip_prefix("on ") => format!("effect of {event}"),
            None => procedure.name,
        };
        let comment = action.as_ref().map_or(String::new(), |action| format!("The action {action}"));
        let function = Function { is_inline: action.is_none() || !has_effect, ..Function::new(name, comment, body) };
        let function = self.functions.add(function);
        self.made.insert(key, function);
        function
    }

    fn steps(&mut self, number: usize) -> Result<Vec<Guarded>> {
        let steps = std::mem::take(&mut self.design.model.processes[number].steps);
        let turns = std::mem::take(&mut self.design.instances[number].turns);
        let mut all = Vec::new();
        for (step, turn) in steps.into_iter().zip(turns) {
            job::go_on()?;
            let [Stmt::Await(guard, _), rest @ ..] = &step.body[..] else { unreachable!("guards are hoisted") };
            let mut body = self.statements(number, rest);
            let comment = match (&step.label.state, &step.label.event) {
                _ if turn.rank == Rank::Busy && step.continues => Some(step.label.actions.concat()),
                (Some(state), Some(event)) if turn.part == Part::Whole && turn.rank != Rank::Eventless => {
                    Some(format!("{event} in {state} is deferred, {}", step.place.within_file()))
                }
                (None, Some(event)) if turn.part == Part::Source && turn.cause != Cause::Outside => Some(event.clone()),
                _ => None,
            };
            body.splice(0..0, comment.map(|text| Code::Mark(Mark::Comment(text))));
            all.push(Guarded { turn, guard: guard.clone(), body });
        }
        Ok(all)
    }

    fn instance(&mut self, number: usize) -> Result<Instance> {
        let first_trigger = self.triggers.len();
        let machine = (self.design.machines.len() > 1).then(|| self.design.machine_of(number).name.to_owned());
        let triggers = std::mem::take(&mut self.design.instances[number].triggers);
        self.triggers.extend(triggers.into_iter().map(|meetings| Trigger { machine: machine.clone(), meetings }));
        let mark = |trigger: usize| Code::Mark(Mark::Trigger(first_trigger + trigger));
        let (answers, steps): (Vec<Guarded>, Vec<Guarded>) =
            self.steps(number)?.into_iter().partition(|step| step.turn.part == Part::Answer);
        let mut handlers = FxHashMap::default();
        for answers in answers.chunk_by(|a, b| a.turn.trigger == b.turn.trigger) {
            let trigger = answers[0].turn.trigger.unwrap_or_default();
            let name = &self.triggers[first_trigger + trigger].meetings.name;
            let mut body = vec![mark(trigger)];
            body.extend(choose(&mut Known::new(&self.design.model), answers, &[]));
            let name = self.design.own_name(number, name);
            let function = Function::new(format!("on {name}"), format!("The cells of {name}"), body);
            handlers.insert(trigger, self.functions.add(function));
        }
        let mut instance = Instance::default();
        let mut own: Vec<Guarded> = Vec::new();
        for mut step in steps {
            let Turn { cause, rank, event, trigger, part } = step.turn;
            match (trigger, part) {
                (Some(trigger), Part::Source) => {
                    step.body.extend(handlers.get(&trigger).map(|&it| Code::Call(it, Vec::new())))
                }
                (Some(trigger), _) if rank != Rank::Eventless => step.body.insert(0, mark(trigger)),
                _ => {}
            }
            match cause {
                Cause::Outside => instance.outside.entry(event.unwrap_or_default()).or_default().push(step),
                Cause::Timer(timer) => instance.timers.entry(timer).or_default().push(step),
                _ if rank == Rank::Start => instance.start = step.body,
                Cause::Own | Cause::World => own.push(step),
            }
        }
        instance.step = (!own.is_empty()).then(|| self.step_function(number, own, &mark));
        Ok(instance)
    }

    /// The function in which an instance takes the most urgent of its own steps.
    fn step_function(&mut self, number: usize, mut steps: Vec<Guarded>, mark: &dyn Fn(usize) -> Code) -> FunctionId {
        steps.sort_by_key(|step| step.turn.rank);
        steps.iter_mut().for_each(|step| step.body.push(Code::Return(Outcome::Ok)));
        let mut known = Known::new(&self.design.model);
        let mut body = Vec::new();
        for steps in steps.chunk_by(|a, b| a.turn.rank == b.turn.rank) {
            let Turn { rank, trigger, .. } = steps[0].turn;
            body.extend(trigger.filter(|_| rank == Rank::Eventless).map(mark));
            body.extend(choose(&mut known, steps, &[]));
            if let Some(counter) = self.design.instances[number].parts.counter.filter(|_| rank == Rank::Busy) {
                let is_busy = Expr::Var(counter).binary(Op::Ne, Expr::Int(0));
                known.learn(&is_busy, false);
                body.push(Code::when(is_busy, vec![Code::Return(Outcome::Refused)]));
            }
        }
        body.push(Code::Return(Outcome::Refused));
        let name = &self.design.instances[number].name;
        let comment = format!("Lets {name} take one step, and is refused if it has nothing to do");
        self.functions.add(Function::new(format!("step {name}"), comment, body))
    }

    /// For each timer, in the order of [`Order`]: the code that answers it if it has run out.
    fn expiries(&self, instances: &[Instance]) -> Vec<Vec<Code>> {
        let mut all = Vec::new();
        for (instance, own) in instances.iter().zip(&self.design.instances) {
            for (number, timer) in own.parts.timers.iter().enumerate() {
                let finished = |step: &Guarded| {
                    let rotate = self.order.after_expiry(&timer.slots);
                    let body = rotate.into_iter().chain(step.body.iter().cloned()).chain([Code::Return(Outcome::Ok)]);
                    Guarded { turn: step.turn, guard: step.guard.clone(), body: body.collect() }
                };
                let steps = instance.timers.get(&number).into_iter().flatten().map(finished).collect_vec();
                all.push(choose(&mut Known::new(&self.design.model), &steps, &[]));
            }
        }
        all
    }

    /// The events from outside, and the function that takes them, but for its end.
    fn deliver(&mut self, instances: &[Instance]) -> (Vec<Event>, EnumId, Function) {
        let design = &mut self.design;
        let of_machine = |number: usize| instances[design.machines[number].instances.start].outside.keys().sorted();
        let keys =
            (0..design.machines.len()).flat_map(|it| of_machine(it).map(move |&event| (it, event))).collect_vec();
        let mut events = Vec::new();
        let mut values = Vec::new();
        for &(number, event) in &keys {
            let machine = &design.machines[number];
            let own = &design.instances[machine.instances.clone()];
            let name = machine.events.name(event).to_owned();
            let title = if design.machines.len() > 1 { format!("{}:{name}", machine.name) } else { name.clone() };
            values.push((title, machine.events.all[event].place()));
            let parameters = own[0].parameters[event].clone();
            let instances = own.iter().map(|it| it.name.clone()).collect();
            events.push(Event { name, instances, has_index: machine.table.instances().is_some(), parameters });
        }
        let model = &mut design.model;
        let name = fresh("event", |name| model.enumerations.iter().any(|other| other.name == name));
        let event_type = model.add_enumeration(name, Place::NONE, values);
        let most = if keys.len() < 256 { u8::MAX.into() } else { i32::MAX.into() };
        let mut parameter = |name: &str, most: i64| {
            model.add_variable(Variable::internal(name, Place::NONE, Domain::Range(0, most), 0))
        };
        let event = parameter("event", most);
        let is_array = |number: usize| design.machines[number].table.instances().is_some();
        let index = keys.iter().any(|&(number, _)| is_array(number)).then(|| parameter("index", u8::MAX.into()));
        let refused = [Code::Return(Outcome::Refused)];
        let arm = |(at, &(number, event)): (usize, &(usize, usize))| {
            let of = |instance: &Instance| choose(&mut Known::new(model), &instance.outside[&event], &refused);
            let own = &instances[design.machines[number].instances.clone()];
            let body = match index.filter(|_| is_array(number)) {
                None => of(&own[0]),
                Some(index) => {
                    let arms = own.iter().zip(0..).map(|(it, at)| Arm { labels: vec![Expr::Int(at)], body: of(it) });
                    vec![Code::Switch(Expr::Var(index), arms.collect(), refused.to_vec())]
                }
            };
            Arm { labels: vec![Expr::Enum(event_type, at)], body }
        };
        let body = vec![Code::Switch(Expr::Var(event), keys.iter().enumerate().map(arm).collect(), refused.to_vec())];
        let parameters = [event].into_iter().chain(index).chain(design.arguments.iter().copied()).collect();
        (events, event_type, Function { parameters, ..Function::new("deliver", "", body) })
    }

    fn finish(mut self, instances: &[Instance]) -> Program {
        let expiries = self.expiries(instances);
        let (events, event_type, mut deliver) = self.deliver(instances);
        let steps = instances.iter().filter_map(|instance| instance.step).collect_vec();
        let goes_on = !steps.is_empty();
        let is_alone = instances.len() == 1;
        let claim = format!("{} settles after each event", self.design.instances[0].name);
        let unsettled = (is_alone && goes_on).then(|| self.fault(&claim, self.design.machines[0].table.place()));
        let Self { design, mut functions, actions, faults, triggers, order, .. } = self;
        let Design { mut model, instances: own, arguments, .. } = design;
        let expire = order.expire(&mut model, &mut functions, expiries);
        let settle = Settling { steps, expire, unsettled }.add(&mut model, &mut functions);
        let end = settle.filter(|_| goes_on).map_or(Code::Return(Outcome::Ok), Code::Finish);
        let has_index = deliver.parameters.len() > 1 + arguments.len();
        deliver.body.push(end.clone());
        let deliver = functions.add(deliver);
        let all_timers = || own.iter().flat_map(|instance| &instance.parts.timers);
        let timers = all_timers().flat_map(|timer| timer.slots.iter().copied()).collect_vec();
        let elapse = functions.add(schedule::elapse(&mut model, &timers, settle));
        let locals = functions.0.iter().flat_map(|it| it.parameters.iter().chain(&it.locals)).collect_vec();
        let fields = (0..model.variables.len()).map(VarId).filter(|id| !locals.contains(&id)).collect_vec();
        let is_passing = |id: &VarId| own.iter().any(|instance| instance.passing.contains(id));
        let shown = fields.iter().copied().filter(|id| model[*id].role != Role::Internal && !is_passing(id)).collect();
        let mut body = fields.iter().flat_map(|&id| first_values(id, &model[id])).collect_vec();
        body.extend(instances.iter().flat_map(|instance| instance.start.iter().cloned()).chain([end]));
        let start = functions.add(Function::new("start", "", body));
        Program {
            unit: all_timers().next().map_or(1000, |timer| timer.unit),
            instances: own.len(),
            actions: actions.into_values().collect(),
            faults: faults.into_iter().map(|(name, place)| Fault { name, place }).collect(),
            tables: Vec::new(),
            model,
            fields,
            shown,
            functions,
            start,
            deliver,
            elapse,
            has_index,
            events,
            event_type,
            triggers,
            timers,
        }
    }
}

fn first_values(id: VarId, variable: &Variable) -> impl Iterator<Item = Code> {
    variable.initial.iter().zip(0..).map(move |(&value, at)| {
        let target = if variable.is_array { Expr::element(id, Expr::Int(at)) } else { Expr::Var(id) };
        Code::Assign(target, Expr::of(variable.domain, value))
    })
}
