//! Times the register level on real ports for two to five tasks, with symmetry and without, and NuSMV beside it on a
//! corpus dispatcher.
//!
//! ThreadX is timed if `PIPELINE_THREADX` names its `ports/cortex_m4/gnu/src/tx_thread_schedule.S`.

#[path = "../../tests/common/mod.rs"]
mod common;

use std::process::Command;
use std::time::Instant;

/// The CPU seconds of all the child processes that have ended, which Linux counts in hundredths.
fn cpu_of_children() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    stat.rsplit(") ")
        .next()
        .unwrap()
        .split(' ')
        .skip(13)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap() / 100.0)
        .sum()
}

/// Prints the verdict, the states, the median wall time and the mean CPU time of a check, and gives that CPU time. One
/// that is slow is run once.
fn measure(title: &str, arguments: &[&str]) -> f64 {
    let mut times = Vec::new();
    let mut report = serde_json::Value::Null;
    let before = cpu_of_children();
    while times.len() < 5 && times.iter().sum::<f64>() < 10.0 {
        let start = Instant::now();
        let run = common::pipeline(&[&["check", "--format", "json", "--timeout", "300"], arguments].concat());
        times.push(start.elapsed().as_secs_f64());
        report = run.json();
    }
    times.sort_by(f64::total_cmp);
    let verdict = report["verdict"].as_str().unwrap_or_default();
    let cpu = (cpu_of_children() - before) / times.len() as f64;
    println!("| {title} | {verdict} | {} | {:.2} s | {cpu:.2} s |", report["states"], times[times.len() / 2]);
    cpu
}

fn main() {
    let freertos = common::run(&mut Command::new(common::root().join("tests/tools/freertos"))).exits(0);
    let source = format!("{}/portASM.S", freertos.trim());
    let header = format!("{}/chip_specific_extensions/RISCV_MTIME_CLINT_no_extensions", freertos.trim());
    let threadx = std::env::var("PIPELINE_THREADX").ok();
    let mut ports =
        vec![("FreeRTOS", vec![source.as_str(), "--tags", "corpus/asm/freertos-riscv.tags", "-I", &header])];
    ports.extend(
        threadx.as_deref().map(|source| ("ThreadX", vec![source, "--tags", "corpus/asm/threadx-cortex-m4.tags"])),
    );

    println!("| input | verdict | states | wall | CPU |\n|---|---|---|---|---|");
    for (name, arguments) in &ports {
        for tasks in ["2", "3", "4", "5"] {
            let title = format!("{name}, {tasks} tasks");
            let arguments = [arguments.as_slice(), &["--tasks", tasks]].concat();
            let whole = measure(&format!("{title}, --no-reduction"), &[&arguments[..], &["--no-reduction"]].concat());
            let reduced = measure(&title, &arguments);
            println!("| {title}, gain | | | | {:.1} times |", whole / reduced);
        }
    }
    for source in ["corpus/asm/itron-rv32.S", "corpus/asm/itron-cortex-m.S"] {
        for engine in ["embedded", "nusmv"] {
            measure(&format!("{source}, {engine}"), &[source, "--engine", engine, "--no-reduction"]);
        }
    }

    println!("\n| statements read | wall |\n|---|---|");
    let folder = common::Folder::new();
    for count in [20_000, 200_000] {
        let routine = |number: usize| format!("f{number}: lw a0, 4(sp)\naddi a0, a0, 1\nbnez a0, f{number}\nret\n");
        let source = folder.write("long.s", format!("##cpu rv32\n{}", (0..count / 4).map(routine).collect::<String>()));
        let start = Instant::now();
        common::pipeline(&["run", &source, "-o", &folder.path("long.xml")]).exits(0);
        println!("| {count} | {:.2} s |", start.elapsed().as_secs_f64());
    }
}
