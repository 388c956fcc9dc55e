//! The logic level: the paper's checks on every engine, faulty copies, scenarios and the listing.

use crate::board::Cpu;
use crate::common::{ENGINES, Folder, assert_contains, pipeline};
use crate::support::{CORTEX_M, RV32, Report, changed, check, check_text, read};

fn logic(text: &str, engine: &str) -> Report {
    check_text(text, &["--level", "logic", "--engine", engine])
}

#[test]
fn slow_the_dispatchers_hold_on_every_engine() {
    for path in [RV32, CORTEX_M] {
        for engine in ENGINES {
            let report = check(&[path, "--level", "logic", "--engine", engine]);
            report.assert_holds();
            for name in ["idle is reachable", "no dispatch request is missed", "idle lets interrupts in"] {
                assert_eq!(report.named(name)["verdict"], "holds", "{path} {engine} {name}");
            }
        }
    }
}

#[test]
fn gnu_as_takes_the_dispatchers_with_their_tags() {
    assert!(Cpu::Rv32.assembled(&[RV32]).len() > 150);
    assert!(Cpu::CortexM.assembled(&[CORTEX_M]).len() > 50);
}

#[test]
fn an_unreachable_label_is_caught() {
    let rv32 = changed(&read(RV32), "    beqz    t0, no_task\n", "    beqz    t0, dispatcher\n");
    let cortex_m = changed(&read(CORTEX_M), "cbz     r1, idle", "cbz     r1, dispatcher");
    for text in [rv32, cortex_m] {
        logic(&text, "embedded").assert_violates("reach", "idle is reachable");
    }
}

#[test]
fn an_idle_loop_that_never_unmasks_is_caught() {
    let rv32 = changed(&read(RV32), "    csrsi   mstatus, MSTATUS_MIE\n    csrci", "    csrci");
    let cortex_m = changed(&read(CORTEX_M), "before it\n    cpsie   i\n", "before it\n");
    for text in [rv32, cortex_m] {
        let report = logic(&text, "embedded");
        report.assert_violates("stuck", "no deadlock");
        let result = report.named("idle lets interrupts in");
        let cycle = &result["trace"].as_array().unwrap()[result["loop"].as_u64().unwrap() as usize..];
        assert!(cycle.iter().any(|step| step["text"] == "wfi"), "{result}");
    }
}

#[test]
fn wfi_ends_only_for_an_interrupt_that_nothing_but_primask_holds_back() {
    let idle = |before: &str, sleep: &str, tag: &str| {
        let wait = format!("{before}; {sleep}; cpsie f; movs r0, #0; msr basepri, r0");
        logic(&(changed(&read(CORTEX_M), "    wfi ", &format!("    {wait} ")) + tag), "embedded")
    };
    let basepri = "movs r0, #0x40; msr basepri, r0";
    idle("cpsid f", "wfi", "").assert_violates("stuck", "no deadlock");
    idle(basepri, "wfi", "").assert_violates("stuck", "no deadlock");
    let urgent = idle(basepri, "wfi", "##entry interrupt_entry interrupt priority 32\n");
    assert_eq!(urgent.named("no deadlock")["verdict"], "holds");
    assert_contains(&idle(basepri, "wfe", "").0["warnings"].to_string(), "only if SCR.SEVONPEND is set");
    assert!(!idle("cpsie i", "wfe", "").0["warnings"].to_string().contains("SEVONPEND"));
}

#[test]
fn slow_a_missed_dispatch_request_is_caught_on_every_engine() {
    let rv32 = changed(&read(RV32), "    beqz    t0, leave_interrupt\n", "    j       leave_interrupt\n");
    let cortex_m = changed(&read(CORTEX_M), "cbz     r0, 1f", "b       1f");
    for text in [rv32, cortex_m] {
        for engine in ENGINES {
            let report = logic(&text, engine);
            let result = report.named("no dispatch request is missed");
            assert_eq!(result["verdict"], "violated", "{engine}");
            let is_missed = |step: &serde_json::Value| {
                step["values"]["asm_line"] == "0" && step["values"]["runtsk"] != step["values"]["schedtsk"]
            };
            assert!(result["trace"].as_array().unwrap().iter().any(is_missed), "{engine}");
        }
    }
}

#[test]
fn liveness_needs_the_scenario_that_tasks_cannot_exit_for_ever() {
    for (path, name) in [(RV32, "tasks do not start for ever"), (CORTEX_M, "tasks do not exit for ever")] {
        let report = logic(&changed(&read(path), "##scenario at most 1 of exit\n", ""), "embedded");
        assert_eq!(report.summary(), format!("violated ltl: {name}: \n"));
        assert!(report.named(name)["loop"].is_u64());
    }
}

#[test]
fn each_result_says_whether_it_carries_over_to_the_code() {
    let report = check(&[RV32, "--level", "logic"]);
    let reason = |name: &str| report.named(name)["reason"].as_str().unwrap().to_owned();
    assert_contains(&reason("no dispatch request is missed"), "if it holds, it carries over");
    assert_contains(&reason("idle is reachable"), "if it is unreachable, that carries over");
    assert_contains(&reason("AG EF at(dispatcher)"), "does not carry over");
    assert_contains(&reason("no deadlock"), "does not carry over");
}

#[test]
fn a_branch_follows_a_tagged_variable_and_goes_both_ways_on_any_other() {
    let text = "##cpu rv32\n##tasks 1\n##entry f call\n##extern tagged : 0..1 = 0\n##label a b c\n\
        f: lw t0, tagged\n bnez t0, a\n lw t0, other\n bnez t0, b\nc: ret\na: ret\nb: ret\n";
    assert_eq!(logic(text, "embedded").summary(), "violated reach: a is reachable: no run gets there\n");
}

#[test]
fn the_listing_numbers_lines_as_traces_do() {
    let listing = pipeline(&["run", RV32, "--emit", "listing"]).exits(0);
    let report = check(&[RV32, "--level", "logic"]);
    let trace = report.named("idle is reachable")["trace"].as_array().unwrap();
    let line = trace.last().unwrap()["values"]["asm_line"].as_str().unwrap();
    assert_contains(listing.lines().find(|row| row.split_whitespace().next() == Some(line)).unwrap(), "wfi");
}

#[test]
fn a_dump_of_either_dialect_checks_as_the_source_does() {
    let folder = Folder::new();
    let direct = check(&[CORTEX_M, "--level", "logic"]);
    for passes in [&[][..], &["--pass", "to-model"]] {
        let dump =
            folder.write("dump.xml", pipeline(&[&["run", CORTEX_M, "--level", "logic"], passes].concat()).exits(0));
        assert_eq!(check(&[&dump]).0, direct.0);
    }
}

#[test]
fn java_comes_out_of_the_same_model() {
    let folder = Folder::new();
    pipeline(&["run", CORTEX_M, "--level", "logic", "--emit", "java", "-o", &folder.path("java")]).exits(0);
    let sources = walkdir::WalkDir::new(folder.path("java"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file());
    crate::common::run(std::process::Command::new("javac").args(["-d", &folder.path("classes")]).args(sources))
        .exits(0);
}

#[test]
fn abstract_leaves_no_register() {
    let model = pipeline(&["run", RV32, "--level", "register", "--pass", "abstract"]).exits(0);
    let folder = Folder::new();
    let registers = pipeline(&["run", RV32, "--level", "register", "--pass", "to-model"]).exits(0);
    assert_contains(&registers, r#"<variable name="sp""#);
    assert_eq!(pipeline(&["run", &folder.write("registers.xml", registers), "--pass", "abstract"]).exits(0), model);
    assert_contains(&model, r#"name="asm_line""#);
    assert!(!model.contains(r#"name="sp""#));
    check(&[&Folder::new().write("dump.xml", model)]).assert_holds();
}
