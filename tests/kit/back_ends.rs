//! Templates, filters, and users' text in what we emit.

use std::collections::BTreeSet;
use std::process::Command;

use crate::common::{ENGINES, Folder, assert_contains, entries, pipeline, root, run};

const PLAYER: &str = "corpus/tables/cd-player.md";

#[test]
fn a_copy_of_a_built_in_back_end_prints_the_same() {
    let folder = Folder::new();
    for name in ["promela", "nusmv", "java-model", "dot", "table", "report"] {
        pipeline(&["template", name, "-o", &folder.path(name)]).exits(0);
        assert_eq!(
            pipeline(&["run", PLAYER, "--emit", &folder.path(name)]).exits(0),
            pipeline(&["run", PLAYER, "--emit", name]).exits(0)
        );
    }
}

#[test]
fn a_template_error_gives_its_line_and_the_node() {
    let folder = Folder::new();
    folder.write("mine/backend.toml", "extends = \"dot\"\n");
    folder.write("mine/rules.j2", "{# States #}\n{% rule state %}\n{{ attrs.colour }}\n{% endrule %}\n");
    let error = pipeline(&["run", PLAYER, "--emit", &folder.path("mine")]).refused();
    assert_contains(&error, "rules.j2:3:");
    assert_contains(&error, "<state> at corpus/tables/cd-player.md:9:3");
    let endless = folder.write("endless.j2", "{% rule tables %}{{ apply(node) }}{% endrule %}");
    assert_contains(&pipeline(&["run", PLAYER, "--emit", &endless]).refused(), "past the limit");
}

/// A rule with a comment in it goes through the template engine, and the same rule without one need not.
#[test]
fn a_simple_rule_gives_the_text_and_the_errors_of_the_template_engine() {
    let pieces = [
        "{{ attrs.name }}",
        "{{attrs.kind}}",
        "{{ apply(node.first) }}",
        "{{ apply(node.last.first) }}",
        "{{ apply(node.first.next) }}",
        "{{ apply(node.child(\"state\")) }}",
        "{{- attrs.name }}",
        "<&} ",
        "\n  ",
        "\r\n",
    ];
    let (mut random, folder, mut codes) = (fastrand::Rng::with_seed(11), Folder::new(), BTreeSet::new());
    folder.write("mine/backend.toml", "dialect = \"tables\"\n");
    for round in 0..80 {
        let body: String = (0..3).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let others = if round % 4 == 0 { "" } else { "{% rule * %}{{ tag }}{% endrule %}" };
        let [straight, templated] = ["", "{##}"].map(|comment| {
            let rule = format!("{{% rule machine %}}{body}.{comment}{{% endrule %}}");
            folder.write(
                "mine/rules.j2",
                format!("{rule}{others}{{% rule tables %}}{{{{ apply(node.child('machine')) }}}}{{% endrule %}}"),
            );
            let found = pipeline(&["run", PLAYER, "--emit", &folder.path("mine")]);
            (found.code, found.stdout, found.stderr.lines().take(2).collect::<String>())
        });
        assert_eq!(straight, templated, "{body:?}");
        codes.insert(straight.0);
    }
    assert_eq!(codes, BTreeSet::from([0, 2]));
}

#[test]
fn a_filters_faults_are_named_as_its_own() {
    assert_eq!(pipeline(&["run", PLAYER, "--filter", "cat"]).exits(0), pipeline(&["run", PLAYER]).exits(0));
    assert_contains(
        &pipeline(&["run", PLAYER, "--filter", "sed s/state/stat/"]).refused(),
        "the filter `sed s/state/stat/` wrote invalid IR",
    );
    assert_contains(&pipeline(&["run", PLAYER, "--filter", "exit 7"]).refused(), "the filter `exit 7` failed");
}

#[test]
fn names_that_mean_something_to_a_target_stay_names() {
    let design = "Machine init\nstate \\ event,timeout,\"*/ \"\"\\u000a %d\",end\nnever,class → accept,\"-- E → linux\",/\naccept,/,/,→ never\nlinux,/,/,×\n\n\
        Properties\n,never,accept\nself,in,\"in, a-b\"\nfailed,0,0\nchosen step,U,U\nString,x-1,mod\n";
    let folder = Folder::new();
    let path = folder.write("a b/設計 $x.csv", design);
    for engine in ENGINES {
        assert_contains(
            &pipeline(&["check", &path, "--engine", engine]).exits(1),
            "violated (property): String = mod in accept",
        );
    }
    pipeline(&["run", &path, "--emit", "java", "-o", &folder.path("java")]).exits(0);
    run(Command::new("javac").args(["-encoding", "UTF-8"]).args(entries(&folder.path("java")))).exits(0);
    let diagram = folder.write("a.dot", pipeline(&["run", &path, "--emit", "dot"]).exits(0));
    assert_contains(&run(Command::new("dot").args(["-Tplain", &diagram])).exits(0), "%d");
}

fn words_after<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).flat_map(move |rest| rest.split(end).next().unwrap().split_whitespace())
}

/// An element with no rule must be printed by its parent's rule, or be lowered before the back end runs.
#[test]
fn each_stylesheet_has_a_rule_for_each_element_of_its_dialect() {
    let lowered = "note initial inbox enqueue dequeue inbox-head inbox-length await";
    for (back_end, dialect, exempt) in [
        ("promela", "model", format!("{lowered} justice constraint")),
        ("nusmv", "model", format!("{lowered} enumeration procedure branch sequence invoke warn epilogue step-table")),
        ("java-model", "model", format!("{lowered} definition justice constraint warn epilogue step-table")),
        ("table", "tables", "state event initial".to_owned()),
    ] {
        let text: String = entries(&format!("stylesheets/{back_end}"))
            .iter()
            .map(|path| std::fs::read_to_string(path).unwrap())
            .collect();
        let rules: BTreeSet<&str> = words_after(&text, "{% rule ", "%}").chain(exempt.split(' ')).collect();
        let vocabulary = std::fs::read_to_string(root().join(format!("grammar/ir/{dialect}.vocab"))).unwrap();
        let missing: Vec<&str> = vocabulary
            .lines()
            .filter_map(|line| line.strip_prefix("element ")?.split(' ').next())
            .filter(|name| !rules.contains(name))
            .collect();
        assert_eq!(missing, [""; 0], "{back_end}");
    }
}

/// Each file, run as its first lines say, with no help from `check`.
#[test]
fn emitted_models_stand_alone() {
    let folder = Folder::new();
    for (design, is_sound) in [("guards.ja.md", true), ("cd-player.ja.md", false), ("philosophers.md", false)] {
        let emit = |back_end: &str, name: &str| {
            pipeline(&["run", &format!("corpus/tables/{design}"), "--emit", back_end, "-o", &folder.path(name)])
                .exits(0)
        };
        emit("promela", "a.pml");
        emit("nusmv", "a.smv");
        let script = "spin -a a.pml && gcc -w -DSAFETY -o pan pan.c && ./pan";
        assert_contains(
            &run(Command::new("sh").args(["-c", script]).current_dir(folder.path(""))).exits(0),
            if is_sound { "errors: 0" } else { "errors: 1" },
        );
        let verdicts = run(Command::new(root().join("tests/tools/nusmv")).arg(folder.path("a.smv"))).exits(0);
        assert_eq!((verdicts.contains(" is true"), verdicts.contains(" is false")), (true, !is_sound), "{design}");
    }
}
