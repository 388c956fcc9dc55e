//! Runs the system's C preprocessor on assembler, as a cross compiler would.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::process::{Program, Scratch, run};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, Source, fail};

const CPP: Program =
    Program { name: "cpp", variable: "PIPELINE_CPP", install: "install gcc or Debian's `cpp` package" };
const TIME_LIMIT: Duration = Duration::from_secs(8);
const LARGEST_OUTPUT: usize = 16 << 20;

/// Preprocesses `text`, which is the file at `path`, with only `macros` predefined. The output has line markers.
pub(crate) fn preprocess(path: &Path, text: &str, folders: &[PathBuf], macros: &[String]) -> Result<String> {
    // The copy is UTF-8 whatever the original's encoding, and `#line` keeps the original's name in every place.
    let scratch = Scratch::new()?;
    let name = path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " ");
    let copy = scratch.write("source/source.S", format!("#line 1 \"{name}\"\n{text}\n"))?;
    let beside = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A leading `-` or `@` would make an operand an option.
    let plain = |folder: &Path| {
        if folder.to_string_lossy().starts_with(['-', '@', '=']) {
            Path::new(".").join(folder)
        } else {
            folder.to_owned()
        }
    };
    let mut command = Command::new(CPP.locate()?);
    command
        .args(["-x", "assembler-with-cpp", "-undef", "-nostdinc", "-w", "-iquote"])
        .arg(plain(beside))
        .env("LC_ALL", "C");
    for folder in folders {
        command.arg("-I").arg(plain(folder));
    }
    command.args(macros.iter().map(|define| format!("-D{define}"))).arg(copy);
    let output = run(&mut command, &[], Some(Instant::now() + TIME_LIMIT))?.unless_crashed("the C preprocessor")?;
    crate::job::go_on()?;
    if output.stdout.len() > LARGEST_OUTPUT {
        return fail(
            Place::file(path),
            format!("preprocessed, this source is past the limit of {} MiB", LARGEST_OUTPUT >> 20),
        );
    }
    if output.succeeded() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    if output.status.is_none() {
        return fail(
            Place::file(path),
            format!("the C preprocessor ran past the limit of memory, or of {} s", TIME_LIMIT.as_secs()),
        );
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    Errors(messages.lines().filter_map(located).take(20).collect()).or(())?;
    fail(Place::file(path), format!("the C preprocessor failed: {}", messages.trim()))
}

/// Reads `file:line[:column]: [fatal ]error: message`.
fn located(line: &str) -> Option<Diagnostic> {
    let (place, message) = line.split_once(": fatal error: ").or_else(|| line.split_once(": error: "))?;
    let number = |text: &'_ str| {
        text.rsplit_once(':').and_then(|(rest, number)| Some((rest.to_owned(), number.parse::<u32>().ok()?)))
    };
    let (rest, last) = number(place)?;
    let (path, row, column) = number(&rest).map_or((rest.clone(), last, 1), |(path, row)| (path, row, last));
    let error = Diagnostic::error(Place::point(Source::file(&path), row, column), message);
    Some(if message.contains("No such file") { error.hint("name its folder with -I") } else { error })
}
