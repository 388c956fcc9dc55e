//! Runs a user's filter: any command that reads and writes the XML.

use std::io::Write;
use std::process::Command;

use super::process;
use crate::diagnostic::{Place, Result, Source, fail};
use crate::ir::Ir;
use crate::job;

/// Gives `ir` to the shell command `command`, and reads what it prints. The inner error is one in that output.
pub(crate) fn run(command: &str, ir: &Ir) -> Result<Result<Ir>> {
    // A file that the command names is its script or its data.
    let files = &job::current().files;
    shlex::split(command).into_iter().flatten().for_each(|word| files.note_input(word));
    let mut dump = Vec::new();
    ir.write_xml(&mut dump).expect("writing to memory cannot fail");
    let output = process::run(Command::new("/bin/sh").args(["-c", command]), &dump, None)?;
    // A filter's own messages are for the user, who may have closed the stream.
    let _ = std::io::stderr().write_all(&output.stderr);
    let filter = format!("the filter `{command}`");
    if let Some(stop) = output.stopped {
        return fail(Place::NONE, stop.message(&filter));
    }
    if let Some(status) = output.status.filter(|status| !status.success()) {
        return fail(Place::NONE, format!("{filter} failed ({status})"));
    }
    let Ok(text) = str::from_utf8(&output.stdout) else {
        return fail(Place::NONE, format!("the output of {filter} is not UTF-8"));
    };
    Ok(Ir::from_xml(text, Source::file("<filter output>")))
}
