//! Parses Java files on all cores.

use encoding_rs::{Encoding, UTF_8};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

use crate::diagnostic::{Errors, Place, Result, fail};
use crate::driver::Context;
use crate::driver::input::Input;
use crate::emit::encoded;
use crate::front::java::parse_file;
use crate::ir::{Attr, Ir, Node, Tag};

/// Files are parsed this many at a time, so that few trees are alive beside the whole.
const BATCH: usize = 256;

pub(super) fn read(inputs: &[Input], context: &mut Context) -> Result<Ir> {
    // The bar draws only on a terminal, and one file is over before it could be read.
    let progress = if inputs.len() > 1 { ProgressBar::new(inputs.len() as u64) } else { ProgressBar::hidden() };
    let style =
        ProgressStyle::with_template("parsing {wide_bar} {pos}/{len} files").expect("the template is well formed");
    let progress = progress.with_style(style).with_finish(ProgressFinish::AndClear);
    let parse = |input: &Input| {
        let text = input.text(context.settings.encoding)?;
        let mut file = parse_file(&text, input.source())?;
        if context.settings.java.keep_layout {
            keep_layout(&mut file, input, text, context.settings.encoding)?;
        }
        progress.inc(1);
        Ok(file)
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

/// Gives the one file of `ir` all that is needed to write the bytes of `input` again.
fn keep_layout(ir: &mut Ir, input: &Input, mut text: String, named: Option<&'static Encoding>) -> Result<()> {
    let Some(file) = ir.root().first().map(Node::id) else { return Ok(()) };
    let bytes = input.bytes()?;
    let marked = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
    let encoding = marked.or(named).unwrap_or(UTF_8);
    if marked.is_some() {
        text.insert(0, '\u{FEFF}');
    }
    if *encoded(&text, encoding) != *bytes {
        let name = encoding.name();
        return fail(
            Place::file(&input.path),
            format!("its bytes would not come back from {name}; convert it to UTF-8"),
        );
    }
    ir.set(file, Attr::Layout, &text);
    if encoding != UTF_8 {
        ir.set(file, Attr::Encoding, encoding.name());
    }
    Ok(())
}
