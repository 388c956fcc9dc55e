//! Compiles the Java that a pass has rewritten.

use std::path::PathBuf;

use itertools::Itertools;

use crate::analysis::java::shape;
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::driver::{Context, back_ends};
use crate::ir::Ir;
use crate::tools::java::jdk::Build;

/// Compiles `rewritten`, which a pass made of `source`. A fault of the user's is shown in the user's own files.
pub(crate) fn compile(rewritten: Ir, source: &Ir, libraries: &str, context: &mut Context) -> Result<Build> {
    let build = Build::new(libraries)?;
    match attempt(rewritten, &build, &[], context)? {
        None => Ok(build),
        Some(said) => Err(users_fault(source, &build, &[], &said, context)?.unwrap_or_else(|| our_fault(&said))),
    }
}

/// Compiles it with `more` files, and gives what javac said if it refused them.
pub(super) fn attempt(rewritten: Ir, build: &Build, more: &[PathBuf], context: &mut Context) -> Result<Option<String>> {
    let files = build.write(&back_ends::emit("java", rewritten, context)?)?;
    build.compile(&[&files, more].concat(), "UTF-8")
}

/// The error, if javac refuses the sources as the user wrote them too.
pub(super) fn users_fault(
    source: &Ir,
    build: &Build,
    tests: &[PathBuf],
    said: &str,
    context: &Context,
) -> Result<Option<Errors>> {
    let own = shape::files(source).map(|file| PathBuf::from(file.place().source.path())).collect_vec();
    let is_on_disk =
        own.iter().all(|path| path.is_file() && path.extension().is_some_and(|extension| extension == "java"));
    let encoding = context.settings.encoding.map_or("UTF-8", |encoding| encoding.name());
    let plain = if is_on_disk { build.compile(&[&own, tests].concat(), encoding)? } else { Some(said.to_owned()) };
    Ok(plain.map(|said| {
        let error = Diagnostic::error(Place::NONE, format!("javac refuses the sources:\n{}", said.trim_end()));
        error.hint("name every source file, and give libraries with --classpath").into()
    }))
}

pub(super) fn our_fault(said: &str) -> Errors {
    let message =
        format!("javac takes the sources, but not with the code that was added to them:\n{}", said.trim_end());
    Diagnostic::error(Place::NONE, message).into()
}
