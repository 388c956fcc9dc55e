//! Parses Java files on all cores.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

use crate::diagnostic::{Errors, Place, Result};
use crate::driver::Context;
use crate::driver::input::Input;
use crate::front::java::parse_file;
use crate::ir::{Ir, Tag};

/// Files are parsed this many at a time, so that few trees are alive beside the whole.
const BATCH: usize = 256;

pub(super) fn read(inputs: &[Input], context: &mut Context) -> Result<Ir> {
    // The bar draws only on a terminal, and one file is over before it could be read.
    let progress = if inputs.len() > 1 { ProgressBar::new(inputs.len() as u64) } else { ProgressBar::hidden() };
    let style =
        ProgressStyle::with_template("parsing {wide_bar} {pos}/{len} files").expect("the template is well formed");
    let progress = progress.with_style(style).with_finish(ProgressFinish::AndClear);
    let parse = |input: &Input| {
        let file = parse_file(&input.text(context.settings.encoding)?, input.source());
        progress.inc(1);
        file
    };
    let mut ir = Ir::new();
    let mut errors = Errors::default();
    let program = ir.add_child(Ir::ROOT, Tag::JavaSourceProgram, Place::NONE, &[]);
    for batch in inputs.chunks(BATCH) {
        let files: Vec<Result<Ir>> = batch.par_iter().map(parse).collect();
        files.into_iter().filter_map(|file| errors.take(file)).for_each(|file| ir.graft(program, file));
    }
    errors.or(ir)
}
