//! `pipeline infer`.

use super::Exit;
use crate::diagnostic::{Place, Result, fail};
use crate::driver::Context;

#[derive(clap::Args)]
#[group(id = "infer")]
pub(super) struct Arguments {}

pub(super) fn run(_arguments: Arguments, _context: &mut Context) -> Result<Exit> {
    fail(Place::NONE, "this build cannot infer invariants")
}
