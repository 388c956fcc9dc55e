//! What users do with the C and the tests.

use crate::board;
use crate::common::{assert_contains, root};
use crate::design::large_table;
use crate::support::{Design, table};

fn from_corpus(name: &str) -> Design {
    Design::new(name, &std::fs::read_to_string(root().join("corpus/tables").join(name)).unwrap())
}

fn edit(design: &Design, file: &str, old: &str, new: &str) {
    let text = std::fs::read_to_string(design.folder.path(file)).unwrap();
    assert_contains(&text, old);
    design.folder.write(file, text.replacen(old, new, 1));
}

fn with_tests(design: Design) -> Design {
    design.emit("c");
    design.emit("c-tests");
    design
}

#[test]
fn a_failing_test_names_its_step_and_its_cell() {
    let design = with_tests(from_corpus("cd-player-mended.ja.md"));
    design.succeeds(&["sh", "-c", "cc *.c && ./a.out && cc -DIT_CHECKS=0 *.c && ./a.out"]);
    let design = with_tests(from_corpus("cd-player.md"));
    edit(&design, "it.c", "self->machine = it_machine_Stopped;", "self->machine = it_machine_Empty;");
    let said = design.command(&["sh", "-c", "cc *.c && ./a.out"]).exits(1);
    assert_contains(&said, ": stop\n  at stop in Playing (10:21)\n  expected machine = Stopped, and got Empty");
}

#[test]
fn the_tests_pass_on_a_cortex_m0_and_fail_there_for_wrong_code() {
    let design = with_tests(from_corpus("watchdog-mended.md"));
    let sources = ["it.c", "it_tests.c"].map(|name| design.folder.path(name));
    let emulate = || board::emulate(&[&sources[0], &sources[1]], design.folder.path("image").as_ref());
    let ran = emulate();
    assert_contains(&String::from_utf8_lossy(&ran.stderr), "are as the design says");
    assert_eq!(ran.status.code(), Some(0));
    edit(&design, "it.c", "after_20_ms = 20;", "after_20_ms = 21;");
    assert_eq!(emulate().status.code(), Some(1));
}

#[test]
fn the_largest_table_fits_in_64_kb_and_passes_its_tests() {
    let design = with_tests(Design::tables(&large_table(80, 159)));
    design.succeeds(&["sh", "-c", "cc *.c && ./a.out"]);
    let object = design.folder.path("it.o");
    assert!(board::gcc().args(["-c", &design.folder.path("it.c"), "-o", &object]).status().unwrap().success());
    assert!(std::fs::metadata(object).unwrap().len() < 64 << 10);
}

#[test]
fn awkward_names_give_valid_c() {
    let rows = [
        "state \\ event|switch|再生|Go|go|a*/b|??/|start",
        "int|while → 停止|/|state → Idle|/|/|/|main → int",
        "停止|/|NULL → idle|/|printf → a\"b|/|×|/",
        "Idle|/|/|errno := 1 → idle|/|OK → int|/|/",
        "idle|static := not static|/|/|self := 1|/|deliver → 停止|/",
        "a\"b|/|/|/|/|→ int|/|/",
    ];
    let variables = ["name|values|initial", "errno|0..1|0", "static|bool|false", "EOF|if, If, %s|if"];
    let text = table("Machine for */", &rows).replace("self := 1", "EOF := If") + &table("Variables", &variables);
    for name in ["2 default.md", "設計.md", "test.md", "stdint.md"] {
        let design = Design::new(name, &text);
        for ascii in ["ascii=false", "ascii=true"] {
            let out = design.folder.path(ascii);
            ["c", "c-tests"]
                .iter()
                .for_each(|it| _ = design.run("run", &["--emit", it, "-V", ascii, "-o", &out]).exits(0));
            for compiler in ["gcc", "clang"] {
                let flags = crate::build::STRICT.join(" ");
                design.succeeds(&["sh", "-c", &format!("{compiler} {flags} {ascii}/*.c && ./a.out")]);
            }
        }
    }
}

#[test]
fn a_choice_is_named_and_what_the_code_then_leaves_is_listed() {
    let rows = ["state \\ event|go|back", "A|[n >= 0] → B<br>[n < 2] → C|/", "B|/|→ A", "C|→ A|/"];
    let design =
        Design::tables(&(table("Machine m", &rows) + &table("Variables", &["name|values|initial", "n|0..3|0"])));
    assert_contains(&design.emit("c"), "[n >= 0] and [n < 2] can both hold, and the code takes the first");
    let tests = design.run("run", &["--emit", "tests"]).exits(0);
    assert_contains(&tests, "where it holds, the code takes another line");
    assert_contains(&tests, "no event ever finds C active");
}

#[test]
fn an_event_that_changes_the_state_by_itself_is_refused() {
    let machine = table("Machine m", &["state \\ event|go", "A|Beep", "B|→ A"]);
    let design = Design::tables(&(machine + &table("Events", &["name|condition|effect", "go||m ← B"])));
    let said = design.run("run", &["--emit", "c", "-o", &design.folder.path("out")]).refused();
    assert_contains(&said, "only a cell can change the state");
}

#[test]
fn the_tests_meet_a_comparison_at_its_boundary_in_each_format() {
    let rows = ["state \\ event|up|try", "A|[n < 200] n := n + 1|[n > 37] Open → B<br>[else] /", "B|/|/"];
    let design =
        Design::tables(&(table("Machine m", &rows) + &table("Variables", &["name|values|initial", "n|0..200|0"])));
    let written = |name: &str| {
        design.run("run", &["--emit", "tests", "-o", &design.folder.path(name)]).exits(0);
        std::fs::read_to_string(design.folder.path(name)).unwrap()
    };
    let tests: serde_json::Value = serde_json::from_str(&written("t.json")).unwrap();
    let steps = tests["runs"].as_array().unwrap().iter().flat_map(|run| run["steps"].as_array().unwrap());
    let tries: Vec<String> = steps
        .filter(|step| step["do"] == "try")
        .map(|step| format!("{} {}", step["values"]["n"], step["actions"]))
        .collect();
    assert!([r#""37" []"#, r#""38" ["Open"]"#].iter().all(|wanted| tries.iter().any(|it| it == wanted)), "{tries:?}");
    assert_contains(&written("t.csv"), ",Open,B,38,ok,");
    assert_contains(&written("t.md"), "| Open | B | 38 |");
}

#[test]
fn a_counterexample_becomes_a_test() {
    let design = from_corpus("cd-player.md");
    design.emit("c");
    design.run("check", &["--emit", "c-tests", "-V", "prefix=it", "-o", &design.folder.path("")]).exits(1);
    assert_contains(&std::fs::read_to_string(design.folder.path("it_tests.c")).unwrap(), "/* Run 1: ");
    design.succeeds(&["sh", "-c", "cc *.c && ./a.out"]);
    assert_contains(
        &design.run("check", &["--emit", "tests"]).exits(1),
        "| eject | eject in Playing (10:40) | Unload |",
    );
}

#[test]
fn slow_the_junit_tests_pass_on_the_emitted_java_and_fail_on_a_wrong_one() {
    let jars = "jupiter-api jupiter-engine jupiter-params platform-commons platform-console platform-engine platform-launcher platform-reporting";
    let jars = jars.split(' ').map(|it| format!("junit-{it}"));
    let others =
        ["apiguardian-api", "opentest4j", "opentest4j-reporting-events", "opentest4j-reporting-schema", "picocli"];
    let path: String = jars.chain(others.map(str::to_owned)).map(|jar| format!(":/usr/share/java/{jar}.jar")).collect();
    let all = Design::tables("");
    let emit =
        |design: &Design, back_end: &str| design.run("run", &["--emit", back_end, "-o", &all.folder.path("")]).exits(0);
    let corpus =
        ["cd-player.md", "microwave.scxml", "watchdog.md", "philosophers.md", "vending-machine.md"].map(from_corpus);
    let random = crate::support::seeds(5).map(|seed| Design::new(&format!("r{seed}.md"), &crate::build::random(seed)));
    for design in corpus.into_iter().chain(random) {
        emit(&design, "java");
        emit(&design, "junit-tests");
    }
    let script = format!(
        "javac -encoding UTF-8 -cp .{path} *.java && java -ea -cp .{path} org.junit.platform.console.ConsoleLauncher --details=summary --scan-classpath ."
    );
    assert_contains(&all.command(&["sh", "-c", &script]).exits(0), " 0 tests failed");
    let wrong = from_corpus("cd-player.md");
    edit(&wrong, "cd-player.md", "Finish → Stopped", "Finish → Empty");
    emit(&wrong, "java");
    assert_contains(&all.command(&["sh", "-c", &script]).exits(1), "at stop in Playing");
}
