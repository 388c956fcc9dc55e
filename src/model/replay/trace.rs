//! Shows a replayed run in the source's terms.

use itertools::Itertools;

use super::Replay;
use super::rivals::Rivals;
use super::simulate::State;
use crate::model::verdict::{Column, Trace, TraceStep};
use crate::model::{Assertion, Domain, Expr, Model, ProcessId, Role, Step, Stmt};

/// What all the traces of one model have in common.
pub(super) struct Layout<'a> {
    columns: std::sync::Arc<[Column]>,
    /// By variable: its columns.
    spans: Vec<std::ops::Range<usize>>,
    /// By process: the column that holds its state.
    own: Vec<Option<usize>>,
    rivals: Rivals<'a>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let mut columns = Vec::new();
        let mut spans = Vec::new();
        for variable in &model.variables {
            let count = if variable.role == Role::Internal { 0 } else { variable.initial.len() };
            spans.push(columns.len()..columns.len() + count);
            for index in 0..count {
                let name =
                    if variable.is_array { format!("{}[{index}]", variable.name) } else { variable.name.clone() };
                columns.push(Column { name, is_state: variable.role == Role::State });
            }
        }
        let own = |name: &str| columns.iter().position(|column| column.is_state && column.name == name);
        let own = model.processes.iter().map(|process| own(&process.name)).collect();
        Self { columns: columns.into(), spans, own, rivals: Rivals::new(model) }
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
        (!values.is_empty()).then(|| format!("but {values}"))
    }

    pub(crate) fn trace(&self, claim: &Assertion) -> Trace {
        let model = self.model;
        let layout = self.replayer.layout.get_or_init(|| Layout::new(model));
        let read = claim
            .expr
            .parts()
            .filter_map(|part| if let Expr::Var(id) | Expr::Element(id, _) = part { Some(id) } else { None });
        let relevant = read.unique().flat_map(|id| layout.spans[id.0].clone()).sorted().collect();
        let mut steps: Vec<TraceStep> = Vec::new();
        let mut latest: Vec<Option<usize>> = vec![None; model.processes.len()];
        for (index, (&(process, step), before)) in self.steps.iter().zip(&self.states).enumerate() {
            let mut shown = self.show(process, step, before, layout);
            if let Some(earlier) = latest[process.0].replace(index).filter(|_| step.continues) {
                (shown.event, shown.place) = (steps[earlier].event.clone(), steps[earlier].place);
            }
            steps.push(shown);
        }
        Trace {
            initial: self.values(&self.states[0]),
            columns: layout.columns.clone(),
            relevant,
            steps,
            cycle: self.cycle,
        }
    }

    fn show(&self, process: ProcessId, step: &Step, before: &State, layout: &Layout<'_>) -> TraceStep {
        let model = self.model;
        let label = &step.label;
        let machine = &self.model[process].name;
        // An action is one of the last procedures that the step invokes.
        let invokes = step.body.iter().filter(|statement| matches!(statement, Stmt::Invoke(_))).count();
        let mut names = std::iter::repeat_n(None, invokes.saturating_sub(label.actions.len()))
            .chain(label.actions.iter().map(Some));
        let mut state = before.clone();
        let mut sent = Vec::new();
        let mut actions = Vec::new();
        let mut before_actions = None;
        let mut finished = true;
        for statement in &step.body {
            let action = matches!(statement, Stmt::Invoke(_)).then(|| names.next()).flatten().flatten();
            if action.is_some() {
                before_actions.get_or_insert_with(|| self.values(&state));
            }
            finished = state.run(model, std::slice::from_ref(statement), &mut sent).is_ok();
            actions.extend(action.map(|name| (name.clone(), self.values(&state))));
            if !finished {
                break;
            }
        }
        let values = self.values(&state);
        actions.extend(names.flatten().filter(|_| finished).map(|name| (name.clone(), values.clone())));
        let own = layout.own[process.0];
        let choice = layout.rivals.before(process, step, before);
        TraceStep {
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
            replay: model.trigger(process, step) + &if choice > 0 { format!("#{}", choice + 1) } else { String::new() },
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

impl Model {
    /// A value as its user wrote it.
    pub(crate) fn spell(&self, domain: Domain, value: i64) -> String {
        match domain {
            Domain::Boolean => (value != 0).to_string(),
            Domain::Range(..) => value.to_string(),
            Domain::Enumeration(id) => self[id].values[value as usize].0.clone(),
        }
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
