//! Reads the sources of a port, its kernel's pack and its tag files to one document.

use std::collections::BTreeSet;

use encoding_rs::Encoding;
use itertools::Itertools;

use super::AsmOptions;
use super::build::{Build, Step, cause, words};
use super::find::{Port, is_c};
use super::kernel::{self, Kernel};
use crate::analysis::asm::cpu;
use crate::diagnostic::{Diagnostic, Place, Result, Source, fail};
use crate::driver::input::Input;
use crate::front::asm::c::has_embedded_assembler;
use crate::front::asm::{Syntax, Unit, macros_of};
use crate::ir::view;
use crate::ir::{Attr, Ir, NodeId, Tag};

/// A port whose files have been loaded.
pub(super) struct Reader<'a> {
    pub(super) port: Port,
    options: &'a AsmOptions,
    encoding: Option<&'static Encoding>,
    pub(super) sources: Vec<(Source, String)>,
    tag_files: Vec<(Source, String)>,
}

/// The core that a flag or a guess gives.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Core {
    /// `None` leaves it to the tags.
    pub(super) name: Option<String>,
    /// What it was guessed from.
    pub(super) clue: Option<String>,
}

impl Core {
    fn has_fpu(&self) -> bool {
        self.name.as_deref().and_then(cpu::profile).is_some_and(|profile| profile.float_bits() != 0)
    }

    /// Whether it may have another FPU than its name says. The name of an Arm core often goes without its `f`.
    pub(super) fn leaves_fpu_open(&self) -> bool {
        let is_arm = self.name.as_deref().and_then(cpu::profile).is_some_and(|profile| profile.is_thumb());
        self.clue.is_some() || is_arm && !self.has_fpu()
    }

    /// The same core with each other FPU that it can have, or none.
    pub(super) fn variants(&self) -> Vec<Self> {
        let names = self.name.iter().flat_map(|name| cpu::fpu_variants(name));
        names.map(|name| Self { name: Some(name), ..self.clone() }).collect()
    }
}

pub(super) struct Reading {
    pub(super) ir: Ir,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) core: Core,
    /// How many C sources were left out for want of their vendor's compiler.
    pub(super) uncompiled: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(inputs: &[Input], options: &'a AsmOptions, encoding: Option<&'static Encoding>) -> Result<Self> {
        let port = Port::find(inputs, options)?;
        let load = |input: &Input| input.text(encoding).map(|text| (input.source(), text));
        let tag_files = options.tags.iter().map(|path| load(&Input::new(path))).try_collect()?;
        let sources = port.sources.iter().map(load).try_collect()?;
        Ok(Self { port, options, encoding, sources, tag_files })
    }

    fn texts(&self) -> Vec<&str> {
        self.sources.iter().map(|(_, text)| text.as_str()).collect()
    }

    fn core(&self) -> Result<Core> {
        let mut lines = self.sources.iter().chain(&self.tag_files).flat_map(|(_, text)| text.lines());
        let is_tagged = lines.any(|line| line.starts_with("##cpu"));
        let wants_guess = self.port.kernel.is_some() || self.options.is_bare;
        if self.options.build.cpu.is_some() || is_tagged || !wants_guess {
            return Ok(Core { name: self.options.build.cpu.clone(), clue: None });
        }
        let (name, clue) = self.port.guess_core(&self.texts())?;
        Ok(Core { name: Some(name), clue: Some(clue) })
    }

    /// Reads the port for its core, with an FPU or without one as its code shows.
    pub(super) fn read(&self, defines: &[String]) -> Result<Reading> {
        if let Some(core) = &self.options.chosen {
            return self.read_for(core, defines);
        }
        let core = self.core()?;
        let first = self.read_for(&core, defines);
        let names_fpu = |reading: &Reading| {
            let mut instructions = reading.ir.root().descendants::<view::AsmInstruction<'_>>();
            instructions.any(|instruction| instruction.mnemonic().starts_with('v'))
        };
        let may_be_wrong = match &first {
            _ if self.port.kernel.is_none() && !self.options.is_bare => false,
            Ok(reading) if core.has_fpu() => core.clue.is_some() && !names_fpu(reading),
            // Some ports build only with one.
            Ok(reading) => reading.uncompiled > 0,
            Err(_) => !core.has_fpu(),
        };
        let Some(other) = core.variants().into_iter().next().filter(|_| may_be_wrong) else { return first };
        let clue = other.clue.clone().or_else(|| Some("--cpu, and since the port needs an FPU".to_owned()));
        let second = self.read_for(&Core { clue, ..other }, defines);
        let missing = |reading: &Result<Reading>| reading.as_ref().map_or(usize::MAX, |reading| reading.uncompiled);
        let is_plainer = core.has_fpu() && missing(&second) == missing(&first);
        if is_plainer || missing(&second) < missing(&first) { second } else { first }
    }

    /// The document of a build, unless some source does not compile for it.
    pub(super) fn read_whole(&self, core: &Core, defines: &[String], allowed: usize) -> Option<Ir> {
        self.read_for(core, defines).ok().filter(|reading| reading.uncompiled <= allowed).map(|reading| reading.ir)
    }

    fn syntax_of(&self, input: &Input, text: &str) -> Result<Syntax> {
        match self.options.build.syntax {
            Some(syntax) => Ok(syntax),
            None if is_c(input) => Ok(if has_embedded_assembler(text) { Syntax::Armasm } else { Syntax::Gnu }),
            None => Syntax::of(&input.extension(), text).or_else(|whose| {
                fail(
                    Place::file(&input.path),
                    format!("this is in the syntax of {whose}, for which there is no reader"),
                )
            }),
        }
    }

    fn read_for(&self, core: &Core, defines: &[String]) -> Result<Reading> {
        let texts = self.texts();
        let inputs = self.port.sources.iter().zip(&texts);
        let syntaxes: Vec<Syntax> = inputs.clone().map(|(input, text)| self.syntax_of(input, text)).try_collect()?;
        let vendor = syntaxes.iter().copied().max().unwrap_or_default();
        let mut build = Build::new(&self.port, vendor, &self.options.build.folders, defines, self.encoding);
        let of_core = core.name.as_deref().and_then(cpu::profile).map(|profile| macros_of(profile, defines));
        build.furnish(&texts, &of_core.unwrap_or_default())?;

        let core_tag = core.name.as_ref().map_or_else(String::new, |name| format!("##cpu {name}"));
        let mut reading = Reading { ir: Ir::new(), warnings: Vec::new(), core: core.clone(), uncompiled: 0 };
        let mut last = None;
        for (index, ((input, text), syntax)) in inputs.zip(syntaxes).enumerate() {
            let is_last = index + 1 == texts.len() && self.port.kernel.is_none();
            let step = Step { build: &build, input, text, syntax };
            last = Some(self.unit(&step, &core_tag, &build.defines, is_last, &mut reading)?);
        }
        let Some(mut last) = last else { return Ok(reading) };
        let profile = cpu::profile_in(reading.ir.node(last));
        if let Some((kernel, profile)) = self.port.kernel.as_ref().zip(profile.as_deref())
            && let Some((path, text)) = kernel.files.get(kernel::TAGS)
        {
            let defines = [build.defines.clone(), facts(kernel, &build, profile), presence(text, &reading.ir)].concat();
            let step = Step { build: &build, input: &Input::new(path), text, syntax: Syntax::Gnu };
            last = self.unit(&step, &core_tag, &defines, true, &mut reading)?;
        }

        let guessed = core.name.iter().zip(&core.clue);
        let guessed =
            guessed.map(|(name, clue)| format!("the core is {name}, as guessed from {clue} (--cpu names another)"));
        let macros = profile.map(|profile| macros_of(profile, &build.defines)).unwrap_or_default();
        let whole = reading.ir.node(last).place();
        let first_tag = reading.ir.node(last).first().map(|node| node.id());
        for note in self.port.notes.iter().cloned().chain(guessed).chain(build.notes(&macros, &texts)) {
            let note = reading.ir.add(Tag::AsmNote, whole, &[(Attr::Text, &note)], []);
            first_tag.into_iter().for_each(|first| reading.ir.insert_before(first, note));
        }
        let uncompiled = build.uncompiled.take().into_iter().unique().collect_vec();
        reading.uncompiled = uncompiled.len();
        reading.warnings.extend(uncompiled);
        Ok(reading)
    }

    fn unit(
        &self,
        step: &Step<'_>,
        core: &str,
        defines: &[String],
        is_last: bool,
        into: &mut Reading,
    ) -> Result<NodeId> {
        let source = step.input.source();
        let others = self.sources.iter().filter(|other| other.0 != source).cloned().collect_vec();
        let unit = Unit {
            source,
            text: step.text,
            tag_files: &self.tag_files,
            holds_tag_files: is_last,
            others: &others,
            defines,
            core,
        };
        let ir = &mut into.ir;
        let unit = unit.read(ir, step, &mut into.warnings)?;
        // The options go into the tree, so that a dump is complete.
        self.options.level.iter().for_each(|level| ir.set(unit, Attr::Level, level.spelling()));
        if let Some(tasks) = self.options.tasks.filter(|_| is_last) {
            ir.add_child(unit, Tag::AsmTasks, Place::whole(source), &[(Attr::Count, &tasks.to_string())]);
        }
        Ok(unit)
    }
}

/// What the compiler says of the kernel's headers. Without that, a pack's tags go by their own values.
fn facts(kernel: &Kernel, build: &Build<'_>, profile: &dyn cpu::Profile) -> Vec<String> {
    let Some((path, text)) = kernel.files.get(kernel::FACTS) else { return Vec::new() };
    build.facts(profile, &path, text).unwrap_or_else(|errors| {
        build.note(format!("offsets are the kernel's usual ones, since no compiler gave them: {}", cause(&errors)));
        Vec::new()
    })
}

/// Those `HAS_label` and `USES_name` of a pack's tags that are true of the port.
fn presence(tags: &str, ir: &Ir) -> Vec<String> {
    let labels: BTreeSet<&str> = ir.root().descendants().map(view::AsmLabel::name).collect();
    let used: BTreeSet<&str> = ir.root().descendants().filter_map(view::AsmTerm::name).collect();
    let is_true = |word: &&str| {
        let is_in =
            |prefix: &str, names: &BTreeSet<&str>| word.strip_prefix(prefix).is_some_and(|it| names.contains(it));
        is_in("HAS_", &labels) || is_in("USES_", &used)
    };
    words(tags).filter(is_true).unique().map(str::to_owned).collect()
}
