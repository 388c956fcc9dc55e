//! Writes the public `Tag` and `Attr` enums.

use std::collections::BTreeSet;
use std::fmt::{Error, Write};

use super::camel;
use super::notation::Vocabulary;

pub fn generate(vocabulary: &Vocabulary) -> Result<String, Error> {
    let tags = vocabulary.elements.iter().map(|element| element.name.as_str());
    let attributes = vocabulary.elements.iter().flat_map(|element| &element.attributes);
    let attrs = attributes.map(|attribute| attribute.name.as_str());
    Ok(name_enum("Tag", "element", &tags.collect())? + &name_enum("Attr", "attribute", &attrs.collect())?)
}

fn name_enum(ty: &str, what: &str, names: &BTreeSet<&str>) -> Result<String, Error> {
    let mut variants = String::new();
    let mut all = String::new();
    let mut parse = String::new();
    for name in names {
        let variant = camel(name);
        writeln!(variants, "/// The `{name}` {what}.\n{variant},")?;
        write!(all, "Self::{variant},")?;
        writeln!(parse, "{name:?} => Some(Self::{variant}),")?;
    }
    let spellings: Vec<&&str> = names.iter().collect();
    Ok(format!(
        "/// The name of an {what} of the IR.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        #[repr(u16)]
        pub enum {ty} {{ {variants} }}
        impl {ty} {{
            /// Every {what} name, in alphabetical order.
            pub const ALL: &'static [Self] = &[{all}];
            /// The name as XML spells it.
            pub fn name(self) -> &'static str {{
                static NAMES: &[&str] = &{spellings:?};
                NAMES[self as usize]
            }}
            /// The {what} that XML spells `name`.
            pub fn from_name(name: &str) -> Option<Self> {{ match name {{ {parse} _ => None }} }}
        }}
        impl std::fmt::Display for {ty} {{
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {{ f.write_str(self.name()) }}
        }}\n"
    ))
}
