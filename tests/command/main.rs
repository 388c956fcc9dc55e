//! What every command and the library promise: no file is lost, limits hold, and no child outlives its parent.

#[path = "../common/mod.rs"]
mod common;
#[path = "../kit/version-1/library.rs"]
mod first_library;

mod children;
mod files;
mod library;
mod limits;
mod stages;

const PUMP: &str = "tests/command/inputs/pump.md";

fn read(path: &str) -> String {
    std::fs::read_to_string(common::root().join(path)).unwrap()
}

/// Runs a line of bash in `folder`, with the command on its path and the inputs of these tests in `$INPUTS`.
fn shell(folder: &common::Folder, line: &str) -> common::Run {
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_pipeline")).parent().unwrap();
    let mut bash = std::process::Command::new("bash");
    bash.args(["-c", line]).current_dir(folder.path(""));
    bash.env("PATH", format!("{}:{}", binary.display(), std::env::var("PATH").unwrap()));
    common::run(bash.env("INPUTS", common::root().join("tests/command/inputs")))
}

/// Writes a shell script that stands in for an outside program.
fn script(folder: &common::Folder, name: &str, body: &str) -> String {
    let path = folder.write(name, format!("#!/bin/sh\n{body}\n"));
    shell(folder, &format!("chmod +x {name}")).exits(0);
    path
}
