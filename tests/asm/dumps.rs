//! A damaged dump of `assembly` or `code` is refused with its place, or else means something that can be checked.

use fastrand::Rng;
use itertools::Itertools;
use pipeline::diagnostic::{Errors, Place};
use pipeline::ir::{Attr, Ir, Node, NodeId, Tag};
use pipeline::{Options, Pipeline};
use rayon::prelude::*;

use crate::board::Cpu;
use crate::common::{Folder, assert_contains, pipeline};
use crate::support::{CORTEX_M, RV32};

const ODD_VALUES: &str = "0 1 -1 3 4 64 256 4294967296 9223372036854775807 -9223372036854775808 nowhere true | += ~ ++ <== \
    AG U X stuck always address range context r16 .Lgone";

/// Changes or drops an attribute, or drops, doubles or moves a node.
fn damage(ir: &mut Ir, random: &mut Rng) {
    // Each kind of element is hit as often as another, or nearly all the damage would be to operands.
    let kinds = ir.root().subtree().skip(1).map(Node::tag).unique().collect_vec();
    let kind = random.choice(kinds).unwrap();
    let like: Vec<Node<'_>> = ir.root().subtree().filter(|node| node.tag() == kind).collect();
    let node = *random.choice(&like).unwrap();
    let id = node.id();
    let attribute = random.choice(node.attrs().map(|(name, _)| name).collect_vec());
    let is_outside = |other: &Node<'_>| other.id() != id && other.ancestors().all(|above| above.id() != id);
    let others: Vec<NodeId> = node.parent().unwrap().subtree().skip(1).filter(is_outside).map(Node::id).collect();
    match (random.u8(..8), attribute, random.choice(others)) {
        (0 | 1, Some(name), _) => ir.set(id, name, random.choice(ODD_VALUES.split(' ').collect_vec()).unwrap()),
        (2 | 3, Some(name), _) => {
            let seen = ir.root().subtree().filter_map(|other| other.attr(name)).unique().collect_vec();
            let value = random.choice(seen).unwrap().to_owned();
            ir.set(id, name, &value);
        }
        (4, Some(name), _) => ir.unset(id, name),
        (5, _, Some(other)) => ir.insert_after(other, id),
        (6, ..) => {
            let copy = ir.duplicate(id);
            ir.insert_after(id, copy);
        }
        _ => ir.detach(id),
    }
}

#[track_caller]
fn assert_placed(errors: &Errors, seed: u64) {
    assert!(errors.diagnostics().iter().all(|error| error.place() != Place::NONE), "seed {seed}: {errors}");
    assert!(!errors.to_string().contains("does not replay"), "seed {seed}: {errors}");
    assert!(!errors.to_string().contains("after the pass"), "seed {seed}: {errors}");
}

/// Damages each tree in turn, and gives those that are still taken to `then`. Some must be, and some not.
fn try_damaged(trees: &[Ir], count: u64, then: impl Fn(&Ir, u64) + Sync) {
    let is_taken = |seed: &u64| {
        let mut ir = trees[*seed as usize % trees.len()].clone();
        damage(&mut ir, &mut Rng::with_seed(*seed));
        let is_empty = ir.root().first().is_none();
        let verified = Pipeline::new(ir).map_err(|errors| assert_placed(&errors, *seed));
        !is_empty && verified.map(|taken| then(taken.ir(), *seed)).is_ok()
    };
    let count = std::env::var("PIPELINE_FUZZ").map_or(count, |count| count.parse().unwrap());
    // A thread that waits for a job's own threads takes up further seeds meanwhile, on the same stack.
    let pool = rayon::ThreadPoolBuilder::new().stack_size(256 << 20).build().unwrap();
    let taken = pool.install(|| (0..count).into_par_iter().filter(is_taken).count()) as u64;
    assert!((count / 10..count * 9 / 10).contains(&taken), "{taken} of {count}");
}

#[test]
fn damaged_assembly_is_refused_or_checked() {
    let trees = [RV32, CORTEX_M].map(|path| Pipeline::read(&[path]).unwrap().ir().clone());
    try_damaged(&trees, 300, |ir, seed| {
        let level = ["logic", "register"][seed as usize / 2 % 2];
        let options = Options::from_flags(["--level", level, "--max-states", "6000"]).unwrap();
        let _ =
            Pipeline::new_with(ir.clone(), &options).unwrap().report().map_err(|errors| assert_placed(&errors, seed));
        Pipeline::new(ir.clone()).unwrap().emit(["listing", "asm-flat"][seed as usize / 4 % 2]).unwrap();
    });
}

#[test]
fn damaged_code_is_refused_or_assembles() {
    let code = |path| Pipeline::read(&[path]).unwrap().pass("generate-code").unwrap().ir().clone();
    try_damaged(&["corpus/tables/dispatcher.md", "corpus/tables/cd-player.md"].map(code), 300, |ir, seed| {
        let (cpu, no_fpu) =
            [(Cpu::Rv32, "-march=rv32imac_zicsr"), (Cpu::CortexM, "-mfloat-abi=soft")][seed as usize / 2 % 2];
        match Pipeline::new(ir.clone()).unwrap().emit(&format!("asm-{}", cpu.name())) {
            Ok(text) => _ = cpu.assembled(&[&Folder::new().write("code.S", text), no_fpu]),
            Err(errors) => assert_placed(&errors, seed),
        }
    });
}

#[test]
fn each_kind_of_nonsense_is_named() {
    let port = Pipeline::read(&["tests/command/inputs/switch.S"]).unwrap();
    let code = Pipeline::read(&["corpus/tables/dispatcher.md"]).unwrap().pass("generate-code").unwrap();
    let cases = [
        (&port, Tag::BinaryExpr, Attr::Op, "|", "tags have no operator `|`"),
        (&port, Tag::AssignmentExpr, Attr::Op, "+=", "tags have no operator `+=`"),
        (&port, Tag::VarRef, Attr::Name, "m", "no tag declares `m`"),
        (&port, Tag::VarRef, Attr::Name, "current", "this is a task, where a number is needed"),
        (&port, Tag::TemporalExpr, Attr::Op, "AG", "does not belong in a formula of this form"),
        (&port, Tag::TemporalExpr, Attr::Op, "U", "takes two operands"),
        (&port, Tag::AsmEntry, Attr::Name, "gone", "no instruction has the label `gone`"),
        (&port, Tag::AsmShared, Attr::Name, "r4", "no register `r4`"),
        (&port, Tag::AsmTerm, Attr::Name, ".Lgone", "there is no label `.Lgone`"),
        (&port, Tag::AsmCpu, Attr::Name, "z80", "z80"),
        (&code, Tag::CodeBranch, Attr::Target, "gone", "no label `gone`"),
        (&code, Tag::CodeLoad, Attr::To, "4", "no register 4"),
        (&code, Tag::CodeStore, Attr::Name, "gone", "no variable `gone`"),
        (&code, Tag::CodeCall, Attr::Name, "gone", "no function `gone`"),
        (&code, Tag::CodeVariable, Attr::Initial, "99", "starts outside its range"),
    ];
    for (valid, tag, attribute, value, cause) in cases {
        let mut ir = valid.ir().clone();
        let id = ir.root().subtree().find(|node| node.tag() == tag).unwrap().id();
        ir.set(id, attribute, value);
        assert_contains(&Pipeline::new(ir).err().expect(cause).to_string(), cause);
    }
    let filtered = pipeline(&["run", "tests/command/inputs/switch.S", "--filter", "sed 's/op=\"[*]\"/op=\"|\"/'"]);
    assert_contains(&filtered.refused(), "wrote invalid IR: tags have no operator `|`");
}
