//! The tree as compact text for people: a line for each node, with expressions inline.

use std::io::{self, Write};

use itertools::Itertools;

use super::operator::{Precedence, Side};
use super::view::BinaryExpr;
use super::vocabulary::{Element, Values};
use super::{Attr, Ir, Node, Tag, deeper};
use crate::diagnostic::Place;

/// Indentation stops growing here, so that the text's size is linear in the tree's.
const DEEPEST: usize = 60;
/// The most of a file's kept text that is shown.
const LONGEST_LAYOUT: usize = 40;

impl Ir {
    pub(crate) fn write_outline(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        let top = if self.root().extensions().is_some() { vec![self.root()] } else { self.root().children().collect() };
        top.into_iter().try_for_each(|node| write_node(&mut out, node, Place::NONE, 0))?;
        out.flush()
    }
}

fn write_node(out: &mut impl Write, node: Node<'_>, parent: Place, depth: usize) -> io::Result<()> {
    let indent = "  ".repeat(depth.min(DEEPEST));
    let place = match node.place() {
        place if place == parent || place == Place::NONE => String::new(),
        place if place.source == parent.source && place.line > 0 => format!("  @{}", tame(&place.within_file())),
        place => format!("  @{}", tame(&place.to_string())),
    };
    if let Some((text, _)) = inline(node).filter(|_| !is_part(node.tag())) {
        return writeln!(out, "{indent}{text}{place}");
    }
    let is_list = matches!(node.tag(), Tag::Step | Tag::Procedure | Tag::Sequence | Tag::Effect | Tag::Block);
    let operands = if is_list { None } else { operands(node).filter(|operands| !operands.is_empty()) };
    let tail = operands.as_ref().map_or(String::new(), |operands| format!(": {}", operands.join(", ")));
    writeln!(out, "{indent}{}{tail}{place}", head(node))?;
    for child in node.children().filter(|_| operands.is_none()) {
        deeper(|| write_node(out, child, node.place(), depth + 1))?;
    }
    let mut foreign = node.extensions().into_iter().flat_map(|extensions| &extensions.elements);
    foreign.try_for_each(|element| writeln!(out, "{indent}  {}", tame(element.xml())))
}

/// The element's name and its attributes.
fn head(node: Node<'_>) -> String {
    let attribute = |(name, value): (Attr, &str)| match name {
        Attr::Name => word(value),
        Attr::Layout => format!("layout={}...", word(&value.chars().take(LONGEST_LAYOUT).collect::<String>())),
        _ if Element::of(node.tag()).values_of(name) == Some(Values::OneOf(&["true"])) => format!("+{name}"),
        _ => format!("{name}={}", word(value)),
    };
    let own = node.attrs().sorted_by_key(|(name, _)| *name != Attr::Name).map(attribute);
    let extensions = node.extensions().into_iter().flat_map(|extensions| &extensions.attrs);
    let foreign = extensions.map(|(name, value)| format!("{name}={}", word(value)));
    [node.tag().name().to_owned()].into_iter().chain(own).chain(foreign).join(" ")
}

fn word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.-$[]#/".contains(c));
    if is_plain { text.to_owned() } else { format!("{text:?}") }
}

fn tame(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Whether the element only gives a role to what it holds.
fn is_part(tag: Tag) -> bool {
    matches!(tag, Tag::Base | Tag::Offset | Tag::Lvalue | Tag::Target | Tag::Arguments | Tag::Type)
}

fn operands(node: Node<'_>) -> Option<Vec<String>> {
    let whole = |child: Node<'_>| inline(child).filter(|_| child.tag() == Tag::Type || !is_part(child.tag()));
    node.children().map(|child| Some(whole(child)?.0)).collect()
}

/// An expression on one line, and how tightly it binds. `None` if a line would hide something of it.
fn inline(node: Node<'_>) -> Option<(String, Precedence)> {
    let is_annotated = node.attrs().any(|(name, _)| matches!(name, Attr::HasType | Attr::RefersTo));
    let is_target = matches!(node.tag(), Tag::VarSet | Tag::FieldSet);
    let is_expression = super::javaml::is_expression(node.tag()) || is_target || is_part(node.tag());
    if !is_expression || is_annotated || node.extensions().is_some() {
        return None;
    }
    let parts: Vec<(String, Precedence)> = deeper(|| node.children().map(inline).collect::<Option<_>>())?;
    let enclosed =
        |(text, _): &(String, Precedence), needs: bool| if needs { format!("({text})") } else { text.clone() };
    let tight = |part: &(String, Precedence)| enclosed(part, part.1 < Precedence::Postfix);
    let loose = |part: &(String, Precedence)| enclosed(part, part.1 <= Precedence::Conditional);
    let list = || parts.iter().map(|(text, _)| text).join(", ");
    let op = node.text(Attr::Op);
    let name = || word(node.text(Attr::Name));
    let primary = match (node.tag(), parts.as_slice()) {
        (Tag::BinaryExpr, [left, right]) => {
            let operator = node.view::<BinaryExpr<'_>>()?.op();
            let left = enclosed(left, operator.encloses(Side::Left, left.1));
            let right = enclosed(right, operator.encloses(Side::Right, right.1));
            return Some((format!("{left} {op} {right}"), operator.precedence()));
        }
        (Tag::UnaryExpr, [only]) if node.flag(Attr::Post) => format!("{}{op}", tight(only)),
        (Tag::UnaryExpr, [only]) => return Some((format!("{op}{}", tight(only)), Precedence::Prefix)),
        (Tag::TemporalExpr, [only]) => return Some((format!("{op} {}", tight(only)), Precedence::Prefix)),
        (Tag::TemporalExpr, [left, right]) => format!("({} {op} {})", tight(left), tight(right)),
        (Tag::ConditionalExpr, [test, then, otherwise]) => {
            return Some((format!("{} ? {} : {}", loose(test), loose(then), otherwise.0), Precedence::Conditional));
        }
        (Tag::AssignmentExpr, [target, value]) => {
            return Some((format!("{} {op} {}", target.0, value.0), Precedence::Assignment));
        }
        (Tag::Base | Tag::Offset | Tag::Lvalue | Tag::Target, [only]) => return Some(only.clone()),
        (Tag::Arguments | Tag::Paren, _) => format!("({})", list()),
        (Tag::ArrayRef, [array, index]) => format!("{}[{}]", tight(array), index.0),
        (Tag::FieldAccess | Tag::FieldSet, [owner]) => format!("{}.{}", tight(owner), word(node.text(Attr::Field))),
        (Tag::Send, [arguments]) => word(node.text(Attr::Message)) + &arguments.0,
        (Tag::Send, [owner, arguments]) => {
            format!("{}.{}{}", tight(owner), word(node.text(Attr::Message)), arguments.0)
        }
        (Tag::New, [class, arguments]) => format!("new {}{}", class.0, arguments.0),
        (Tag::CastExpr, [class, value]) => {
            return Some((format!("({}) {}", class.0, tight(value)), Precedence::Prefix));
        }
        (Tag::Type, []) => name() + &"[]".repeat(node.integer(Attr::Dimensions).unwrap_or(0).min(255) as usize),
        (Tag::VarRef | Tag::VarSet | Tag::EnumValue, _) => name(),
        (Tag::LiteralNumber | Tag::LiteralBoolean, _) => tame(node.text(Attr::Value)),
        (Tag::LiteralString, _) => format!("\"{}\"", tame(node.text(Attr::Value))),
        (Tag::LiteralChar, _) => format!("'{}'", tame(node.text(Attr::Value))),
        (Tag::LiteralNull, _) => "null".to_owned(),
        (Tag::This | Tag::Super, _) => node.tag().name().to_owned(),
        (_, []) => format!("<{}>", head(node)),
        _ => format!("<{}: {}>", head(node), list()),
    };
    Some((primary, Precedence::Primary))
}
