//! A design's machines, instances and inboxes, and the names of its rows.

use std::cell::Cell;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dispatcher::Dispatcher;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::names::Names;
use crate::ir::{Attr, Node, Tag};
use crate::model::{Domain, EnumId, Expr, Inbox, InboxId, Model, Note, Role, VarId, Variable};

const MOST_INSTANCES: i64 = 250;
const LARGEST_INBOX: i64 = 250;

/// The rows of one kind, by name.
pub(super) struct Rows<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) names: Names,
}

impl<'a> Rows<'a> {
    pub(super) fn of(parent: Node<'a>, tag: Tag, what: &str, errors: &mut Errors) -> Self {
        let mut rows = Self { nodes: Vec::new(), names: Names::default() };
        for node in parent.all(tag) {
            match rows.names.exact(node.text(Attr::Name)) {
                Some(first) => {
                    let error = Diagnostic::error(
                        node.place(),
                        format!("a second {what} is named `{}`", node.text(Attr::Name)),
                    );
                    errors.push(error.hint(format!("the first is at {}", rows.nodes[first].place())));
                }
                None => {
                    rows.names.add(node.text(Attr::Name), rows.nodes.len());
                    rows.nodes.push(node);
                }
            }
        }
        for (number, node) in rows.nodes.iter().enumerate() {
            node.attr(Attr::Id).into_iter().for_each(|id| _ = rows.names.add(id, number));
        }
        rows
    }

    pub(super) fn name(&self, number: usize) -> &'a str {
        self.nodes[number].text(Attr::Name)
    }

    /// The row that `attr` of `user` names. `missing` begins the message if there is none.
    pub(super) fn find(&self, user: Node<'_>, attr: Attr, missing: &str) -> Result<usize> {
        let name = user.text(attr);
        let unknown = || Diagnostic::error(user.place(), format!("{missing} `{name}`")).suggest(name, self.names.all());
        Ok(self.names.find(name).ok_or_else(unknown)?)
    }
}

pub(super) struct Machine<'a> {
    pub(super) node: Node<'a>,
    pub(super) name: &'a str,
    pub(super) states: Rows<'a>,
    pub(super) events: Rows<'a>,
    /// By event, its row of the event table.
    pub(super) rules: Vec<Option<Node<'a>>>,
    /// The events that come through its inbox. The message for the one at `i` is the value `i + 1`.
    pub(super) messages: Vec<usize>,
    pub(super) variable: VarId,
    pub(super) state_type: EnumId,
    /// Its part of [`Design::instances`].
    pub(super) instances: std::ops::Range<usize>,
    /// If it replies: the instances that may send to it. The one at `i` is the value `i + 1`.
    pub(super) senders: Vec<usize>,
}

pub(super) struct Instance {
    pub(super) name: String,
    pub(super) machine: usize,
    pub(super) index: usize,
    pub(super) inbox: Option<InboxId>,
    /// Holds the sender of the message being handled, while a reply is still to come.
    pub(super) sender: Option<VarId>,
}

pub(super) struct Design<'a> {
    pub(super) unit: Node<'a>,
    pub(super) model: Model,
    pub(super) machines: Vec<Machine<'a>>,
    pub(super) machine_rows: Rows<'a>,
    pub(super) instances: Vec<Instance>,
    pub(super) actions: Rows<'a>,
    pub(super) conditions: Rows<'a>,
    /// The user's variables and the machines, each standing for its [`VarId`].
    pub(super) variables: Names,
    /// The names of each enumeration's values.
    pub(super) values: FxHashMap<EnumId, Names>,
    /// The values of the integer variables whose lists have gaps.
    pub(super) listed: FxHashMap<VarId, Vec<i64>>,
    /// Variables whose declarations are faulty; their uses need no errors of their own.
    pub(super) faulty: Names,
    pub(super) dispatcher: Dispatcher,
    /// How many nodes of expressions have been lowered.
    pub(super) spent: Cell<usize>,
}

fn count(machine: Node<'_>, attr: Attr, most: i64) -> Result<usize> {
    match machine.integer(attr).unwrap_or(1) {
        count if (1..=most).contains(&count) => Ok(count as usize),
        _ => fail(machine.place(), format!("the number for `{attr}` must be from 1 to the limit of {most}")),
    }
}

impl<'a> Design<'a> {
    pub(super) fn new(unit: Node<'a>, errors: &mut Errors) -> Result<Self> {
        let name = unit.text(Attr::Name).to_owned();
        let unfair = unit.attr(Attr::Fairness) == Some("none");
        let notes = unit.all(Tag::Note).map(Note::read).collect();
        let mut design = Self {
            unit,
            model: Model { name, place: unit.place(), unfair, notes, ..Model::default() },
            machines: Vec::new(),
            machine_rows: Rows::of(unit, Tag::Machine, "machine", errors),
            instances: Vec::new(),
            actions: Rows::of(unit, Tag::Action, "action", errors),
            conditions: Rows::of(unit, Tag::Condition, "condition", errors),
            variables: Names::default(),
            values: FxHashMap::default(),
            listed: FxHashMap::default(),
            faulty: Names::default(),
            dispatcher: Dispatcher::default(),
            spent: Cell::new(0),
        };
        for node in design.machine_rows.nodes.clone() {
            design.add_machine(node, errors)?;
        }
        if design.machines.is_empty() {
            return fail(unit.place(), "this design has no machine");
        }
        for rule in Rows::of(unit, Tag::EventRule, "event", errors).nodes {
            let name = rule.text(Attr::Name);
            let is_exact = design.machines.iter().any(|machine| machine.events.names.exact(name).is_some());
            let look = if is_exact { Names::exact } else { Names::find };
            let uses = design
                .machines
                .iter_mut()
                .filter_map(|machine| Some(machine.rules[look(&machine.events.names, name)?].replace(rule)));
            match uses.collect_vec().as_slice() {
                [] => {
                    let known = design.machines.iter().flat_map(|machine| machine.events.names.all());
                    errors.push(
                        Diagnostic::error(rule.place(), format!("no machine has the event `{name}`"))
                            .suggest(name, known),
                    );
                }
                earlier if earlier.iter().any(Option::is_some) => {
                    errors.push(Diagnostic::error(rule.place(), format!("the event `{name}` has two rows")))
                }
                _ => {}
            }
        }
        Ok(design)
    }

    fn add_machine(&mut self, node: Node<'a>, errors: &mut Errors) -> Result<()> {
        let name = node.text(Attr::Name);
        let place = node.place();
        let first = self.instances.len();
        let states = Rows::of(node, Tag::State, "state", errors);
        let events = Rows::of(node, Tag::Event, "event", errors);
        let values = states.nodes.iter().map(|state| (state.text(Attr::Name).to_owned(), state.place())).collect();
        let state_type = self.model.add_enumeration(name, place, values);
        let number = count(node, Attr::Instances, MOST_INSTANCES)?;
        let is_array = node.attr(Attr::Instances).is_some();
        if first + number > MOST_INSTANCES as usize {
            return fail(place, format!("this design is past the limit of {MOST_INSTANCES} machines and instances"));
        }
        let scalar = Variable::new(name, place, Domain::Enumeration(state_type), 0);
        let variable = self.model.add_variable(Variable {
            is_array,
            initial: vec![0; number],
            role: Role::State,
            every_value: true,
            ..scalar
        });
        self.variables.add(name, variable.0);
        self.values.insert(state_type, states.names.clone());
        let instance = |index: usize| {
            let name = if is_array { format!("{name}[{index}]") } else { name.to_owned() };
            Instance { name, machine: self.machines.len(), index, inbox: None, sender: None }
        };
        self.instances.extend((0..number).map(instance));
        let rules = vec![None; events.nodes.len()];
        let instances = first..first + number;
        self.machines.push(Machine {
            node,
            name,
            states,
            events,
            rules,
            messages: Vec::new(),
            variable,
            state_type,
            instances,
            senders: Vec::new(),
        });
        Ok(())
    }

    /// The statements of the actions and events that `machine` uses.
    pub(super) fn statements_of(&self, machine: &Machine<'a>) -> Vec<Node<'a>> {
        let used = machine.node.subtree().filter(|node| node.tag() == Tag::ActionRef);
        let actions = used
            .filter_map(|node| self.actions.names.find(node.text(Attr::Name)))
            .unique()
            .map(|action| self.actions.nodes[action]);
        actions
            .chain(machine.rules.iter().flatten().copied())
            .filter_map(|row| row.child(Tag::Effect))
            .flat_map(Node::children)
            .collect()
    }

    /// The machine that `m` or `m[i]` names.
    pub(super) fn machine_named(&self, node: Node<'_>) -> Result<usize> {
        let name = if node.tag() == Tag::ArrayRef { node.first().and_then(Node::first).unwrap_or(node) } else { node };
        if !matches!(name.tag(), Tag::VarRef | Tag::VarSet) {
            return fail(node.place(), "a machine is needed here, as in `m` or `m[0]`");
        }
        self.machine_rows.find(name, Attr::Name, "there is no machine")
    }

    /// The machines, and their events, that a `send` or a `reply` may reach.
    fn receivers(&self, statement: Node<'_>) -> Result<Vec<(usize, usize)>> {
        let name = statement.text(Attr::Event);
        match (statement.tag(), statement.first()) {
            (Tag::Post, Some(target)) => {
                let number = self.machine_named(target)?;
                let machine = &self.machines[number];
                Ok(vec![(
                    number,
                    machine.events.find(statement, Attr::Event, &format!("`{}` has no event", machine.name))?,
                )])
            }
            (Tag::Reply, _) => {
                let found = self
                    .machines
                    .iter()
                    .enumerate()
                    .filter_map(|(number, machine)| Some((number, machine.events.names.find(name)?)))
                    .collect_vec();
                let known = self.machines.iter().flat_map(|machine| machine.events.names.all());
                if found.is_empty() {
                    return Err(Diagnostic::error(statement.place(), format!("no machine has the event `{name}`"))
                        .suggest(name, known)
                        .into());
                }
                Ok(found)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Finds which events are messages, and gives the machines that have some their inboxes.
    pub(super) fn connect(&mut self, errors: &mut Errors) {
        let effects = self.unit.children().filter_map(|row| row.child(Tag::Effect)).flat_map(Node::children);
        let messages: FxHashSet<(usize, usize)> =
            effects.filter_map(|statement| errors.take(self.receivers(statement))).flatten().collect();
        let used = self.machines.iter().map(|machine| self.statements_of(machine)).collect_vec();
        let reached = |statements: &Vec<Node<'_>>| {
            statements.iter().filter_map(|&it| self.receivers(it).ok()).flatten().map(|(to, _)| to).collect()
        };
        let reached: Vec<FxHashSet<usize>> = used.iter().map(reached).collect();
        for (number, statements) in used.iter().enumerate() {
            let machine = &mut self.machines[number];
            machine.messages =
                (0..machine.events.nodes.len()).filter(|&event| messages.contains(&(number, event))).collect();
            if statements.iter().any(|statement| statement.tag() == Tag::Reply) {
                machine.senders =
                    self.instances.iter().positions(|instance| reached[instance.machine].contains(&number)).collect();
            }
            if let Some(capacity) = errors
                .take(count(machine.node, Attr::Inbox, LARGEST_INBOX))
                .or(Some(1))
                .filter(|_| !machine.messages.is_empty())
            {
                self.add_inboxes(number, capacity);
            }
        }
    }

    fn add_inboxes(&mut self, number: usize, capacity: usize) {
        let machine = &self.machines[number];
        let place = machine.node.place();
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
        for instance in &mut self.instances[machine.instances.clone()] {
            instance.inbox = Some(InboxId(self.model.inboxes.len()));
            self.model.inboxes.push(Inbox { name: instance.name.clone(), place, capacity, fields: fields.clone() });
            let sender =
                fields.get(1).map(|field| Variable { name: format!("{}.sender", instance.name), ..field.clone() });
            instance.sender = sender.map(|sender| self.model.add_variable(sender));
        }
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

    pub(super) fn is_in(&self, instance: usize, state: usize) -> Expr {
        self.state_of(instance).equals(Expr::Enum(self.machines[self.instances[instance].machine].state_type, state))
    }

    /// The inbox of an instance and the value that stands for `event` in it, if the event is a message.
    pub(super) fn message(&self, instance: usize, event: usize) -> Option<(InboxId, Expr)> {
        let Instance { machine, inbox, .. } = self.instances[instance];
        let position = self.machines[machine].messages.binary_search(&event).ok()?;
        Some((inbox?, Expr::of(self.model[inbox?].fields[0].domain, position as i64 + 1)))
    }
}
