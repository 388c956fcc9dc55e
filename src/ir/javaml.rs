//! What the Java dialect means beyond its vocabulary, and how a plain JavaML document is brought up to it.

pub(crate) mod annotation;
pub(crate) mod claim;
pub(crate) mod operator;
pub(crate) mod text;
mod views;

use xmltree::{Element, XMLNode};

use super::view::{Expr, View};
use super::vocabulary::{self, Values};
use super::{Tag, deeper};

/// Whether `tag` is one of the vocabulary's expressions.
pub(crate) fn is_expression(tag: Tag) -> bool {
    Expr::takes(tag)
}

/// Rewrites `program`, the `java-source-program` at the root of a plain JavaML document. Its elements already
/// carry `at` attributes that point into the document.
pub(super) fn upgrade(program: &mut Element) {
    upgrade_children(program);
    // Before 0.97, the program was its one file.
    if program.children.iter().filter_map(XMLNode::as_element).any(|child| child.name != "java-class-file") {
        let mut file = holding("java-class-file", std::mem::take(&mut program.children));
        file.attributes
            .extend(["name", "version"].iter().filter_map(|&name| program.attributes.shift_remove_entry(name)));
        program.children.push(XMLNode::Element(file));
    }
}

fn holding(name: &str, children: Vec<XMLNode>) -> Element {
    Element { children, ..Element::new(name) }
}

fn is(node: &XMLNode, names: &[&str]) -> bool {
    node.as_element().is_some_and(|element| names.contains(&element.name.as_str()))
}

fn upgrade_children(parent: &mut Element) {
    let takes_comments = matches!(
        parent.name.as_str(),
        "java-class-file" | "class" | "interface" | "anonymous-class" | "block" | "switch-block"
    );
    for mut node in std::mem::take(&mut parent.children) {
        let XMLNode::Element(element) = &mut node else {
            parent.children.extend(matches!(node, XMLNode::Text(_) | XMLNode::CData(_)).then_some(node));
            continue;
        };
        if let Some(comment) = element.attributes.shift_remove("comment").map(|text| XMLNode::Element(comment(&text))) {
            let is_list = element.name == "block" || element.name == "anonymous-class";
            match () {
                () if takes_comments => parent.children.push(comment),
                () if is_list => element.children.insert(0, comment),
                () => node = XMLNode::Element(holding("block", vec![comment, node])),
            }
        }
        if let XMLNode::Element(element) = &mut node {
            deeper(|| upgrade_children(element));
            upgrade_attributes(element);
            upgrade_content(element);
        }
        parent.children.push(node);
    }
}

/// JavaML keeps a comment with its delimiters.
fn comment(text: &str) -> Element {
    let text = text.trim();
    let closed = |open| text.strip_prefix(open)?.strip_suffix("*/");
    let (kind, text) = match (closed("/**"), closed("/*"), text.strip_prefix("//")) {
        (Some(body), ..) => ("doc", body),
        (_, Some(body), _) => ("block", body),
        (.., Some(body)) => ("line", body),
        _ => ("block", text),
    };
    let mut comment = Element::new("comment");
    comment.attributes.extend([("kind".to_owned(), kind.to_owned()), ("text".to_owned(), text.to_owned())]);
    comment
}

fn upgrade_attributes(element: &mut Element) {
    let attributes = &mut element.attributes;
    let known = Tag::from_name(&element.name).map(|tag| vocabulary::Element::of(tag).attributes).unwrap_or_default();
    let is_flag =
        |name: &str| known.iter().any(|known| known.name.name() == name && known.values == Values::OneOf(&["true"]));
    // Places point into the document, not into a source that we do not have.
    attributes.retain(|name, value| {
        !(matches!(name.as_str(), "line" | "col" | "end-line" | "end-col") || is_flag(name) && value == "false")
    });
    attributes.iter_mut().filter(|(name, _)| is_flag(name)).for_each(|(_, value)| *value = "true".to_owned());
    match element.name.as_str() {
        "anonymous-class" => {
            attributes.retain(|name, _| !matches!(name.as_str(), "abstract" | "final" | "synchronized"))
        }
        "assignment-expr" => drop(attributes.entry("op".to_owned()).or_insert_with(|| "=".to_owned())),
        "literal-number" => {
            let base = attributes.shift_remove("base");
            let kind = attributes.get("kind").cloned();
            let Some(value) = attributes.get_mut("value") else { return };
            match base.as_deref() {
                Some("16") if !value.starts_with("0x") && !value.starts_with("0X") => value.insert_str(0, "0x"),
                Some("8") if !value.starts_with('0') => value.insert(0, '0'),
                _ => {}
            }
            match kind.as_deref() {
                Some("long") if !value.ends_with(['l', 'L']) => value.push('L'),
                Some("float") if !value.ends_with(['f', 'F']) => value.push('f'),
                Some("double") if value.bytes().all(|byte| byte.is_ascii_digit()) => value.push('d'),
                _ => {}
            }
        }
        _ => {}
    }
}

fn upgrade_content(element: &mut Element) {
    let is_abstract =
        |element: &Element| element.children.last().is_none_or(|last| is(last, &["formal-arguments", "throws"]));
    let header: &[&str] = match element.name.as_str() {
        "method" if is_abstract(element) => return,
        "method" => &["type", "formal-arguments", "throws"],
        "constructor" => &["formal-arguments", "throws", "super-call", "this-call"],
        "catch" => &["formal-argument"],
        "static-initializer" | "instance-initializer" | "finally" => &[],
        "try" => {
            let body = element.children.iter().take_while(|child| !is(child, &["catch", "finally"])).count();
            return enclose(element, 0..body);
        }
        // The `new` around it already names the supertype.
        "anonymous-class" => return element.children.retain(|child| !is(child, &["superclass", "implement"])),
        "do-loop" if !element.children.last().is_some_and(|last| is(last, &["test"])) => {
            let mut always = Element::new("literal-boolean");
            always.attributes.insert("value".to_owned(), "true".to_owned());
            return element.children.push(XMLNode::Element(holding("test", vec![XMLNode::Element(always)])));
        }
        "true-case" | "false-case" | "loop"
            if element.children.last().is_some_and(|last| is(last, &["local-variable"])) =>
        {
            return enclose(element, element.children.len() - 1..element.children.len());
        }
        // In JavaML a label names its whole block; here it names the next statement.
        "block" => {
            let labels = element.children.iter().take_while(|child| is(child, &["label", "comment"])).count();
            let statements = element.children[labels..].iter().filter(|child| !is(child, &["comment"]));
            let is_single = matches!(statements.collect::<Vec<_>>()[..], [only] if !is(only, &["local-variable"]));
            if element.children[..labels].iter().any(|child| is(child, &["label"])) && !is_single {
                enclose(element, labels..element.children.len());
            }
            return;
        }
        _ => return,
    };
    let body = element.children.iter().take_while(|child| is(child, header)).count();
    enclose(element, body..element.children.len());
}

/// Puts the children in `range` in a block, unless they are one already.
fn enclose(element: &mut Element, range: std::ops::Range<usize>) {
    if !matches!(&element.children[range.clone()], [only] if is(only, &["block"])) {
        let statements = element.children.drain(range.clone()).collect();
        element.children.insert(range.start, XMLNode::Element(holding("block", statements)));
    }
}
