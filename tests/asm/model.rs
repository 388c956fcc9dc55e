//! Runs the model that `to-model` prints, by the meaning that the model dialect documents.

use std::collections::HashMap;

use pipeline::xmltree::Element;

use crate::common::pipeline;

pub struct Model(Element);

/// The elements of each variable, and of each field of the inbox under its own name.
pub type State = HashMap<String, Vec<i64>>;

pub enum Outcome {
    Disabled,
    Failed,
    Taken(State),
}

fn children(element: &Element) -> impl Iterator<Item = &Element> {
    element.children.iter().filter_map(|child| child.as_element())
}

fn attr<'a>(element: &'a Element, name: &str) -> &'a str {
    element.attributes.get(name).map_or("", String::as_str)
}

impl Model {
    pub fn of(design: &str) -> Self {
        let dump = pipeline(&[
            "run",
            design,
            "--pass",
            "to-model",
            "--pass",
            "lower-inboxes",
            "--pass",
            "insert-range-checks",
        ])
        .exits(0);
        Self(Element::parse(dump.as_bytes()).unwrap().take_child("model").unwrap())
    }

    fn all(&self, tag: &str) -> impl Iterator<Item = &Element> {
        children(&self.0).filter(move |child| child.name == tag)
    }

    fn named(&self, tag: &str, name: &str) -> &Element {
        self.all(tag).find(|element| attr(element, "name") == name).unwrap()
    }

    /// The variables that are the user's, in order.
    pub fn variables(&self) -> Vec<&str> {
        self.all("variable")
            .filter(|variable| attr(variable, "role") != "internal")
            .map(|variable| attr(variable, "name"))
            .collect()
    }

    pub fn initial(&self) -> State {
        let variable = |variable: &Element| {
            let values: Vec<i64> =
                children(variable).flat_map(children).map(|value| self.value(value, &State::new())).collect();
            (
                attr(variable, "name").to_owned(),
                values.into_iter().cycle().take(attr(variable, "size").parse().unwrap_or(1)).collect(),
            )
        };
        self.all("variable").map(variable).collect()
    }

    /// The first step with this event that is enabled. The first state's entry has the event "".
    pub fn take(&self, event: &str, state: &State) -> Outcome {
        let steps = self.all("process").flat_map(children).filter(|step| attr(step, "event") == event);
        let outcomes = steps.map(|step| {
            let mut next = state.clone();
            self.run(step, &mut next).err().unwrap_or(Outcome::Taken(next))
        });
        outcomes.into_iter().find(|outcome| !matches!(outcome, Outcome::Disabled)).unwrap_or(Outcome::Disabled)
    }

    fn run(&self, body: &Element, state: &mut State) -> Result<(), Outcome> {
        for statement in children(body) {
            let parts: Vec<&Element> = children(statement).collect();
            match statement.name.as_str() {
                "await" if self.value(parts[0], state) == 0 => return Err(Outcome::Disabled),
                "assertion" if self.value(parts[0], state) == 0 && !attr(statement, "kind").ends_with("condition") => {
                    return Err(Outcome::Failed);
                }
                "await" | "assertion" | "warn" | "action-ref" => {}
                "invoke" => self.run(self.named("procedure", attr(statement, "name")), state)?,
                "branch" if self.value(parts[0], state) != 0 => self.run(parts[1], state)?,
                "branch" => parts.get(2).map_or(Ok(()), |otherwise| self.run(otherwise, state))?,
                "assignment-expr" => {
                    let value = self.value(parts[1], state);
                    let (name, index) = self.place(children(parts[0]).next().unwrap(), state);
                    state.get_mut(name).unwrap()[index] = value;
                }
                other => panic!("{other}"),
            }
        }
        Ok(())
    }

    fn place<'a>(&self, variable: &'a Element, state: &State) -> (&'a str, usize) {
        match children(variable).flat_map(children).collect::<Vec<_>>().as_slice() {
            [array, index] => (attr(array, "name"), self.value(index, state) as usize),
            _ => (attr(variable, "name"), 0),
        }
    }

    fn value(&self, expr: &Element, state: &State) -> i64 {
        let part = |index: usize| self.value(children(expr).nth(index).unwrap(), state);
        match (expr.name.as_str(), attr(expr, "op")) {
            ("literal-number", _) => attr(expr, "value").parse().unwrap(),
            ("literal-boolean", _) => (attr(expr, "value") == "true").into(),
            ("enum-value", _) => children(self.named("enumeration", attr(expr, "enumeration")))
                .position(|value| attr(value, "name") == attr(expr, "name"))
                .unwrap() as i64,
            ("var-ref" | "array-ref", _) => {
                let (name, index) = self.place(expr, state);
                state[name][index]
            }
            ("conditional-expr", _) => part(if part(0) != 0 { 1 } else { 2 }),
            ("unary-expr", "!") => 1 - part(0),
            ("unary-expr", "-") => -part(0),
            (_, "+") => part(0) + part(1),
            (_, "-") => part(0) - part(1),
            (_, "*") => part(0) * part(1),
            (_, "/") => part(0) / part(1),
            (_, "%") => part(0) % part(1),
            (_, "&&") => (part(0) != 0 && part(1) != 0).into(),
            (_, "||") => (part(0) != 0 || part(1) != 0).into(),
            (_, "==>") => (part(0) == 0 || part(1) != 0).into(),
            (_, "==" | "<==>") => (part(0) == part(1)).into(),
            (_, "!=") => (part(0) != part(1)).into(),
            (_, "<") => (part(0) < part(1)).into(),
            (_, "<=") => (part(0) <= part(1)).into(),
            (_, ">") => (part(0) > part(1)).into(),
            (_, ">=") => (part(0) >= part(1)).into(),
            other => panic!("{other:?}"),
        }
    }
}
