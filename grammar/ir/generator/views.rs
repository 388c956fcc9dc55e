//! Writes the typed views of `ir::view`.

use std::error::Error;
use std::fmt::Write;

use super::camel;
use super::notation::{Attribute, Element, Group, List, Values, Vocabulary};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const KEYWORDS: &[&str] = &["abstract", "final", "static", "const", "in", "as", "ref", "mod", "loop", "else", "try"];

struct Writer<'a> {
    vocabulary: &'a Vocabulary,
    code: String,
}

pub fn generate(vocabulary: &Vocabulary) -> Result<String> {
    let mut writer = Writer { vocabulary, code: String::new() };
    vocabulary.lists.iter().try_for_each(|list| writer.list(list))?;
    vocabulary.groups.iter().try_for_each(|group| writer.group(group))?;
    vocabulary.elements.iter().try_for_each(|element| writer.element(element))?;
    let all: Vec<&String> = vocabulary.elements.iter().map(|element| &element.name).collect();
    writer.choice("Element", &all)?;
    Ok(writer.code)
}

fn snake(name: &str) -> String {
    match name {
        "type" => "ty".to_owned(),
        _ if KEYWORDS.contains(&name) => format!("r#{name}"),
        _ => name.replace('-', "_"),
    }
}

fn plural(name: &str) -> String {
    match name.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if name.ends_with("ss") || name.ends_with(['x', 'h']) => format!("{name}es"),
        None if name.ends_with('s') => name.to_owned(),
        None => format!("{name}s"),
    }
}

impl Writer<'_> {
    /// The type of an element or a `%group`.
    fn type_of(&self, member: &str) -> Result<String> {
        Ok(camel(match member.strip_prefix('%') {
            Some(group) => group,
            None => &self.vocabulary.element(member)?.view,
        }))
    }

    fn list(&mut self, list: &List) -> Result<()> {
        write!(self.code, "values!({}:", camel(&list.name))?;
        for value in &list.values {
            write!(self.code, " {} = {:?},", camel(&value.name), value.spelling)?;
        }
        Ok(writeln!(self.code, ");")?)
    }

    fn choice(&mut self, name: &str, members: &[&String]) -> Result<()> {
        write!(self.code, "choice!({name}:")?;
        for &member in members {
            let tags: Vec<String> = self.vocabulary.resolve([member])?.into_iter().map(camel).collect();
            let variant = self.type_of(member)?;
            write!(self.code, " {variant} = {},", tags.join(" | "))?;
        }
        Ok(writeln!(self.code, ");")?)
    }

    fn group(&mut self, group: &Group) -> Result<()> {
        let name = camel(&group.name);
        self.choice(&name, &group.members.iter().map(|(member, _)| member).collect::<Vec<_>>())?;
        let parts: Vec<&[(String, &str)]> = group.members.chunk_by(|one, other| one.1 == other.1).collect();
        for part in parts.iter().filter(|_| parts.len() > 1) {
            let pattern =
                |(member, _): &(String, &str)| Ok(format!("$crate::ir::view::{name}::{}(_)", self.type_of(member)?));
            let patterns = part.iter().map(pattern).collect::<Result<Vec<String>>>()?.join(" | ");
            let called = format!("{}_of_{}", snake(&group.name), part[0].1);
            writeln!(self.code, "macro_rules! {called} {{ () => {{ {patterns} }} }}\npub(crate) use {called};")?;
        }
        Ok(())
    }

    fn element(&mut self, element: &Element) -> Result<()> {
        let name = camel(&element.view);
        let mut methods: String = element.attributes.iter().map(attribute).collect();
        let mut types = Vec::new();
        for (index, child) in element.children.iter().enumerate() {
            let (method, ty) = match (child.members.as_slice(), &child.label) {
                ([only], Some(label)) => (label.clone(), self.type_of(only)?),
                ([only], None) if child.is_repeated() => (plural(only.trim_start_matches('%')), self.type_of(only)?),
                ([only], None) => (only.trim_start_matches('%').to_owned(), self.type_of(only)?),
                (members, Some(label)) => {
                    let ty = format!("{name}{}", camel(label));
                    self.choice(&ty, &members.iter().collect::<Vec<_>>())?;
                    (if child.is_repeated() { plural(label) } else { label.clone() }, ty)
                }
                (_, None) => return Err(format!("a choice in `{}` needs a label", element.name).into()),
            };
            let mut is_told_by_tag = true;
            for (_, other) in element.children.iter().enumerate().filter(|(other, _)| *other != index) {
                is_told_by_tag &= !self.vocabulary.overlap(child, other)?;
            }
            let found = if is_told_by_tag {
                "self.0.views()".to_owned()
            } else {
                let skip = |(earlier, ty): (&super::notation::Child, &String)| {
                    format!(".{}::<{ty}<'a>>()", if earlier.is_repeated() { "skip_all" } else { "skip_one" })
                };
                let skips: String = element.children.iter().zip(&types).map(skip).collect();
                format!("Siblings(self.0.first()){skips}.run()")
            };
            let (result, value) = match child.repeat {
                None => (format!("{ty}<'a>"), format!("required({found}.next(), self.0)")),
                Some('?') => (format!("Option<{ty}<'a>>"), format!("{found}.next()")),
                Some(_) => (format!("impl Iterator<Item = {ty}<'a>> + Clone + 'a"), found),
            };
            writeln!(methods, "pub(crate) fn {}(self) -> {result} {{ {value} }}", snake(&method))?;
            types.push(ty);
        }
        Ok(writeln!(self.code, "element!({name} = {});\nimpl<'a> {name}<'a> {{\n{methods}}}", camel(&element.name))?)
    }
}

fn attribute(Attribute { name, required, values, .. }: &Attribute) -> String {
    let attr = format!("Attr::{}", camel(name));
    let (ty, value) = match values {
        Values::Flag => {
            let method = if KEYWORDS.contains(&name.as_str()) { format!("is_{name}") } else { snake(name) };
            return format!("pub(crate) fn {method}(self) -> bool {{ self.0.flag({attr}) }}\n");
        }
        Values::Text => ("&'a str".to_owned(), format!("self.0.attr({attr})")),
        Values::Integer | Values::Numbers(_) => ("i64".to_owned(), format!("parsed(self.0, {attr})")),
        Values::Count => ("usize".to_owned(), format!("parsed(self.0, {attr})")),
        Values::Boolean => ("bool".to_owned(), format!("parsed(self.0, {attr})")),
        Values::Integers => ("impl Iterator<Item = i64> + 'a".to_owned(), format!("integers(self.0, {attr})")),
        Values::List(list) => (camel(list), format!("self.0.attr({attr}).and_then({}::from_spelling)", camel(list))),
    };
    if *required {
        format!("pub(crate) fn {}(self) -> {ty} {{ required({value}, self.0) }}\n", snake(name))
    } else {
        format!("pub(crate) fn {}(self) -> Option<{ty}> {{ {value} }}\n", snake(name))
    }
}
