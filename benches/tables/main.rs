//! `pipeline check` beside SPIN, on Promela written as its users write it: one `d_step` a step, and the same states.

#[path = "../../tests/tables/design.rs"]
mod design;

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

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

struct Measure {
    seconds: f64,
    megabytes: f64,
    output: String,
}

/// Runs a command, with its wall-clock time and its peak resident memory.
#[expect(clippy::zombie_processes, reason = "wait4 waits for it, and gives its peak memory too")]
fn measure(folder: &Path, words: &[&str]) -> Measure {
    let start = Instant::now();
    let child = Command::new(words[0]).args(&words[1..]).current_dir(folder).stdout(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("cannot start {}: {error}", words[0]));
    let mut output = String::new();
    child.stdout.take().expect("it is piped").read_to_string(&mut output).expect("the output is text");
    // SAFETY: `rusage` is plain data, and both pointers are to locals that outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut 0, 0, &mut usage);
        usage
    };
    Measure { seconds: start.elapsed().as_secs_f64(), megabytes: usage.ru_maxrss as f64 / 1024.0, output }
}

/// The run with the median time.
fn median(runs: usize, mut run: impl FnMut() -> Measure) -> Measure {
    let mut all: Vec<Measure> = (0..runs).map(|_| run()).collect();
    all.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    all.swap_remove(runs / 2)
}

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

fn philosophers_promela(count: usize) -> String {
    let philosopher = |index: usize| {
        let (first, second) = if index + 1 == count { (0, index) } else { (index, index + 1) };
        format!(
            "active proctype philosopher{index}() {{
  do
  :: d_step {{ skip }};
     d_step {{ fork[{first}] > 0 -> fork[{first}]-- }};
     d_step {{ fork[{second}] > 0 -> fork[{second}]-- }};
     d_step {{ skip }};
     d_step {{ assert(fork[{second}] < 1); fork[{second}]++ }};
     d_step {{ assert(fork[{first}] < 1); fork[{first}]++ }}
  od
}}
"
        )
    };
    format!("byte fork[{count}] = 1;\n{}", (0..count).map(philosopher).collect::<String>())
}

fn states(output: &str, words: &str) -> String {
    let before = output.rsplit_once(words).map_or("", |(before, _)| before);
    before.split_whitespace().next_back().unwrap_or_default().to_owned()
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
    let promela = philosophers_promela(10);
    spin(&promela, "spin -a model.pml && gcc -w -O2 -DSAFETY -DNOREDUCE -o pan pan.c", 1);
    let search = median(1, || measure(folder, &["./pan", "-m5000000", "-w24", "-c0", "-n"]));
    row("ten philosophers", &ours(&design::philosophers(10), 3), &search, "3 times, 0.25");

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
