//! The CPU that tags and options ask for, and the macros that its compiler predefines.

use crate::diagnostic::{Diagnostic, Place, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    RiscV {
        bits: u32,
        embedded: bool,
    },
    /// With the macro that names its architecture, and that architecture's number.
    CortexM(&'static str, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Target {
    pub(super) family: Family,
    pub(super) float_bits: u32,
}

impl Target {
    /// Reads what follows `##cpu`.
    pub(super) fn named(name: &str, place: Place) -> Result<Self> {
        let risc_v = |bits: u32, extensions: &str| {
            let letters = extensions.split('_').next().unwrap_or_default();
            let float_bits = if letters.contains(['d', 'g']) {
                64
            } else if letters.contains('f') {
                32
            } else {
                0
            };
            let family = Family::RiscV { bits, embedded: letters.starts_with('e') };
            letters.chars().all(|letter| "iegmafdcb".contains(letter)).then_some(Self { family, float_bits })
        };
        let cortex_m = |model: &str| {
            let (model, float_bits) = model.strip_suffix('f').map_or((model, 0), |model| (model, 32));
            let family = match model {
                "0" | "0+" | "0plus" | "1" => Family::CortexM("__ARM_ARCH_6M__", 6),
                "3" => Family::CortexM("__ARM_ARCH_7M__", 7),
                "" | "4" | "7" => Family::CortexM("__ARM_ARCH_7EM__", 7),
                _ => return None,
            };
            Some(Self { family, float_bits })
        };
        let lower = name.to_ascii_lowercase();
        let found = (lower.strip_prefix("rv32").and_then(|extensions| risc_v(32, extensions)))
            .or_else(|| risc_v(64, lower.strip_prefix("rv64")?))
            .or_else(|| cortex_m(lower.strip_prefix("cortex-m")?));
        found.ok_or_else(|| {
            Diagnostic::error(place, format!("there is no CPU `{name}`")).hint("write rv32, rv64 or cortex-m").into()
        })
    }

    /// Lets `-D` options that a compiler would predefine have their say.
    pub(super) fn adjust(&mut self, defines: &[String]) {
        for define in defines {
            match (&mut self.family, define.split_once('=').unwrap_or((define, "1"))) {
                (Family::RiscV { bits, .. }, ("__riscv_xlen", value @ ("32" | "64"))) => {
                    *bits = if value == "64" { 64 } else { 32 }
                }
                (Family::RiscV { embedded, .. }, ("__riscv_32e", _)) => *embedded = true,
                (Family::RiscV { .. }, ("__riscv_flen", "64") | ("__riscv_d", _)) => self.float_bits = 64,
                (Family::RiscV { .. }, ("__riscv_flen", "32") | ("__riscv_f", _)) => {
                    self.float_bits = self.float_bits.max(32)
                }
                (Family::CortexM(..), ("__ARM_FP" | "__VFP_FP__" | "__ARM_PCS_VFP", _)) => self.float_bits = 32,
                _ => {}
            }
        }
    }

    /// The name of the CPU's description.
    pub(super) fn name(self) -> &'static str {
        match self.family {
            Family::RiscV { bits: 64, .. } => "rv64",
            Family::RiscV { .. } => "rv32",
            Family::CortexM(..) => "cortex-m",
        }
    }

    /// The character that starts a comment anywhere in a line.
    pub(super) fn comment(self) -> char {
        if matches!(self.family, Family::CortexM(..)) { '@' } else { '#' }
    }

    /// Every macro to define: the CPU's, unless the user has one of the same name, and the user's.
    pub(super) fn macros(self, defines: &[String]) -> Vec<String> {
        let has_fpu = self.float_bits != 0;
        let flen = self.float_bits;
        let groups = match self.family {
            Family::RiscV { bits, embedded } => vec![
                (
                    true,
                    format!(
                        "__riscv __riscv_xlen={bits} __riscv_mul __riscv_div __riscv_zicsr __SIZEOF_POINTER__={}",
                        bits / 8
                    ),
                ),
                (embedded, "__riscv_32e __riscv_e __riscv_abi_rve".to_owned()),
                (has_fpu, format!("__riscv_f __riscv_flen={flen} __riscv_fdiv __riscv_fsqrt")),
                (flen == 0, "__riscv_float_abi_soft".to_owned()),
                (flen == 32, "__riscv_float_abi_single".to_owned()),
                (flen == 64, "__riscv_d __riscv_float_abi_double".to_owned()),
            ],
            Family::CortexM(architecture, number) => vec![
                (
                    true,
                    format!(
                        "__arm__ __thumb__ __ARM_EABI__ __ARMEL__ {architecture} __ARM_ARCH={number} __ARM_ARCH_PROFILE=77"
                    ),
                ),
                (number >= 7, "__thumb2__".to_owned()),
                (has_fpu, "__ARM_FP=4 __VFP_FP__ __ARM_PCS_VFP".to_owned()),
                (!has_fpu, "__SOFTFP__".to_owned()),
            ],
        };
        let name = |define: &str| define.split('=').next().map(str::to_owned);
        let own = groups
            .iter()
            .filter(|group| group.0)
            .flat_map(|group| group.1.split(' '))
            .chain(["__GNUC__=12", "__ELF__"]);
        let own = own.filter(|own| defines.iter().all(|define| name(define) != name(own)));
        own.map(str::to_owned).chain(defines.iter().cloned()).collect()
    }
}
