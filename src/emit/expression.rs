//! The expression printer of the library: a table gives each operator its pattern, precedence and grouping.

use std::sync::Arc;

use itertools::Itertools;
use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::messages;
use super::node::NodeValue;
use super::render::apply_rule;
use super::rules::Rules;
use crate::ir::{Attr, Node, Tag, deeper};

const HOLE: &str = "{}";

/// Which operand may have the operator's own precedence without parentheses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Grouping {
    Left,
    Right,
    Neither,
}

struct Operator {
    pattern: String,
    precedence: i64,
    grouping: Grouping,
}

struct Printer<'a> {
    environment: &'a Environment<'a>,
    rules: &'a Rules,
    origin: &'a NodeValue,
    table: &'a Value,
    mode: &'a str,
    is_markup: bool,
}

pub(super) fn install(environment: &mut Environment<'static>, rules: &Arc<Rules>, is_markup: bool) {
    let rules = rules.clone();
    environment.add_function("_expression", move |state: &State<'_, '_>, node: &Value, table: &Value, mode: &str| {
        let origin =
            node.downcast_object_ref::<NodeValue>().ok_or_else(|| invalid("`expression` takes a node".into()))?;
        let printer = Printer { environment: state.env(), rules: &rules, origin, table, mode, is_markup };
        let (text, _) = printer.print(origin.node())?;
        Ok::<_, Error>(if is_markup { Value::from_safe_string(text) } else { Value::from(text) })
    });
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}

/// The name of a node's operator in a table.
fn key(node: Node<'_>) -> Option<String> {
    let op = node.text(Attr::Op);
    Some(match node.tag() {
        Tag::UnaryExpr if node.flag(Attr::Post) => format!("x{op}"),
        Tag::UnaryExpr if matches!(op, "+" | "-" | "++" | "--") => format!("{op}x"),
        Tag::UnaryExpr | Tag::BinaryExpr | Tag::TemporalExpr | Tag::AssignmentExpr => op.to_owned(),
        Tag::ConditionalExpr => "?:".to_owned(),
        Tag::ArrayRef => "[]".to_owned(),
        _ => return None,
    })
}

impl Operator {
    fn read(entry: &Value) -> Option<Self> {
        let (pattern, precedence, grouping) = entry.try_iter().ok()?.collect_tuple()?;
        let grouping = match grouping.as_str()? {
            "left" => Grouping::Left,
            "right" => Grouping::Right,
            "none" => Grouping::Neither,
            _ => return None,
        };
        Some(Self { pattern: pattern.as_str()?.to_owned(), precedence: precedence.as_i64()?, grouping })
    }
}

impl Printer<'_> {
    /// The text of `node`, and its precedence.
    fn print(&self, node: Node<'_>) -> Result<(String, i64), Error> {
        if let (Tag::Paren | Tag::Base | Tag::Offset | Tag::Lvalue, Some(inner)) = (node.tag(), node.first()) {
            return deeper(|| self.print(inner));
        }
        let Some(key) = key(node) else { return self.leaf(node) };
        let entry = self.table.get_item(&Value::from(key.as_str()))?;
        if entry.is_undefined() || entry.is_none() {
            return Err(messages::raise(node.place(), format!("this back end cannot print the operator `{key}`")));
        }
        let Operator { pattern, precedence, grouping } = Operator::read(&entry).ok_or_else(|| {
            invalid(format!("the operator `{key}` needs a pattern, a precedence, and `left`, `right` or `none`"))
        })?;
        let pieces = pattern.split(HOLE).collect_vec();
        let count = node.children().count();
        if pieces.len() != count + 1 {
            return Err(invalid(format!("the pattern of `{key}` needs a `{HOLE}` for each of its {count} operands")));
        }
        let mut text = self.own(pieces[0]);
        for (index, operand) in node.children().enumerate() {
            let (inner, inner_precedence) = deeper(|| self.print(operand))?;
            let is_delimited = pieces[index].trim_end().ends_with(['(', '[', ','])
                && pieces[index + 1].trim_start().starts_with([')', ']', ',']);
            let is_on_its_side = match grouping {
                Grouping::Left => index == 0,
                Grouping::Right => index + 1 == count,
                Grouping::Neither => false,
            };
            let binds = inner_precedence > precedence || inner_precedence == precedence && is_on_its_side;
            // `- -x` must not become `--x`.
            let would_fuse = ['+', '-'].iter().any(|&sign| text.ends_with(sign) && inner.starts_with(sign));
            text += &if is_delimited || binds && !would_fuse { inner } else { format!("({inner})") };
            text += &self.own(pieces[index + 1]);
        }
        Ok((text, precedence))
    }

    fn own(&self, text: &str) -> String {
        if self.is_markup { quick_xml::escape::escape(text).into_owned() } else { text.to_owned() }
    }

    /// What is no operator is printed by its own rule, and a literal that has none as it is.
    fn leaf(&self, node: Node<'_>) -> Result<(String, i64), Error> {
        let is_literal = matches!(node.tag(), Tag::LiteralNumber | Tag::LiteralBoolean);
        let text = match self.rules.find(node.tag(), self.mode) {
            None if is_literal => self.own(node.text(Attr::Value)),
            _ => apply_rule(self.environment, self.rules, self.origin.other(node), self.mode, None)?,
        };
        let is_negative = is_literal && text.starts_with('-');
        Ok((text, if is_negative { i64::MIN } else { i64::MAX }))
    }
}
