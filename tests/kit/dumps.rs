//! A dump is complete and valid, and those of earlier releases still open.

use std::process::Command;

use crate::common::{Folder, assert_contains, entries, pipeline, run};

#[test]
fn slow_going_on_from_any_dump_gives_the_same_bytes() {
    let inputs = [
        "corpus/tables/bluray.md",
        "corpus/tables/cd-player.ja.xlsx",
        "corpus/tables/faults.md",
        "corpus/asm/itron-rv32.S",
    ];
    let passes = ["to-model", "insert-range-checks", "lower-inboxes"];
    for (input, back_end) in
        inputs.into_iter().flat_map(|input| ["promela", "nusmv", "java", "xml"].map(|back_end| (input, back_end)))
    {
        let (folder, level) = (Folder::new(), ["--level", "logic"]);
        let finish = |from: &str, done: usize, more: &[&str]| {
            let left = passes.iter().skip(done).flat_map(|pass| ["--pass", pass]);
            pipeline(
                &["run", from, "--emit", back_end]
                    .into_iter()
                    .chain(level)
                    .chain(left)
                    .chain(more.iter().copied())
                    .collect::<Vec<_>>(),
            )
            .exits(0)
        };
        let whole = finish(input, 0, &["--dump-after", "all", "--dump-dir", &folder.path("dumps")]);
        let schema = folder.write("ir.dtd", pipeline(&["schema"]).exits(0));
        for (done, dump) in entries(&folder.path("dumps")).iter().enumerate() {
            assert!(finish(dump.to_str().unwrap(), done, &[]) == whole, "{input} to {back_end} from {dump:?}");
            run(Command::new("xmllint").args(["--noout", "--huge", "--dtdvalid", &schema]).arg(dump)).exits(0);
        }
    }
}

#[test]
fn a_check_of_a_dump_points_at_the_source() {
    let (folder, source) = (Folder::new(), "corpus/tables/cd-player.ja.xlsx");
    let dump = folder.write("model.xml", pipeline(&["run", source, "--pass", "to-model"]).exits(0));
    assert_eq!(
        pipeline(&["check", &dump, "--format", "json"]).exits(1),
        pipeline(&["check", source, "--format", "json"]).exits(1)
    );
}

#[test]
fn what_version_1_wrote_still_works() {
    let old = |name: &str| format!("tests/kit/version-1/{name}");
    for dump in ["tables.xml", "model.xml"] {
        assert_contains(&pipeline(&["check", &old(dump)]).exits(1), "violated (stuck): worker is never stuck");
    }
    assert_contains(&pipeline(&["check", &old("assembly.xml")]).exits(0), "holds");
    assert_contains(&pipeline(&["check", &old("port.S"), "--tags", &old("port.tags")]).exits(0), "holds");
    assert_contains(&pipeline(&["run", &old("java.xml"), "--emit", "java"]).exits(0), "//@ requires");
    assert_contains(&pipeline(&["run", &old("code.xml"), "--emit", "asm-rv32"]).exits(0), "ret");
    assert_contains(
        &pipeline(&["run", &old("shaped-model.xml"), "--emit", "promela"]).exits(0),
        "active proctype p_worker()",
    );
    assert_eq!(
        pipeline(&["run", &old("tables.xml"), "--emit", &old("back-end")]).exits(0),
        "p_worker: 4 steps at 5:1\np_clock: 2 steps at 11:1\n"
    );
}

#[test]
fn bad_dumps_are_refused() {
    let (folder, nested) = (Folder::new(), "<unary-expr op=\"!\">".repeat(20_000));
    for (text, cause) in [
        ("<ir version=\"2\"/>".to_owned(), "this dump has version 2"),
        ("<ir version=\"1\"><tabels/></ir>".to_owned(), "did you mean `tables`?"),
        ("<ir version=\"1\"><tables/></ir>".to_owned(), "name"),
        ("<ir version=\"1\"/><ir version=\"1\"/>".to_owned(), "root"),
        ("<!DOCTYPE ir [<!ENTITY a \"aaaa\">]><ir version=\"1\"/>".to_owned(), "entit"),
        (format!("<ir version=\"1\">{nested}"), "limit of 10000"),
    ] {
        assert_contains(&pipeline(&["run", &folder.write("bad.xml", text)]).refused(), cause);
    }
}

#[test]
fn the_tree_has_expressions_inline_and_a_diff_only_what_changed() {
    let folder = Folder::new();
    let source =
        folder.write("A.java", "class A { static int f(int[] a) { return -(a[0] + 1) * g(a.length, \"x\"); } }");
    let tree = pipeline(&["run", &source, "--emit", "tree"]).exits(0);
    assert_contains(&tree, "method f +static  @1:11");
    assert_contains(&tree, "return: -(a[0] + 1) * g(a.length, \"x\")");
    let changed = |filter: &str| {
        pipeline(&["run", &source, "--filter", filter, "--dump-after", "filter", "--dump-as", "diff"]).stderr
    };
    assert_eq!(changed("cat"), "--- before filter\n+++ after filter\n");
    let lines = changed("sed 's/message=\"g\"/message=\"h\"/'");
    assert_eq!(lines.lines().skip(2).filter(|line| line.starts_with(['+', '-'])).count(), 2, "{lines}");
    for dump in entries("tests/kit/version-1").iter().filter(|path| path.extension().is_some_and(|it| it == "xml")) {
        let tree = pipeline(&["run", dump.to_str().unwrap(), "--emit", "tree"]).exits(0);
        assert!(tree.lines().count() > 20 && tree.len() < std::fs::read(dump).unwrap().len(), "{dump:?}");
    }
}
