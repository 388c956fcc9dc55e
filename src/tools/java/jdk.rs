//! Compiles and runs Java with the user's own JDK.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::emit::OutputFile;
use crate::job::Stop;
use crate::tools::group::Group;
use crate::tools::interrupt::Guard;
use crate::tools::process::{self, Scratch};

/// How a program ended, or why it was ended.
pub(crate) type Ending = std::result::Result<ExitStatus, Stop>;

/// A folder of classes, and the JDK that made them.
pub(crate) struct Build {
    pub(crate) scratch: Scratch,
    classpath: OsString,
}

fn tool(name: &str) -> Result<Command> {
    let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    let path = home.as_ref().map_or(PathBuf::from(name), |home| Path::new(home).join("bin").join(name));
    let missing = |_| {
        let message = home.as_ref().map_or(format!("`{name}` is not on PATH"), |home| {
            format!("JAVA_HOME is `{}`, but `bin/{name}` is not there", home.display())
        });
        Diagnostic::error(Place::NONE, message)
            .hint("install a JDK, such as Debian's `default-jdk-headless`, or set JAVA_HOME to one")
    };
    Ok(Command::new(which::which(path).map_err(missing)?))
}

impl Build {
    /// `libraries` is a class path, and may be empty.
    pub(crate) fn new(libraries: &str) -> Result<Self> {
        let scratch = Scratch::new()?;
        let mut classpath = scratch.path().join("classes").into_os_string();
        classpath.extend((!libraries.is_empty()).then(|| OsString::from(format!(":{libraries}"))));
        Ok(Self { scratch, classpath })
    }

    /// Writes the files that the Java back end printed, and gives their paths.
    pub(crate) fn write(&self, files: &[OutputFile]) -> Result<Vec<PathBuf>> {
        let numbered = files.iter().enumerate().filter_map(|(number, file)| {
            Some((Path::new("src").join(number.to_string()).join(file.path.as_ref()?.file_name()?), &file.text))
        });
        numbered.map(|(path, text)| self.scratch.write(path, text)).collect()
    }

    /// Compiles `sources` onto the class path, and gives what javac said if it refused them.
    pub(crate) fn compile(&self, sources: &[PathBuf], encoding: &str) -> Result<Option<String>> {
        let quoted =
            |path: &PathBuf| format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""));
        let list = self.scratch.write(
            "sources",
            sources.iter().filter(|path| !path.ends_with("module-info.java")).map(quoted).join("\n"),
        )?;
        let mut javac = tool("javac")?;
        javac.args([
            "-J-XX:+UseSerialGC",
            "-J-XX:TieredStopAtLevel=1",
            "-J-Xss64m",
            "-g",
            "-nowarn",
            "-encoding",
            encoding,
            "-cp",
        ]);
        javac
            .arg(&self.classpath)
            .arg("-d")
            .arg(self.scratch.path().join("classes"))
            .arg(format!("@{}", list.display()));
        let output = process::run(&mut javac, &[], None)?;
        if output.status.is_none() {
            return fail(Place::NONE, "javac was interrupted");
        }
        Ok((!output.succeeded()).then(|| output.text()))
    }

    /// The JVM, with the classes on its path.
    pub(crate) fn java(&self) -> Result<Command> {
        let mut java = tool("java")?;
        // From a small start the heap grows only for what is kept, so a longer run takes no more memory.
        java.args(["-XX:+UseSerialGC", "-Xms32m", "-cp"]).arg(&self.classpath);
        Ok(java)
    }
}

/// Runs the user's program on our standard input, with all its output on our standard error.
pub(crate) fn run_program(java: &mut Command, limit: Option<Duration>) -> Result<Ending> {
    // A process group that is not in the foreground cannot read the terminal, so we read it for the program.
    let input = if std::io::stdin().is_terminal() { Stdio::piped() } else { Stdio::inherit() };
    run_to_end(java.stdin(input).stdout(std::io::stderr()), limit)
}

/// Runs a program whose streams have been chosen.
pub(crate) fn run_to_end(java: &mut Command, limit: Option<Duration>) -> Result<Ending> {
    let _guard = Guard::new();
    let mut group = Group::start(java)?;
    if let Some(mut pipe) = group.child.stdin.take() {
        std::thread::spawn(move || std::io::copy(&mut std::io::stdin(), &mut pipe));
    }
    let ending = group.wait(limit.and_then(|limit| Instant::now().checked_add(limit)));
    // Ctrl-C has done its work once the program has stopped; what it did until then is still reported.
    crate::job::current().interrupted.store(false, SeqCst);
    Ok(ending)
}

/// The jar of the Daikon that DAIKONDIR names.
pub(crate) fn daikon_jar() -> Result<String> {
    let jar =
        std::env::var_os("DAIKONDIR").map(|folder| Path::new(&folder).join("daikon.jar")).filter(|jar| jar.is_file());
    let missing = || {
        Diagnostic::error(Place::NONE, "DAIKONDIR does not name a folder that holds daikon.jar")
            .hint("install Daikon and set DAIKONDIR, or use `--engine embedded`")
    };
    Ok(jar.ok_or_else(missing)?.to_string_lossy().into_owned())
}
