//! Reports, sources with a change, and the real port.

use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::common::{self, Folder, pipeline, root};

pub const RV32: &str = "corpus/asm/itron-rv32.S";
pub const CORTEX_M: &str = "corpus/asm/itron-cortex-m.S";
pub const FREERTOS_TAGS: &str = "corpus/asm/freertos-riscv.tags";
pub const PACK: &str = "corpus/kernel/pack";

/// The folder of the FreeRTOS port.
pub static FREERTOS: LazyLock<String> =
    LazyLock::new(|| common::run(&mut Command::new(root().join("tests/tools/freertos"))).exits(0).trim().to_owned());

/// The source of the FreeRTOS port, and the options that it needs.
pub fn freertos() -> [String; 5] {
    let header = format!("{}/chip_specific_extensions/RISCV_MTIME_CLINT_no_extensions", *FREERTOS);
    [format!("{}/portASM.S", *FREERTOS), "--tags".into(), FREERTOS_TAGS.into(), "-I".into(), header]
}

pub struct Report(pub Value);

/// Runs `check`, whose exit code must go with its verdict.
#[track_caller]
pub fn check(arguments: &[&str]) -> Report {
    let run = pipeline(&[&["check", "--format", "json"], arguments].concat());
    let report = Report(run.json());
    assert_eq!(report.verdict(), ["holds", "violated", "", "incomplete"][run.code as usize]);
    report
}

#[track_caller]
pub fn check_text(text: &str, options: &[&str]) -> Report {
    check(&[&[Folder::new().write("port.S", text).as_str()], options].concat())
}

fn sample_file(port: &str) -> String {
    format!("{port}/switch.{}", if port.ends_with("gcc") { "c" } else { "s" })
}

/// The source of one of the sample kernel's ports.
pub fn sample(port: &str) -> String {
    read(&format!("corpus/kernel/ports/{}", sample_file(port)))
}

/// Checks such a port with another text.
#[track_caller]
pub fn check_sample(port: &str, text: &str, options: &[&str]) -> Report {
    let folder = Folder::new();
    folder.write(&sample_file(port), text);
    check(&[&[folder.path(port).as_str(), "--kernel", PACK, "-I", "corpus/kernel/include"], options].concat())
}

/// What `check` says of a source that it refuses.
#[track_caller]
pub fn refusal(text: &str) -> String {
    pipeline(&["check", &Folder::new().write("port.S", text)]).refused()
}

impl Report {
    pub fn verdict(&self) -> &str {
        self.0["verdict"].as_str().unwrap()
    }

    pub fn results(&self) -> &[Value] {
        self.0["results"].as_array().unwrap()
    }

    #[track_caller]
    pub fn named(&self, name: &str) -> &Value {
        let found = self.results().iter().find(|result| result["name"] == name);
        found.unwrap_or_else(|| panic!("no result `{name}` in\n{}", self.summary()))
    }

    /// A line for each result that does not hold: its verdict, kind, name and message.
    pub fn summary(&self) -> String {
        let line = |result: &Value| {
            let text = |field: &str| result[field].as_str().unwrap_or_default().replace('\n', " ");
            format!("{} {}: {}: {}\n", text("verdict"), text("kind"), text("name"), text("message"))
        };
        self.results().iter().filter(|result| result["verdict"] != "holds").map(line).collect()
    }

    #[track_caller]
    pub fn assert_holds(&self) {
        assert_eq!(self.verdict(), "holds", "\n{}", self.summary());
    }

    #[track_caller]
    pub fn assert_violates(&self, kind: &str, message: &str) {
        let summary = self.summary();
        let start = format!("violated {kind}: ");
        let found = summary.lines().any(|line| line.starts_with(&start) && line.contains(message));
        assert!(found, "no `{start}` with `{message}` in\n{summary}");
    }
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(root().join(path)).unwrap()
}

/// One of the faulty sources of the corpus, with the file that it includes put in.
pub fn fault(name: &str) -> String {
    let line = |line: &str| match line.strip_prefix("#include \"") {
        Some(included) => fault(included.trim_end_matches(['"', '\n'])),
        None => line.to_owned(),
    };
    read(&format!("corpus/asm/faults/{name}")).split_inclusive('\n').map(line).collect()
}

/// A file without its formulas, scenarios and labels, so that the five checks must do alone.
pub fn without_formulas(path: &str) -> String {
    let is_kept = |line: &&str| !["##check", "##scenario", "##label"].iter().any(|tag| line.starts_with(tag));
    read(path).split_inclusive('\n').filter(is_kept).collect()
}

/// The text with its one `old` replaced.
#[track_caller]
pub fn changed(text: &str, old: &str, new: &str) -> String {
    assert_eq!(text.matches(old).count(), 1, "`{old}`");
    text.replace(old, new)
}
