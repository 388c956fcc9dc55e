//! A damaged dump of tables or of a model is refused at its place, or means the same to each engine. None panics.

use fastrand::Rng;
use pipeline::diagnostic::Source;
use pipeline::ir::{Attr, Ir, Node, NodeId};
use serde_json::Value;

use crate::common::{Folder, assert_contains, pipeline};
use crate::random::design;

const ODD_VALUES: [&str; 18] = [
    "",
    "0",
    "-1",
    "2",
    "99999999999",
    "true",
    "false",
    "+=",
    "|",
    "<<",
    "++",
    "==",
    "==>",
    "U",
    "AG",
    "stuck",
    "ignored",
    "Nowhere",
];

/// Changes or drops an attribute, or drops, doubles or moves a node.
fn damage(ir: &mut Ir, rng: &mut Rng) {
    let nodes: Vec<NodeId> = ir.root().subtree().skip(2).map(Node::id).collect();
    // By element first, so that the rare ones get their turn.
    let tags: std::collections::BTreeSet<_> = nodes.iter().map(|&id| ir.node(id).tag()).collect();
    let tag = rng.choice(tags).unwrap();
    let alike: Vec<NodeId> = nodes.iter().copied().filter(|&id| ir.node(id).tag() == tag).collect();
    let [id, other] = [0; 2].map(|_| alike[rng.usize(..alike.len())]);
    let attrs: Vec<(Attr, String)> = ir.node(other).attrs().map(|(name, value)| (name, value.to_owned())).collect();
    match (rng.u8(..8), rng.choice(attrs)) {
        (0..=2, Some((name, value))) => ir.set(id, name, &value),
        (3, Some((name, _))) => ir.set(id, name, rng.choice(ODD_VALUES).unwrap()),
        (4, Some((name, _))) => ir.unset(id, name),
        (5, _) => ir.detach(id),
        (6, _) => {
            let copy = ir.duplicate(id);
            ir.insert_after(id, copy);
        }
        _ if ir.node(id).subtree().all(|part| part.id() != other) => ir.insert_before(other, id),
        _ => ir.detach(id),
    }
}

fn damaged(folder: &Folder, seed: u64, passes: &[&str]) -> String {
    let source = folder.write("design.md", design(seed % 8, seed.is_multiple_of(2)));
    let arguments: Vec<&str> = passes.iter().flat_map(|pass| ["--pass", pass]).chain(["run", &source]).collect();
    let (flags, command) = arguments.split_at(2 * passes.len());
    let dump = pipeline(&[command, flags].concat()).exits(0);
    let mut ir = Ir::from_xml(&dump, Source::file("dump.xml")).unwrap();
    damage(&mut ir, &mut Rng::with_seed(seed));
    let mut bytes = Vec::new();
    ir.write_xml(&mut bytes).unwrap();
    folder.write("damaged.xml", bytes)
}

#[track_caller]
fn assert_placed(message: &str) {
    assert!(message.contains("damaged.xml:") || message.contains("design.md"), "{message}");
    assert!(!message.contains("does not replay") && !message.contains("in a template"), "{message}");
}

fn verdicts(report: &Value) -> Vec<&Value> {
    report["results"].as_array().unwrap().iter().map(|result| &result["verdict"]).collect()
}

/// Every `stride`th dump that is taken also goes to the outside engine.
fn engines_agree(passes: &[&str], back_end: &str, engine: &str, count: u64, stride: usize) {
    let folder = Folder::new();
    let mut taken = 0;
    for seed in 0..count {
        let path = damaged(&folder, seed, passes);
        let ours = pipeline(&["check", &path, "--format", "json", "--max-states", "1500"]);
        assert!((0..=3).contains(&ours.code), "seed {seed}: {}", ours.stderr);
        if ours.code == 2 {
            assert_placed(&ours.stderr);
            continue;
        }
        pipeline(&["run", &path, "--emit", back_end]).exits(0);
        let ours = ours.json();
        taken += usize::from(ours["stopped"].is_null());
        if ours["stopped"].is_null() && taken % stride == 0 {
            let theirs = pipeline(&["check", &path, "--format", "json", "--engine", engine]).json();
            for (ours, theirs) in verdicts(&ours).into_iter().zip(verdicts(&theirs)) {
                assert!(ours == theirs || theirs == "unchecked", "seed {seed}: {ours} and {theirs}");
            }
        }
    }
    assert!((stride..count as usize * 9 / 10).contains(&taken), "{taken} were taken");
}

#[test]
fn slow_damaged_tables() {
    engines_agree(&[], "table", "nusmv", 200, 20);
}

#[test]
fn slow_damaged_models() {
    engines_agree(&["to-model"], "promela", "nusmv", 200, 20);
}

#[test]
fn slow_damaged_dumps_on_spin() {
    engines_agree(&[], "dot", "spin", 40, 4);
    engines_agree(&["to-model", "insert-range-checks"], "java", "spin", 40, 4);
}

#[test]
fn damaged_shaped_models() {
    let folder = Folder::new();
    let mut refused = 0;
    for (seed, target) in (0..90).zip(["promela", "nusmv", "java"].into_iter().cycle()) {
        let path = damaged(&folder, seed, &["to-model", &format!("shape-{target}")]);
        let printed = pipeline(&["run", &path, "--emit", target]);
        assert!([0, 2].contains(&printed.code), "seed {seed}: {}", printed.stderr);
        assert!(
            printed.code == 0 || printed.stderr.contains("damaged.xml") || printed.stderr.contains("design.md"),
            "{}",
            printed.stderr
        );
        refused += usize::from(printed.code == 2);
    }
    assert!((10..80).contains(&refused), "{refused}");
}

#[test]
fn each_kind_of_nonsense_in_tables_is_named() {
    let folder = Folder::new();
    let source = folder.write(
        "a.md",
        "## Machine m\n|state \\ event|go|stop|\n|-|-|-|\n|A|[n < 3] Add → B|/|\n|B|×|→ A|\n\n\
        ## Variables\n|name|values|initial|\n|-|-|-|\n|n|0..3|0|\n\n## Actions\n|name|effect|\n|-|-|\n|Add|n ← 1|\n",
    );
    let dump = pipeline(&["run", &source]).exits(0);
    let ignored = dump.lines().find(|line| line.contains("kind=\"ignored\"")).unwrap();
    for (old, new, cause) in [
        ("op=\"=\"", "op=\"+=\"", "a table cannot have `+=`"),
        ("op=\"&lt;\"", "op=\"|\"", "a table cannot have `|`"),
        ("op=\"&lt;\"", "op=\"banana\"", "must be one of"),
        (ignored, "", "there is no cell for `stop` in `A`"),
        (ignored, &ignored.repeat(2), "a second cell for `stop` in `A`"),
        ("kind=\"lines\"", "kind=\"ignored\"", "a cell has lines if"),
        ("next=\"B\"", "next=\"Nowhere\"", "there is no state `Nowhere`"),
        ("<action-ref name=\"Add\"", "<action-ref name=\"Ad\"", "there is no action `Ad`"),
        ("<var-ref name=\"n\"", "<var-ref name=\"k\"", "there is no variable `k`"),
        ("<var-ref name=\"n\"", "<var-ref name=\"m\"", "where a number is needed"),
        (" low=\"0\"", "", "needs a `low` and a `high`"),
    ] {
        assert_contains(&dump, old);
        let path = folder.write("b.xml", dump.replace(old, new));
        assert_contains(&pipeline(&["run", &path, "--emit", "dot"]).refused(), cause);
    }
}
