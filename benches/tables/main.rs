//! `pipeline check` beside SPIN, on Promela written as its users write it: one `d_step` a step, and the same states.

#[path = "../../tests/tables/design.rs"]
mod design;
#[path = "../common/measure.rs"]
mod measure;

use measure::{Measure, measure, median, states};

const PLAYER: &str = "\
mtype = { no_disc, playing, stopped };
mtype state = no_disc; bool disc, motor;
#define sound (disc == (state != no_disc) && motor == (state == playing))
active proctype player() {
end: do
  :: d_step { sound && state == no_disc -> assert(!disc); disc = true; assert(!motor); motor = true; state = playing; assert(sound) }
  :: d_step { sound && state == stopped -> assert(disc && !motor); motor = true; state = playing; assert(sound) }
  :: d_step { sound && state == playing -> assert(disc && motor); motor = false; state = stopped; assert(sound) }
  :: d_step { sound && state != no_disc -> assert(disc); disc = false; state = no_disc; assert(sound) }
  od
}
";

fn large_promela(states: usize, events: usize) -> String {
    let table = |event: usize, pick: fn((usize, usize)) -> usize| {
        (0..states)
            .map(|state| pick(design::large_cell(states, state, event)).to_string())
            .collect::<Vec<_>>()
            .join(",")
    };
    let mut text = "byte state, n;\n".to_owned();
    for event in 0..events {
        text += &format!("hidden byte next{event}[{states}] = {{{}}};\n", table(event, |cell| cell.0));
        text += &format!("hidden byte act{event}[{states}] = {{{}}};\n", table(event, |cell| cell.1));
    }
    text += "inline act(a) { if :: a == 0 -> assert(n < 4); n = 0 :: a == 1 -> n = (n + 1) % 4 :: a == 2 -> n = (n + 3) % 4 :: else fi }\n";
    let steps: String = (0..events)
        .map(|event| format!(":: d_step {{ act(act{event}[state]); state = next{event}[state] }}\n"))
        .collect();
    text + &format!("active proctype m() {{\nend: do\n{steps}od\n}}\n")
}

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let folder = folder.path();
    let ours = |design: &str, runs: usize| {
        std::fs::write(folder.join("design.md"), design).expect("the folder is writable");
        median(runs, || measure(folder, &[env!("CARGO_BIN_EXE_pipeline"), "check", "design.md"]))
    };
    let spin = |promela: &str, script: &str, runs: usize| {
        std::fs::write(folder.join("model.pml"), promela).expect("the folder is writable");
        median(runs, || measure(folder, &["sh", "-c", script]))
    };
    let row = |name: &str, ours: &Measure, theirs: &Measure, target: &str| {
        let count = states(&ours.output, " states, embedded");
        assert_eq!(count, states(&theirs.output, " states, stored"), "{name}\n{}", theirs.output);
        let times = theirs.seconds / ours.seconds;
        let share = ours.megabytes / theirs.megabytes;
        println!(
            "| {name} | {count} | {:.4} s, {:.0} MB | {:.2} s, {:.0} MB | {times:.1} | {share:.2} | {target} |",
            ours.seconds, ours.megabytes, theirs.seconds, theirs.megabytes
        );
    };
    println!(
        "| design | states | pipeline | SPIN | times as fast | share of memory | target |\n|---|---|---|---|---|---|---|"
    );
    let whole = "spin -a model.pml && gcc -w -O0 -DSAFETY -o pan pan.c && ./pan -c0 -n";
    row(
        "CD player",
        &ours(include_str!("../../corpus/tables/cd-player.ja.md"), 51),
        &spin(PLAYER, whole, 5),
        "50 times",
    );
    row("80 × 159", &ours(&design::large_table(80, 159), 11), &spin(&large_promela(80, 159), whole, 3), "20 times");

    println!("\n| design | states | pipeline |\n|---|---|---|");
    let growth = [
        ("25 × 50", design::large_table(25, 50)),
        ("250 × 500", design::large_table(250, 500)),
        ("eight philosophers", design::philosophers(8)),
        ("a list of 1,000 transitions", design::long_list(1_000)),
        ("a list of 10,000 transitions", design::long_list(10_000)),
        ("40,000 variables", design::many_variables(40_000)),
        ("400,000 variables", design::many_variables(400_000)),
        ("5,000 `reach` checks", design::many_checks(5_000)),
        ("50,000 `reach` checks", design::many_checks(50_000)),
    ];
    for (name, design) in growth {
        let found = ours(&design, 3);
        println!(
            "| {name} | {} | {:.4} s, {:.0} MB |",
            states(&found.output, " states, embedded"),
            found.seconds,
            found.megabytes
        );
    }
}
