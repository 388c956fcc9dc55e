//! A design's machines, instances and inboxes, and the names of its rows.

use std::cell::{Cell, RefCell};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::cover::Meetings;
use super::chart::parts::Parts;
use super::chart::tree::Tree;
use super::chart::{self, Cause, Purpose, Turn};
use super::dispatcher::Dispatcher;
use super::open::Join;
use super::routines::Routines;
use super::rows::Rows;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::names::Names;
use crate::ir::view::{self, EffectStmt, Fairness, View};
use crate::model::{Domain, EnumId, Expr, Inbox, InboxId, Model, Note, NoteKind, Role, VarId, Variable};

const MOST_INSTANCES: usize = 250;
const LARGEST_INBOX: usize = 250;

/// [`Names::exact`] or [`Names::find`].
pub(super) type Look = fn(&Names, &str) -> Option<usize>;

pub(super) struct Machine<'a> {
    pub(super) table: view::Machine<'a>,
    pub(super) name: &'a str,
    pub(super) states: Rows<view::State<'a>>,
    pub(super) events: Rows<view::Event<'a>>,
    /// By event, its row of the event table.
    pub(super) rules: Vec<Option<view::EventRule<'a>>>,
    /// The events that come through its inbox. The message for the one at `i` is the value `i + 1`.
    pub(super) messages: Vec<usize>,
    /// The events that it raises, or has timers for.
    pub(super) made: Vec<usize>,
    /// By event: the field of the inbox that has its first value.
    pub(super) first_field: Vec<usize>,
    pub(super) tree: Tree<'a>,
    /// The variables that each instance has for itself, each standing for its position in [`Instance::own`].
    pub(super) own: Names,
    pub(super) variable: VarId,
    pub(super) state_type: EnumId,
    /// Its part of [`Design::instances`].
    pub(super) instances: std::ops::Range<usize>,
    /// If it replies: the instances that may send to it. The one at `i` is the value `i + 1`.
    pub(super) senders: Vec<usize>,
}

impl Machine<'_> {
    pub(super) fn event(&self, name: &str, place: Place) -> Result<usize> {
        self.events.find_or(name, place, &|| format!("`{}` has no event `{name}`", self.name))
    }

    /// Whether assigning its variable would leave its regions or its timers behind.
    pub(super) fn has_more_than_its_variable(&self) -> bool {
        self.tree.is_nested() || self.events.all.iter().any(|event| event.delay().is_some())
    }

    pub(super) fn is_from_outside(&self, event: usize) -> bool {
        let is_own = self.messages.binary_search(&event).is_ok() || self.made.contains(&event);
        self.events.all[event].trigger().is_none() && (!is_own || self.rules[event].is_some_and(|rule| rule.outside()))
    }
}

#[derive(Default)]
pub(super) struct Instance {
    pub(super) name: String,
    pub(super) machine: usize,
    pub(super) index: usize,
    pub(super) inbox: Option<InboxId>,
    /// Holds the sender of the message being handled, while a reply is still to come.
    pub(super) sender: Option<VarId>,
    pub(super) own: Vec<VarId>,
    /// By event: the variables that get its values.
    pub(super) parameters: Vec<Vec<VarId>>,
    /// The parameters that are not declared. They keep a value only while its message is handled.
    pub(super) passing: Vec<VarId>,
    pub(super) parts: Parts,
    /// For a statechart: by step, when it is taken.
    pub(super) turns: Vec<Turn>,
    /// For code: by trigger, the cells that it may meet.
    pub(super) triggers: Vec<Meetings>,
}

pub(super) struct Design<'a> {
    pub(super) unit: view::Tables<'a>,
    pub(super) purpose: Purpose,
    pub(super) is_chart: bool,
    pub(super) model: Model,
    /// For a statechart: by process and step, why it is taken.
    pub(super) causes: Vec<Vec<Cause>>,
    /// For code: what holds the values of an event from outside.
    pub(super) arguments: Vec<VarId>,
    pub(super) routines: Routines<'a>,
    pub(super) machines: Vec<Machine<'a>>,
    pub(super) machine_rows: Rows<view::Machine<'a>>,
    pub(super) instances: Vec<Instance>,
    pub(super) actions: Rows<view::Action<'a>>,
    /// Without an action table, an action that has no row is a label.
    pub(super) has_action_table: bool,
    pub(super) conditions: Rows<view::Condition<'a>>,
    pub(super) constants: Rows<view::Constant<'a>>,
    /// The user's variables and the machines, each standing for its [`VarId`].
    pub(super) variables: Names,
    /// The names of each enumeration's values.
    pub(super) values: FxHashMap<EnumId, Names>,
    /// The values of the integer variables whose lists have gaps.
    pub(super) listed: FxHashMap<VarId, Vec<i64>>,
    /// The integer variables whose ranges are only assumed.
    pub(super) open: FxHashSet<VarId>,
    /// The type of the variables that hold any text.
    pub(super) texts: Option<EnumId>,
    pub(super) joins: RefCell<Vec<Join>>,
    /// Variables whose declarations are faulty; their uses need no errors of their own.
    pub(super) faulty: Names,
    pub(super) dispatcher: Dispatcher,
    /// How many nodes of expressions have been lowered.
    pub(super) spent: Cell<usize>,
    pub(super) warnings: RefCell<IndexSet<Note>>,
}

fn count(number: Option<usize>, what: &str, most: usize, place: Place) -> Result<usize> {
    match number.unwrap_or(1) {
        count if (1..=most).contains(&count) => Ok(count),
        _ => fail(place, format!("the number for `{what}` must be from 1 to the limit of {most}")),
    }
}

/// The name in `m` or `m[i]`.
pub(super) fn name_in(expr: view::Expr<'_>) -> Option<&str> {
    let named = if let view::Expr::ArrayRef(element) = expr { element.base().expr() } else { expr };
    named.node().view().map(view::VarRef::name)
}

/// The name of what an assignment changes.
pub(super) fn target_name(assignment: view::AssignmentExpr<'_>) -> Option<&str> {
    match assignment.lvalue().target() {
        view::LvalueTarget::VarSet(variable) => Some(variable.name()),
        view::LvalueTarget::Expr(target) => name_in(target),
        view::LvalueTarget::FieldSet(_) => None,
    }
}

impl<'a> Design<'a> {
    pub(super) fn new(unit: view::Tables<'a>, errors: &mut Errors) -> Result<Self> {
        let unfair = unit.fairness() == Some(Fairness::None);
        let notes = unit.node().views().map(Note::read).collect();
        let mut design = Self {
            unit,
            purpose: Purpose::Check,
            is_chart: chart::is_chart(unit),
            causes: Vec::new(),
            arguments: Vec::new(),
            routines: Routines::default(),
            open: FxHashSet::default(),
            texts: None,
            joins: RefCell::default(),
            model: Model { name: unit.name().to_owned(), place: unit.place(), unfair, notes, ..Model::default() },
            machines: Vec::new(),
            machine_rows: Rows::of(unit, errors),
            instances: Vec::new(),
            actions: Rows::of(unit, errors),
            has_action_table: unit.node().views().any(|action: view::Action<'_>| !action.inline()),
            conditions: Rows::of(unit, errors),
            constants: Rows::of(unit, errors),
            variables: Names::default(),
            values: FxHashMap::default(),
            listed: FxHashMap::default(),
            faulty: Names::default(),
            dispatcher: Dispatcher::default(),
            spent: Cell::new(0),
            warnings: RefCell::default(),
        };
        for table in design.machine_rows.all.clone() {
            design.add_machine(table, errors)?;
        }
        if design.machines.is_empty() {
            return fail(unit.place(), "this design has no machine");
        }
        for rule in Rows::<view::EventRule<'_>>::of(unit, errors).all {
            errors.take(design.add_rule(rule));
        }
        Ok(design)
    }

    pub(super) fn warn(&self, place: Place, text: String) {
        self.warnings.borrow_mut().insert(Note { kind: NoteKind::Warning, text, place });
    }

    fn unknown_event(&self, name: &str, place: Place) -> Errors {
        let known = self.machines.iter().flat_map(|machine| machine.events.names.all());
        Diagnostic::error(place, format!("no machine has the event `{name}`")).suggest(name, known).into()
    }

    /// Gives the row to each machine that has its event.
    fn add_rule(&mut self, rule: view::EventRule<'a>) -> Result<()> {
        let name = rule.name();
        let is_exact = self.machines.iter().any(|machine| machine.events.names.exact(name).is_some());
        let look = if is_exact { Names::exact } else { Names::find };
        let mut is_used = false;
        for machine in &mut self.machines {
            let Some(event) = look(&machine.events.names, name) else { continue };
            is_used = true;
            if machine.rules[event].replace(rule).is_some() {
                return fail(rule.place(), format!("the event `{name}` has two rows"));
            }
        }
        if is_used { Ok(()) } else { Err(self.unknown_event(name, rule.place())) }
    }

    fn add_machine(&mut self, table: view::Machine<'a>, errors: &mut Errors) -> Result<()> {
        let name = table.name();
        let place = table.place();
        let first = self.instances.len();
        let states: Rows<view::State<'a>> = Rows::of(table, errors);
        let events: Rows<view::Event<'a>> = Rows::of(table, errors);
        let tree = Tree::new(table, &states)?;
        let leaves = &tree.regions[0].leaves;
        let values = leaves.iter().map(|&leaf| (states.name(leaf).to_owned(), states.all[leaf].place())).collect();
        let first_states = tree.first_states();
        let initial = leaves.iter().position(|leaf| first_states.contains(leaf)).unwrap_or_default();
        let state_type = self.model.add_enumeration(name, place, values);
        let number = count(table.instances(), "instances", MOST_INSTANCES, place)?;
        let is_array = table.instances().is_some();
        if first + number > MOST_INSTANCES {
            return fail(place, format!("this design is past the limit of {MOST_INSTANCES} machines and instances"));
        }
        let variable = self.model.add_variable(Variable {
            is_array,
            initial: vec![initial as i64; number],
            role: Role::State,
            every_value: true,
            ..Variable::new(name, place, Domain::Enumeration(state_type), 0)
        });
        self.variables.add(name, variable.0);
        let of_leaves = || Names::of(leaves.iter().map(|&leaf| states.name(leaf)));
        self.values.insert(state_type, if tree.is_nested() { of_leaves() } else { states.names.clone() });
        let instance = |index: usize| {
            let name = if is_array { format!("{name}[{index}]") } else { name.to_owned() };
            Instance { name, machine: self.machines.len(), index, ..Instance::default() }
        };
        self.instances.extend((0..number).map(instance));
        self.machines.push(Machine {
            table,
            name,
            states,
            rules: vec![None; events.all.len()],
            events,
            messages: Vec::new(),
            made: Vec::new(),
            first_field: Vec::new(),
            tree,
            own: Names::default(),
            variable,
            state_type,
            instances: first..first + number,
            senders: Vec::new(),
        });
        Ok(())
    }

    pub(super) fn machine_of(&self, instance: usize) -> &Machine<'a> {
        &self.machines[self.instances[instance].machine]
    }

    /// The statements of the actions and events that `machine` uses.
    pub(super) fn statements_of(&self, machine: &Machine<'a>) -> Vec<EffectStmt<'a>> {
        let used = machine.table.node().descendants().map(view::ActionRef::name).unique();
        let of_actions = used.filter_map(|name| self.actions.get(name)).map(view::Action::effect);
        let of_events = machine.rules.iter().flatten().map(|rule| rule.effect());
        of_actions.chain(of_events).flat_map(|effect| effect.node().descendants()).collect()
    }

    /// The machine that `m` or `m[i]` names.
    pub(super) fn machine_named(&self, expr: view::Expr<'_>) -> Result<usize> {
        match name_in(expr) {
            Some(name) => self.machine_rows.find(name, expr.place()),
            None => fail(expr.place(), "a machine is needed here, as in `m` or `m[0]`"),
        }
    }

    /// The machine that `m` or `m[i]` names, unless that is a variable.
    pub(super) fn machine_named_exactly(&self, expr: view::Expr<'_>) -> Option<&Machine<'a>> {
        let id = self.variables.find(name_in(expr)?)?;
        self.machines.iter().find(|machine| machine.variable.0 == id)
    }

    /// The machines, and their events, that a `send` or a `reply` may reach.
    pub(super) fn receivers(&self, statement: EffectStmt<'_>) -> Result<Vec<(usize, usize)>> {
        match statement {
            EffectStmt::Post(post) => {
                let number = self.machine_named(post.machine())?;
                Ok(vec![(number, self.machines[number].event(post.event(), post.place())?)])
            }
            EffectStmt::Reply(reply) => {
                let events = self.machines.iter().map(|machine| machine.events.names.find(reply.event()));
                let found = events.enumerate().filter_map(|(number, event)| Some((number, event?))).collect_vec();
                if found.is_empty() { Err(self.unknown_event(reply.event(), reply.place())) } else { Ok(found) }
            }
            EffectStmt::AssignmentExpr(_)
            | EffectStmt::Acquire(_)
            | EffectStmt::Release(_)
            | EffectStmt::Raise(_)
            | EffectStmt::StartTimer(_)
            | EffectStmt::StopTimer(_)
            | EffectStmt::When(_)
            | EffectStmt::EffectCall(_) => Ok(Vec::new()),
        }
    }

    /// Every statement of the action table and the event table.
    pub(super) fn statements(&self) -> impl Iterator<Item = EffectStmt<'a>> + use<'a> {
        let rows = self
            .unit
            .members()
            .filter(|row| matches!(row, view::TablesMember::Action(_) | view::TablesMember::EventRule(_)));
        rows.flat_map(|row| row.node().views()).flat_map(|effect: view::Effect<'a>| effect.node().descendants())
    }

    /// Finds which events are messages, and gives the machines that have some their inboxes.
    pub(super) fn connect(&mut self, errors: &mut Errors) {
        let messages: FxHashSet<(usize, usize)> =
            self.statements().filter_map(|statement| errors.take(self.receivers(statement))).flatten().collect();
        let used = if messages.is_empty() && !self.is_chart {
            vec![Vec::new(); self.machines.len()]
        } else {
            self.machines.iter().map(|machine| self.statements_of(machine)).collect_vec()
        };
        let reached = |statements: &Vec<EffectStmt<'_>>| {
            statements.iter().filter_map(|&it| self.receivers(it).ok()).flatten().map(|(to, _)| to).collect()
        };
        let reached: Vec<FxHashSet<usize>> = used.iter().map(reached).collect();
        for (number, statements) in used.iter().enumerate() {
            let machine = &mut self.machines[number];
            machine.messages =
                (0..machine.events.all.len()).filter(|&event| messages.contains(&(number, event))).collect();
            let made = statements.iter().filter_map(|statement| match statement {
                EffectStmt::Raise(raise) => machine.events.names.find(raise.event()),
                EffectStmt::StartTimer(start) => machine.events.names.find(start.event()),
                _ => None,
            });
            machine.made = made.unique().collect();
            if statements.iter().any(|statement| matches!(statement, EffectStmt::Reply(_))) {
                machine.senders =
                    self.instances.iter().positions(|instance| reached[instance.machine].contains(&number)).collect();
            }
            let capacity = errors.take(count(machine.table.inbox(), "inbox", LARGEST_INBOX, machine.table.place()));
            if !machine.messages.is_empty() {
                self.add_inboxes(number, capacity.unwrap_or(1));
            }
        }
    }

    fn add_inboxes(&mut self, number: usize, capacity: usize) {
        let machine = &self.machines[number];
        let place = machine.table.place();
        let mut field = |name: &str, values: Vec<&str>| {
            let nothing = std::iter::successors(Some("none".to_owned()), |name| Some(format!("{name}'")))
                .find(|name| !values.contains(&name.as_str()));
            let values: Vec<(String, Place)> =
                nothing.into_iter().chain(values.into_iter().map(str::to_owned)).map(|value| (value, place)).collect();
            Variable::internal(
                name,
                place,
                Domain::Enumeration(self.model.add_enumeration(format!("{}.{name}", machine.name), place, values)),
                0,
            )
        };
        let mut fields =
            vec![field("message", machine.messages.iter().map(|&event| machine.events.name(event)).collect())];
        if !machine.senders.is_empty() {
            fields.push(field(
                "sender",
                machine.senders.iter().map(|&sender| self.instances[sender].name.as_str()).collect(),
            ));
        }
        let has_sender = fields.len() > 1;
        let mut first_field = vec![0; machine.events.all.len()];
        for &event in &machine.messages {
            first_field[event] = fields.len();
            for &id in self.instances[machine.instances.start].parameters.get(event).into_iter().flatten() {
                let Variable { domain, initial, .. } = &self.model[id];
                fields.push(Variable::internal(format!("value {}", fields.len()), place, *domain, initial[0]));
            }
        }
        for instance in &mut self.instances[machine.instances.clone()] {
            instance.inbox = Some(InboxId(self.model.inboxes.len()));
            self.model.inboxes.push(Inbox { name: instance.name.clone(), place, capacity, fields: fields.clone() });
            let sender = fields
                .get(1)
                .filter(|_| has_sender)
                .map(|field| Variable { name: format!("{}.sender", instance.name), ..field.clone() });
            instance.sender = sender.map(|sender| self.model.add_variable(sender));
        }
        self.machines[number].first_field = first_field;
    }

    /// The variable that a name stands for in the cells of an instance, or in a check. Outside its machine, a variable
    /// of a lone instance is known by its name too.
    pub(super) fn variable_for(&self, instance: Option<usize>, name: &str, look: Look) -> Option<VarId> {
        let own =
            |instance: usize| look(&self.machine_of(instance).own, name).map(|at| self.instances[instance].own[at]);
        let only = || (0..self.instances.len()).filter(|_| instance.is_none()).filter_map(own).exactly_one().ok();
        instance.and_then(own).or_else(|| look(&self.variables, name).map(VarId)).or_else(only)
    }

    /// What a deferred event may bring: its sender, and the values of any event.
    pub(super) fn carried(&self, instance: usize) -> Vec<VarId> {
        let Instance { sender, parameters, .. } = &self.instances[instance];
        sender.iter().chain(parameters.iter().flatten()).copied().unique().collect()
    }

    /// The variable, or the element, that holds the state of an instance.
    pub(super) fn state_of(&self, instance: usize) -> Expr {
        let Instance { machine, index, .. } = self.instances[instance];
        let variable = self.machines[machine].variable;
        if self.model[variable].is_array {
            Expr::element(variable, Expr::Int(index as i64))
        } else {
            Expr::Var(variable)
        }
    }

    /// The inbox of an instance and the value that stands for `event` in it, if the event is a message.
    pub(super) fn message(&self, instance: usize, event: usize) -> Option<(InboxId, Expr)> {
        let Instance { machine, inbox, .. } = self.instances[instance];
        let position = self.machines[machine].messages.binary_search(&event).ok()?;
        Some((inbox?, Expr::of(self.model[inbox?].fields[0].domain, position as i64 + 1)))
    }
}
