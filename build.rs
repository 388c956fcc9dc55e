//! Generates the parsers in `grammar/` and the `Tag` and `Attr` enums of the IR vocabulary.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=grammar");
    println!("cargo::rerun-if-changed=stylesheets");
    let out = env::var("OUT_DIR")?;
    lalrpop::Configuration::new().set_in_dir("grammar").set_out_dir(&out).process()?;

    let mut tags = BTreeSet::new();
    let mut attrs = BTreeSet::new();
    for file in fs::read_dir("grammar/ir")? {
        for line in fs::read_to_string(file?.path())?.lines() {
            if let Some(rest) = line.strip_prefix("element ") {
                tags.extend(rest.split_whitespace().next().map(str::to_owned));
            } else if line.starts_with(' ')
                && !line.trim_start().starts_with('#')
                && let Some((name, _)) = line.split_once(':')
            {
                attrs.insert(name.trim().trim_end_matches('?').to_owned());
            }
        }
    }
    let code = name_enum("Tag", "element", &tags)? + &name_enum("Attr", "attribute", &attrs)?;
    let path = Path::new(&out).join("names.rs");
    if fs::read_to_string(&path).ok().as_ref() != Some(&code) {
        fs::write(path, code)?;
    }
    Ok(())
}

fn name_enum(ty: &str, what: &str, names: &BTreeSet<String>) -> Result<String, std::fmt::Error> {
    let variant =
        |name: &str| -> String { name.split('-').map(|word| word[..1].to_uppercase() + &word[1..]).collect() };
    let mut variants = String::new();
    let mut all = String::new();
    let mut parse = String::new();
    for name in names {
        writeln!(variants, "/// The `{name}` {what}.\n{},", variant(name))?;
        write!(all, "Self::{},", variant(name))?;
        writeln!(parse, "{name:?} => Some(Self::{}),", variant(name))?;
    }
    let spellings: Vec<&String> = names.iter().collect();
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
