//! What cannot be read with certainty gets a message with its cell and its cause.

use crate::common::{Folder, assert_contains, pipeline};

const MACHINE: &str = "## Machine m\n|state \\ event|go|\n|-|-|\n|Idle|Start → Busy|\n|Busy|→ Idle|\n\n";

#[track_caller]
fn refusal(name: &str, text: impl AsRef<[u8]>) -> String {
    let found = pipeline(&["check", &Folder::new().write(name, &text)]);
    assert_eq!(found.code, 2, "{}", String::from_utf8_lossy(text.as_ref()));
    found.stderr
}

#[test]
fn all_errors_of_a_file_come_in_one_run() {
    let text = "## Machine m\n|state \\ event|go|halt|\n|-|-|-|\n|Idle|Strat → Busy|[Redy] Start|\n|Busy|→ Idel|[n >] Start|\n\n\
        ## Actions\n|name|pre|effect|\n|-|-|-|\n|Start|mode = onn|n ← 1; P(n)|\n\n## Conditions\n|name|test|\n|-|-|\n|Ready|n = 0|\n\n\
        ## Variables\n|name|values|initial|\n|-|-|-|\n|n|0..1|0|\n|mode|on, off|on|\n|k|0..1|2|\n";
    let errors = refusal("a.md", text);
    for part in [
        "a.md:4:7",
        "no action or state `Strat`",
        "did you mean `Start`?",
        "a.md:5:7",
        "did you mean `Idle`?",
        "`n >` is incomplete",
        "did you mean `Ready`?",
        "`mode` has no value `onn`",
        "must come first",
        "`k` must start with one of its values",
    ] {
        assert_contains(&errors, part);
    }
}

#[test]
fn each_fault_is_named() {
    let with = |table: &str| format!("{MACHINE}{table}");
    for (name, text, cause) in [
        ("a.csv", ",a,b\nc,/,/\nd,/,×\n".to_owned(), "not clear which header"),
        ("a.csv", "state \\ event,go\nA,\"→ A\n".to_owned(), "never closed"),
        ("a.csv", "state \\ event,go\nA,Beep, Flash → A\n".to_owned(), "under no header"),
        ("a.csv", "state \\ event,go,go\nA,/,/\n".to_owned(), "in this header twice"),
        ("a.csv", "state \\ event,go\nA,→ S9\n".to_owned(), "no state `S9`"),
        ("a.csv", "state \\ event,go\nWait Play,→ Wait Pley\n".to_owned(), "did you mean `Wait Play`?"),
        ("a.csv", "state \\ event,go\nA,[ready] → A\n".to_owned(), "no condition, state or variable `ready`"),
        ("a.csv", "state \\ event,go\nA,#REF!\n".to_owned(), "gives #REF!"),
        ("a.csv", "state \\ event,go\nA,\"×\n→ A\"\n".to_owned(), "says both"),
        ("a.csv", "event \\ state,On,Off\nexit,Off,/\n".to_owned(), "give it another name"),
        ("a.csv", String::new(), "no state table"),
        ("a.xlsx", "not a workbook".to_owned(), "cannot read this workbook"),
        ("a.md", MACHINE.replace("|Busy|", "\n|Busy|"), "does not take them as one"),
        ("a.md", with("## Checks\n|name|formula|\n|-|-|\n|c|Idle || Busy|\n"), "more cells than"),
        ("a.md", with("## Checks\n|name|formula|\n|-|-|\n|c|AG <> Idle|\n"), "mixes LTL"),
        ("a.md", with("## Checks\n|name|formula|expect|\n|-|-|-|\n|c|reach Idle|maybe|\n"), "`holds` or `fails`"),
        ("a.md", with("## Actions\n|name|precondtion|effect|\n|-|-|-|\n|Start|false||\n"), "misspelled"),
        ("a.md", with("## Actions\n|name|effect|\n|-|-|\n|Start|send m.og|\n"), "`m` has no event `og`"),
        ("a.md", with("## Actions\n|name|effect|\n|-|-|\n|Start|x ← 1|\n"), "no variable `x`"),
        ("a.md", with("## Events\n|name|condition|\n|-|-|\n|goo|true|\n"), "did you mean `go`?"),
        ("a.md", with("## Properties\n||Idle|Busy|\n|-|-|-|\n|x|a, b|a|\n"), "no single initial value"),
        ("a.md", with("## Properties\n||Idle|Bussy|\n|-|-|-|\n|x|a|a|\n"), "no state `Bussy`"),
        ("a.md", with("## Conditions\n|name|test|\n|-|-|\n|C|C and C|\n"), "uses itself"),
        (
            "a.md",
            with("## Actions\n|name|effect|\n|-|-|\n|Start||\n|Idle||\n").replace("→ Idle", "Idle"),
            "both a state and an action",
        ),
        ("a.md", with(MACHINE), "a second machine is named `m`"),
        ("a.md", MACHINE.replace("Machine m", "Machine m × 9999"), "limit of 250"),
    ] {
        assert_contains(&refusal(name, &text), cause);
    }
}

#[test]
fn what_is_passed_over_gets_a_warning() {
    for (table, warning) in [
        ("## Propertys\n||Idle|Busy|\n|-|-|-|\n|x|a|b|\n", "give it the title `Properties`"),
        ("## Invariants\n||Idle|Busy|\n|-|-|-|\n|x|a|b|\n", "give it the title `Properties`"),
        ("## Requirements\n|name|formula|expect|\n|-|-|-|\n|c|false|holds|\n", "give it the title `Checks`"),
        ("## Actions\n|name|effect|must|\n|-|-|-|\n|Start||false|\n", "the column `must` is passed over"),
    ] {
        let folder = Folder::new();
        assert_contains(
            &pipeline(&["check", &folder.write("a.md", format!("{MACHINE}{table}")), "--strict"]).exits(1),
            warning,
        );
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String = (0..40).map(|level| format!("|C{level}|C{0} or C{0}|\n", level + 1)).collect();
    assert_contains(
        &refusal("a.md", format!("{MACHINE}## Conditions\n|name|test|\n|-|-|\n{doubling}|C40|true|\n")),
        "past the limit",
    );
    assert_contains(
        &refusal("a.md", MACHINE.replace("Start", &format!("[{}true]", "(".repeat(9000)))),
        "limit of 5000",
    );
    assert_contains(
        &refusal("a.csv", format!("a{}\n{}", ",a".repeat(5000), "b,b\n".repeat(5000))),
        "limit of 4000000 cells",
    );

    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive
        .start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default().compression_level(Some(1)))
        .unwrap();
    (0..300).for_each(|_| std::io::Write::write_all(&mut archive, &vec![b' '; 1 << 20]).unwrap());
    assert_contains(&refusal("a.xlsx", archive.finish().unwrap().into_inner()), "limit of 256 MiB");

    let row = |rows: u32, gap: u32, columns: u32| {
        format!(
            "<table:table-row table:number-rows-repeated='{rows}'><table:table-cell table:number-columns-repeated='{gap}'/>\
            <table:table-cell office:value-type='string' table:number-columns-repeated='{columns}'><text:p>x</text:p>\
            </table:table-cell></table:table-row>"
        )
    };
    for rows in [row(9000, 1, 9000), row(9000, 9000, 1)] {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        archive.start_file("content.xml", zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, format!("<table:table>{rows}</table:table>").as_bytes()).unwrap();
        assert_contains(&refusal("a.ods", archive.finish().unwrap().into_inner()), "limit of 256 MiB");
    }
}

#[test]
fn the_first_thousand_errors_are_shown() {
    let rows: String = (0..1200).map(|state| format!("S{state},→ T{state}\n")).collect();
    let messages = refusal("a.csv", format!("state \\ event,go\n{rows}"));
    assert_eq!(messages.matches("there is no state").count(), 1000);
    assert_contains(&messages, "and more; the first 1000 are shown");
}

#[test]
fn damaged_files_never_cause_a_panic() {
    let mut rng = fastrand::Rng::with_seed(7);
    let folder = Folder::new();
    let pieces =
        ["|", "\n", "[", "]", "→", "×", "/", ",", "\"", "(", "<br>", "## ", "あ", "-", "0", " ", "entry", "self", "\\"];
    for round in 0..150 {
        let mut text: Vec<char> = crate::random::design(round, round % 2 == 0).chars().collect();
        for _ in 0..rng.usize(1..5) {
            let at = rng.usize(..text.len() - 8);
            text.splice(at..at + rng.usize(..8), pieces[rng.usize(..pieces.len())].chars());
        }
        let text = text.into_iter().collect::<String>();
        let name = if round % 3 == 0 { "a.csv" } else { "a.md" };
        let text = if name == "a.csv" { text.replace("\n|", "\n").replace('|', "\t").replace("## ", "") } else { text };
        let found = pipeline(&["check", &folder.write(name, &text), "--max-states", "2000"]);
        assert!((0..=3).contains(&found.code), "{}\n{text}", found.stderr);
    }
}
