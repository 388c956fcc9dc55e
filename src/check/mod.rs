//! The embedded engine, for models whose ranges are checked.

mod advice;
mod answers;
mod automaton;
pub(crate) mod cluster;
mod code;
mod coverage;
mod ctl;
mod cycles;
mod dispatch;
mod explicit;
mod goals;
mod graph;
mod guard;
mod interpret;
mod labelling;
mod layout;
mod limits;
mod liveness;
mod ltl;
mod native;
mod numbers;
mod order;
mod program;
mod renaming;
mod rules;
mod settle;
mod shorten;
mod space;
mod stuck;
mod symbolic;
mod symmetry;
mod tuning;
mod turns;
mod vacuity;
mod values;

use explicit::Explicit;
pub(crate) use limits::Limits;
use liveness::Resets;
use numbers::Numbers;
use order::Companies;
use rules::Reductions;
use symmetry::Symmetry;
pub(crate) use tuning::Tuning;

use crate::diagnostic::Result;
use crate::model::verdict::Reduction;
use crate::model::{Findings, Model};

/// Explores `model`, which is `source` with its inboxes lowered, and answers each of its claims.
pub(crate) fn check(
    source: &Model,
    model: &Model,
    tuning: &Tuning,
    peers: Option<&cluster::Peers>,
    limits: &Limits<'_>,
) -> Result<Findings> {
    model.check_width(64, "the embedded engine")?;
    if let Some(peers) = peers {
        return cluster::check(model, peers, tuning, limits);
    }
    let numbers = Numbers::of(model);
    // The other reductions know nothing of a likeness, so it stands alone.
    let likeness = model.likeness.as_ref();
    let allows = |reduction| likeness.is_none() && !tuning.is_symbolic() && tuning.allows(reduction);
    let whole = Explicit::new(model, &numbers, tuning.compile);
    let resets = allows(Reduction::DeadValues).then(|| Resets::find(source)).flatten();
    let forgetful = resets.map(|resets| [source, model].map(|model| resets.apply(model)));
    let [source, model] = forgetful.as_ref().map_or([source, model], |models| models.each_ref());
    let symmetry = allows(Reduction::Symmetry).then(|| Symmetry::find(model, &numbers)).flatten();
    let alike = symmetry.as_ref().map(Symmetry::alike).unwrap_or_default();
    let companies = allows(Reduction::PartialOrder).then(|| Companies::find(source, &numbers, &alike)).flatten();
    let forgets = forgetful.is_some();
    let reductions = Reductions { symmetry: symmetry.as_ref(), companies: companies.as_ref(), likeness, forgets };
    let reduced = forgets.then(|| Explicit::new(model, &numbers, tuning.compile));
    Ok(turns::search(reduced.as_ref().unwrap_or(&whole), &whole, reductions, tuning, limits))
}
