//! The C of a table beside a plain nested `switch`, on a Cortex-M0 at `-Os`; and how long its tests take to make.

#[path = "../../tests/code/board.rs"]
mod board;
#[path = "../../tests/tables/design.rs"]
mod design;
#[allow(dead_code)]
#[path = "../common/measure.rs"]
mod measure;

use std::path::Path;

use design::CellOf;
use measure::{measure, median};

const PIPELINE: &str = env!("CARGO_BIN_EXE_pipeline");
const EFFECTS: [&str; 3] = ["0", "(uint8_t)((self->n + 1) % 4)", "(uint8_t)((self->n + 3) % 4)"];

/// The cells of [`design::large_cell`] repeat along a row, which in a small table lets gcc merge them.
fn random_cell(states: usize, state: usize, event: usize) -> (usize, usize) {
    let mut rng = fastrand::Rng::with_seed((state * 1000 + event) as u64);
    (rng.usize(..states), rng.usize(..4))
}

/// The table as an engineer types it, for the same header.
fn by_hand(states: usize, events: usize, cell: CellOf) -> String {
    let mut text = "#include \"it.h\"\n".to_owned();
    for (action, effect) in EFFECTS.iter().enumerate() {
        text += &format!("static void do_A{action}(it_state *self) {{ self->n = {effect}; it_A{action}(self); }}\n");
    }
    text += "it_result it_start(it_state *self) { self->m = 0; self->n = 0; return IT_OK; }\n";
    text += "it_result it_elapse(it_state *self, int32_t time) { return time < 0 ? IT_REFUSED : IT_OK; }\n";
    text += "it_result it_deliver(it_state *self, it_event_t event) {\nswitch (self->m) {\n";
    for state in 0..states {
        text += &format!("case {state}: switch (event) {{\n");
        for event in 0..events {
            let (next, action) = cell(states, state, event);
            let prefix = if action < EFFECTS.len() { "do" } else { "it" };
            text += &format!("case {event}: {prefix}_A{action}(self); self->m = {next}; break;\n");
        }
        text += "default: return IT_REFUSED;\n} break;\n";
    }
    text + "}\nreturn IT_OK;\n}\n"
}

struct Cost {
    bytes: f64,
    instructions: f64,
    /// Of the states and the actions.
    checksum: u32,
}

fn cost(folder: &Path, source: &str) -> Cost {
    let object = folder.join("it.o").display().to_string();
    let built = board::gcc().args(["-c", "-o", &object]).arg(folder.join(source)).status();
    assert!(built.expect("arm-none-eabi-gcc is installed").success());
    let sizes = measure(folder, &["arm-none-eabi-size", &object]).output;
    let bytes = sizes.lines().nth(1).and_then(|row| row.split_whitespace().next()?.parse().ok());
    let include = format!("-I{}", folder.display());
    let ran = board::emulate(&[&include, "benches/code/timing.c", &object], &folder.join("image"));
    let printed = String::from_utf8_lossy(&ran.stderr).into_owned();
    let numbers: Vec<u32> = printed.split_whitespace().filter_map(|it| u32::from_str_radix(it, 16).ok()).collect();
    let [events, ticks, checksum] = numbers[..] else { panic!("the board printed: {printed}") };
    // The clock ticks every 62.5 ns, and an instruction takes 64.
    let instructions = f64::from(ticks) / f64::from(events) * 62.5 / 64.0;
    Cost { bytes: bytes.expect("a size"), instructions, checksum }
}

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let folder = folder.path();
    println!("| table | bytes | of `switch` | instructions an event | of `switch` | making its tests |");
    for (states, events) in [(4, 5), (8, 8), (10, 20), (30, 30), (80, 159)] {
        let cell: CellOf = if states == 80 { design::large_cell } else { random_cell };
        std::fs::write(folder.join("it.md"), design::full_table(states, events, cell)).expect("the folder is writable");
        std::fs::write(folder.join("hand.c"), by_hand(states, events, cell)).expect("the folder is writable");
        measure(folder, &[PIPELINE, "run", "it.md", "--emit", "c", "-o", "."]);
        let tests = median(3, || measure(folder, &[PIPELINE, "run", "it.md", "--emit", "c-tests", "-o", "."]));
        let hand = cost(folder, "hand.c");
        let ours = cost(folder, "it.c");
        assert_eq!(ours.checksum, hand.checksum);
        println!(
            "| {states} × {events} | {} | {:.2} | {:.1} | {:.2} | {:.2} s |",
            ours.bytes,
            ours.bytes / hand.bytes,
            ours.instructions,
            ours.instructions / hand.instructions,
            tests.seconds
        );
    }
}
