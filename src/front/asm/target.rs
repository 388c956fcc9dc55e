//! The core that tags and options ask for, and the macros that its compiler predefines.

use itertools::Itertools;

use super::lines::Statement;
use super::tags;
use crate::analysis::asm::cpu::{self, FAMILIES, Profile};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::{Attr, Ir, NodeId, Tag};

/// What GCC 12 predefines for every little-endian ELF target.
const COMMON_MACROS: &str = "__GNUC__=12 __GNUC_MINOR__=2 __ELF__ __ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321 \
    __BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__";

pub(super) struct Target {
    pub(super) profile: Box<dyn Profile>,
    place: Place,
    /// Every macro to define: the core's, unless the user has one of the same name, and the user's.
    pub(super) macros: Vec<String>,
}

/// The name of the family that a source looks written for.
pub(super) fn likely_family(text: &str) -> &'static str {
    let told = FAMILIES.iter().find(|family| family.telltales.iter().any(|word| text.contains(word)));
    told.unwrap_or(&FAMILIES[FAMILIES.len() - 1]).plainest()
}

/// What GCC predefines for a core, and then the user's macros.
pub(crate) fn macros_of(profile: Box<dyn Profile>, defines: &[String]) -> Vec<String> {
    Target::new(profile, Place::NONE, defines).macros
}

impl Target {
    /// The core that the last `##cpu` and `##fpu` of `lines` ask for, if there is a `##cpu`.
    pub(super) fn of<'l>(lines: impl Iterator<Item = &'l Statement>, defines: &[String]) -> Result<Option<Self>> {
        let mut cpu = None;
        let mut fpu = None;
        for line in lines {
            match tags::keyword(&line.text) {
                ("cpu", name) => cpu = Some((profile(name, line.place)?, line.place)),
                ("fpu", "none") => fpu = Some((0, line.place)),
                ("fpu", "single" | "f" | "") => fpu = Some((32, line.place)),
                ("fpu", "double" | "d") => fpu = Some((64, line.place)),
                ("fpu", _) => return fail(line.place, "write `##fpu none`, `##fpu single` or `##fpu double`"),
                _ => {}
            }
        }
        let Some((mut profile, place)) = cpu else { return Ok(None) };
        if let Some((_, place)) = fpu.filter(|(bits, _)| !profile.set_float_bits(*bits)) {
            return fail(place, "this core has no FPU");
        }
        Ok(Some(Self::new(profile, place, defines)))
    }

    pub(super) fn likely(text: &str, defines: &[String]) -> Result<Self> {
        Ok(Self::new(profile(likely_family(text), Place::NONE)?, Place::NONE, defines))
    }

    fn new(mut profile: Box<dyn Profile>, place: Place, defines: &[String]) -> Self {
        fn parts(define: &str) -> (&str, &str) {
            define.split_once('=').unwrap_or((define, "1"))
        }
        defines.iter().map(|define| parts(define)).for_each(|(name, value)| profile.adjust(name, value));
        let predefined = format!("{} {COMMON_MACROS}", profile.macros());
        let own =
            predefined.split_whitespace().filter(|own| defines.iter().all(|define| parts(define).0 != parts(own).0));
        Self { profile, place, macros: own.map(str::to_owned).chain(defines.iter().cloned()).collect() }
    }

    pub(super) fn write(&self, ir: &mut Ir, unit: NodeId) {
        let profile = &self.profile;
        let cpu = ir.add_child(unit, Tag::AsmCpu, self.place, &[(Attr::Name, profile.family())]);
        if let Some(core) = profile.core() {
            ir.set(cpu, Attr::Core, &core);
        }
        if profile.float_bits() != 0 {
            ir.set(cpu, Attr::Float, &profile.float_bits().to_string());
        }
        if profile.is_embedded() {
            ir.set(cpu, Attr::Embedded, "true");
        }
    }
}

fn profile(name: &str, place: Place) -> Result<Box<dyn Profile>> {
    let unknown = || {
        let hint = format!("write {}, or a core such as {}", cpu::names().join(", "), cpu::examples().join(", "));
        Diagnostic::error(place, format!("there is no CPU `{name}`")).hint(hint).into()
    };
    cpu::profile(name).ok_or_else(unknown)
}
