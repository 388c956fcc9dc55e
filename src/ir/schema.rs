//! Publishes the vocabulary, as a DTD and as a reference page.

use itertools::Itertools;

use super::VERSION;
use super::vocabulary::{Attribute, Child, Element, GROUPS, ORDER, Values};

/// The children of an element as a regular expression, in which `names` spells what each may be.
fn content(element: &Element, names: impl Fn(&Child) -> Vec<&'static str>) -> String {
    let item = |child: &Child| {
        let sign = match (child.optional, child.repeated) {
            (false, false) => "",
            (true, false) => "?",
            (true, true) => "*",
            (false, true) => "+",
        };
        match names(child).as_slice() {
            [only] => format!("{only}{sign}"),
            several => format!("({}){sign}", several.join(" | ")),
        }
    };
    element.children.iter().map(item).join(", ")
}

/// The DTD that every dump is valid against.
pub(crate) fn schema() -> String {
    let mut dtd = format!(
        "<!-- The pipeline IR, version {VERSION}. Made by `pipeline schema`. -->\n\
         <!ENTITY % place \"at CDATA #IMPLIED source CDATA #IMPLIED sheet CDATA #IMPLIED\">\n"
    );
    for &tag in ORDER {
        let element = Element::of(tag);
        let children = content(element, |child| child.tags.iter().map(|tag| tag.name()).collect());
        let children = if children.is_empty() { "EMPTY".to_owned() } else { format!("({children})") };
        dtd += &format!("\n<!ELEMENT {tag} {children}>\n<!ATTLIST {tag}");
        for Attribute { name, required, values, .. } in element.attributes {
            let is_token = |value: &&str| value.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
            let values = match values {
                Values::OneOf(values) if values.iter().all(is_token) => format!("({})", values.join(" | ")),
                _ => "CDATA".to_owned(),
            };
            dtd += &format!("\n  {name} {values} {}", if *required { "#REQUIRED" } else { "#IMPLIED" });
        }
        dtd += "\n  %place;>\n";
    }
    dtd
}

/// The reference page, in Markdown.
pub(crate) fn reference() -> String {
    let mut page = format!(
        "# IR reference\n\nEvery element of IR version {VERSION}, made from the vocabulary by `pipeline schema --format markdown`.\n\
         [The IR](ir.md) explains the notation, places and the dialects.\n\n## Groups\n\n"
    );
    for (name, members) in GROUPS {
        page += &format!("- `%{name}`: `{}`\n", members.join(" | "));
    }
    for (file, tags) in &ORDER.iter().chunk_by(|&&tag| Element::of(tag).file) {
        page += &format!("\n## Elements: {file}\n");
        for &tag in tags {
            let element = Element::of(tag);
            page += &format!("\n### `{tag}`\n\n{}\n", element.doc);
            if !element.children.is_empty() {
                page += &format!("\nChildren: `{}`\n", content(element, |child| child.members.to_vec()));
            }
            if !element.attributes.is_empty() {
                page.push('\n');
            }
            for Attribute { name, doc, required, values } in element.attributes {
                let values = match values {
                    Values::Text => "text".to_owned(),
                    Values::Integer => "integer".to_owned(),
                    Values::Count => "integer, not negative".to_owned(),
                    Values::Integers => "integers, separated by spaces".to_owned(),
                    Values::OneOf(values) => values.iter().map(|value| format!("`{value}`")).join(", "),
                };
                let optional = if *required { "" } else { "optional; " };
                page += format!("- `{name}` ({optional}{values}) {doc}").trim_end();
                page.push('\n');
            }
        }
    }
    page
}
