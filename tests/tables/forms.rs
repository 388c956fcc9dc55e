//! A table as teams really write it gives the same design as its clean twin.

use rust_xlsxwriter::{Format, Formula, Workbook};

use crate::common::{Folder, assert_contains, entries, pipeline};

const CLEAN: &str = "\
| state \\ event | coin | push | power cut |
|---|---|---|---|
| Locked | Unlock → Wide Open | / | → Dead |
| Wide Open | Thank | Lock, Count → Locked | → Dead |
| Dead | × | × | → Locked |
";

/// The design as it was understood. Reading it must raise no warning.
#[track_caller]
fn understood(path: &str, flags: &[&str]) -> String {
    let report = pipeline(&[&["check", path, "--format", "json"], flags].concat()).json();
    assert_eq!(report["warnings"].to_string(), "[]", "{path}");
    pipeline(&[&["run", path, "--emit", "table"], flags].concat()).exits(0)
}

#[track_caller]
fn same(name: &str, contents: impl AsRef<[u8]>, flags: &[&str]) {
    let folder = Folder::new();
    assert_eq!(
        understood(&folder.write(name, contents), flags),
        understood(&folder.write("clean.md", CLEAN), &[]),
        "{name}"
    );
}

const CSV: &str = "state \\ event,coin,push,power cut\nLocked,Unlock → Wide Open,/,→ Dead\nWide Open,Thank,\"Lock, Count → Locked\",→ Dead\nDead,×,×,→ Locked\n";

#[test]
fn delimiters_and_encodings() {
    let with = |delimiter: &str| {
        CSV.replace("\"Lock, Count → Locked\"", "@").replace(',', delimiter).replace('@', "Lock, Count → Locked")
    };
    same("comma.csv", CSV, &[]);
    same("semicolon.csv", with(";"), &[]);
    same("tab.tsv", with("\t"), &[]);
    same("hint.csv", format!("sep=;\n{}", with(";")), &[]);
    same("windows.csv", format!("\u{FEFF}{}", CSV.replace('\n', "\r\n")), &[]);
    same("fenced.csv", format!("```\n{CSV}```\n"), &[]);
    same("mac.csv", CSV.replace('\n', "\r"), &[]);
    same(
        "utf-16.csv",
        format!("\u{FEFF}{}", with("\t")).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
        &[],
    );
    let japanese = encoding_rs::SHIFT_JIS.encode(CSV).0;
    same("shift-jis.csv", &japanese, &["--encoding", "shift_jis"]);
    assert_contains(&pipeline(&["check", &Folder::new().write("a.csv", &japanese)]).refused(), "--encoding");
}

#[test]
fn titles_offsets_and_notes() {
    let shifted: String = CSV.lines().map(|line| format!(",,{line},,\n")).collect();
    same(
        "titled.csv",
        format!(
            "Turnstile design,,,\nAuthor:,The gate team\nRevision,3\n\n{CSV}\nNote: / means that nothing happens.\n×,cannot happen\n"
        ),
        &[],
    );
    same("shifted.csv", format!("\n\n,,State table\n\n{shifted}\n,,※ reviewed\n"), &[]);
    same("spaced.csv", CSV.replace('\n', "\n\n"), &[]);
    same(
        "prose.md",
        format!("# Turnstile\n\n| Revision | Date |\n|---|---|\n| 1 | May |\n\nSome prose.\n\n{CLEAN}\nMore prose.\n"),
        &[],
    );
    same("remarks.csv", CSV.replace('\n', ",see 4.2\n").replacen("see 4.2", "Notes", 1), &[]);
}

#[test]
fn orientation_from_corner_captions_or_cells() {
    let across = "Locked,Wide Open,Dead\ncoin,Unlock → Wide Open,Thank,×\npush,/,Lock; Count → Locked,×\npower cut,→ Dead,→ Dead,→ Locked\n";
    for corner in ["event \\ state", "イベント＼状態", "Event/State", "", "State", "Turnstile"] {
        same("across.csv", format!("{corner},{across}"), &[]);
    }
    same("captions.csv", ",,状態,,\n,,Locked,Wide Open,Dead\nイベント,coin,Unlock → Wide Open,Thank,×\n,push,/,Lock Count Locked,×\n,power cut,Dead,Dead,Locked\n".replace("Lock Count", "Lock、Count"), &[]);
}

#[test]
fn spellings_of_cells() {
    same(
        "arrows.csv",
        ",coin,push,power cut\nLocked,Unlock -> Wide Open,／,#>dead\nWide Open,Thank,\"Lock\nCount\n=> LOCKED\",⇒Ｄｅａｄ\nDead,x,✕,  goto Locked \n",
        &[],
    );
    same(
        "orders.csv",
        ",coin,push,power cut\nLocked,Wide  Open Unlock,/,- / Dead\nWide Open,Thank / -,\"Lock, Count/Locked\",Dead\nDead,X,× (no power),Locked\n",
        &[],
    );
    same(
        "rows.csv",
        ",coin,push,power cut\nLocked,Wide Open,/,Dead\n,Unlock,,\nWide Open,-,Locked,Dead\n,Thank,\"Lock, Count\",―\nDead,×,×,Locked\n",
        &[],
    );
    for dash in ["---", "（―）", "", "ー"] {
        same("dashes.csv", CSV.replace(",/,", &format!(",{dash},")), &["--blank", "ignore"]);
    }
    same("blank.csv", CSV.replace('×', ""), &["--blank", "impossible"]);
    same(
        "marked-up.md",
        CLEAN
            .replace("Unlock →", "`Unlock` &rarr;")
            .replace("| Locked |", "| **Locked** |")
            .replace("Lock, Count", "Lock<BR/>Count<br>"),
        &[],
    );
}

#[test]
fn headers_with_ids_numbers_and_groups() {
    same(
        "ids.csv",
        ",,Customer,,Mains\n,,E1,E2,E3\n,,coin,push,power cut\nS01,Locked,Unlock →S02,/,→S03\nS02,Wide Open,Thank,\"Lock, Count → Locked\",→ s03\nS03,Dead,×,×,S01\n",
        &[],
    );
    same(
        "numbers.csv",
        "State,No.,coin,push,power cut\nLocked,1,Unlock/2,/,3\nWide Open,2,Thank,\"Lock, Count/1\",→3\nDead,3,×,×,-/1\n",
        &[],
    );
    same(
        "joined.csv",
        ",E1: coin,E2: push,E3: power cut\nS1 Locked,Unlock → S2,/,→ Dead\nS2 Wide Open,Thank,\"Lock, Count → S1 Locked\",→S3\nS3 Dead,×,×,→S1\n",
        &[],
    );
}

#[test]
fn lists_and_state_by_next_state() {
    let list = "state,event,guard,action,next\nLocked,coin,,Unlock,Wide Open\n,push,,,\n,power cut,,,Dead\nWide Open,coin,,Thank,-\n\
        Wide Open,push,,\"Lock, Count\",Locked\nWide Open,power cut,,,Dead\nDead,coin,,×,\nDead,push,,,×\ndead,power cut,,,→ Locked\n";
    same("list.csv", list, &[]);
    let folder = Folder::new();
    let square = folder.write("square.csv", "状態＼次状態,A,B\nA,tick [A] / Beep,\"go, run / Start, Log\"\nB,go,\n");
    let twin = folder.write(
        "twin.csv",
        "state \\ event,tick,go,run\nA,[A] Beep → A,\"Start, Log → B\",\"Start, Log → B\"\nB,/,→ A,/\n",
    );
    assert_eq!(understood(&square, &[]), understood(&twin, &[]));
}

#[test]
fn a_list_may_have_a_row_for_any_state_and_a_guard_after_its_event() {
    let list = "From,Event,To\nA,go,B\nB,stop [B],A\nB,reset,B\n*,reset,A\n";
    assert_contains(
        &understood(&Folder::new().write("a.csv", list), &[]),
        "| A | → B | / | → A |\n| B | / | [B] → A | → B |",
    );
}

#[test]
fn events_may_be_named_like_captions() {
    for (text, rows) in [
        (
            "State,next,input,comment\nA,B,/,/\nB,/,A,→ B\n",
            "| next | input | comment |\n|---|---|---|---|\n| A | → B | / | / |",
        ),
        (",no,yes\nA,A,B\nB,A,B\n", "| no | yes |\n|---|---|---|\n| A | → A | → B |"),
        (",A,B\nno,A,A\nyes,B,B\n", "| no | yes |\n|---|---|---|\n| A | → A | → B |"),
    ] {
        assert_contains(&understood(&Folder::new().write("a.csv", text), &[]), rows);
    }
}

#[test]
fn prose_for_actions() {
    let folder = Folder::new();
    let path = folder.write(
        "prose.csv",
        ",go,halt\nStop,\"→ start the motor\nwait 3 s\n→ Run\",/\nRun,/,\"Stop the motor (gently, please)\n→Stop\"\n",
    );
    assert_contains(
        &understood(&path, &[]),
        "| Stop | start the motor, wait 3 s → Run | / |\n| Run | / | Stop the motor (gently, please) → Stop |",
    );
    let vague = pipeline(&[
        "check",
        &folder.write("vague.csv", "state \\ event,go\nA,if ready go to B else stay in C\nB,→ A\nC,Aへ遷移\n"),
    ])
    .exits(0);
    assert_contains(&vague, "this cell names `B` and `C`, so it may go to any of them");
    assert_contains(&vague, "3 states");
}

#[test]
fn a_workbook_with_a_cover_merged_cells_and_formulas() {
    let mut book = Workbook::new();
    let plain = Format::new();
    let cover = book.add_worksheet().set_name("Cover").unwrap();
    cover
        .write(1, 1, "Turnstile state table")
        .unwrap()
        .write_row(3, 1, ["Revision", "Date"])
        .unwrap()
        .write_row(4, 1, ["1", "May"])
        .unwrap();
    let sheet = book.add_worksheet().set_name("Design").unwrap();
    sheet.merge_range(1, 2, 1, 7, "Turnstile", &plain).unwrap().merge_range(3, 5, 3, 7, "event", &plain).unwrap();
    sheet
        .merge_range(4, 5, 4, 6, "Customer", &plain)
        .unwrap()
        .write(4, 7, "Mains")
        .unwrap()
        .write_row(5, 5, ["coin", "push", "power cut"])
        .unwrap();
    sheet
        .merge_range(6, 2, 9, 2, "state", &plain)
        .unwrap()
        .write_row(6, 4, ["Locked", "Unlock → Wide Open", "/"])
        .unwrap();
    sheet.merge_range(7, 4, 8, 4, "Wide Open", &plain).unwrap().merge_range(7, 5, 8, 5, "Thank", &plain).unwrap();
    sheet.write_column(7, 6, ["→1", "Lock\nCount"]).unwrap().merge_range(6, 7, 8, 7, "→ Dead", &plain).unwrap();
    sheet
        .write(9, 4, "Dead")
        .unwrap()
        .merge_range(9, 5, 9, 6, "×", &plain)
        .unwrap()
        .write(9, 7, Formula::new("=E7").set_result("Locked"))
        .unwrap();
    sheet
        .write(6, 3, 1)
        .unwrap()
        .write(7, 3, 2)
        .unwrap()
        .write(9, 3, 3)
        .unwrap()
        .write(12, 2, "Reviewed in May.")
        .unwrap();
    let sums = book.add_worksheet().set_name("Sums").unwrap();
    sums.write_row(0, 0, ["cells", "count"])
        .unwrap()
        .write(1, 0, "×")
        .unwrap()
        .write(1, 1, Formula::new("=1+1").set_result("2"))
        .unwrap();
    sums.write(1_000_000, 16_000, "stray").unwrap();
    let bytes = book.save_to_buffer().unwrap();
    let folder = Folder::new();

    folder.write("design/~$book.xlsx", "a lock file");
    folder.write("design/book.xlsx", bytes);
    assert_eq!(understood(&folder.path("design"), &[]), understood(&folder.write("clean.md", CLEAN), &[]));
}

#[test]
fn a_design_in_one_sheet_or_in_a_folder() {
    let machine = "state \\ event,insert,play,stop,eject\nEmpty,Load Start → Playing,/,/,/\nPlaying,×,/,Finish → Stopped,Unload → Empty\nStopped,×,Start → Playing,/,Unload → Empty\n";
    let properties = "state,disc,motor\nEmpty,absent,off\nPlaying,present,on\nStopped,present,off\n";
    let actions = "No.,Action,Pre,Effect,Notes\n1,Start,disc＝present　motor＝off,motor := on,spins up\n2,Finish,disc == present,motor <- off,\n,,motor = on,,\n3,Load,disc=absent,disc←present,\n4,Unload,disc=present,disc←absent,\n";
    let folder = Folder::new();
    let clean = understood("corpus/tables/cd-player.md", &[]);
    let stacked = format!("State table\n{machine}\nProperties\n{properties}Actions\n{actions}");
    assert_eq!(understood(&folder.write("stacked.csv", &stacked), &[]), clean);
    assert_eq!(understood(&folder.write("dated.csv", stacked.replace("Actions\n", "Actions,,,,May\n")), &[]), clean);
    let beside: String =
        machine.lines().zip(properties.lines()).map(|(left, right)| format!("{left},,{right}\n")).collect();
    assert_eq!(
        understood(
            &folder.write("beside.csv", format!("Transitions,,,,,,Properties\n{beside}\nActions\n{actions}")),
            &[]
        ),
        clean
    );
    for (name, text) in [
        ("01_transitions.csv", machine),
        ("フ\u{309A}ロハ\u{309A}ティ表.csv", properties),
        ("アクション表.csv", actions),
        ("README.md", "Prose.\n"),
    ] {
        folder.write(&format!("設計 1/{name}"), text);
    }
    assert_eq!(understood(&folder.path("設計 1"), &[]), clean);
}

#[test]
fn workbooks_of_other_programs() {
    for name in ["xls", "ods"] {
        assert_eq!(
            understood(&format!("tests/tables/player.{name}"), &[]),
            understood("corpus/tables/cd-player.ja.md", &[])
        );
    }
}

/// A model's dump, without its name and places.
fn model(path: &str) -> String {
    let dump = pipeline(&["run", path, "--pass", "to-model"]).exits(0);
    let bare = |line: &str| {
        [" at=", " source=", " sheet=", "/>"]
            .iter()
            .fold(line, |line, end| line.split(end).next().unwrap())
            .trim_end_matches('>')
            .to_owned()
    };
    dump.lines()
        .filter(|line| {
            !line.contains("<model ") && !line.contains("an empty cell") && !line.contains("the machine makes")
        })
        .map(bare)
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn the_printed_table_reads_back_the_same() {
    let folder = Folder::new();
    let odd = "## Machine a b\n|state \\ event|x \\| y|<b>|\n|-|-|-|\n|A*|[and \\|\\| -n = 1] → not|`1 s`|\n|not (wait)|[else] ×|→ A*|\n\n## Variables\n|name|values|initial|\n|-|-|-|\n|and|true, false|true|\n|n|-1..1|0|\n".replace("[and ", "[\"and\" ");
    let random = (0..12).map(|seed| crate::random::design(seed, seed % 2 == 0)).chain([odd]);
    let written = random.enumerate().map(|(number, text)| folder.write(&format!("{number}.md"), text));
    for path in entries("corpus/tables").iter().map(|path| path.to_str().unwrap().to_owned()).chain(written) {
        let printed = pipeline(&["run", &path, "--emit", "table"]).exits(0);
        let again = folder.write("again.md", &printed);
        assert_eq!(pipeline(&["run", &again, "--emit", "table"]).exits(0), printed, "{path}");
        assert_eq!(model(&again), model(&path), "{path}");
    }
}

#[test]
fn both_starters_hold_and_are_never_written_over() {
    let folder = Folder::new();
    let [book, markdown] = ["a.xlsx", "a.md"].map(|name| folder.path(name));
    for path in [&book, &markdown] {
        pipeline(&["new", path]).exits(0);
        pipeline(&["check", path, "--strict"]).exits(0);
        assert_contains(&pipeline(&["new", path]).refused(), "exists already");
    }
    assert_eq!(understood(&book, &[]), understood(&markdown, &[]));
}
