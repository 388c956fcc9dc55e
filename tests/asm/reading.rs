//! The front end: what it reads is what binutils assembles, and bad input gets a message with its place.

use fastrand::Rng;
use rayon::prelude::*;

use crate::board::Cpu;
use crate::common::{Folder, assert_contains, pipeline};
use crate::support::{CORTEX_M, RV32, check, check_text, freertos, read, refusal};

/// `ours` and `theirs` are the options for us and for gcc.
#[track_caller]
fn reads_as_binutils(cpu: Cpu, source: &str, ours: &[&str], theirs: &[&str]) {
    let folder = Folder::new();
    let flat = folder.write("flat.s", pipeline(&[&["run", source, "--emit", "asm-flat"], ours].concat()).exits(0));
    let original = cpu.assembled(&[&[source], theirs].concat());
    assert!(original.len() > 10);
    assert_eq!(cpu.assembled(&[&flat]), original);
}

#[test]
fn freertos_reads_as_binutils_assembles_it() {
    let [source, tags, file, include, header] = freertos();
    for (cpu, define) in [(Cpu::Rv32, "-D__riscv_xlen=32"), (Cpu::Rv64, "-D__riscv_xlen=64")] {
        reads_as_binutils(cpu, &source, &[&tags, &file, &include, &header, define], &[&include, &header]);
    }
}

#[test]
fn the_corpus_and_the_assembler_s_own_language_read_as_binutils_assembles_them() {
    for source in [RV32, "corpus/asm/faults/overlapping-stores.S", "tests/asm/inputs/language-rv32.S"] {
        reads_as_binutils(Cpu::Rv32, source, &[], &[]);
    }
    for source in [CORTEX_M, "tests/asm/inputs/language-cortex-m.S"] {
        reads_as_binutils(Cpu::CortexM, source, &[], &[]);
    }
}

#[test]
fn an_error_points_through_includes_and_macros() {
    let folder = Folder::new();
    folder.write("include/inner.h", "/* two\n lines */\n.macro odd\n  nop\n  frobnicate a0\n.endm\n");
    let source = folder.write("port.S", "##cpu rv32\n##entry f call\n#include <inner.h>\nf:\n  odd\n  ret\n");
    let message = pipeline(&["check", &source, "-I", &folder.path("include")]).refused();
    assert_contains(&message, "inner.h:5:3");
    assert_contains(&message, "port.S:5)");
}

#[test]
fn a_file_as_an_editor_on_windows_saves_it_gives_the_same_result() {
    let text = read(CORTEX_M);
    let plain = check_text(&text, &["--level", "logic"]);
    let saved = check_text(&format!("\u{FEFF}{}", text.replace('\n', "\r\n")), &["--level", "logic"]);
    saved.assert_holds();
    assert_eq!((saved.results().len(), &saved.0["states"]), (plain.results().len(), &plain.0["states"]));
}

#[test]
fn tags_mean_the_same_in_a_file_of_their_own() {
    let folder = Folder::new();
    let text = read(CORTEX_M);
    let (tags, code): (Vec<&str>, Vec<&str>) = text.lines().partition(|line| line.starts_with("##"));
    let tags = folder.write(
        "port.tags",
        format!(
            "\u{FEFF}{}",
            tags.iter()
                .zip(["", " # a", "\t@ b", " /* c */", " // d"].iter().cycle())
                .map(|(tag, end)| format!("{tag}{end}\r\n"))
                .collect::<String>()
        ),
    );
    let apart = check_text(&code.join("\n"), &["--level", "logic", "--tags", &tags]);
    apart.assert_holds();
    assert_eq!(apart.0["states"], check(&[CORTEX_M, "--level", "logic"]).0["states"]);
}

#[test]
fn bad_input_is_refused_with_its_line_and_cause() {
    for (line, cause) in [
        ("##entyr f call", "did you mean `entry`"),
        ("##entry f sideways", "write `##entry LABEL"),
        ("##label g", "no instruction has the label `g`"),
        ("##check [] ready", "no tag declares `ready`"),
        ("##tasks 99", "limit of 16"),
        ("##extern n : 0..100000", "limit of 256 values"),
        ("##shared r0", "no register `r0`"),
        ("##scenario at most 2 of nothing", "neither an event nor an entry"),
        (".if UNDEFINED\n.endif", "not a constant"),
        (".macro open", "has no `.endm`"),
        (".endif", "closes nothing"),
        ("j 9f", "no label comes for `9f`"),
        ("lw a0, 4(", "incomplete"),
        ("#include \"missing.h\"", "name its folder with -I"),
        (".macro again; again; .endm; again", "nest past the limit of 100"),
        (".rept 1000000000; nop; .endr", "limit of 500000 statements"),
        (".rept 100000; .rept 100000; .endr; .endr", "limit of 500000 statements"),
        (".macro grow a; grow \\a\\a\\a\\a; .endm; grow x", "expands past the limit"),
    ] {
        let message = refusal(&format!("##cpu rv32\n##entry f call\nf: ret\n{line}\n"));
        assert_contains(&message, cause);
        assert_contains(&message, "port.S:4:");
    }
}

/// Cuts, copies and swaps pieces of a source, and puts in words that mean something.
fn damaged(text: &str, random: &mut Rng) -> String {
    const WORDS: &str = "( ) [ ] { } , : ; # ## \\ \" ' = - ! . % @ ← 1f 0b -1 0x 99999999999999999999 9223372036854775807 \
        .macro .endm .rept .endr .irp .if .else .endif .equ .set .word .section when any task null sp pc r4-r0 é \n";
    let mut pieces: Vec<&str> = text.split_inclusive([' ', '\n', '(', ',']).filter(|piece| *piece != " ").collect();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..pieces.len());
        let other = random.usize(..pieces.len());
        match random.u8(..4) {
            0 => _ = pieces.remove(at),
            1 => pieces.insert(at, pieces[other]),
            2 => pieces.swap(at, other),
            _ => pieces.insert(at, random.choice(WORDS.split(' ').collect::<Vec<_>>()).unwrap()),
        }
    }
    pieces.concat()
}

#[test]
fn no_damaged_source_makes_it_panic() {
    let sources =
        [RV32, CORTEX_M, "tests/asm/inputs/language-rv32.S", "tests/asm/inputs/language-cortex-m.S"].map(read);
    let count = std::env::var("PIPELINE_FUZZ").map_or(200, |count| count.parse().unwrap());
    (0..count).into_par_iter().for_each(|seed: u64| {
        let folder = Folder::new();
        let text = damaged(&sources[seed as usize % 4], &mut Rng::with_seed(seed));
        let level = ["logic", "register"][seed as usize / 4 % 2];
        let run = pipeline(&["check", &folder.write("port.S", text), "--level", level, "--max-states", "2000"]);
        assert!(
            (0..=3).contains(&run.code) && !run.stderr.contains("fault of pipeline"),
            "seed {seed}: {}",
            run.stderr
        );
        assert!(run.code != 2 || run.stderr.contains("port.S"), "seed {seed}: {}", run.stderr);
    });
}
