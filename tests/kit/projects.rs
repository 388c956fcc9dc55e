//! `--each`, `pipeline.toml` and `--watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::common::{Folder, Run, assert_contains, command, root, run};

const GOOD: &str = "|state|go|\n|-|-|\n|A|→ B|\n|B|→ A|\n\n## Checks\n|name|formula|\n|-|-|\n|gets|reach B|\n";
const BAD: &str = "|state|go|\n|-|-|\n|A|→ A|\n|B|→ A|\n\n## Checks\n|name|formula|\n|-|-|\n|gets|reach B|\n";
const MEND: &str = r#"s/var-ref name="B"/var-ref name="A"/"#;

fn check_in(folder: &str, flags: &[&str]) -> Run {
    run(command().current_dir(folder).arg("check").args(flags))
}

#[test]
fn each_input_is_its_own_design_and_the_worst_decides() {
    let folder = Folder::new();
    for (name, text) in
        [("d/good.md", GOOD), ("d/-bad.md", BAD), ("d/~$good.md", "?"), ("d/notes.txt", "?"), ("broken.md", "")]
    {
        folder.write(name, text);
    }
    let here = folder.path("");
    let all = check_in(&here, &["--each", "d"]).exits(1);
    assert_contains(&all, "== d/-bad.md ==");
    assert!(all.ends_with("violated: 1 violated, 1 holds; 2 designs\n"), "{all}");
    assert_eq!(check_in(&folder.path("d"), &["--each", "--", "-bad.md"]).code, 1);
    let refused = check_in(&here, &["--each", "d/good.md", "broken.md", "--emit", "junit", "-o", "j.xml"]);
    assert_contains(&refused.stderr, "broken.md");
    assert_contains(&refused.exits(2), "error: 1 refused, 1 holds; 2 designs");
    assert_eq!(std::fs::read_to_string(folder.path("j.xml")).unwrap().matches("<testsuite ").count(), 2);
    let json = check_in(&here, &["--each", "d", "--format", "json"]).json();
    assert_eq!(json["designs"][1]["report"], check_in(&here, &["d/good.md", "--format", "json"]).json());
    assert_contains(
        &check_in(&here, &["--each", "d/good.md", "--max-states", "1"]).exits(3),
        "incomplete: 1 incomplete",
    );
    assert_contains(&check_in(&here, &["--each", "d", "--report", "./d/good.md"]).refused(), "this is an input");
    assert_contains(&check_in(&here, &["--each", "d", "--dump-dir", "dumps"]).refused(), "for one design");
    assert_contains(
        &check_in(&here, &["--each", "d", "--emit", "junit", "-o", "d/good.md"]).refused(),
        "this is an input",
    );
    assert_contains(&check_in(&here, &["--each", "d", "--filter", "kill -9 $PPID"]).exits(3), "2 incomplete");
}

#[test]
fn a_project_runs_its_jobs_from_its_own_folder() {
    let folder = Folder::new();
    folder.write("p/d/good.md", GOOD);
    folder.write("p/d/bad.md", BAD);
    folder.write("p/mend.sed", MEND);
    folder.write("p/A.java", "class A { static void f(int x) { assert x == x; } }");
    let jobs = "\u{FEFF}[jobs.z]\r\ninputs = ['d/*.md']\r\neach = true\r\nflags = ['--max-states', '9']\r\n\
        chain = [{ filter = 'sed -f mend.sed' }, { pass = 'to-model' }]\r\n\
        [jobs.raw]\r\ninputs = ['d/bad.md']\r\n[jobs.java]\r\ncommand = 'prove'\r\ninputs = ['A.java']\r\n";
    folder.write("p/pipeline.toml", jobs);
    let inside = folder.path("p/d");
    let all = check_in(&inside, &["--format", "json"]).json();
    let outline = |design: &serde_json::Value| {
        format!("{} {}", design["name"].as_str().unwrap(), design["verdict"].as_str().unwrap())
    };
    let found: Vec<String> = all["designs"].as_array().unwrap().iter().map(outline).collect();
    assert_eq!(found, ["z: d/bad.md holds", "z: d/good.md holds", "raw violated", "java holds"]);
    assert_eq!(check_in(&inside, &["--job", "z", "--job", "java"]).code, 0);
    assert_eq!(check_in(&inside, &["--job", "z", "--max-states", "1"]).code, 3);
    assert_eq!(check_in(&folder.path(""), &["--project", "p/pipeline.toml"]).code, 1);
    assert_contains(&check_in(&inside, &["--job", "y"]).refused(), "there is no job `y`");
}

#[test]
fn a_slip_in_a_project_file_is_refused_at_its_line() {
    let folder = Folder::new();
    folder.write("a.md", GOOD);
    for (text, cause) in [
        ("", "has no job"),
        ("[jobs.a]\ninput = ['a.md']", "pipeline.toml:2:1"),
        ("[jobs.a]\ninputs = []", "has no inputs"),
        ("[jobs.a]\ninputs = ['*.csv']", "no file matches"),
        ("[jobs.a]\ninputs = ['a.md']\nflags = ['--engin', 'spin']", "--engin"),
        ("[jobs.a]\ninputs = ['a.md']\nflags = ['--watch']", "pipeline.toml:3:10"),
        ("[jobs.a]\ninputs = ['a.md']\nchain = [{ pass = 'abstrct' }]", "did you mean `abstract`?"),
    ] {
        folder.write("pipeline.toml", text);
        assert_contains(&check_in(&folder.path(""), &[]).refused(), cause);
    }
}

struct Watcher(Child, mpsc::Receiver<String>);

impl Watcher {
    fn start(folder: &Folder, flags: &[&str]) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = command();
        command.current_dir(folder.path("")).args(["check", "--watch"]).args(flags).stdin(Stdio::null());
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self(child, lines)
    }

    /// All that it prints until it next waits.
    fn round(&self) -> String {
        let lines = std::iter::repeat_with(|| self.1.recv_timeout(Duration::from_secs(60)).unwrap() + "\n");
        lines.take_while(|line| !line.starts_with("watching")).collect()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn a_save_by_renaming_is_checked_once() {
    let folder = Folder::new();
    let rename = |from: &str, to: &str| std::fs::rename(folder.path(from), folder.path(to)).unwrap();
    run(command().args(["new", &folder.path("design.xlsx")])).exits(0);
    let watcher = Watcher::start(&folder, &["design.xlsx"]);
    assert!(!watcher.round().contains("再生"));
    // Excel writes a new file, moves the old one away, and gives the new one its name.
    folder.write("~$design.xlsx", "lock");
    folder.write("1A2B3C00", std::fs::read(root().join("corpus/tables/cd-player.ja.xlsx")).unwrap());
    rename("design.xlsx", "4D5E6F.tmp");
    std::thread::sleep(Duration::from_millis(600));
    rename("1A2B3C00", "design.xlsx");
    let round = watcher.round();
    assert!(
        round.contains("再生") && !round.contains("cannot read") && round.matches("checking again").count() == 1,
        "{round}"
    );
}

#[test]
fn a_watched_project_follows_its_files_its_scripts_and_its_folders() {
    let folder = Folder::new();
    folder.write("d/a.md", GOOD);
    folder.write("edit.sed", "");
    folder
        .write("pipeline.toml", "[jobs.a]\ninputs = ['d/*.md']\neach = true\nchain = [{ filter = 'sed -f edit.sed' }]");
    let watcher = Watcher::start(&folder, &[]);
    assert_contains(&watcher.round(), "holds: 1 holds");
    folder.write("d/b.md", BAD);
    assert_contains(&watcher.round(), "violated: 1 violated, 1 holds");
    folder.write("edit.sed", MEND);
    assert!(!watcher.round().contains("violated"));
    folder.write("d/a.md", "");
    assert_contains(&watcher.round(), "1 refused");
}
