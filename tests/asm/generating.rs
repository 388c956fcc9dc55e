//! Assembler made from a design: it passes the register level, and on QEMU it does what the model does.

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use crate::board::Cpu;
use crate::common::{Folder, assert_contains, pipeline};
use crate::model::{Model, Outcome};
use crate::support::{changed, check, check_text, read};

const DISPATCHER: &str = "corpus/tables/dispatcher.md";
const CD_PLAYER: &str = "corpus/tables/cd-player.ja.md";
const CPUS: [Cpu; 2] = [Cpu::Rv32, Cpu::CortexM];

#[track_caller]
fn generated(design: &str, cpu: Cpu) -> String {
    pipeline(&["run", design, "--emit", &format!("asm-{}", cpu.name())]).exits(0)
}

#[test]
fn the_dispatcher_holds_as_a_design_and_as_code() {
    let report = check(&[DISPATCHER, "--strict"]);
    report.assert_holds();
    for cpu in CPUS {
        let report = check_text(&generated(DISPATCHER, cpu), &["--level", "register", "--strict"]);
        report.assert_holds();
        assert_eq!(report.named("no sleep while a task is ready")["verdict"], "holds");
    }
}

#[test]
fn a_fault_in_the_design_is_caught_before_there_is_code() {
    let folder = Folder::new();
    let design = read(DISPATCHER);
    for (old, new, claim) in [
        ("| save(context) |", "| |", "no context is restored over one that is not saved"),
        ("save(context)", "save(schedtsk)", "a context is saved only for the task that runs"),
        ("[nobody] sleep → idle<br>[else] resume", "resume", "a context is restored only for a task"),
        ("[another] enable suspend resume", "[another] suspend resume", "interrupts are enabled after"),
        ("| wait(schedtsk) |", "| |", "the CPU goes to a task, or waits"),
        ("[nobody] enable suspend sleep", "[nobody] enable sleep", "the CPU waits only when no task has it"),
        ("[nobody] sleep → idle<br>[else] resume → running", "/", "no sleep while a task is ready"),
    ] {
        let report = check(&[&folder.write("faulty.md", changed(&design, old, new))]);
        report.assert_violates(if claim.starts_with("no sleep") { "sleep" } else { "context" }, claim);
    }
}

#[test]
fn the_dispatcher_switches_tasks_on_qemu() {
    for (cpu, no_fpu, restore, fewer) in [
        (Cpu::Rv32, "-march=rv32imac_zicsr", "lw      t5, 24(sp)", ""),
        (Cpu::CortexM, "-mfloat-abi=soft", "ldmia   r1!, {r4-r11}", "ldmia r1!, {r4-r10}; adds r1, #4"),
    ] {
        let run = |code: &str| {
            let folder = Folder::new();
            let code = folder.write("dispatcher.S", code);
            let vector = "-Dtimer_interrupt=dispatcher_tick";
            cpu.emulate(&[&code, "tests/asm/c/kernel.c", "tests/asm/c/registers.S", no_fpu, vector])
        };
        let code = generated(DISPATCHER, cpu);
        assert_eq!(run(&code), "switched", "{cpu:?}");
        let faulty = code.replace(restore, fewer);
        assert_eq!(run(&faulty), "wrong: a register", "{cpu:?}");
        assert_eq!(check_text(&faulty, &[]).verdict(), "violated");
    }
}

/// Raises random events on QEMU and in the model. Gives how many of them were taken.
fn runs_as_its_model(design: &str, events: &[&str], random: &mut Rng) -> usize {
    let model = Model::of(design);
    let mut state = model.initial();
    let mut raised = Vec::new();
    let mut expected = String::new();
    let mut taken = 0;
    for number in [0].into_iter().chain((0..300).map(|_| random.usize(1..=events.len()))) {
        let result = match model.take(if number == 0 { "" } else { events[number - 1] }, &state) {
            Outcome::Failed if number == 0 => return 0,
            // Nothing is promised of a step that the check of the design finds at fault.
            Outcome::Failed => continue,
            Outcome::Disabled => 0,
            Outcome::Taken(next) => (state = next, 1).1,
        };
        taken += result as usize;
        raised.push(number);
        let words = model.variables().into_iter().flat_map(|name| &state[name]);
        expected.extend(
            [&result].into_iter().chain(words).map(|word| format!("{:08x} ", *word as u32)).chain(["\n".to_owned()]),
        );
    }
    for cpu in CPUS {
        let folder = Folder::new();
        let code = generated(design, cpu);
        let symbols = code.lines().filter_map(|line| line.trim().strip_prefix(".globl ")).collect_vec();
        let (variables, functions) = symbols.split_at(model.variables().len());
        let sized = || variables.iter().zip(model.variables()).map(|(symbol, name)| (symbol, state[name].len()));
        let main = format!(
            "#include \"board.h\"\nextern unsigned {};\nint {};\nstatic int (*const events[])(void) = {{{}}};\n\
             static const unsigned char raised[] = {{{}}};\nvoid note(void) {{}}\n\
             int main(void) {{ for (unsigned at = 0; at < sizeof raised; at++) {{ print_word(events[raised[at]]()); {} put('\\n'); }} return 0; }}\n",
            sized().map(|(symbol, size)| format!("{symbol}[{size}]")).join(", "),
            functions.iter().map(|symbol| format!("{symbol}(void)")).join(", "),
            functions.join(", "),
            raised.iter().join(", "),
            sized()
                .map(|(symbol, size)| format!("for (int i = 0; i < {size}; i++) print_word({symbol}[i]);"))
                .join(" "),
        );
        let output = cpu.emulate(&[&folder.write("machine.S", &code), &folder.write("main.c", main)]);
        let differing = output.lines().zip_eq(expected.lines()).find_position(|(code, model)| code != model);
        assert_eq!(differing, None, "{cpu:?}\n{}", read(design));
    }
    taken
}

#[test]
fn the_cd_player_runs_as_its_model() {
    let events = ["CD挿入", "再生ボタン", "停止ボタン", "イジェクト"];
    assert!(runs_as_its_model(CD_PLAYER, &events, &mut Rng::with_seed(1)) > 200);
    for cpu in CPUS {
        check_text(&generated(CD_PLAYER, cpu), &[]).assert_holds();
    }
}

fn pick(words: &str, random: &mut Rng) -> String {
    random.choice(words.split(' ').collect_vec()).unwrap().to_owned()
}

fn number(depth: u32, random: &mut Rng) -> String {
    if depth == 0 || random.u8(..5) == 0 {
        return pick("x y x y 2 7 (-3) row[0] row[2] row[(x+9)%3]", random);
    }
    match random.u8(..7) {
        0 => format!("({} {} {})", number(depth - 1, random), pick("/ %", random), pick("2 3 (-4) (y+10)", random)),
        1 => format!("row[({} % 2 + 1) % 3]", number(depth - 1, random)),
        2 => format!("({} * {})", number(0, random), number(depth - 1, random)),
        _ => format!("({} {} {})", number(depth - 1, random), pick("+ -", random), number(depth - 1, random)),
    }
}

fn condition(depth: u32, random: &mut Rng) -> String {
    match random.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => pick("flag mode=slow mode≠off m=s1 wide>70000", random),
        1 | 2 => format!("{} {} {}", number(2, random), pick("= != < <= > >=", random), number(3, random)),
        3 => format!("not ({})", condition(depth - 1, random)),
        _ => format!(
            "({}) {} ({})",
            condition(depth - 1, random),
            pick("and or and or -> <->", random),
            condition(depth - 1, random)
        ),
    }
}

fn statement(random: &mut Rng) -> String {
    match random.u8(..10) {
        0 => format!("flag ← ({})", condition(1, random)),
        1 => format!("mode ← {}", pick("off slow fast", random)),
        2 => format!("wide ← (wide * 31 + {}) % 100000", number(1, random)),
        3 => pick("call(note) mask unmask m←s0", random),
        _ => format!("{} ← {} % 10", pick("x y row[1] row[(y+9)%3]", random), number(4, random)),
    }
}

fn random_design(random: &mut Rng) -> String {
    let actions = |random: &mut Rng| (0..random.u8(..3)).map(|_| format!("a{} ", random.u8(..8))).join("");
    let line = |guard: &str, random: &mut Rng| format!("{guard} {}→ s{}", actions(random), random.u8(..3));
    let cell = |random: &mut Rng| match random.u8(..8) {
        0 => pick("/ ×", random),
        1 | 2 => line("", random),
        3 => format!("[c{}] a0 <br> {}", random.u8(..5), line(&format!("[c{}]", random.u8(..5)), random)),
        _ => [format!("[c{}]", random.u8(..2)), format!("[c{}]", random.u8(2..5)), "[else]".into()]
            .map(|guard| line(&guard, random))
            .join("<br>"),
    };
    let rows = (0..4).map(|event| format!("| e{event} | {} |\n", (0..3).map(|_| cell(random)).join(" | "))).join("");
    let effects =
        (0..7).map(|action| format!("| a{action} | | {}; {} | |\n", statement(random), statement(random))).join("");
    let conditions = (0..5).map(|name| format!("| c{name} | {} |\n", condition(2, random))).join("");
    format!(
        "## Machine m, inbox 3\n\n| event \\ state | s0 | s1 | s2 |\n|-|-|-|-|\n{rows}| entry | a1 | | a2 |\n| exit | | a3 | |\n\n\
         ## Variables\n\n| name | values | initial |\n|-|-|-|\n| x | -9..9 | 1 |\n| y | -9..9 | -2 |\n| row[3] | -9..9 | 4 |\n\
         | flag | 0..1 | 0 |\n| mode | off, slow, fast | slow |\n| wide | -99999..99999 | 65537 |\n\n\
         ## Actions\n\n| name | pre | effect | post |\n|-|-|-|-|\n{effects}| a7 | | {} | |\n\n\
         ## Conditions\n\n| name | test |\n|-|-|\n{conditions}\n\
         ## Events\n\n| name | condition | effect |\n|-|-|-|\n| e0 | {} | |\n| e1 | | {} |\n",
        if random.bool() { "send m.e3" } else { "x ← y" },
        condition(1, random),
        statement(random),
    )
}

#[test]
fn slow_random_designs_run_as_their_models() {
    let taken = (0..24).into_par_iter().map(|seed: u64| {
        let folder = Folder::new();
        let mut random = Rng::with_seed(seed);
        runs_as_its_model(
            &folder.write("random.md", random_design(&mut random)),
            &["e0", "e1", "e2", "e3"],
            &mut random,
        )
    });
    assert!(taken.sum::<usize>() > 3000);
}

#[test]
fn what_cannot_be_expressed_is_refused_with_its_cell_and_the_reason() {
    let folder = Folder::new();
    let dispatcher = read(DISPATCHER);
    let machine = |title: &str, cell: &str| {
        format!("## {title}\n\n| event \\ state | a | b |\n|-|-|-|\n| go | {cell} | → a |\n\n")
    };
    let wide = "## Variables\n\n| name | values | initial |\n|-|-|-|\n| n | 0..5000000000 | 0 |\n";
    for (design, line, reason) in [
        (machine("Machine m", "→ a<br>→ b"), 5, "leaves a choice of next state"),
        (machine("Machine m × 2", "→ b"), 1, "`m` has 2 instances"),
        (machine("Machine m", "→ b") + &machine("Machine n", "→ b"), 7, "`n` is a second machine"),
        (machine("Machine m", "→ b") + wide, 11, "32 bits"),
        (changed(&dispatcher, "| mask |", "| schedtsk ← A |"), 47, "names the task `A`"),
        (changed(&dispatcher, "A, B | none |\n\n## Events", "A, B | A |\n\n## Events"), 21, "must start as no task"),
        (changed(&dispatcher, "handle_tick", "割込み"), 31, "cannot be the name of a C function"),
        (changed(&dispatcher, "| mask |", "| masked ← true |"), 47, "only statements such as"),
        (changed(&dispatcher, "| mask |", "| interrupt |"), 47, "belongs in the event table"),
    ] {
        for cpu in CPUS {
            let message =
                pipeline(&["run", &folder.write("design.md", &design), "--emit", &format!("asm-{}", cpu.name())])
                    .refused();
            assert_contains(&message, reason);
            assert_contains(&message, &format!("design.md:{line}:"));
        }
    }
}

#[test]
fn names_stay_text() {
    let folder = Folder::new();
    let design = "## Machine a*/b\n\n| event \\ state | it's */ | \"sp\" |\n|-|-|-|\n| init | → \"sp\" | / |\n| state | / | → it's */ |\n";
    for cpu in CPUS {
        let source = folder.write("machine.S", generated(&folder.write("design.md", design), cpu));
        assert!(cpu.assembled(&[&source]).len() > 20);
        check(&[&source]).assert_holds();
    }
}

#[test]
fn a_dump_of_the_code_gives_the_same_assembler() {
    let dump = Folder::new();
    let dump = dump.write("code.xml", pipeline(&["run", DISPATCHER, "--pass", "generate-code"]).exits(0));
    assert_eq!(generated(&dump, Cpu::Rv32), generated(DISPATCHER, Cpu::Rv32));
}
