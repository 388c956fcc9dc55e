//! Writes the tables of `ir::vocabulary`, from which the verifier, the DTD and the reference page work.

use std::error::Error;
use std::fmt::Write;

use super::camel;
use super::notation::{Attribute, Child, Element, Values, Vocabulary};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub fn generate(vocabulary: &Vocabulary) -> Result<String> {
    let mut by_tag: Vec<&Element> = vocabulary.elements.iter().collect();
    by_tag.sort_by_key(|element| &element.name);
    let mut code = String::from("static ELEMENTS: &[Element] = &[\n");
    for Element { file, doc, children, attributes, .. } in by_tag {
        let children: String = children.iter().map(|each| child(vocabulary, each)).collect::<Result<_>>()?;
        let attributes: String = attributes.iter().map(|each| attribute(vocabulary, each)).collect::<Result<_>>()?;
        writeln!(
            code,
            "Element {{ file: {file:?}, doc: {doc:?}, children: &[{children}], attributes: &[{attributes}] }},"
        )?;
    }
    let order = tags(vocabulary.elements.iter().map(|element| element.name.as_str()));
    writeln!(code, "];\n/// The tags, in the order of the files.\npub(super) static ORDER: &[Tag] = &[{order}];")?;
    writeln!(code, "/// Each group's name and members.\npub(super) static GROUPS: &[(&str, &[&str])] = &[")?;
    for group in &vocabulary.groups {
        let members: Vec<&String> = group.members.iter().map(|(member, _)| member).collect();
        writeln!(code, "({:?}, &{members:?}),", group.name)?;
    }
    Ok(code + "];\n")
}

fn tags<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().flat_map(|name| ["Tag::".to_owned(), camel(name), ",".to_owned()]).collect()
}

fn child(vocabulary: &Vocabulary, child: &Child) -> Result<String> {
    Ok(format!(
        "Child {{ members: &{:?}, tags: &[{}], optional: {}, repeated: {} }},",
        child.members,
        tags(vocabulary.resolve(&child.members)?),
        child.is_optional(),
        child.is_repeated(),
    ))
}

fn attribute(vocabulary: &Vocabulary, Attribute { name, doc, required, values }: &Attribute) -> Result<String> {
    let values = match values {
        Values::Text => "Text".to_owned(),
        Values::Integer => "Integer".to_owned(),
        Values::Count => "Count".to_owned(),
        Values::Integers => "Integers".to_owned(),
        Values::Flag => r#"OneOf(&["true"])"#.to_owned(),
        Values::Boolean => r#"OneOf(&["true", "false"])"#.to_owned(),
        Values::Numbers(numbers) => format!("OneOf(&{numbers:?})"),
        Values::List(list) => {
            let spellings: Vec<&String> = vocabulary.list(list)?.values.iter().map(|value| &value.spelling).collect();
            format!("OneOf(&{spellings:?})")
        }
    };
    Ok(format!(
        "Attribute {{ name: Attr::{}, doc: {doc:?}, required: {required}, values: Values::{values} }},",
        camel(name)
    ))
}
