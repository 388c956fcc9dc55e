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

/// Where included files are looked for, after the source's own folder.
#[derive(Clone, Default)]
pub(crate) struct Headers {
    pub(crate) folders: Vec<PathBuf>,
    /// Those that come after the compiler's own.
    pub(crate) last: Vec<PathBuf>,
}

/// Preprocesses `text`, which is the file at `path`, with only `macros` predefined. The output has line markers.
pub(crate) fn preprocess(path: &Path, text: &str, headers: &Headers, macros: &[String]) -> Result<String> {
    run_on(plain_command()?, "the C preprocessor", path, text, headers, macros)
}

/// The `#define` lines of the macros that are defined at the end of `text`.
pub(crate) fn definitions(path: &Path, text: &str, headers: &Headers, macros: &[String]) -> Result<String> {
    let mut command = plain_command()?;
    command.arg("-dM");
    run_on(command, "the C preprocessor", path, text, headers, macros)
}

fn plain_command() -> Result<Command> {
    let mut command = Command::new(CPP.locate()?);
    command.args(["-x", "assembler-with-cpp", "-undef", "-nostdinc"]);
    Ok(command)
}

/// A path as `#line` takes it.
pub(crate) fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " "))
}

/// Runs one of GCC's programs, called `name` in messages, on a source.
pub(super) fn run_on(
    mut command: Command,
    name: &str,
    path: &Path,
    text: &str,
    headers: &Headers,
    macros: &[String],
) -> Result<String> {
    // The copy is UTF-8 whatever the original's encoding, and `#line` keeps the original's name in every place.
    let scratch = Scratch::new()?;
    let copy = scratch.write("source/source.S", format!("#line 1 {}\n{text}\n", quoted(path)))?;
    let beside = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A leading `-` or `@` would make an operand an option.
    let plain = |folder: &Path| {
        if folder.to_string_lossy().starts_with(['-', '@', '=']) {
            Path::new(".").join(folder)
        } else {
            folder.to_owned()
        }
    };
    command.arg("-iquote").arg(plain(beside));
    for folder in &headers.folders {
        command.arg("-I").arg(plain(folder));
    }
    for folder in &headers.last {
        command.arg("-idirafter").arg(plain(folder));
    }
    command.args(macros.iter().map(|define| format!("-D{define}"))).arg(copy);
    output_of(command, name, path, "")
}

/// What one of GCC's programs prints, or its errors at their places.
pub(super) fn output_of(mut command: Command, name: &str, path: &Path, input: &str) -> Result<String> {
    command.arg("-w").env("LC_ALL", "C");
    let output = run(&mut command, input.as_bytes(), Some(Instant::now() + TIME_LIMIT))?.unless_crashed(name)?;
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
            format!("{name} ran past the limit of memory, or of {} s", TIME_LIMIT.as_secs()),
        );
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    Errors(messages.lines().filter_map(located).take(20).collect()).or(())?;
    fail(Place::file(path), format!("{name} failed: {}", messages.trim()))
}

/// Reads `file:line[:column]: [fatal ]error: message`.
fn located(line: &str) -> Option<Diagnostic> {
    let (place, message) = line.split_once(": fatal error: ").or_else(|| line.split_once(": error: "))?;
    let number = |text: &'_ str| {
        text.rsplit_once(':').and_then(|(rest, number)| Some((rest.to_owned(), number.parse::<u32>().ok()?)))
    };
    let (rest, last) = number(place)?;
    let (path, row, column) = number(&rest).map_or((rest.clone(), last, 1), |(path, row)| (path, row, last));
    let message = message.strip_prefix("#error ").filter(|_| path.ends_with(".tags")).unwrap_or(message);
    let error = Diagnostic::error(Place::point(Source::file(&path), row, column), message);
    Some(if message.contains("No such file") { error.hint("name its folder with -I") } else { error })
}
