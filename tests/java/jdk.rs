//! Runs the JDK's own tools, and unpacks its sources.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::{Folder, Run, run};

const SOURCES: &str = "/usr/lib/jvm/openjdk-17/src.zip";

/// Unpacks the JDK's sources that match `pattern` under `jdk`, and gives that folder.
pub fn unpack(folder: &Folder, pattern: &str) -> String {
    run(Command::new("unzip").args(["-q", SOURCES, pattern, "-d", &folder.path("jdk")])).exits(0);
    folder.path("jdk")
}

/// The files under `folder` with this extension, by their path from it.
pub fn files(folder: impl AsRef<Path>, extension: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|own| own == extension));
    wanted.map(|path| (path.strip_prefix(&folder).unwrap().to_owned(), std::fs::read(&path).unwrap())).collect()
}

/// Compiles a file, or every file under a folder, to `classes`.
#[track_caller]
pub fn compile(sources: &str, classes: &str, options: &[&str]) {
    let paths =
        files(sources, "java").into_keys().map(|path| Path::new(sources).join(path).components().collect::<PathBuf>());
    let mut javac = Command::new("javac");
    javac.args([
        "-J-XX:+UseSerialGC",
        "-J-XX:TieredStopAtLevel=1",
        "-J-Xss64m",
        "-nowarn",
        "-encoding",
        "UTF-8",
        "-d",
        classes,
    ]);
    run(javac.args(options).args(paths)).exits(0);
}

/// Compiles the sources and runs `main` with assertions on.
#[track_caller]
pub fn compile_and_run(sources: &str, main: &str, arguments: &[&str]) -> Run {
    let folder = Folder::new();
    compile(sources, &folder.path("classes"), &[]);
    let mut java = Command::new("java");
    run(java
        .current_dir(folder.path(""))
        .args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-ea", "-cp", "classes", main])
        .args(arguments))
}
