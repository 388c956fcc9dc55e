//! `generate-tests`: short runs of a design's program that together reach all of it that can be reached.
//!
//! A run that only passes through a guard or an assignment may not show that it is wrong. So the search also makes small
//! changes to the program, and looks for steps on which each would be seen.

mod counterexamples;
mod gaps;
mod goals;
mod machine;
mod moves;
mod search;
mod tour;
mod write;

use itertools::Itertools;

use self::goals::Goals;
use self::machine::{Machine, Move};
use self::moves::Moves;
pub(crate) use self::moves::Subject;
use super::{program, walk};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::ir::view::{self, View};
use crate::ir::{Attr, Ir, Node, Tag};

/// Replaces the design in `ir` by its tests or, beside the results of a check, by its counterexamples as tests.
pub(crate) fn generate(ir: &mut Ir, subject: Subject) -> Result<Vec<Diagnostic>> {
    if ir.root().views::<view::TestSuite<'_>>().next().is_some() {
        return Ok(Vec::new());
    }
    let unit = program::the_design(ir)?;
    let (program, mut warnings) = program::of(unit)?;
    let mut goals = Goals::of_cells(&program);
    let machine = Machine::new(&program, &mut goals);
    let mut gaps = Vec::new();
    let mut covered = String::new();
    let runs: Vec<(Option<String>, Vec<Move>)> = match ir.root().views().next() {
        Some(results) => {
            let runs = counterexamples::runs(&machine, results, &mut warnings);
            runs.into_iter().map(|(name, steps)| (Some(name), steps)).collect()
        }
        None => {
            let graph = search::explore(&machine, &goals, &Moves::new(&program, subject))?;
            (gaps, covered) = gaps::of(&program, &goals, &graph);
            if graph.end == search::End::Restless {
                let message = "the design does not always come to rest, and no test goes on where it does not";
                warnings.push(Diagnostic::warning(unit.place(), message));
            }
            tour::runs(&machine, &goals, &graph).into_iter().map(|steps| (None, steps)).collect()
        }
    };
    let words = |steps: &[Move]| steps[1..].iter().map(|step| moves::word(&program, step)).collect_vec();
    let spelled = match subject {
        Subject::Model => Some(walk::spell_out(unit, runs.iter().map(|(_, steps)| words(steps)))?),
        Subject::Program => None,
    };

    let old = unit.node_id();
    ir.root().all(Tag::Results).map(Node::id).collect_vec().into_iter().for_each(|results| ir.detach(results));
    let api = program::write_api(&program, ir);
    let suite = ir.add(Tag::TestSuite, program.model.place, &[], [api]);
    for (at, (name, steps)) in runs.iter().enumerate() {
        let run = ir.add_child(suite, Tag::TestRun, Place::NONE, &[]);
        name.iter().for_each(|name| ir.set(run, Attr::Name, name));
        write::steps(&machine, &goals, steps, spelled.as_ref().map(|all| &all[at][..]), run, ir);
        if ir.node(run).first().is_none() {
            ir.detach(run);
        }
    }
    let written = || ir.node(suite).all(Tag::TestRun);
    let counted = |count: usize, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
    let size = format!(
        "{} of {}",
        counted(written().count(), "run"),
        counted(written().flat_map(Node::children).count(), "step")
    );
    ir.set(suite, Attr::Summary, &if covered.is_empty() { size } else { format!("{size} in all, through {covered}") });
    for gap in gaps {
        ir.add_child(suite, Tag::TestGap, gap.place, &[(Attr::Text, &gap.text), (Attr::Reason, &gap.reason)]);
    }
    ir.replace(old, suite);
    Ok(warnings)
}
