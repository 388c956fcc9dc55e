//! Finds the files that the command line names, and gives each to its front end.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use indexmap::IndexMap;
use itertools::Itertools;

use super::manager::{admit, verifies_each};
use super::registry::{FrontEnd, IR, front_ends};
use super::{Context, asm, table};
use crate::diagnostic::{Diagnostic, Errors, LineIndex, Place, Result, Source, fail};
use crate::ir::Ir;
use crate::job;

const STDIN_NAME: &str = "<stdin>";
/// The arena counts bytes in 32 bits.
const LARGEST_FILE: u64 = 2 << 30;

/// A file, or standard input.
#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) path: PathBuf,
    /// The folder on the command line under which the file was found.
    pub(crate) folder: Option<PathBuf>,
}

impl Input {
    /// The file at `path`; `-` is standard input.
    pub(crate) fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { path: if path == Path::new("-") { STDIN_NAME.into() } else { path }, folder: None }
    }

    pub(crate) fn is_stdin(&self) -> bool {
        self.path == Path::new(STDIN_NAME)
    }

    pub(crate) fn source(&self) -> Source {
        Place::file(&self.path).source
    }

    /// Whether reading again gives the same bytes. A device or a pipe may give others, or none for ever.
    pub(crate) fn can_be_read_again(&self) -> bool {
        job::current().files.in_memory(&self.path).is_some() || self.path.is_file()
    }

    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        job::go_on()?;
        let files = &job::current().files;
        if let Some(bytes) = files.in_memory(&self.path) {
            return Ok(bytes.to_vec());
        }
        files.note_path(&self.path);
        let bytes =
            self.read().or_else(|error| fail(Place::file(&self.path), format!("cannot read this file: {error}")))?;
        if !self.can_be_read_again() {
            // Errors quote it, and each `--config` reads it.
            files.put_in_memory(self.path.clone(), bytes.as_slice().into());
        }
        Ok(bytes)
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        let file =
            if self.is_stdin() { io::stdin().as_fd().try_clone_to_owned()?.into() } else { File::open(&self.path)? };
        let about = file.metadata()?;
        job::current().files.note_opened(&about);
        let too_large = || io::Error::other("it is past the limit of 2 GiB");
        if about.len() > LARGEST_FILE {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(about.len() as usize);
        let length = file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        if length as u64 > LARGEST_FILE { Err(too_large()) } else { Ok(bytes) }
    }

    /// The text, without its byte order mark, which overrides `encoding`.
    pub(crate) fn text(&self, encoding: Option<&'static Encoding>) -> Result<String> {
        let bytes = self.bytes()?;
        let (text, used, malformed) = encoding.unwrap_or(UTF_8).decode(&bytes);
        if !malformed {
            return Ok(text.into_owned());
        }
        let first = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        let place = LineIndex::new(self.source(), &text).place(first..first);
        let error = Diagnostic::error(place, format!("this file is not valid {}", used.name()));
        Err(error
            .hint("name its encoding with --encoding, as in `--encoding shift_jis` or `--encoding windows-1252`")
            .into())
    }

    /// The extension, in lower case.
    pub(crate) fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }
}

pub(crate) fn encoding_named(name: &str) -> std::result::Result<&'static Encoding, String> {
    let label = if name.eq_ignore_ascii_case("cp932") { "shift_jis" } else { name };
    Encoding::for_label(label.as_bytes())
        .ok_or_else(|| "no such encoding; try shift_jis, euc-jp, windows-1252 or utf-16le".to_owned())
}

/// Reads every input, to one verified document.
pub(crate) fn read(paths: &[PathBuf], context: &mut Context) -> Result<Ir> {
    let mut errors = Errors::default();
    let mut groups = IndexMap::<&str, (&FrontEnd, Vec<Input>)>::new();
    for path in paths {
        let from = context.settings.from.as_deref();
        let is_port = from.is_none() && asm::claims(path, &context.settings.asm);
        let found = if is_port { Ok((&asm::FRONT_ENDS[0], vec![Input::new(path)])) } else { classify(path, from) };
        if let Some((front_end, inputs)) = errors.take(found) {
            let front_end = &table::family(front_end)[0];
            groups.entry(front_end.name).or_insert((front_end, Vec::new())).1.extend(inputs);
        }
    }
    let unique = |inputs: &[Input]| inputs.iter().unique_by(|input| &input.path).cloned().collect_vec();
    let ir = merge(
        groups.values().filter_map(|(front_end, inputs)| errors.take((front_end.read)(&unique(inputs), context))),
    );
    let ir = errors.or(ir)?;
    job::go_on()?;
    // A dump may name what a source beside it defines, so its meaning is verified in the whole.
    if groups.contains_key(IR.name) || verifies_each() { admit(&ir) } else { ir.verify() }?;
    Ok(ir)
}

/// One document with the units of all.
pub(crate) fn merge(documents: impl Iterator<Item = Ir>) -> Ir {
    let join = |mut all: Ir, next: Ir| {
        all.graft(Ir::ROOT, next);
        all
    };
    documents.reduce(join).unwrap_or_default()
}

/// The front end for `path`, and the files that `path` stands for.
pub(crate) fn classify(path: &Path, from: Option<&str>) -> Result<(&'static FrontEnd, Vec<Input>)> {
    let named = |name: &str| front_ends().find(|front_end| front_end.name == name);
    let takes = |front_end: &FrontEnd, input: &Input| front_end.extensions.contains(&input.extension().as_str());
    if !path.is_dir() || job::current().files.in_memory(path).is_some() {
        let input = Input::new(path);
        let is_dump = input.is_stdin() && input.bytes()?.trim_ascii_start().starts_with(b"<");
        let chosen = from
            .or(is_dump.then_some(IR.name))
            .map_or_else(|| front_ends().find(|front_end| takes(front_end, &input)), named);
        let Some(front_end) = chosen else {
            input.bytes()?;
            let error =
                Diagnostic::error(Place::file(&input.path), "its name does not say what kind of source this is");
            return Err(error
                .hint(format!("add --from {}", front_ends().map(|front_end| front_end.name).join("|")))
                .into());
        };
        return Ok((front_end, vec![input]));
    }
    let mut inputs = files_under(path)?;
    let has_java = inputs.iter().any(|input| input.extension() == "java");
    let name = from.unwrap_or(if has_java { "java" } else { "table" });
    let front_end =
        named(name).ok_or_else(|| Diagnostic::error(Place::NONE, format!("there is no front end `{name}`")))?;
    inputs.retain(|input| table::family(front_end).iter().any(|member| takes(member, input)));
    if inputs.is_empty() {
        return fail(
            Place::file(path),
            format!("this folder holds no file ending in .{}", front_end.extensions.join(", .")),
        );
    }
    Ok((front_end, inputs))
}

/// The files under `folder`, in order of name, without hidden ones and the lock files of office programs.
pub(crate) fn files_under(folder: &Path) -> Result<Vec<Input>> {
    let is_shown = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
    let mut inputs = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry
            .map_err(|error| Diagnostic::error(Place::file(folder), format!("cannot read this folder: {error}")))?;
        if entry.file_type().is_dir() {
            job::current().files.note_path(entry.path());
        } else if entry.path().is_file() {
            inputs.push(Input { path: entry.into_path(), folder: Some(folder.to_owned()) });
        }
    }
    Ok(inputs)
}

/// Whether a file is hidden, or the lock of an office program.
pub(crate) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| [".", "~$"].iter().any(|start| name.to_string_lossy().starts_with(start)))
}

/// The folders and the sources that are directly in `folder`, in order of name. A dump is no source.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let is_source = |path: &Path| {
        let extension = Input::new(path).extension();
        front_ends().any(|front_end| front_end.name != IR.name && front_end.extensions.contains(&extension.as_str()))
    };
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| !is_hidden(path) && (path.is_dir() || is_source(path))).sorted().collect()
}
