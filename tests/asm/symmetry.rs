//! Symmetry between tasks changes the number of states, and no verdict, warning or length of a shortest run.

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::common::{Folder, pipeline};
use crate::support::{CORTEX_M, RV32, Report, changed, check, check_text, fault, freertos, read};

/// What must be the same. A lasso is no shortest one with or without symmetry.
fn essence(report: &Report) -> Value {
    let result = |result: &Value| {
        let is_shortest = !["ltl", "ctl"].contains(&result["kind"].as_str().unwrap());
        let length = result["trace"].as_array().filter(|_| is_shortest).map(Vec::len);
        json!([result["name"], result["verdict"], result["message"], length])
    };
    json!([report.results().iter().map(result).collect_vec(), report.0["warnings"], report.0["assumptions"]])
}

fn states(report: &Report) -> u64 {
    report.0["states"].as_u64().unwrap()
}

/// The report with symmetry, and by how much that divides the states.
#[track_caller]
fn compared(text: &str, options: &[&str]) -> (Report, f64) {
    let folder = Folder::new();
    let source = folder.write("port.S", text);
    let reduced = check(&[&[source.as_str()], options].concat());
    let whole = check(&[&[source.as_str(), "--no-reduction"], options].concat());
    gain(reduced, &whole, text)
}

#[track_caller]
fn gain(reduced: Report, whole: &Report, text: &str) -> (Report, f64) {
    assert_eq!(essence(&reduced), essence(whole), "{text}");
    let gain = states(whole) as f64 / states(&reduced) as f64;
    (reduced, gain)
}

fn switch_with(tags: &str) -> String {
    format!("#define MENDED\n{}{tags}\n", fault("basepri-lost.S"))
}

#[test]
fn freertos_has_few_states_for_five_tasks() {
    let report = check(&[&freertos().each_ref().map(String::as_str)[..], &["--tasks", "5"]].concat());
    report.assert_holds();
    // Without symmetry it has 2,503,110.
    assert!(states(&report) < 200_000, "{}", states(&report));
}

#[test]
fn a_task_that_a_tag_names_is_kept_apart() {
    let gain = |tags: &str| compared(&switch_with(tags), &["--tasks", "3"]).1;
    let of_all = gain("");
    let of_two = gain("##check never last : [] (self != task2)");
    assert!(of_all > of_two && of_two > 1.0, "{of_all} {of_two}");
    assert_eq!(gain("##check AG EF (self = task1)\n##event wake when self = task2"), 1.0);
}

#[test]
fn a_task_that_never_runs_is_still_named() {
    let text = changed(&switch_with(""), "current ← any task", "current ← next") + "##extern next : task = task1\n";
    let (report, _) = compared(&text, &["--tasks", "3"]);
    assert_eq!(report.named("task2 runs")["verdict"], "incomplete");
}

#[test]
fn code_that_compares_two_tasks_stacks_is_searched_in_full() {
    let compare = "    mov r5, r0; swap_r0; cmp r0, r5; bhi 1f; nop; 1:\n";
    let (report, gain) = compared(&changed(&switch_with(""), "    swap_r0\n", compare), &["--tasks", "3"]);
    report.assert_holds();
    assert_eq!(gain, 1.0);
}

#[test]
fn a_lasso_goes_round_until_the_tasks_are_back_in_their_places() {
    let ring = "##extern last : task\n##call schedule void : last ← current; current ← any task\n\
        ##check stays : <> [] (last = current)\n##check AF AG (last = current)";
    let text = changed(&switch_with(ring), "##call schedule void : current ← any task\n", "");
    for tasks in ["2", "3", "4"] {
        let (report, gain) = compared(&text, &["--tasks", tasks]);
        assert!(gain > 1.0);
        assert_eq!(report.named("stays")["verdict"], "violated");
    }
}

#[test]
fn a_dump_is_searched_in_full() {
    let folder = Folder::new();
    let text = switch_with("");
    let dump = pipeline(&["run", &folder.write("port.S", &text), "--pass", "to-model"]).exits(0);
    assert_eq!(states(&check(&[&folder.write("model.xml", dump)])), states(&check_text(&text, &["--no-reduction"])));
}

#[test]
fn slow_mutants_get_the_same_results_with_and_without_symmetry() {
    let mut random = fastrand::Rng::with_seed(19);
    let is_instruction = |line: &&str| line.starts_with("    ") && line.trim_start().starts_with(char::is_lowercase);
    // Saves and restores mostly give faults of registers, which are searched for in full either way.
    let moves_context = |line: &str| line.contains("(sp)") || line.contains('{');
    let mut mutants = Vec::new();
    for path in [RV32, CORTEX_M] {
        let text = read(path);
        let lines = text.lines().collect_vec();
        let (moves, others): (Vec<usize>, Vec<usize>) =
            lines.iter().positions(is_instruction).partition(|at| moves_context(lines[*at]));
        for at in [random.choose_multiple(moves, 2), random.choose_multiple(others, 18)].concat() {
            let dropped = [&lines[..at], &["    nop"], &lines[at + 1..]].concat().join("\n");
            mutants.push((dropped, if path == RV32 || random.bool() { "2" } else { "3" }));
        }
    }
    let outcome = |(text, tasks): &(String, &str)| {
        let folder = Folder::new();
        // A mutant may be refused, as when it runs off the end of its section.
        let source = folder.write("port.S", text);
        let [reduced, whole] = [&[][..], &["--no-reduction"]]
            .map(|flags| pipeline(&[&["check", &source, "--tasks", tasks, "--format", "json"], flags].concat()));
        assert_eq!(reduced.code, whole.code, "{text}");
        let (report, gain) = (reduced.code != 2).then(|| gain(Report(reduced.json()), &Report(whole.json()), text))?;
        Some((report.verdict().to_owned(), gain > 1.0))
    };
    let outcomes = mutants.par_iter().filter_map(outcome).collect::<Vec<_>>().into_iter().counts();
    for (verdict, is_reduced) in [("holds", true), ("violated", true), ("violated", false)] {
        assert!(outcomes.get(&(verdict.to_owned(), is_reduced)).is_some_and(|count| *count > 2), "{outcomes:?}");
    }
}
