//! Turns the `.vocab` files into Rust. `../README.md` gives their notation.

mod names;
mod notation;
mod rules;
mod views;

use std::error::Error;
use std::fs;
use std::path::Path;

use notation::Vocabulary;

/// The stems of the files, in the order of the reference page.
const FILES: [&str; 9] = ["core", "expr", "java", "assembly", "tables", "model", "code", "program", "results"];

/// The name and the text of each generated file.
pub fn generate(folder: &Path) -> Result<[(&'static str, String); 3], Box<dyn Error>> {
    let mut vocabulary = Vocabulary::default();
    for file in FILES {
        let text = fs::read_to_string(folder.join(format!("{file}.vocab")))?;
        vocabulary.add(file, &text)?;
    }
    vocabulary.check()?;
    Ok([
        ("names.rs", names::generate(&vocabulary)?),
        ("rules.rs", rules::generate(&vocabulary)?),
        ("views.rs", views::generate(&vocabulary)?),
    ])
}

/// `var-ref` as `VarRef`.
fn camel(name: &str) -> String {
    name.split(['-', '_']).map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
