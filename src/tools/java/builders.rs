//! Asks Maven or Gradle for the libraries that a project's tests need.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::tools::process::{self, Program, Scratch};

const MAVEN: Program = Program { name: "mvn", variable: "PIPELINE_MVN", install: "install Maven, or give --classpath" };
const GRADLE: Program =
    Program { name: "gradle", variable: "PIPELINE_GRADLE", install: "install Gradle, or give --classpath" };
const PLUGIN: &str = "org.apache.maven.plugins:maven-dependency-plugin";
const ENGINE: &str = "junit-platform-engine";
const LAUNCHER: &str = "junit-platform-launcher";
/// How many lines are shown of what a tool said when it failed.
const LINES_SHOWN: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Builder {
    Maven,
    Gradle,
}

impl Builder {
    pub(crate) fn of(folder: &Path) -> Option<Self> {
        let scripts = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
        let has = |name: &str| folder.join(name).is_file();
        if has("pom.xml") { Some(Self::Maven) } else { scripts.into_iter().any(has).then_some(Self::Gradle) }
    }

    /// The project's own wrapper comes first, unless the tool's variable is set.
    fn run(self, root: &Path, arguments: &[&str]) -> Result<()> {
        let (program, wrapper) = if self == Self::Maven { (MAVEN, "mvnw") } else { (GRADLE, "gradlew") };
        let wrapper = std::path::absolute(root.join(wrapper)).ok().and_then(|path| which::which(path).ok());
        let wrapper = wrapper.filter(|_| std::env::var_os(program.variable).is_none());
        let path = wrapper.map_or_else(|| program.locate(), Ok)?;
        let output = process::run(Command::new(&path).args(arguments).current_dir(root), &[], None)?;
        crate::job::go_on()?;
        if output.succeeded() {
            return Ok(());
        }
        let text = output.text();
        let said = text.lines().filter(|line| line.contains(char::is_alphabetic)).take(LINES_SHOWN).join("\n");
        let error =
            Diagnostic::error(Place::file(root), format!("`{}` did not give the class path:\n{said}", path.display()));
        Err(error.hint("build the project once, or name its libraries with --classpath").into())
    }

    pub(crate) fn libraries(self, root: &Path) -> Result<Vec<PathBuf>> {
        let scratch = Scratch::new()?;
        let folder = scratch.path().display();
        match self {
            Self::Maven => {
                let output = format!("-Dmdep.outputFile={folder}/${{project.artifactId}}.path");
                let goal = format!("{PLUGIN}:build-classpath");
                // A module that needs another is resolved only in a build that has compiled that one.
                let has_modules =
                    std::fs::read_to_string(root.join("pom.xml")).is_ok_and(|pom| pom.contains("<module>"));
                let goals = has_modules.then_some("compile").into_iter().chain([&*goal]);
                self.run(root, &["-B", "-q", &output].into_iter().chain(goals).collect_vec())?;
            }
            Self::Gradle => {
                let script = scratch.write("classpath.gradle", include_str!("classpath.gradle"))?.display().to_string();
                let output = format!("-Dpipeline.folder={folder}");
                self.run(root, &["-q", "--no-daemon", "--init-script", &script, &output, "pipelineClasspath"])?;
            }
        }
        let lists = scratch.path().read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).sorted();
        let lists = lists.filter(|list| list.extension().is_some_and(|extension| extension == "path"));
        let texts = lists.filter_map(|list| std::fs::read_to_string(list).ok()).collect_vec();
        let paths = texts.iter().flat_map(|text| std::env::split_paths(text.trim()));
        Ok(paths.filter(|path| path.is_file()).unique().collect())
    }
}

/// JUnit 5 is started by a launcher, which a build tool adds by itself. It is looked for beside the engine.
pub(crate) fn add_launcher(libraries: &mut Vec<PathBuf>, builder: Option<Builder>, root: &Path) -> Result<()> {
    let named = |stem: &str| {
        libraries
            .iter()
            .find(|jar| jar.file_name().is_some_and(|name| name.to_string_lossy().starts_with(stem)))
            .cloned()
    };
    let Some(engine) = named(ENGINE).filter(|_| named(LAUNCHER).is_none()) else { return Ok(()) };
    let launcher = PathBuf::from(engine.to_string_lossy().replace(ENGINE, LAUNCHER));
    if !launcher.is_file() && builder == Some(Builder::Maven) {
        let name = engine.file_stem().unwrap_or_default().to_string_lossy();
        let version = name.trim_start_matches(ENGINE).trim_start_matches('-');
        let artifact = format!("-Dartifact=org.junit.platform:{LAUNCHER}:{version}");
        Builder::Maven.run(root, &["-B", "-q", &format!("{PLUGIN}:get"), &artifact])?;
    }
    libraries.push(launcher);
    Ok(())
}
