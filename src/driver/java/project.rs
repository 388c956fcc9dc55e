//! Finds the sources, resources and tests of a project that is laid out as Maven and Gradle do it.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use xmltree::Element;

use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::driver::input::{self, Input};
use crate::tools::java::builders::Builder;

/// How far below the project's folder a module may lie.
const DEEPEST_MODULE: usize = 4;
/// The classes that Surefire runs unless it is told otherwise.
const USUAL_TESTS: [&str; 4] = ["**/Test*.java", "**/*Test.java", "**/*Tests.java", "**/*TestCase.java"];

#[derive(Default)]
pub(crate) struct Project {
    pub(super) root: PathBuf,
    pub(super) builder: Option<Builder>,
    /// The folders of the main code.
    pub(crate) sources: Vec<PathBuf>,
    pub(super) resources: Vec<PathBuf>,
    pub(super) test_files: Vec<PathBuf>,
    /// The classes to look for tests in.
    pub(super) test_classes: Vec<String>,
    /// What Surefire is told to give the JVM.
    pub(super) jvm_options: Vec<String>,
    pub(super) has_junit_4: bool,
    pub(super) has_junit_5: bool,
}

/// The elements at the end of a path of names.
fn under<'a>(from: &'a Element, path: &[&str]) -> Vec<&'a Element> {
    path.iter().fold(vec![from], |level, name| {
        let children = level.into_iter().flat_map(|element| &element.children);
        children.filter_map(|child| child.as_element()).filter(|child| child.name == *name).collect()
    })
}

fn texts(from: &Element, path: &[&str]) -> Vec<String> {
    under(from, path).into_iter().filter_map(Element::get_text).map(|text| text.trim().to_owned()).collect()
}

/// What a `pom.xml` has under `build`. A module without one has the usual layout.
struct Layout(Element);

impl Layout {
    fn of(module: &Path) -> Result<Self> {
        let path = module.join("pom.xml");
        let mut build = None;
        if path.is_file() {
            let text = String::from_utf8_lossy(&Input::new(&path).bytes()?).into_owned();
            // What is read here is ASCII, whatever encoding the declaration names.
            let pom = Element::parse(&text.as_bytes()[text.find("<project").unwrap_or(0)..]);
            build =
                pom.or_else(|error| fail(Place::file(&path), format!("this is not XML: {error}")))?.take_child("build");
        }
        Ok(Self(build.unwrap_or_else(|| Element::new("build"))))
    }

    fn folders(&self, module: &Path, path: &[&str], usual: &str) -> Vec<PathBuf> {
        let relative = |name: &String| name.replace("${project.basedir}/", "").replace("${basedir}/", "");
        let named = texts(&self.0, path).iter().map(|name| module.join(relative(name))).collect_vec();
        let mut folders = if named.is_empty() { vec![module.join(usual)] } else { named };
        folders.retain(|folder| folder.is_dir() && folder != module);
        folders
    }

    /// Surefire's settings of one name.
    fn settings(&self, name: &str) -> Vec<&Element> {
        let plugins =
            [under(&self.0, &["plugins", "plugin"]), under(&self.0, &["pluginManagement", "plugins", "plugin"])];
        let is_surefire = |plugin: &&Element| texts(plugin, &["artifactId"]) == ["maven-surefire-plugin"];
        let surefire = plugins.into_iter().flatten().filter(is_surefire);
        surefire.flat_map(|plugin| under(plugin, &["configuration", name])).collect()
    }

    /// Surefire's `includes` or `excludes`.
    fn patterns(&self, [list, item]: [&str; 2]) -> Vec<String> {
        self.settings(list).into_iter().flat_map(|list| texts(list, &[item])).collect()
    }

    /// Surefire's `argLine` and system properties, but for those that name a property of Maven's.
    fn jvm_options(&self) -> Vec<String> {
        let lines = self.settings("argLine").into_iter().flat_map(|line| texts(line, &[])).join(" ");
        let words = lines.replace("--add-opens ", "--add-opens=").replace("--add-exports ", "--add-exports=");
        let variables = self.settings("systemPropertyVariables").into_iter().flat_map(|list| &list.children);
        let property = |own: &Element| format!("-D{}={}", own.name, texts(own, &[]).concat());
        let properties = variables.filter_map(|child| child.as_element()).map(property);
        let is_plain = |option: &String| option.starts_with('-') && !option.contains(['{', '"']);
        words.split_whitespace().map(str::to_owned).chain(properties).filter(is_plain).collect()
    }
}

fn is_matched(file: &Path, patterns: &[String]) -> bool {
    let stem =
        |pattern: &str| pattern.trim_end_matches(".java").trim_end_matches(".class").trim_end_matches(".*").to_owned();
    let globs = patterns.iter().filter_map(|pattern| glob::Pattern::new(&stem(pattern)).ok());
    let options = glob::MatchOptions { require_literal_separator: true, ..Default::default() };
    globs.into_iter().any(|glob| glob.matches_path_with(&file.with_extension(""), options))
}

impl Project {
    /// The project in `root`, or `None` if that is not the folder of one.
    pub(crate) fn find(root: &Path) -> Result<Option<Self>> {
        let builder = Builder::of(root);
        if builder.is_none() && !root.join("src/main/java").is_dir() {
            return Ok(None);
        }
        let may_hold_modules = |entry: &walkdir::DirEntry| {
            let is_inner = ["src", "target", "build", "buildSrc"].iter().any(|name| entry.file_name() == *name);
            entry.depth() == 0 || entry.file_type().is_dir() && !is_inner && !input::is_hidden(entry.path())
        };
        let folders = walkdir::WalkDir::new(root).max_depth(DEEPEST_MODULE).sort_by_file_name();
        let mut project = Self { root: root.to_owned(), builder, ..Self::default() };
        for folder in folders.into_iter().filter_entry(may_hold_modules).flatten() {
            if folder.depth() == 0 || Builder::of(folder.path()).is_some() || builder == Some(Builder::Gradle) {
                project.add_module(folder.path())?;
            }
        }
        let lack = match (project.sources.is_empty(), project.has_junit_4 || project.has_junit_5) {
            (true, _) => "this project has no `src/main/java`",
            (_, false) => "this project has no tests of JUnit 4 or 5 in `src/test/java`",
            _ => return Ok(Some(project)),
        };
        Err(Diagnostic::error(Place::file(root), lack)
            .hint("name the sources, and with --main the class that runs them")
            .into())
    }

    fn add_module(&mut self, module: &Path) -> Result<()> {
        let layout = Layout::of(module)?;
        let java_in = |folder: &Path| {
            input::files_under(folder)
                .map(|files| files.into_iter().filter(|file| file.extension() == "java").collect_vec())
        };
        for folder in layout.folders(module, &["sourceDirectory"], "src/main/java") {
            self.sources.extend((!java_in(&folder)?.is_empty()).then_some(folder));
        }
        self.resources.extend(layout.folders(
            module,
            &["testResources", "testResource", "directory"],
            "src/test/resources",
        ));
        self.resources.extend(layout.folders(module, &["resources", "resource", "directory"], "src/main/resources"));
        // A parent's `pom.xml` may name these too.
        self.resources.extend(["src/test/resources", "src/main/resources"].map(|usual| module.join(usual)));
        self.jvm_options.extend(layout.jvm_options());
        let excluded = layout.patterns(["excludes", "exclude"]);
        let mut included = layout.patterns(["includes", "include"]);
        if included.is_empty() && self.builder == Some(Builder::Maven) {
            included = USUAL_TESTS.map(str::to_owned).into();
        }
        for folder in layout.folders(module, &["testSourceDirectory"], "src/test/java") {
            for file in java_in(&folder)? {
                let text = String::from_utf8_lossy(&file.bytes()?).into_owned();
                self.has_junit_5 |= text.contains("org.junit.jupiter.");
                self.has_junit_4 |=
                    ["org.junit.Test", "org.junit.*", "junit.framework."].iter().any(|name| text.contains(name));
                let relative = file.path.strip_prefix(&folder).unwrap_or(&file.path);
                if (included.is_empty() || is_matched(relative, &included)) && !is_matched(relative, &excluded) {
                    let package = text.lines().find_map(|line| line.trim().strip_prefix("package ")?.split_once(';'));
                    let name = relative.file_stem().unwrap_or_default().to_string_lossy();
                    self.test_classes
                        .push(package.map(|(package, _)| package.trim()).into_iter().chain([&*name]).join("."));
                }
                self.test_files.push(file.path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surefires_patterns_match_at_any_depth() {
        let usual = USUAL_TESTS.map(str::to_owned);
        let files = ["ATest.java", "p/q/TestA.java", "p/ATests.java", "Testing/Helper.java", "p/ATester.java"];
        assert_eq!(files.map(|file| is_matched(Path::new(file), &usual)), [true, true, true, false, false]);
    }
}
