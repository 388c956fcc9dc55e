//! Writes expanded statements as elements of the `assembly` dialect.

use itertools::Itertools;

use super::expand::Item;
use super::lines::Statement;
use super::syntax::{Expr, Operand};
use crate::diagnostic::Place;
use crate::ir::{Attr, Ir, NodeId, Tag};

/// The element for anything but a tag.
pub(super) fn item(
    ir: &mut Ir,
    item: &Item,
    statement: &Statement,
    is_global: impl Fn(&str) -> bool,
) -> Option<NodeId> {
    let place = statement.place;
    let text = statement.text.split_whitespace().join(" ");
    let mut builder = Builder { ir, place, text: &text };
    let via = statement.via.map(|via| format!("{}:{}", via.source.path(), via.line));
    Some(match item {
        Item::Tag => return None,
        Item::Label(name) => builder.add(
            Tag::AsmLabel,
            &[(Attr::Name, Some(name)), (Attr::Global, is_global(name).then_some("true"))],
            [],
        ),
        Item::Section(name) => builder.add(Tag::AsmSection, &[(Attr::Name, Some(name)), (Attr::Text, Some(&text))], []),
        Item::Directive(name) => {
            builder.add(Tag::AsmDirective, &[(Attr::Name, Some(name)), (Attr::Text, Some(&text))], [])
        }
        Item::Align { name, alignment, is_filled } => {
            let alignment = alignment.map(|bytes| bytes.to_string());
            let attrs = [
                (Attr::Name, Some(&**name)),
                (Attr::Text, Some(&text)),
                (Attr::Alignment, alignment.as_deref()),
                (Attr::Filled, is_filled.then_some("true")),
            ];
            builder.add(Tag::AsmDirective, &attrs, [])
        }
        Item::Bytes(length) => {
            let length = length.map(|bytes| bytes.to_string());
            builder.add(Tag::AsmData, &[(Attr::Text, Some(&statement.text)), (Attr::Bytes, length.as_deref())], [])
        }
        Item::Words(size, words) => {
            let word =
                |word: &Operand| if let Operand::Term(expr) = word { builder.term(expr) } else { builder.opaque() };
            let words = words.iter().map(word).collect_vec();
            builder.add(
                Tag::AsmData,
                &[(Attr::Text, Some(&statement.text)), (Attr::Size, Some(&size.to_string()))],
                words,
            )
        }
        Item::Instruction(mnemonic, operands) => {
            let operands = operands.iter().map(|operand| builder.operand(operand)).collect_vec();
            let written = statement.written.trim().replace('\t', " ");
            let attrs = [
                (Attr::Mnemonic, Some(&**mnemonic)),
                (Attr::Text, Some(&text)),
                (Attr::Written, Some(&written)),
                (Attr::Via, via.as_deref()),
                (Attr::Compiled, statement.is_compiled.then_some("true")),
            ];
            builder.add(Tag::AsmInstruction, &attrs, operands)
        }
    })
}

struct Builder<'a> {
    ir: &'a mut Ir,
    place: Place,
    text: &'a str,
}

impl Builder<'_> {
    fn add(&mut self, tag: Tag, attrs: &[(Attr, Option<&str>)], children: impl IntoIterator<Item = NodeId>) -> NodeId {
        let attrs = attrs.iter().filter_map(|(name, value)| Some((*name, (*value)?))).collect_vec();
        self.ir.add(tag, self.place, &attrs, children)
    }

    fn opaque(&mut self) -> NodeId {
        self.add(Tag::AsmOpaque, &[(Attr::Text, Some(self.text))], [])
    }

    fn for_the_linker(&mut self, expr: &Expr) -> NodeId {
        let opaque = self.opaque();
        if let Some((last, first, size)) = expr.distance() {
            for (name, value) in [(Attr::First, first), (Attr::Last, last), (Attr::Size, size.to_string())] {
                self.ir.set(opaque, name, &value);
            }
        }
        opaque
    }

    fn term(&mut self, expr: &Expr) -> NodeId {
        let Some(linear) = expr.linear() else { return self.for_the_linker(expr) };
        let value = (linear.name.is_none() || linear.value != 0).then(|| linear.value.to_string());
        self.add(
            Tag::AsmTerm,
            &[
                (Attr::Name, linear.name.as_deref()),
                (Attr::Value, value.as_deref()),
                (Attr::Part, linear.part.map(|part| part.spelling())),
            ],
            [],
        )
    }

    fn operand(&mut self, operand: &Operand) -> NodeId {
        let name = |expr: &Expr| expr.linear().filter(|linear| linear.value == 0).and_then(|linear| linear.name);
        let (tag, attr, children) = match operand {
            Operand::Term(Expr::Group(base)) if name(base).is_some_and(|name| is_base_register(&name)) => {
                (Tag::AsmIndexed, None, vec![self.term(&Expr::Number(0)), self.term(base)])
            }
            Operand::Term(expr) => return self.term(expr),
            Operand::Indexed(_, base) | Operand::Updated(base) if name(base).is_none() => return self.opaque(),
            Operand::Literal(expr) => (Tag::AsmLiteral, None, vec![self.term(expr)]),
            Operand::Indexed(offset, base) => (Tag::AsmIndexed, None, vec![self.term(offset), self.term(base)]),
            Operand::Updated(base) => (Tag::AsmUpdated, None, vec![self.term(base)]),
            Operand::Shift(shift, amount) => {
                (Tag::AsmShift, Some((Attr::Name, Some(&**shift))), vec![self.term(amount)])
            }
            Operand::Memory(parts, writeback) => (
                Tag::AsmMemory,
                Some((Attr::Writeback, writeback.then_some("true"))),
                parts.iter().map(|part| self.operand(part)).collect(),
            ),
            Operand::List(ranges) => {
                let Some(ranges) =
                    ranges.iter().map(|(first, last)| name(first).zip(name(last))).collect::<Option<Vec<_>>>()
                else {
                    return self.opaque();
                };
                let range = |(first, last): &(String, String)| {
                    self.add(Tag::AsmRange, &[(Attr::First, Some(first)), (Attr::Last, Some(last))], [])
                };
                (Tag::AsmList, None, ranges.iter().map(range).collect())
            }
        };
        self.add(tag, attr.as_slice(), children)
    }
}

/// Whether `(name)` is RISC-V's `0(name)`, and not a symbol in brackets.
fn is_base_register(name: &str) -> bool {
    ["sp", "ra", "gp", "tp", "fp", "zero"].contains(&name)
        || name.strip_prefix(['x', 'a', 's', 't']).is_some_and(|number| number.parse::<u8>().is_ok())
}
