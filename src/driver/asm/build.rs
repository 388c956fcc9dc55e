//! What a port's own build would do: find its headers, and run the preprocessor or the compiler on each source.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use itertools::Itertools;

use super::find::{Port, is_c};
use super::kernel::{self, Files, Kernel};
use crate::analysis::asm::cpu::Profile;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::driver::input::Input;
use crate::front::asm::c::Prepared;
use crate::front::asm::{Host, Passage, Syntax};
use crate::tools::cpp::{self, Headers};
use crate::tools::cross::CrossCompiler;
use crate::tools::process::Scratch;

/// The header that gives GCC the words of the vendors' compilers.
const INTRINSICS: &str = "intrinsics.h";
const FACT: &str = "pipeline_fact_";

/// The headers, macros and compiler for the sources of one port.
pub(super) struct Build<'a> {
    port: &'a Port,
    pub(super) headers: Headers,
    /// The user's macros, and the pack's defaults.
    pub(super) defines: Vec<String>,
    /// Whose tools the port is for.
    vendor: Syntax,
    encoding: Option<&'static Encoding>,
    prelude: Option<PathBuf>,
    /// Each file or folder that stands in for one of the user's, if it is used.
    stand_ins: Vec<PathBuf>,
    used: RefCell<BTreeSet<PathBuf>>,
    notes: RefCell<Vec<String>>,
    /// A warning for each C source that is left out.
    pub(super) uncompiled: RefCell<Vec<Diagnostic>>,
    _scratch: Option<Scratch>,
}

pub(super) fn name_of(define: &str) -> &str {
    define.split_once('=').map_or(define, |(name, _)| name)
}

/// The names and numbers in a text.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first error, as part of a sentence.
pub(super) fn cause(errors: &Errors) -> String {
    let first = errors.diagnostics().first();
    first.map_or_else(String::new, |error| match error.place.line {
        0 => error.message.clone(),
        _ => format!("{}: {}", error.place, error.message),
    })
}

impl<'a> Build<'a> {
    pub(super) fn new(
        port: &'a Port,
        vendor: Syntax,
        folders: &[PathBuf],
        defines: &[String],
        encoding: Option<&'static Encoding>,
    ) -> Self {
        Self {
            port,
            headers: Headers { folders: folders.to_vec(), last: Vec::new() },
            defines: defines.to_vec(),
            vendor,
            encoding,
            prelude: None,
            stand_ins: Vec::new(),
            used: RefCell::default(),
            notes: RefCell::default(),
            uncompiled: RefCell::default(),
            _scratch: None,
        }
    }

    /// Adds what the pack gives, and what C needs. `texts` are the port's sources, and `macros` those of its core.
    pub(super) fn furnish(&mut self, texts: &[&str], macros: &[String]) -> Result<()> {
        let port = self.port;
        if port.kernel.is_none() && !port.sources.iter().any(is_c) {
            return Ok(());
        }
        let scratch = Scratch::new()?;
        let common = Files::common();
        let intrinsics = common.get(INTRINSICS).filter(|_| self.vendor != Syntax::Gnu);
        let own = port.kernel.as_ref().and_then(|kernel| kernel.files.get(kernel::PRELUDE));
        let prelude: String = intrinsics.into_iter().chain(own).map(|(path, text)| placed(&path, text)).collect();
        self.prelude = Some(scratch.write(kernel::PRELUDE, prelude)?);
        if let Some(kernel) = &port.kernel {
            self.add_folders(kernel, &scratch)?;
            self.add_defaults(kernel, texts, macros);
        }
        for (name, text) in &common.texts {
            scratch.write(Path::new("common").join(name), placed(&common.folder.join(name), text))?;
        }
        self.headers.last.push(scratch.path().join("common"));
        self._scratch = Some(scratch);
        Ok(())
    }

    fn add_folders(&mut self, kernel: &Kernel, scratch: &Scratch) -> Result<()> {
        let folder = &self.port.folder;
        let manifest = &kernel.manifest;
        let whole = folder.canonicalize().unwrap_or_else(|_| folder.clone());
        let above = |header: &PathBuf| whole.ancestors().map(|folder| folder.join(header)).find(|path| path.exists());
        let of_kernel = manifest.headers.iter().filter_map(above).filter_map(|path| Some(path.parent()?.to_owned()));
        let within =
            |folders: &[PathBuf]| folders.iter().map(|it| folder.join(it)).filter(|it| it.is_dir()).collect_vec();
        let fallbacks = within(&manifest.fallback_folders);
        self.headers.folders.extend([folder.clone()].into_iter().chain(within(&manifest.folders)).chain(of_kernel));
        self.headers.last.extend(fallbacks.iter().cloned());
        self.stand_ins.extend(fallbacks);

        let links = scratch.path().join("links");
        for (name, target) in &manifest.links {
            std::fs::create_dir_all(&links)
                .and_then(|()| std::os::unix::fs::symlink(whole.join(target), links.join(name)))
                .or_else(|error| fail(Place::NONE, format!("cannot make a temporary link: {error}")))?;
        }
        for name in kernel.files.texts.keys().filter(|name| name.starts_with(kernel::DEFAULTS)) {
            let Some((path, text)) = kernel.files.get(name) else { continue };
            scratch.write(name, placed(&path, text))?;
            self.stand_ins.push(path);
        }
        self.headers.last.extend([links, scratch.path().join(kernel::DEFAULTS)]);
        Ok(())
    }

    fn add_defaults(&mut self, kernel: &Kernel, texts: &[&str], macros: &[String]) {
        for default in &kernel.manifest.defaults {
            let name = name_of(&default.define);
            let settles = |define: &str| define == name || default.unless.iter().any(|other| other == define);
            let is_mentioned = texts.iter().any(|text| words(text).contains(&name));
            let is_due =
                default.when.as_ref().is_none_or(|wanted| macros.iter().any(|define| name_of(define) == wanted));
            if is_mentioned && is_due && !self.defines.iter().any(|define| settles(name_of(define))) {
                self.note(format!("the port is built with -D{}, by default", default.define));
                self.defines.push(default.define.clone());
            }
        }
    }

    pub(super) fn note(&self, text: String) {
        self.notes.borrow_mut().push(text);
    }

    fn note_use(&self, preprocessed: &str) {
        let is_used = |path: &&PathBuf| preprocessed.contains(cpp::quoted(path).trim_end_matches('"'));
        self.used.borrow_mut().extend(self.stand_ins.iter().filter(is_used).cloned());
    }

    /// What the report must say of this build. Of a default header, that is each setting which `texts` mention.
    pub(super) fn notes(&self, macros: &[String], texts: &[&str]) -> Vec<String> {
        let mentioned: BTreeSet<&str> = texts.iter().flat_map(|text| words(text)).collect();
        let describe = |path: &PathBuf| {
            let Some(text) = Input::new(path).text(None).ok().filter(|_| !path.is_dir()) else {
                return format!("no -I gave the port's own choice of headers, so {} is used", path.display());
            };
            let own: BTreeSet<&str> = words(&text).collect();
            let all = cpp::definitions(path, &text, &self.headers, macros).unwrap_or_default();
            let settings = all.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
            let settings =
                settings.filter(|(name, _)| !name.starts_with("__") && own.contains(name) && mentioned.contains(name));
            let listed = settings.map(|(name, value)| format!("{name}={value}")).sorted().join(" ");
            let name = path.file_name().unwrap_or_default().display();
            format!(
                "no -I gave a {name}, so {} is used{}{listed}",
                path.display(),
                if listed.is_empty() { "" } else { ": " }
            )
        };
        let defaults = self.used.borrow().iter().map(describe).collect_vec();
        self.notes.borrow().iter().cloned().chain(defaults).unique().collect()
    }

    fn prepare(&self, compiler: &CrossCompiler, profile: &dyn Profile, path: &Path, text: &str) -> Result<Prepared> {
        let macros =
            self.defines.iter().cloned().chain(self.vendor.fpu_macro(profile).map(str::to_owned)).collect_vec();
        let preprocessed = compiler.preprocess(path, text, self.prelude.as_deref(), &self.headers, &macros)?;
        self.note_use(&preprocessed);
        Prepared::new(&preprocessed, Place::file(path).source)
    }

    fn compile(&self, profile: &dyn Profile, input: &Input, text: &str) -> Result<Vec<Passage>> {
        let compiler = CrossCompiler::find(profile)?;
        let mut passages = Vec::new();
        let compiled = self.prepare(&compiler, profile, &input.path, text).and_then(|prepared| {
            passages.extend(prepared.uncompiled());
            Ok(prepared.compiled(&compiler.compile(&input.path, &prepared.text)?, input.source()))
        });
        let has_assembler = !passages.is_empty() || !self.port.sources.iter().all(is_c);
        match compiled {
            Ok(compiled) => {
                let instead = if self.vendor == Syntax::Gnu { "" } else { ", in the place of the vendor's compiler" };
                self.note(format!("C is as {} {} -O1 compiles it{instead}", compiler.name, compiler.options.join(" ")));
                passages.insert(0, compiled);
            }
            Err(errors) if self.vendor != Syntax::Gnu && has_assembler && crate::job::must_stop().is_none() => {
                let text = "this C needs the vendor's compiler, so the port's assembler is checked alone";
                self.note(format!("{}: {text}", input.path.display()));
                let warning = Diagnostic::warning(Place::file(&input.path), text);
                self.uncompiled.borrow_mut().push(warning.hint(format!("GCC says: {}", cause(&errors))));
            }
            Err(mut errors) => {
                let hint = "if this C is for another compiler than GCC, name the port's assembler alone";
                errors
                    .0
                    .iter_mut()
                    .take(1)
                    .filter(|error| error.place.line > 0)
                    .for_each(|error| _ = error.hint.get_or_insert_with(|| hint.to_owned()));
                return Err(errors);
            }
        }
        Ok(passages)
    }

    /// A macro for each `FACT(NAME, EXPRESSION)` of the pack's C, with the value that the compiler gives it.
    pub(super) fn facts(&self, profile: &dyn Profile, path: &Path, text: &str) -> Result<Vec<String>> {
        let compiler = CrossCompiler::find(profile)?;
        let head = format!("#define FACT(name, value) const int {FACT}##name = 1 + (value)\n");
        let prepared = self.prepare(&compiler, profile, path, &(head + &placed(path, text)))?;
        let output = compiler.compile(path, &prepared.text)?;
        // The 1 keeps each from being laid out as mere space.
        let fact = |(label, data): (&str, &str)| {
            let name = label.strip_prefix(FACT)?.strip_suffix(':')?;
            Some(format!("{name}={}", data.split_whitespace().nth(1)?.parse::<i64>().ok()? - 1))
        };
        Ok(output.lines().tuple_windows().filter_map(fact).collect())
    }
}

/// A text that keeps its name and its lines' numbers wherever it is put.
fn placed(path: &Path, text: &str) -> String {
    format!("#line 1 {}\n{text}\n", cpp::quoted(path))
}

/// One source of a build, as the front end sees the outside.
pub(super) struct Step<'a> {
    pub(super) build: &'a Build<'a>,
    pub(super) input: &'a Input,
    pub(super) text: &'a str,
    pub(super) syntax: Syntax,
}

impl Host for Step<'_> {
    fn preprocess(&self, profile: &dyn Profile, macros: &[String]) -> Result<Vec<Passage>> {
        if is_c(self.input) {
            return self.build.compile(profile, self.input, self.text);
        }
        let syntax = self.syntax;
        let macros = syntax.macros(profile, macros);
        let source = syntax.before_preprocessor(self.text, &macros);
        let text = cpp::preprocess(&self.input.path, &source, &self.build.headers, &macros)?;
        self.build.note_use(&text);
        Ok(vec![Passage { text, syntax }])
    }

    fn read(&self, path: &str) -> Option<String> {
        let input = Input::new(path);
        input.can_be_read_again().then(|| input.text(self.build.encoding).ok())?
    }

    fn folders(&self) -> &[PathBuf] {
        &self.build.headers.folders
    }
}
