//! Gathers the programs that prove the invariants of classes.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::judge::{Judged, why};
use crate::analysis::java::lower::{self, Effects};
use crate::analysis::java::program::Program;
use crate::analysis::java::resolve::Resolver;
use crate::analysis::java::shape;
use crate::diagnostic::Result;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::View;
use crate::ir::{Ir, Node, NodeId, Tag};

/// Why an invariant is not proved, if its proof for one method or constructor failed for this `reason`.
pub(super) fn doubt(routine: Node<'_>, reason: &str) -> String {
    let line = routine.place().line;
    match routine.tag() {
        Tag::Method => format!("`{}`, at line {line}, is not shown to keep it: {reason}", shape::member_name(routine)),
        _ => format!("the constructor at line {line} is not shown to make it true: {reason}"),
    }
}

/// Each program with its method or constructor. An invariant that these cannot prove gets its doubt at once.
pub(super) fn programs<'a>(
    ir: &'a Ir,
    resolver: &Resolver<'a>,
    effects: &Effects<'a, '_>,
    claims: &mut [Judged],
) -> Result<Vec<(NodeId, Program)>> {
    let is_invariant = |judged: &&mut Judged| Claim::of(ir.node(judged.claim)) == Some(Claim::ClassInvariant);
    let mut invariants = claims.iter_mut().filter(is_invariant).collect_vec();
    let classes = invariants.iter().filter_map(|judged| resolver.class_of(ir.node(judged.claim).parent()?));
    let mut doubts = FxHashMap::<NodeId, Option<String>>::default();
    let mut programs = Vec::new();
    for class in classes.unique().collect_vec() {
        crate::job::go_on()?;
        let own = effects.invariants(class);
        let admitted = own.admitted.iter().map(|invariant| invariant.node_id()).collect_vec();
        doubts.extend(admitted.iter().map(|&claim| (claim, None)));
        doubts.extend(own.refused.iter().map(|(claim, reason)| (*claim, Some(reason.clone()))));
        for (routine, program) in lower::for_invariants(class, effects) {
            let errors = match &program {
                Ok(program) => program.skipped.iter().map(|(claim, error)| (*claim, error)).collect_vec(),
                Err(error) => admitted.iter().map(|&claim| (claim, error)).collect(),
            };
            doubts.extend(errors.into_iter().map(|(claim, error)| (claim, Some(doubt(routine, &why(error))))));
            programs.extend(program.ok().map(|program| (routine.id(), program)));
        }
    }
    for judged in &mut invariants {
        judged.doubt = doubts.remove(&judged.claim).unwrap_or_else(|| Some("no class is around it".to_owned()));
    }
    Ok(programs)
}
