//! The text of an expression, for reports. The Java back end prints programs.

use itertools::Itertools;

use super::operator::{Precedence, precedence_of};
use crate::ir::{Attr, Node, Tag, deeper};

/// One line of Java or JML, with `...` for what holds statements or makes objects.
pub(crate) fn text_of(node: Node<'_>) -> String {
    let bound = |child: Node<'_>| {
        let own = precedence_of(child);
        let outer = precedence_of(node);
        let is_inner_side = child.previous().is_some() != (outer == Precedence::Implication);
        let is_loose = node.tag() == Tag::BinaryExpr && (own < outer || own == outer && is_inner_side);
        let text = deeper(|| text_of(child));
        if is_loose { format!("({text})") } else { text }
    };
    let parts =
        node.children().filter(|child| !matches!(child.tag(), Tag::Comment | Tag::Block)).map(bound).collect_vec();
    let op = node.text(Attr::Op);
    let name = node.text(Attr::Name);
    match (node.tag(), &parts[..]) {
        (Tag::VarRef | Tag::VarSet | Tag::FormalArgument, _) => name.to_owned(),
        (Tag::Type, _) => {
            name.to_owned() + &"[]".repeat(node.integer(Attr::Dimensions).unwrap_or(0).clamp(0, 255) as usize)
        }
        (Tag::LiteralNumber | Tag::LiteralBoolean, _) => node.text(Attr::Value).to_owned(),
        (Tag::LiteralChar, _) => format!("'{}'", node.text(Attr::Value)),
        (Tag::LiteralString, _) => format!("\"{}\"", node.text(Attr::Value).replace('\n', "\\n")),
        (Tag::NewArray, [ty, rest @ ..]) => format!("new {ty}{}", rest.concat()),
        (Tag::DimExpr, [.., length]) => format!("[{length}]"),
        (Tag::ArrayInitializer, _) => format!("{{{}}}", parts.join(", ")),
        (Tag::LiteralNull, _) => "null".to_owned(),
        (Tag::This | Tag::Super, _) => node.tag().to_string(),
        (Tag::ResultRef, _) => "\\result".to_owned(),
        (Tag::OldExpr, [value]) => format!("\\old({value})"),
        (Tag::Paren, [value]) => format!("({value})"),
        (Tag::UnaryExpr, [value]) if node.flag(Attr::Post) => format!("{value}{op}"),
        (Tag::UnaryExpr, [value]) => format!("{op}{value}"),
        (Tag::BinaryExpr | Tag::AssignmentExpr, [left, right]) => format!("{left} {op} {right}"),
        (Tag::ConditionalExpr, [test, then, otherwise]) => format!("{test} ? {then} : {otherwise}"),
        (Tag::CastExpr, [ty, value]) => format!("({ty}) {value}"),
        (Tag::InstanceofTest, [value, ty]) => format!("{value} instanceof {ty}"),
        (Tag::ArrayRef, [array, index]) => format!("{array}[{index}]"),
        (Tag::FieldAccess | Tag::FieldSet, [owner]) => format!("{owner}.{}", node.text(Attr::Field)),
        (Tag::Send, [owner, .., arguments]) => format!("{owner}.{}({arguments})", node.text(Attr::Message)),
        (Tag::Send, [arguments]) => format!("{}({arguments})", node.text(Attr::Message)),
        (
            Tag::Base
            | Tag::Offset
            | Tag::Lvalue
            | Tag::Target
            | Tag::Arguments
            | Tag::FormalArguments
            | Tag::Assertion,
            _,
        ) => parts.join(", "),
        (Tag::QuantifiedExpr, _) => {
            let ty = node.subtree().find(|part| part.tag() == Tag::Type).map_or(String::new(), text_of);
            format!("(\\{op} {ty} {})", parts.join("; "))
        }
        _ => "...".to_owned(),
    }
}
