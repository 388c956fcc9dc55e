//! Gives a parser bytes, and takes what it accepts through the passes and back ends that follow it.
//!
//! `PIPELINE_FUZZ` is the kind of input: `md`, `csv`, `scxml`, `mmd`, `puml`, `xml`, `java` (with JML), `s` (with tags),
//! `iar`, `armasm`, `dtrace` or `daikon`.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use pipeline::Pipeline;
use pipeline::diagnostic::Result;
use pipeline::ir::{Ir, Tag};

static KIND: LazyLock<String> = LazyLock::new(|| std::env::var("PIPELINE_FUZZ").expect("PIPELINE_FUZZ names a kind"));
static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));

/// The lines that make assembler a vendor's.
const OPENINGS: [(&str, &str); 2] =
    [("iar", "##cpu cortex-m4f\n SECTION .text:CODE\n"), ("armasm", "##cpu cortex-m4f\n AREA text, CODE\n")];
const SUM: &str = "class Sum { static int summation(int n) { int s = 0; for (int i = 0; i < n; i++) s += i; return s; } }";

fn dump(ir: &Ir) -> Vec<u8> {
    let mut bytes = Vec::new();
    ir.write_xml(&mut bytes).expect("writing to memory cannot fail");
    bytes
}

fn try_input(path: &Path) -> Result<()> {
    if let Some(option) = [("dtrace", "trace"), ("daikon", "daikon")].iter().find(|(kind, _)| *kind == *KIND) {
        let source = FOLDER.path().join("Sum.java");
        std::fs::write(&source, SUM).expect("the folder is writable");
        return Pipeline::read(&[source])?.pass(&format!("attach-invariants:{}={}", option.1, path.display())).map(drop);
    }
    let ir = Pipeline::read(&[path])?.ir().clone();
    let written = dump(&ir);
    let again = Ir::from_xml(str::from_utf8(&written).expect("a dump is UTF-8"), Default::default());
    assert!(again.is_ok(), "a dump does not read back: {:?}", again.err());
    let has = |tag: Tag| ir.root().child(tag).is_some();
    let back_ends: &[&str] = match () {
        () if has(Tag::JavaSourceProgram) => &["java"],
        () if has(Tag::Assembly) => &["asm-flat"],
        () if has(Tag::Tables) => &["table", "plantuml", "promela", "nusmv", "scxml"],
        () => &["promela", "nusmv"],
    };
    back_ends.iter().try_for_each(|back_end| Pipeline::new(ir.clone())?.emit(back_end).map(drop))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let opening = OPENINGS.iter().find(|(kind, _)| *kind == *KIND).map(|(_, opening)| *opening);
    let path = FOLDER.path().join(format!("input.{}", if opening.is_some() { "s" } else { KIND.as_str() }));
    std::fs::write(&path, [opening.unwrap_or_default().as_bytes(), bytes].concat()).expect("the folder is writable");
    // A refusal is fine; a panic, a hang or running out of memory is not.
    let _ = try_input(&path);
});
