//! Attributes and elements that begin with `x-` pass through every pass.

use crate::common::{Folder, assert_contains, pipeline};

/// The dump of `input`, with a numbered attribute on each element and a numbered element before some.
fn marked(input: &str) -> (String, usize) {
    let dump = pipeline(&["run", input]).exits(0);
    let mark = |(number, line): (usize, &str)| {
        let tag = line.trim_start();
        if number == 0 || tag.starts_with("</") {
            return format!("{line}\n");
        }
        let (name, rest) = tag.split_at(tag.find([' ', '/', '>']).unwrap());
        let before = if number % 7 == 2 { format!("<x-note>[e{number}] <b>&amp;</b></x-note>") } else { String::new() };
        format!("{before}{name} x-id=\"[a{number}]\"{rest}\n")
    };
    (dump.lines().enumerate().map(mark).collect(), dump.lines().count())
}

#[test]
fn no_pass_loses_one_and_none_changes_a_result() {
    let model: &[&str] =
        &["to-model", "insert-range-checks", "lower-inboxes", "abstract", "hoist-guards", "shape-promela"];
    let cases: [(&str, &[&str], &str); 5] = [
        ("corpus/tables/vending-machine.md", model, "promela"),
        ("corpus/tables/philosophers.md", &["to-model", "flatten-arrays", "inline-procedures", "shape-nusmv"], "nusmv"),
        ("corpus/asm/faults/one-fault.S", &[], "listing"),
        ("corpus/java/proofs/Search.java", &["resolve", "assertions-to-checks", "parenthesize"], "java"),
        ("corpus/java/summation/Sum.java", &["resolve", "label-loops", "extract-loops"], "java"),
    ];
    let folder = Folder::new();
    for (input, passes, back_end) in cases {
        let (text, count) = marked(input);
        let dump = folder.write("a.xml", &text);
        let flags: Vec<&str> = passes.iter().flat_map(|pass| ["--pass", pass]).collect();
        let after = pipeline(&[&["run", &dump, "--filter", "cat"][..], &flags].concat()).exits(0);
        for mark in (0..count).flat_map(|number| [format!("[a{number}]"), format!("[e{number}] <b>&amp;</b>")]) {
            assert_eq!(after.contains(&mark), text.contains(&mark), "{input}: {mark}");
        }
        assert!(pipeline(&["run", &folder.write("b.xml", &after)]).exits(0) == after, "{input}");
        let print = |from: &str| pipeline(&[&["run", from, "--emit", back_end][..], &flags].concat()).exits(0);
        assert!(print(&dump) == print(input), "{input}");
    }
}

#[test]
fn a_step_gets_those_of_its_cell_and_a_template_sees_them() {
    let folder = Folder::new();
    let filter = r#"sed '/<cell state="Empty" event="insert"/s|>$| x-req="R1"><x-why by="me">safety</x-why>|'"#;
    let template = "{% for step in ir.descendants('step') if step.attrs.x_req %}{% set why = step.child('x-why') %}\
        {{ step.attrs.event }} {{ step.attrs.x_req }} {{ why.attrs.by }} {{ why.text }};{% endfor %}";
    let flags = ["--filter", filter, "--pass", "to-model", "--emit", &folder.write("a.txt.j2", template)];
    assert_eq!(
        pipeline(&[&["run", "corpus/tables/cd-player.md"][..], &flags].concat()).exits(0),
        "insert R1 me safety;"
    );
}

#[test]
fn a_bad_one_is_refused_at_its_place() {
    let folder = Folder::new();
    for (inside, cause) in [
        ("<x-a><p:b/></x-a>".to_owned(), "stand alone"),
        ("<x-a>".repeat(5000) + &"</x-a>".repeat(5000), "limit of 100"),
        ("<x-a/>\n<tables name=\"t\" owner=\"me\"/>".to_owned(), "must begin with `x-`"),
        ("<x-a><b/></x-a>\n<tables name=\"t\"><x-b/>\n<state/></tables>".to_owned(), "a.xml:3:1"),
    ] {
        let dump = folder.write("a.xml", format!("<ir version=\"1\">{inside}</ir>"));
        assert_contains(&pipeline(&["run", &dump]).refused(), cause);
    }
}
