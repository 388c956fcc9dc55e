//! `pipeline tags`: a first tag file for the port of a kernel that has no pack.

use std::path::PathBuf;

use crate::diagnostic::{Place, Result, fail};
use crate::driver::{Context, Settings, asm, output};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The port's folder, or its sources
    #[arg(value_name = "PORT", required = true)]
    inputs: Vec<PathBuf>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The encoding of sources that have no byte order mark, such as shift_jis [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = crate::driver::input::encoding_named)]
    encoding: Option<&'static encoding_rs::Encoding>,
    #[command(flatten)]
    build: asm::BuildOptions,
}

pub(super) fn run(arguments: Arguments, context: &mut Context) -> Result<()> {
    let Arguments { inputs, output: path, encoding, build } = arguments;
    if let Some(path) = path.as_ref().filter(|path| path.is_file()) {
        return fail(Place::file(path), "this file exists already; remove it, or choose another name");
    }
    context.settings = Settings { encoding, asm: asm::AsmOptions::bare(build), ..Settings::default() };
    let text = asm::guess_tags(&inputs, context)?;
    match path {
        Some(path) => output::to_file(&path, |out| out.write_all(text.as_bytes())),
        None => output::to_stdout(|out| out.write_all(text.as_bytes())),
    }
}
