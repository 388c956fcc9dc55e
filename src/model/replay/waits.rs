//! What each machine waits for at the end of a run, and who holds that.

use itertools::Itertools;

use super::Replay;
use super::simulate::State;
use crate::model::verdict::Wait;
use crate::model::{Domain, Expr, InboxId, Op, ProcessId, Role, Step, Stmt, VarId};

/// More messages than this are counted, and not named.
const MOST_NAMED: usize = 6;

/// An element of a variable.
type Slot = (VarId, usize);

/// What keeps a step from running.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Obstacle {
    /// The machine is not at the step.
    Elsewhere,
    Message(InboxId, i64),
    Room(InboxId),
    Semaphore(Slot),
    Value(Slot),
}

impl Replay<'_, '_> {
    /// For each process that is a machine.
    pub(crate) fn waits(&self) -> Vec<Wait> {
        let model = self.model;
        let Some(last) = self.states.last() else { return Vec::new() };
        let is_machine = |process: &ProcessId| model[*process].steps.iter().any(|step| step.label.state.is_some());
        let processes = (0..model.processes.len()).map(ProcessId).filter(is_machine);
        processes.map(|process| self.wait(process, last)).collect()
    }

    fn wait(&self, process: ProcessId, state: &State) -> Wait {
        let model = self.model;
        let machine = model[process].name.clone();
        let inbox = model.inboxes.iter().position(|inbox| inbox.name == machine);
        let inbox = inbox.map(|inbox| self.messages(InboxId(inbox), state));
        if self.can_move(process, state) {
            return Wait { machine, text: "can still move".to_owned(), holders: Vec::new(), inbox };
        }
        let obstacles = |step: &Step| self.obstacles(&step.body, &mut state.clone());
        let near = model[process].steps.iter().filter(|step| !step.idle).map(|step| (step, obstacles(step)));
        let near = near.filter(|(_, obstacles)| !obstacles.contains(&Obstacle::Elsewhere)).collect_vec();
        let action = near.iter().find(|(step, _)| step.continues).and_then(|(step, _)| step.label.actions.first());
        let obstacles = near.iter().flat_map(|(_, obstacles)| obstacles).unique();
        let mut holders = Vec::new();
        let mut messages = Vec::new();
        let mut wanted = Vec::new();
        for obstacle in obstacles {
            match *obstacle {
                Obstacle::Elsewhere => {}
                Obstacle::Message(inbox, value) => messages.push(model.spell(model[inbox].fields[0].domain, value)),
                Obstacle::Room(inbox) => wanted.push(format!("room in the inbox of `{}`", model[inbox].name)),
                Obstacle::Value(slot) => wanted.push(format!("`{}` to change", self.name_of(slot))),
                Obstacle::Semaphore(slot) => {
                    let takers = self.takers(slot);
                    let since =
                        |(taker, step): &(ProcessId, usize)| format!("`{}` took at step {step}", model[*taker].name);
                    let which = if takers.is_empty() {
                        "nobody has given".to_owned()
                    } else {
                        takers.iter().map(since).join(" and ")
                    };
                    wanted.push(format!("`{}`, which {which}", self.name_of(slot)));
                    holders.extend(takers.iter().map(|(taker, _)| model[*taker].name.clone()));
                }
            }
        }
        match messages.len() {
            0 => {}
            1..=MOST_NAMED => wanted.push(format!("the message `{}`", messages.join("` or `"))),
            count => wanted.push(format!("one of {count} messages")),
        }
        let within = action.map_or(String::new(), |action| format!(" in `{action}`"));
        let text = match wanted.is_empty() {
            true => "has nothing that it can do".to_owned(),
            false => format!("waits{within} for {}", wanted.join(", or for ")),
        };
        Wait { machine, text, holders, inbox }
    }

    /// What keeps the first statement that waits. If that is the want of a message, the rest says nothing.
    fn obstacles(&self, body: &[Stmt], state: &mut State) -> Vec<Obstacle> {
        let model = self.model;
        for statement in body {
            let found = match statement {
                Stmt::Await(condition, _) => {
                    let unmet = condition.conjuncts().into_iter().filter(|conjunct| !state.holds(model, conjunct));
                    let all = unmet.flat_map(|conjunct| self.causes(conjunct, state)).collect_vec();
                    let is_first = |it: &Obstacle| matches!(it, Obstacle::Elsewhere | Obstacle::Message(..));
                    if all.iter().any(is_first) { all.into_iter().filter(is_first).collect() } else { all }
                }
                Stmt::Enqueue(inbox, ..) if state.inboxes[inbox.0].len() == model[*inbox].capacity => {
                    vec![Obstacle::Room(*inbox)]
                }
                Stmt::Invoke(id) => self.obstacles(&model[*id].body, state),
                Stmt::If(condition, then, otherwise, _) => {
                    self.obstacles(if state.holds(model, condition) { then } else { otherwise }, state)
                }
                other => {
                    _ = state.run(model, std::slice::from_ref(other), &mut Vec::new());
                    continue;
                }
            };
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    /// Why a condition is false.
    fn causes(&self, condition: &Expr, state: &State) -> Vec<Obstacle> {
        let model = self.model;
        let slot = |expr: &Expr| match expr {
            Expr::Var(id) => Some((*id, 0)),
            Expr::Element(id, index) => usize::try_from(state.value(model, index)).ok().map(|index| (*id, index)),
            _ => None,
        };
        let data =
            |expr: &Expr| slot(expr).filter(|&(id, at)| model[id].role == Role::Data && at < model[id].initial.len());
        let is_number = |(id, _): &Slot| matches!(model[*id].domain, Domain::Range(..));
        match condition {
            Expr::Binary(Op::Eq, head, message) if let Expr::Head(inbox, 0) = **head => {
                vec![Obstacle::Message(inbox, state.value(model, message))]
            }
            Expr::Binary(Op::Gt, count, zero)
                if let (Some(slot), Expr::Int(0)) = (data(count).filter(is_number), &**zero) =>
            {
                vec![Obstacle::Semaphore(slot)]
            }
            // The variables of regions are data that must take every value.
            _ if condition
                .parts()
                .filter_map(slot)
                .any(|(id, _)| model[id].role != Role::Data || model[id].every_value) =>
            {
                vec![Obstacle::Elsewhere]
            }
            _ => {
                let cause = |part: &Expr| match *part {
                    Expr::Length(inbox) if state.inboxes[inbox.0].len() == model[inbox].capacity => {
                        Some(Obstacle::Room(inbox))
                    }
                    _ => data(part).map(Obstacle::Value),
                };
                condition.parts().filter_map(cause).pad_using(1, |_| Obstacle::Elsewhere).collect()
            }
        }
    }

    /// The processes that have lowered a semaphore and not raised it again, each with the number of that step.
    fn takers(&self, (id, at): Slot) -> Vec<(ProcessId, usize)> {
        let mut takers: Vec<(ProcessId, usize)> = Vec::new();
        let values = self.states.iter().map(|state| state.values[id.0][at]).tuple_windows();
        for ((&(process, _), (before, after)), number) in self.steps.iter().zip(values).zip(1..) {
            if after < before {
                takers.push((process, number));
            } else if after > before && !takers.is_empty() {
                takers.remove(takers.iter().position(|(taker, _)| *taker == process).unwrap_or(0));
            }
        }
        takers
    }

    fn name_of(&self, (id, at): Slot) -> String {
        self.model[id].element_name(at)
    }

    /// The first field of each message, oldest first.
    pub(super) fn messages(&self, inbox: InboxId, state: &State) -> Vec<String> {
        let domain = self.model[inbox].fields[0].domain;
        state.inboxes[inbox.0].iter().map(|message| self.model.spell(domain, message[0])).collect()
    }
}
