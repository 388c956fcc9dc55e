//! Publishes the vocabulary, as a DTD and as a reference page.

use itertools::Itertools;

use super::VERSION;
use super::vocabulary::{Attribute, VOCABULARY, Values};

/// The DTD that every dump is valid against.
pub(crate) fn schema() -> String {
    let mut dtd = format!(
        "<!-- The pipeline IR, version {VERSION}. Made by `pipeline schema`. -->\n\
         <!ENTITY % place \"at CDATA #IMPLIED source CDATA #IMPLIED sheet CDATA #IMPLIED\">\n"
    );
    for &tag in &VOCABULARY.order {
        let element = VOCABULARY.element(tag);
        dtd += &format!("\n<!ELEMENT {tag} {}>\n<!ATTLIST {tag}", element.content().to_dtd());
        for Attribute { name, required, values, .. } in &element.attributes {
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
    for (name, members) in &VOCABULARY.groups {
        page += &format!("- `%{name}`: `{members}`\n");
    }
    for (file, tags) in &VOCABULARY.order.iter().chunk_by(|&&tag| VOCABULARY.element(tag).file) {
        page += &format!("\n## Elements: {file}\n");
        for &tag in tags {
            let element = VOCABULARY.element(tag);
            page += &format!("\n### `{tag}`\n\n{}\n", element.doc);
            if !element.children.is_empty() {
                page += &format!("\nChildren: `{}`\n", element.children);
            }
            if !element.attributes.is_empty() {
                page.push('\n');
            }
            for Attribute { name, doc, required, values } in &element.attributes {
                let values = match values {
                    Values::Text => "text".to_owned(),
                    Values::Integer => "integer".to_owned(),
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
