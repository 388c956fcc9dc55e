//! Runs a user's filter: any command that reads and writes the XML.

use std::io::Write;
use std::process::Command;

use super::process;
use crate::diagnostic::{Diagnostic, Place, Result, Source, fail};
use crate::ir::Ir;

/// Gives `ir` to the shell command `command`, and reads what it prints.
pub(crate) fn run(command: &str, ir: &Ir) -> Result<Ir> {
    let mut dump = Vec::new();
    ir.write_xml(&mut dump).expect("writing to memory cannot fail");
    let output = process::run(Command::new("/bin/sh").args(["-c", command]), &dump, None)?;
    // A filter's own messages are for the user, who may have closed the stream.
    let _ = std::io::stderr().write_all(&output.stderr);
    if !output.succeeded() {
        let how = output.status.map_or("it was interrupted".to_owned(), |status| status.to_string());
        return fail(Place::NONE, format!("the filter `{command}` failed ({how})"));
    }
    let Ok(text) = str::from_utf8(&output.stdout) else {
        return fail(Place::NONE, format!("the output of the filter `{command}` is not UTF-8"));
    };
    Ir::from_xml(text, Source::file("<filter output>")).map_err(|mut errors| {
        for Diagnostic { message, .. } in &mut errors.0 {
            *message = format!("the filter `{command}` wrote invalid IR: {message}");
        }
        errors
    })
}
