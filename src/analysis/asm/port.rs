//! Links the `assembly` units of a document to one port, which also verifies their meaning.
//!
//! It checks that:
//! - each unit names its CPU once, all name the same, and that CPU exists and can have such an FPU;
//! - no unit defines a label twice, and each local label that an operand names is defined;
//! - each term has a name or a number, each word of data has a size that exists, and each list holds registers;
//! - each label, register, variable, member, event and assumption that a tag names exists;
//! - numbers and ranges are within their limits, and initial values within their types;
//! - conditions and effects have only the operators of tags, on operands of the right types;
//! - each check has a name of its own, and the temporal operators of its form.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::cpu::{self, Cpu, Profile};
use super::program::Program;
use super::tags::Tags;
use crate::diagnostic::{Diagnostic, Errors, Result, fail};
use crate::ir::view::{self, View};

/// A port's code, its CPU and its tags.
pub(crate) struct Port {
    pub(crate) program: Program,
    pub(crate) tags: Tags,
    pub(super) cpu: Box<dyn Cpu>,
}

impl Port {
    /// There must be one unit or more.
    pub(crate) fn link(units: &[view::Assembly<'_>]) -> Result<Self> {
        let named: Vec<view::AsmCpu<'_>> = units.iter().map(|unit| cpu_of(*unit)).try_collect()?;
        let last = named[named.len() - 1];
        if let Some(other) = named.iter().find(|other| other.name() != last.name()) {
            return fail(other.place(), format!("this file is for another CPU than {}", last.name()));
        }
        let mut errors = Errors::default();
        units.iter().for_each(|unit| _ = errors.take(verify_statements(*unit)));
        errors.or(())?;

        let profile = profile_of(&named)?;
        let mut program = Program::read(units, profile.as_ref());
        let cpu = profile.describe(&program, &assumed(units, profile.as_ref())?);
        units.iter().try_for_each(|unit| verify_registers(*unit, cpu.as_ref()))?;
        let tags = Tags::read(units, &mut program, cpu.as_ref())?;
        Ok(Self { program, tags, cpu })
    }
}

fn cpu_of(unit: view::Assembly<'_>) -> Result<view::AsmCpu<'_>> {
    match unit.node().views::<view::AsmCpu<'_>>().at_most_one() {
        Ok(Some(cpu)) if matches!(cpu.float(), None | Some(0 | 32 | 64)) => Ok(cpu),
        Ok(Some(cpu)) => fail(cpu.place(), "a floating-point register has 32 or 64 bits"),
        Ok(None) => fail(unit.place(), "no `##cpu` tag says which CPU this is for"),
        Err(all) => fail(all.last().map_or(unit.place(), View::place), "this unit names its CPU twice"),
    }
}

/// Of the units' cores, the last that is named counts, with the widest FPU.
fn profile_of(named: &[view::AsmCpu<'_>]) -> Result<Box<dyn Profile>> {
    let tag = named.iter().rfind(|cpu| cpu.core().is_some()).unwrap_or(&named[named.len() - 1]);
    let name = tag.core().unwrap_or(tag.name());
    let Some(mut profile) = cpu::profile(name).filter(|profile| profile.family() == tag.name()) else {
        return fail(
            tag.place(),
            format!("there is no description of the CPU `{name}` among those of `{}`", tag.name()),
        );
    };
    if named.iter().any(|cpu| cpu.embedded()) {
        profile.set_embedded();
    }
    let float_bits = named.iter().filter_map(|cpu| cpu.float()).fold(0, i64::max);
    if profile.set_float_bits(float_bits as u32) { Ok(profile) } else { fail(tag.place(), "this core has no FPU") }
}

fn assumed<'a>(units: &[view::Assembly<'a>], profile: &dyn Profile) -> Result<Vec<&'a str>> {
    let known = profile.assumable();
    let word = |tag: view::AsmAssume<'a>| {
        let unknown = || Diagnostic::error(tag.place(), format!("`{}` cannot be assumed of this CPU", tag.name()));
        let hint = format!("it takes {}", known.join(", "));
        if known.contains(&tag.name()) { Ok(tag.name()) } else { Err(unknown().hint(hint).into()) }
    };
    units.iter().flat_map(|unit| unit.node().views()).map(word).collect()
}

fn verify_statements(unit: view::Assembly<'_>) -> Result<()> {
    let mut labels = FxHashSet::default();
    if let Some(twice) = unit.node().views::<view::AsmLabel<'_>>().find(|label| !labels.insert(label.name())) {
        return fail(twice.place(), format!("the label `{}` is defined twice", twice.name()));
    }
    for term in unit.node().descendants::<view::AsmTerm<'_>>() {
        match term.name() {
            None if term.value().is_none() => return fail(term.place(), "this operand has neither a name nor a value"),
            // Such a name never reaches the linker, so no other file can define it.
            Some(name) if name.starts_with(".L") && !labels.contains(name) => {
                return fail(term.place(), format!("there is no label `{name}`"));
            }
            Some(_) | None => {}
        }
    }
    let has_size = |data: &view::AsmData<'_>| match data.size() {
        Some(size) => [1, 2, 4, 8].contains(&size),
        None => data.values().next().is_none(),
    };
    match unit.node().views().find(|data| !has_size(data)) {
        Some(data) => fail(data.place(), "a word of data has 1, 2, 4 or 8 bytes"),
        None => Ok(()),
    }
}

fn verify_registers(unit: view::Assembly<'_>, cpu: &dyn Cpu) -> Result<()> {
    let lists = unit.node().descendants::<view::AsmRange<'_>>();
    let mut named = lists.flat_map(|range| [range.first(), range.last()].map(|name| (name, range.place())));
    match named.find(|(name, _)| !cpu.may_be_listed(name)) {
        Some((name, place)) => fail(place, format!("this CPU has no register `{name}`")),
        None => Ok(()),
    }
}
