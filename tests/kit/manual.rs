//! Runs the examples of the README and the manual.
//!
//! In a `console` block, each `$ ` line is run, and the lines after it must be in its output. A block with `file:NAME`
//! is written there first, and one with `from=PATH` must be that file of the repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::common::{Folder, entries, pipeline, root, run};

fn pages() -> Vec<PathBuf> {
    entries("docs")
        .into_iter()
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain([root().join("README.md")])
        .collect()
}

fn run_session(page: &Path, folder: &Folder, session: &str) {
    let binaries = Path::new(env!("CARGO_BIN_EXE_pipeline")).parent().unwrap();
    for example in format!("\n{session}").split("\n$ ").skip(1) {
        let example = example.replace("\\\n", "");
        let (command, expected) = example.split_once('\n').unwrap_or((&example, ""));
        let mut shell = Command::new("sh");
        shell.args(["-c", &command.replace("cargo run --release --", "pipeline")]).current_dir(folder.path(""));
        shell.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        let found = run(shell.env("PIPELINE_NUSMV", root().join("tests/tools/nusmv")));
        let output = found.stdout + &found.stderr;
        let is_fine =
            found.code == 0 || ([1, 3].contains(&found.code) && !expected.is_empty()) || expected.starts_with("error");
        assert!(is_fine, "{page:?}: `{command}` gave {}:\n{output}", found.code);
        for line in expected.lines().map(str::trim).filter(|line| *line != "...") {
            assert!(output.contains(line), "{page:?}: `{command}` did not print `{line}`:\n{output}");
        }
    }
}

#[test]
fn every_example_does_what_it_shows() {
    let mut sessions = 0;
    for page in pages() {
        let (text, folder) = (std::fs::read_to_string(&page).unwrap(), Folder::new());
        run(Command::new("cp").arg("-r").arg(root().join("corpus")).arg(folder.path(""))).exits(0);
        let events: Vec<Event<'_>> = Parser::new(&text).collect();
        for pair in events.windows(2) {
            let [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), Event::Text(body)] = pair else { continue };
            if let Some((_, name)) = info.split_once("file:") {
                folder.write(name, body.as_bytes());
            } else if let Some((_, path)) = info.split_once("from=") {
                assert_eq!(std::fs::read_to_string(root().join(path)).unwrap(), **body, "{page:?}");
            } else if &**info == "console" {
                run_session(&page, &folder, body);
                sessions += 1;
            }
        }
    }
    assert!(sessions > 20);
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        for event in Parser::new_ext(&std::fs::read_to_string(&page).unwrap(), pulldown_cmark::Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.starts_with("https:")
            {
                assert!(
                    page.parent().unwrap().join(dest_url.split('#').next().unwrap()).exists(),
                    "{page:?}: {dest_url}"
                );
            }
        }
    }
}

#[test]
fn the_reference_is_made_from_the_vocabulary() {
    let made = pipeline(&["schema", "--format", "markdown"]).exits(0);
    assert!(
        std::fs::read_to_string(root().join("docs/ir-reference.md")).unwrap() == made,
        "run: pipeline schema --format markdown > docs/ir-reference.md"
    );
}

#[test]
fn the_man_page_is_good_roff_and_has_each_command() {
    let folder = Folder::new();
    let page = folder.write("pipeline.1", pipeline(&["man"]).exits(0));
    let shown = run(Command::new("groff").args(["-man", "-ww", "-Tutf8", "-P-cbou", &page]));
    assert_eq!(shown.stderr, "");
    for part in ["PIPELINE CHECK", "PIPELINE PROVE", "layout", "pipeline.toml", "EXIT STATUS"] {
        assert!(shown.stdout.contains(part), "{part}");
    }
}
