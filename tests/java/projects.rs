//! `pipeline infer` on a project with its own tests. Maven and Gradle run offline, on Debian's repository.

use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Folder, Run, assert_contains, command, pipeline, run};
use crate::jdk;
use crate::logic::{claims, points};

const PROJECT: &str = "corpus/java/project";
const JARS: [&str; 9] = [
    "junit-jupiter-api",
    "junit-jupiter-engine",
    "junit-platform-commons",
    "junit-platform-engine",
    "junit-platform-launcher",
    "opentest4j",
    "apiguardian-api",
    "junit4",
    "hamcrest",
];

fn classpath() -> String {
    JARS.map(|jar| format!("/usr/share/java/{jar}.jar")).join(":")
}

/// A copy of the project, in `shop`.
fn project() -> Folder {
    let folder = Folder::new();
    run(Command::new("cp").args(["-r", PROJECT, &folder.path("shop")])).exits(0);
    folder
}

fn infer(folder: &Folder, more: &[&str]) -> Run {
    pipeline(&[&["infer", &folder.path("shop"), "--classpath", &classpath()], more].concat())
}

/// Runs the tests with JUnit's own launcher.
fn run_suite(folder: &Folder) -> Run {
    let classes = folder.path("classes");
    jdk::compile(&folder.path("shop/src"), &classes, &["-cp", &classpath()]);
    let console = ["junit-platform-console", "junit-platform-reporting", "junit-vintage-engine", "picocli"];
    let console = console.map(|jar| format!("/usr/share/java/{jar}.jar")).join(":");
    let path = [classes.clone(), folder.path("shop/src/test/resources"), classpath(), console].join(":");
    let launcher = "org.junit.platform.console.ConsoleLauncher";
    run(Command::new("java").args(["-Dshop.open=true", "-cp", &path, launcher, "--scan-classpath", &classes]))
}

#[track_caller]
fn assert_has(report: &Value, kind: &str, method: Option<&str>, status: &str, jml: &str) {
    let own = points(report, kind).filter(|point| point["method"].as_str() == method);
    let found: Vec<String> = own.flat_map(|point| claims(point, Some(status))).collect();
    assert!(found.iter().any(|own| own == jml), "no {status} {jml} in {found:?}");
}

#[test]
fn slow_a_maven_project_gets_contracts_that_its_tests_pass() {
    let folder = project();
    // Maven may write to its local repository, so it gets one of links.
    run(Command::new("cp").args(["-rs", "/usr/share/maven-repo", &folder.path("repository")])).exits(0);
    folder.write("shop/.mvn/maven.config", format!("--offline\n-Dmaven.repo.local={}\n", folder.path("repository")));
    let report = pipeline(&["infer", &folder.path("shop"), "--in-place", "--prove", "--format", "json"]).json();
    assert_eq!(report["tests"], json!({"passed": 18, "failed": 0, "skipped": 1}));
    assert_eq!(report["methods"], json!({"seen": 8, "total": 10}));
    assert_has(&report, "class-invariant", None, "proved", "goods.size() <= limit");
    assert_has(&report, "requires", Some("Basket"), "observed", "limit >= 0");
    assert_has(&report, "signals", Some("Basket"), "proved", "(IllegalArgumentException) limit < 0");
    assert_has(&report, "ensures", Some("add"), "proved", r"goods.size() == \old(goods.size()) + 1");
    assert_has(&report, "ensures", Some("isFull"), "proved", r"\result <==> goods.size() == limit");
    assert_has(&report, "ensures", Some("withoutPrefix"), "proved", r"\result.length() == label.length() - 2");
    assert_has(&report, "loop-invariant", Some("checksum"), "observed", "i <= label.length()");
    let text = report["points"].to_string();
    assert!(!text.contains("Test.java") && !text.contains("result == grams\""), "{text}");
    assert_eq!(jdk::files(folder.path("shop/src/test"), "java"), jdk::files(format!("{PROJECT}/src/test"), "java"));

    let sources = folder.path("shop/src/main/java");
    let basket = folder.path("shop/src/main/java/shop/Basket.java");
    assert_contains(
        &std::fs::read_to_string(&basket).unwrap(),
        "//@ private invariant goods.size() <= limit; // proved",
    );
    pipeline(&["run", &sources, "--pass", "assertions-to-checks", "--emit", "java", "-o", &folder.path("checked")])
        .exits(0);
    std::fs::remove_dir_all(&sources).unwrap();
    std::fs::rename(folder.path("checked"), &sources).unwrap();
    assert_contains(&run_suite(&folder).exits(0), " 18 tests successful");
    let faulty = std::fs::read_to_string(&basket).unwrap().replace("this.limit = limit;", "this.limit = limit / 2;");
    std::fs::write(&basket, faulty).unwrap();
    assert_contains(&run_suite(&folder).exits(1), "this.limit == limit is false");
}

#[test]
fn slow_gradle_gives_the_class_path() {
    let folder = project();
    std::fs::remove_file(folder.path("shop/pom.xml")).unwrap();
    folder.write(
        "shop/build.gradle",
        "apply plugin: 'java'
         repositories { maven { url 'file:///usr/share/maven-repo' } }
         dependencies { testImplementation 'org.junit.jupiter:junit-jupiter-engine:debian', 'junit:junit:4.x' }",
    );
    let arguments = ["infer", &folder.path("shop"), "--exclude", "Labels"];
    let run = run(command().args(arguments).env("GRADLE_USER_HOME", folder.path("gradle")));
    assert_contains(&run.stderr, "1 of the tests failed, such as shop.BasketTest.getsSurefiresOptions");
    let text = run.exits(0);
    assert!(text.starts_with("Tests: 17 passed, 1 failed, 1 skipped.\nMethods: 4 of 5 seen.\n"), "{text}");
    assert!(!text.contains("Labels"), "{text}");
}

#[test]
fn a_project_that_cannot_be_run_is_refused_with_the_cause() {
    let folder = project();
    assert_contains(&infer(&folder, &["--include", "Nothing"]).refused(), "leave no class or method");
    let failing = run(command().args(["infer", &folder.path("shop")]).env("PIPELINE_MVN", "false"));
    assert_contains(&failing.refused(), "did not give the class path");
    folder.write("shop/pom.xml", "<project><build>");
    assert_contains(&infer(&folder, &[]).refused(), "this is not XML");
    std::fs::remove_file(folder.path("shop/pom.xml")).unwrap();
    assert_contains(&pipeline(&["infer", &folder.path("shop")]).refused(), "--classpath");
    std::fs::remove_dir_all(folder.path("shop/src/test")).unwrap();
    assert_contains(&infer(&folder, &[]).refused(), "no tests of JUnit 4 or 5");
}
