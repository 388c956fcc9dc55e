//! Shows a replayed run in the source's terms.

use itertools::Itertools;

use super::Replay;
use super::rivals::Rivals;
use super::simulate::State;
use crate::ir::duration;
use crate::model::verdict::{Column, Trace, TraceStep};
use crate::model::{Assertion, Domain, Expr, Inbox, InboxId, Model, Op, ProcedureId, ProcessId, Role, Step, Stmt};

/// What all the traces of one model have in common.
pub(super) struct Layout<'a> {
    columns: std::sync::Arc<[Column]>,
    /// By variable: its columns.
    spans: Vec<std::ops::Range<usize>>,
    /// By process: the column that holds its state.
    own: Vec<Option<usize>>,
    rivals: Rivals<'a>,
    /// Whether procedures say which actions they are.
    has_actions: bool,
    /// Whether the last column is the clock.
    has_clock: bool,
}

/// What a step did.
struct Course {
    state: State,
    sent: Vec<(InboxId, i64)>,
    actions: Vec<(String, Vec<String>)>,
    before_actions: Option<Vec<String>>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let mut columns = Vec::new();
        let mut spans = Vec::new();
        for variable in &model.variables {
            let count = if variable.role == Role::Internal { 0 } else { variable.initial.len() };
            spans.push(columns.len()..columns.len() + count);
            for index in 0..count {
                let name = variable.element_name(index);
                columns.push(Column { name, is_state: variable.role == Role::State });
            }
        }
        let own = |name: &str| columns.iter().position(|column| column.is_state && column.name == name);
        let own = model.processes.iter().map(|process| own(&process.name)).collect();
        let has_actions = model.procedures.iter().any(|procedure| procedure.action.is_some());
        let has_clock = model.steps().any(|(_, step)| step.label.elapses.is_some());
        if has_clock {
            let mut name = "clock".to_owned();
            while columns.iter().any(|column| column.name == name) {
                name.push('\'');
            }
            columns.push(Column { name, is_state: false });
        }
        Self { columns: columns.into(), spans, own, rivals: Rivals::new(model), has_actions, has_clock }
    }

    /// The columns that a statement may assign.
    fn assigned(&self, statement: &Stmt) -> Option<std::ops::Range<usize>> {
        let Stmt::Assign(target @ (Expr::Var(id) | Expr::Element(id, _)), ..) = statement else { return None };
        let mut span = self.spans[id.0].clone();
        match target {
            Expr::Element(_, index) if let Expr::Int(index) = **index => span.nth(index as usize).map(|at| at..at + 1),
            _ => Some(span),
        }
    }
}

impl Replay<'_, '_> {
    /// The user's variables that `assertion` reads, with their values at the end of the run.
    pub(crate) fn found(&self, assertion: &Assertion) -> Option<String> {
        let model = self.model;
        let last = self.states.last()?;
        let value = |part: &Expr| {
            let (variable, suffix) = match part {
                Expr::Var(id) => (&model[*id], String::new()),
                Expr::Element(id, index) => {
                    let index = usize::try_from(last.value(model, index))
                        .ok()
                        .filter(|&index| index < model[*id].initial.len())?;
                    (&model[*id], format!("[{index}]"))
                }
                _ => return None,
            };
            (variable.role == Role::Data).then(|| {
                format!("{}{suffix} = {}", variable.name, model.spell(variable.domain, last.value(model, part)))
            })
        };
        let values = assertion.expr.parts().filter_map(value).unique().take(8).join(", ");
        let value = assertion.generated.then(|| self.out_of_range(&assertion.expr)).flatten();
        match (values.is_empty(), value) {
            (true, value) => value.map(|value| format!("but the value is {value}")),
            (false, None) => Some(format!("but {values}")),
            (false, Some(value)) => Some(format!("but {values}, which makes the value {value}")),
        }
    }

    /// What a range check has found past its bound, unless that is a variable as it stands.
    fn out_of_range(&self, check: &Expr) -> Option<i64> {
        let last = self.states.last()?;
        match check {
            _ if last.holds(self.model, check) => None,
            Expr::Binary(Op::Le | Op::Ge, value, _) => {
                (!matches!(**value, Expr::Var(_) | Expr::Element(..))).then(|| last.value(self.model, value))
            }
            Expr::Binary(Op::And, left, right) => self.out_of_range(left).or_else(|| self.out_of_range(right)),
            Expr::Binary(Op::Implies | Op::Or, _, right) => self.out_of_range(right),
            _ => None,
        }
    }

    /// The columns that `claim` reads are the relevant ones.
    pub(crate) fn trace(&self, claim: &Expr) -> Trace {
        let model = self.model;
        let layout = self.replayer.layout.get_or_init(|| Layout::new(model));
        let read = claim
            .parts()
            .filter_map(|part| if let Expr::Var(id) | Expr::Element(id, _) = part { Some(id) } else { None });
        let relevant = read.unique().flat_map(|id| layout.spans[id.0].clone()).sorted().collect();
        let mut steps: Vec<TraceStep> = Vec::new();
        let mut latest: Vec<Option<usize>> = vec![None; model.processes.len()];
        let mut initial = self.values(&self.states[0]);
        initial.extend(layout.has_clock.then(|| duration::spell(0)));
        let mut clock = 0_i64;
        for (index, (&(process, step), before)) in self.steps.iter().zip(&self.states).enumerate() {
            let mut shown = self.show(process, step, before, layout);
            if let Some(earlier) = latest[process.0].replace(index).filter(|_| step.continues) {
                shown.event = steps[earlier].event.clone();
                shown.place = steps[earlier].place;
                shown.lines = steps[earlier].lines.clone();
            }
            if layout.has_clock {
                let elapsed = before.elapsed(model, step);
                clock = clock.saturating_add(elapsed);
                shown.clock = Some(clock);
                shown.event.iter_mut().filter(|_| shown.is_wait).for_each(|event| {
                    *event = format!("({} pass)", duration::spell(elapsed));
                });
                let moments = shown.actions.iter_mut().map(|(_, values)| values);
                let moments = moments.chain([&mut shown.before_actions, &mut shown.values]);
                moments.for_each(|values| values.push(duration::spell(clock)));
            }
            steps.push(shown);
        }
        let inbox = |(id, inbox): (usize, &Inbox)| (inbox.name.clone(), self.messages(InboxId(id), &self.states[0]));
        let inboxes = model.inboxes.iter().enumerate().map(inbox).collect();
        Trace {
            initial,
            columns: layout.columns.clone(),
            relevant,
            steps,
            cycle: self.cycle,
            inboxes,
            waits: Vec::new(),
        }
    }

    fn course(&self, step: &Step, before: &State) -> Course {
        let model = self.model;
        let mut course = Course { state: before.clone(), sent: Vec::new(), actions: Vec::new(), before_actions: None };
        let mut seen = |id: ProcedureId, has_ended: bool, state: &State| match &model[id].action {
            Some(name) if has_ended => course.actions.push((name.clone(), self.values(state))),
            Some(_) => _ = course.before_actions.get_or_insert_with(|| self.values(state)),
            None => {}
        };
        _ = course.state.follow(model, &step.body, &mut course.sent, &mut seen);
        course
    }

    /// An action is one of the last procedures that the step invokes.
    fn labelled_course(&self, step: &Step, before: &State) -> Course {
        let label = &step.label;
        let invokes = step.body.iter().filter(|statement| matches!(statement, Stmt::Invoke(_))).count();
        let mut names = std::iter::repeat_n(None, invokes.saturating_sub(label.actions.len()))
            .chain(label.actions.iter().map(Some));
        let mut course = Course { state: before.clone(), sent: Vec::new(), actions: Vec::new(), before_actions: None };
        for statement in &step.body {
            let action = matches!(statement, Stmt::Invoke(_)).then(|| names.next()).flatten().flatten();
            if action.is_some() {
                course.before_actions.get_or_insert_with(|| self.values(&course.state));
            }
            let finished = course.state.run(self.model, std::slice::from_ref(statement), &mut course.sent).is_ok();
            course.actions.extend(action.map(|name| (name.clone(), self.values(&course.state))));
            if !finished {
                return course;
            }
        }
        course.actions.extend(names.flatten().map(|name| (name.clone(), self.values(&course.state))));
        course
    }

    fn show(&self, process: ProcessId, step: &Step, before: &State, layout: &Layout<'_>) -> TraceStep {
        let model = self.model;
        let label = &step.label;
        let machine = &self.model[process].name;
        let Course { state, sent, actions, before_actions } =
            if layout.has_actions { self.course(step, before) } else { self.labelled_course(step, before) };
        let values = self.values(&state);
        let own = layout.own[process.0];
        let choice = layout.rivals.before(process, step, before);
        let changed = (0..model.inboxes.len()).filter(|&inbox| before.inboxes[inbox] != state.inboxes[inbox]);
        let statements = label.text.iter().flat_map(|_| Stmt::all_in(&step.body));
        TraceStep {
            lines: label.lines.clone(),
            assigned: statements.filter_map(|statement| layout.assigned(statement)).collect(),
            inboxes: changed.map(|inbox| (inbox, self.messages(InboxId(inbox), &state))).collect(),
            machine: machine.clone(),
            state: own
                .and_then(|own| self.shown(before).nth(own))
                .map(|(domain, value)| model.spell(domain, value))
                .or_else(|| label.state.clone()),
            event: label.event.clone(),
            continues: step.continues,
            before_actions: before_actions.unwrap_or_else(|| values.clone()),
            actions,
            next: own.map(|own| values[own].clone()).or_else(|| label.next.clone()),
            text: label.text.clone(),
            place: step.place,
            sent: sent
                .iter()
                .map(|&(inbox, value)| (model[inbox].name.clone(), model.spell(model[inbox].fields[0].domain, value)))
                .collect(),
            clock: None,
            is_wait: label.elapses.is_some(),
            replay: model.replay_word(process, step, choice),
            values,
        }
    }

    /// The domain and the value of each column.
    fn shown<'s>(&'s self, state: &'s State) -> impl Iterator<Item = (Domain, i64)> + 's {
        let variables = self.model.variables.iter().zip(&state.values);
        let shown = variables.filter(|(variable, _)| variable.role != Role::Internal);
        shown.flat_map(|(variable, values)| values.iter().map(|&value| (variable.domain, value)))
    }

    fn values(&self, state: &State) -> Vec<String> {
        self.shown(state).map(|(domain, value)| self.model.spell(domain, value)).collect()
    }
}

impl State {
    /// How many microseconds pass if `step` is taken from here.
    pub(super) fn elapsed(&self, model: &Model, step: &Step) -> i64 {
        let Some(elapses) = &step.label.elapses else { return 0 };
        let factor = model.variables.iter().position(|variable| Some(&variable.name) == elapses.times.as_ref());
        elapses.microseconds.saturating_mul(factor.map_or(1, |factor| self.values[factor][0]))
    }
}

impl Model {
    /// A value as its user wrote it.
    pub(crate) fn spell(&self, domain: Domain, value: i64) -> String {
        match domain {
            Domain::Boolean => (value != 0).to_string(),
            Domain::Range(..) => value.to_string(),
            Domain::Enumeration(id) => self[id].values[value as usize].0.clone(),
        }
    }

    /// The word for a step before which `choice` others answer to the same trigger.
    pub(super) fn replay_word(&self, process: ProcessId, step: &Step, choice: usize) -> String {
        let trigger = self.trigger(process, step);
        if choice == 0 { trigger } else { format!("{trigger}#{}", choice + 1) }
    }

    /// The word that names a step's event in a replay: `event`, or with several processes `process:event`.
    /// A step with no event is `process:`.
    pub(crate) fn trigger(&self, process: ProcessId, step: &Step) -> String {
        match &step.label.event {
            Some(event) if self.processes.len() == 1 => event.clone(),
            event => format!("{}:{}", self[process].name, event.as_deref().unwrap_or_default()),
        }
    }
}
