//! Reads the states and transitions of an SCXML document. Whatever is outside the subset is refused at its place.

mod content;
mod script;
mod value;
mod xml;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::script::Scope;
use self::xml::Element;
use super::{Action, Diagram, State, Transition, Way, check_states};
use crate::diagnostic::{Diagnostic, Errors, LineIndex, Place, Result, fail};
use crate::ir::view::StateKind;

const DONE_PREFIX: &str = "done.state.";
/// A transition is copied for each event that it matches.
const MOST_TRANSITIONS: usize = 1_000_000;

struct Reader<'e> {
    diagram: Diagram,
    elements: Vec<&'e Element>,
    scope: Scope<'e>,
    /// The ids that `send` gives.
    sent: FxHashSet<&'e str>,
    /// The events that the document raises or sends.
    made: IndexMap<String, Place>,
    errors: Errors,
}

pub(super) fn read(text: &str, index: &LineIndex) -> Result<Diagram> {
    let root = xml::parse(text, index)?;
    let all = root.all();
    let mut reader = Reader {
        diagram: Diagram { name: root.get("name").map(str::to_owned), is_ordered: true, ..Diagram::default() },
        elements: Vec::new(),
        scope: Scope::new(root.get("datamodel")),
        sent: all.iter().filter(|it| it.name == "send").filter_map(|send| send.get("id")).collect(),
        made: IndexMap::new(),
        errors: Errors::default(),
    };
    reader.errors.take(root.only(&["initial", "name", "version", "datamodel", "binding"]));
    reader.declare(&root, None)?;
    if reader.elements.is_empty() {
        return fail(root.place, "this document has no state");
    }
    reader.data(&root);
    let mut drawn = Vec::new();
    reader.contents(&root, None, &mut drawn);
    for (state, element) in reader.elements.clone().into_iter().enumerate() {
        reader.contents(element, Some(state), &mut drawn);
    }
    reader.match_events(drawn)?;
    reader.errors.0.sort_by_key(|error| (error.place.line, error.place.column));
    reader.errors.or(reader.diagram)
}

/// Whether an event descriptor, without its `.*`, matches the event.
fn matches(descriptor: &str, event: &str) -> bool {
    descriptor == "*" || event.strip_prefix(descriptor).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn descriptors(events: &str) -> impl Iterator<Item = &str> {
    let bare = events.split_whitespace().map(|it| it.strip_suffix(".*").or(it.strip_suffix('.')).unwrap_or(it));
    bare.map(|descriptor| if descriptor.is_empty() { "*" } else { descriptor })
}

impl<'e> Reader<'e> {
    fn declare(&mut self, parent: &'e Element, number: Option<usize>) -> Result<()> {
        for element in parent.own() {
            let place = element.place;
            let kind = match (element.name.as_str(), element.get("type")) {
                ("state", _) => None,
                ("parallel", _) => Some(StateKind::Parallel),
                ("final", _) => Some(StateKind::Final),
                ("history", None | Some("shallow")) => Some(StateKind::History),
                ("history", Some("deep")) => Some(StateKind::DeepHistory),
                ("history", Some(other)) => {
                    return fail(place, format!("a history is `shallow` or `deep`, not `{other}`"));
                }
                _ => continue,
            };
            let state = self.elements.len();
            check_states(state, place)?;
            let name =
                element.get("id").map_or_else(|| format!("{} at {}", element.name, place.within_file()), str::to_owned);
            if let Some(first) = self.scope.states.insert(name.clone(), state) {
                let error = Diagnostic::error(place, format!("a second state is named `{name}`"));
                return Err(error.hint(format!("the first is at {}", self.elements[first].place)).into());
            }
            self.elements.push(element);
            self.diagram.states.push(State { name, place, parent: number, kind, ..State::default() });
            self.declare(element, Some(state))?;
        }
        Ok(())
    }

    /// All data is bound at the start, in document order.
    fn data(&mut self, root: &'e Element) {
        for model in root.all().into_iter().filter(|it| it.name == "datamodel") {
            if root.get("binding") == Some("late") && !root.own().any(|child| std::ptr::eq(child, model)) {
                self.errors.push(Diagnostic::error(model.place, "late binding of a state's data is not supported"));
            }
            for data in model.own() {
                let variable = self.errors.take(self.scope.declare(data));
                self.diagram.variables.extend(variable);
            }
        }
    }

    /// Reads what is in a state, or in the document.
    fn contents(&mut self, element: &'e Element, state: Option<usize>, drawn: &mut Vec<(&'e str, Transition)>) {
        let known: &[&str] = match element.name.as_str() {
            "state" => &["id", "initial"],
            "history" => &["id", "type"],
            _ => &["id"],
        };
        self.errors.take(state.map_or(Ok(()), |_| element.only(known)));
        let named = element.get("initial").map(|targets| self.targets(targets, element.place));
        let mut way = named.and_then(|it| self.errors.take(it)).map(|targets| Way {
            place: element.place,
            targets,
            actions: Vec::new(),
        });
        for child in element.own() {
            let read = match (element.name.as_str(), child.name.as_str(), state) {
                ("scxml" | "state" | "parallel", "state" | "parallel" | "final" | "history" | "datamodel", _) => Ok(()),
                ("state" | "parallel" | "final", "onentry" | "onexit", Some(state)) => {
                    let actions = self.actions(child);
                    let State { entry, exit, .. } = &mut self.diagram.states[state];
                    if child.name == "onentry" { entry } else { exit }.extend(actions);
                    Ok(())
                }
                ("state" | "parallel", "transition", Some(source)) => self
                    .transition(child)
                    .map(|it| drawn.push((child.get("event").unwrap_or_default(), Transition { source, ..it }))),
                ("scxml" | "state", "initial", _) | ("history", "transition", _) if way.is_some() => {
                    fail(child.place, "this says a second time where to begin")
                }
                ("scxml" | "state", "initial", _) => match child.own().exactly_one() {
                    Ok(only) if only.name == "transition" => self.way(only).map(|it| way = Some(it)),
                    _ => fail(child.place, "`<initial>` holds one `<transition>`"),
                },
                ("history", "transition", _) => self.way(child).map(|it| way = Some(it)),
                _ => child.unsupported(),
            };
            self.errors.take(read);
        }
        *state.map_or(&mut self.diagram.start, |state| &mut self.diagram.states[state].by_default) = way;
    }

    fn targets(&self, names: &str, place: Place) -> Result<Vec<usize>> {
        let unknown = |name: &str| {
            Diagnostic::error(place, format!("there is no state `{name}`")).suggest(name, self.scope.states.keys())
        };
        names
            .split_whitespace()
            .map(|name| self.scope.states.get(name).copied().ok_or_else(|| unknown(name).into()))
            .collect()
    }

    fn way(&mut self, element: &'e Element) -> Result<Way> {
        element.only(&["target", "type"])?;
        let targets = self.targets(element.need("target")?, element.place)?;
        Ok(Way { place: element.place, targets, actions: self.actions(element) })
    }

    fn transition(&mut self, element: &'e Element) -> Result<Transition> {
        let place = element.place;
        self.scope.has_event = element.get("event").is_some();
        let actions: Vec<Action> = self.actions(element);
        self.scope.has_event = false;
        element.only(&["event", "cond", "target", "type"])?;
        if let Some(other) = element.get("type").filter(|it| !matches!(*it, "internal" | "external")) {
            return fail(place, format!("a transition is `internal` or `external`, not `{other}`"));
        }
        let targets = self.targets(element.get("target").unwrap_or_default(), place)?;
        Ok(Transition {
            place,
            guard: element.get("cond").map(|cond| self.scope.condition(cond, place)).transpose()?,
            is_local: element.get("type") == Some("internal") && !targets.is_empty(),
            actions,
            targets,
            ..Transition::default()
        })
    }

    /// Gives each transition to every event that it matches. Any other event acts as its longest prefix among these does.
    fn match_events(&mut self, drawn: Vec<(&str, Transition)>) -> Result<()> {
        let states = &self.diagram.states;
        let ends = states.iter().filter(|state| state.kind == Some(StateKind::Final)).filter_map(|state| state.parent);
        let is_parallel = |&outer: &usize| states[outer].kind == Some(StateKind::Parallel);
        let finishing = ends.flat_map(|parent| [parent].into_iter().chain(states[parent].parent.filter(is_parallel)));
        let finishing = finishing.unique().map(|state| format!("{DONE_PREFIX}{}", states[state].name)).collect_vec();
        let named = drawn.iter().flat_map(|(events, _)| descriptors(events)).filter(|&it| it != "done.state");
        let events = named.chain(self.made.keys().chain(&finishing).map(String::as_str)).unique().collect_vec();
        let mut by_first_word =
            events.iter().copied().into_group_map_by(|event| event.split('.').next().unwrap_or(event));
        by_first_word.insert("*", events.clone());
        let mut seen = FxHashSet::default();
        for (written, transition) in &drawn {
            let matching = |descriptor| {
                let near = by_first_word
                    .get(descriptors(descriptor).flat_map(|it| it.split('.')).next().unwrap_or(descriptor));
                near.into_iter().flatten().copied().filter(move |event| matches(descriptor, event))
            };
            let eventless = written.is_empty().then_some(super::ALWAYS);
            for event in descriptors(written).flat_map(matching).unique().chain(eventless) {
                // After a transition with no condition, or with the same, this one is never taken.
                let key = |guard| (transition.source, event, guard);
                if !seen.contains(&key(None)) && seen.insert(key(transition.guard.as_deref())) {
                    self.diagram.transitions.push(Transition { event: event.to_owned(), ..transition.clone() });
                }
            }
            if self.diagram.transitions.len() > MOST_TRANSITIONS {
                return fail(
                    transition.place,
                    format!("one for each event, the transitions are past the limit of {MOST_TRANSITIONS}"),
                );
            }
        }
        let taken: FxHashSet<&str> = seen.iter().map(|&(_, event, _)| event).collect();
        let mut own = self.made.iter().filter(|(event, _)| taken.contains(event.as_str())).peekable();
        if let Some(&(_, &place)) = own.peek() {
            let text = format!(
                "the machine makes {} itself, so the environment does not; `yes` under `outside` in an `Events` table says that it does",
                own.map(|(event, _)| format!("`{event}`")).join(", ")
            );
            self.diagram.assumptions.push((place, text));
        }
        self.diagram.events = self.made.drain(..).collect();
        Ok(())
    }
}
