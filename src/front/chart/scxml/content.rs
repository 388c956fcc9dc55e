//! SCXML's executable content, as the statements of tables.

use itertools::Itertools;

use super::super::{Action, word};
use super::Reader;
use super::xml::Element;
use crate::diagnostic::{Result, fail};
use crate::ir::duration;

const PROCESSORS: [&str; 2] = ["http://www.w3.org/TR/scxml/#SCXMLEventProcessor", "scxml"];

impl<'e> Reader<'e> {
    pub(super) fn actions(&mut self, block: &'e Element) -> Vec<Action> {
        let mut actions = Vec::new();
        for element in &block.children {
            // Editors keep the shape of an arrow in it.
            if element.is_foreign && block.name == "transition" && is_layout(element) {
                continue;
            }
            let is_log = element.name == "log" && !element.is_foreign;
            let text = if is_log { self.log(element).map(Some) } else { self.statement(element) };
            let action = |text: String| Action { text, place: element.place, is_statement: Some(!is_log) };
            actions.extend(self.errors.take(text).flatten().map(action));
        }
        actions
    }

    /// The name of a label. What is logged must still be understood, since a fault in it would raise an event.
    fn log(&self, element: &Element) -> Result<String> {
        element.only(&["label", "expr"])?;
        element.get("expr").map(|expr| self.scope.check_harmless(expr, element.place)).transpose()?;
        let words = |text: &'_ str| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()).join("_")
        };
        Ok(match (element.get("label"), element.get("expr")) {
            (Some(label), None) => label.split_whitespace().join(" "),
            (label, expr) => {
                ["log"].into_iter().chain(label).chain(expr).map(words).filter(|it| !it.is_empty()).join("_")
            }
        })
    }

    /// Nothing, if it does nothing.
    fn statement(&mut self, element: &'e Element) -> Result<Option<String>> {
        let place = element.place;
        if let Some(child) =
            element.children.first().filter(|_| matches!(&*element.name, "raise" | "send" | "cancel" | "assign"))
        {
            return child.unsupported();
        }
        match element.name.as_str() {
            _ if element.is_foreign => element.unsupported(),
            "raise" => {
                element.only(&["event"])?;
                Ok(Some(format!("raise {}", self.make(element.need("event")?, element)?)))
            }
            "send" => self.send(element).map(Some),
            "cancel" => {
                element.only(&["sendid", "sendidexpr"])?;
                let id = self.given(element, "sendid")?.map_or_else(|| fail(place, "`<cancel>` needs `sendid`"), Ok)?;
                let is_sent = self.sent.contains(id.as_str());
                is_sent.then(|| Ok(format!("stop {}", word(&id, place)?))).transpose()
            }
            "assign" => {
                element.only(&["location", "expr"])?;
                self.scope
                    .assignment(element.need("location")?, element.get("expr").unwrap_or(&element.text), place)
                    .map(Some)
            }
            "if" => self.conditional(element).map(Some),
            "log" => self.log(element).map(|_| None),
            _ => element.unsupported(),
        }
    }

    /// An attribute, or its twin that ends in `expr` if that is a constant text.
    fn given(&self, element: &Element, name: &str) -> Result<Option<String>> {
        match (element.get(name), element.get(&format!("{name}expr"))) {
            (Some(_), Some(_)) => {
                fail(element.place, format!("`<{}>` has both `{name}` and `{name}expr`", element.name))
            }
            (_, Some(expr)) => self.scope.constant_text(expr, element.place).map(Some),
            (plain, None) => Ok(plain.map(str::to_owned)),
        }
    }

    fn make(&mut self, event: &str, element: &Element) -> Result<String> {
        if event.is_empty() || event.contains(|c: char| c.is_whitespace() || "*()".contains(c)) {
            return fail(element.place, format!("`{event}` is not the name of an event"));
        }
        self.made.entry(event.to_owned()).or_insert(element.place);
        word(event, element.place)
    }

    fn send(&mut self, element: &Element) -> Result<String> {
        let place = element.place;
        element.only(&[
            "event",
            "eventexpr",
            "id",
            "delay",
            "delayexpr",
            "target",
            "targetexpr",
            "type",
            "typeexpr",
        ])?;
        if let Some(other) = self.given(element, "type")?.filter(|it| !PROCESSORS.contains(&it.as_str())) {
            return fail(place, format!("a `<send>` of the type `{other}` is not supported"));
        }
        let name = self.given(element, "event")?.map_or_else(|| fail(place, "`<send>` needs `event`"), Ok)?;
        let event = self.make(&name, element)?;
        let delay = match self.given(element, "delay")?.filter(|delay| delay != "0") {
            Some(text) => duration::parse(&text)
                .map_or_else(|| fail(place, format!("`{text}` is no delay, as `200ms` and `1.5s` are")), Ok)?,
            None => 0,
        };
        match self.given(element, "target")?.as_deref() {
            Some("#_internal") if delay == 0 => return Ok(format!("raise {event}")),
            Some(target) => {
                return fail(
                    place,
                    format!("a `<send>` to `{target}` is not supported; a machine can send only to itself"),
                );
            }
            None => {}
        }
        // With no id, it must not be taken for the one whose id is the name of its event.
        let id = element
            .get("id")
            .map(str::to_owned)
            .or_else(|| self.sent.contains(name.as_str()).then(|| format!("({name})")));
        let id = id.filter(|id| *id != name).map(|id| word(&id, place)).transpose()?;
        Ok(format!(
            "send {event} after {}{}",
            duration::spell(delay),
            id.map_or(String::new(), |id| format!(" as {id}"))
        ))
    }

    fn conditional(&mut self, element: &'e Element) -> Result<String> {
        let mut arms = vec![(Some(self.test(element)?), Vec::new())];
        for child in &element.children {
            let has_else = arms.last().is_some_and(|(test, _)| test.is_none());
            match child.name.as_str() {
                "elseif" | "else" if has_else || !child.children.is_empty() => {
                    return fail(child.place, format!("`<{}/>` is empty, and stands before any `<else/>`", child.name));
                }
                "elseif" => arms.push((Some(self.test(child)?), Vec::new())),
                "else" => arms.push(child.only(&[]).map(|()| (None, Vec::new()))?),
                _ => {
                    let statement = self.statement(child);
                    let statement = self.errors.take(statement).flatten();
                    arms.last_mut().into_iter().for_each(|(_, statements)| statements.extend(statement.clone()));
                }
            }
        }
        let ends = " end".repeat(arms.iter().filter(|(test, _)| test.is_some()).count());
        let arm = |(test, statements): (Option<String>, Vec<String>)| match test {
            Some(test) => format!("if {test} then {}", statements.join("; ")),
            None => statements.join("; "),
        };
        Ok(arms.into_iter().map(arm).join(" else ") + &ends)
    }

    fn test(&self, element: &Element) -> Result<String> {
        element.only(&["cond"])?;
        self.scope.condition(element.need("cond")?, element.place)
    }
}

fn is_layout(element: &Element) -> bool {
    let name = element.name.rsplit(':').next().unwrap_or_default().to_lowercase();
    ["editorinfo", "metadata", "geometry", "layout", "waypoint", "point", "note"].contains(&name.as_str())
}
