//! Generates the parsers in `grammar/`, and the names, rules and typed views of the IR vocabulary.

#[path = "grammar/ir/generator/mod.rs"]
mod generator;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=grammar");
    println!("cargo::rerun-if-changed=stylesheets");
    println!("cargo::rerun-if-changed=kernels");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    lalrpop::Configuration::new().set_in_dir("grammar").set_out_dir(&out).process()?;
    for (name, code) in generator::generate(Path::new("grammar/ir"))? {
        let path = out.join(name);
        // A file that keeps its date spares a compilation.
        if fs::read_to_string(&path).ok().as_ref() != Some(&code) {
            fs::write(path, code)?;
        }
    }
    Ok(())
}
