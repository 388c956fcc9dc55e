//! The RISC-V cores: their extensions, and the macros that GCC predefines for each.

use std::collections::BTreeSet;

use super::RiscV;
use crate::analysis::asm::cpu::{Compiler, Cpu, Family, Profile, joined};
use crate::analysis::asm::program::{Instruction, Program};

pub(in crate::analysis::asm::cpu) const FAMILY: Family = Family {
    title: "RISC-V",
    names: &["rv32", "rv64"],
    examples: &["rv32imac"],
    telltales: &["csrr", "csrw", "mret", "riscv", "addi"],
    guess,
    named,
};

pub(super) const MISALIGNED_ACCESS: &str = "misaligned-access";
pub(super) const EXACT_FS: &str = "exact-fs";

#[derive(Clone)]
pub(super) struct Core {
    pub(super) bits: u32,
    /// Whether the registers stop at x15.
    pub(super) is_embedded: bool,
    pub(super) float_bits: u32,
    /// The letters beside the base and the FPU. `None` for a tag that names none: such a core has what its code uses.
    letters: Option<String>,
    /// The extensions with long names.
    others: BTreeSet<String>,
}

fn guess(name: &str) -> Option<String> {
    let is_risc_v = ["risc_v", "riscv", "rv32", "rv64"].iter().any(|word| name.contains(word));
    is_risc_v.then(|| if name.contains("v64") { "rv64" } else { "rv32" }.to_owned())
}

fn named(name: &str) -> Option<Box<dyn Profile>> {
    let (bits, extensions) =
        [(32, "rv32"), (64, "rv64")].iter().find_map(|(bits, base)| Some((*bits, name.strip_prefix(base)?)))?;
    let mut parts = extensions.split('_');
    let written = parts.next()?;
    let mut others: BTreeSet<String> = parts.map(str::to_owned).collect();
    let is_name = |other: &String| !other.is_empty() && other.chars().all(|c| c.is_ascii_alphanumeric());
    if !written.chars().all(|letter| "iegmafdcb".contains(letter)) || !others.iter().all(is_name) {
        return None;
    }
    others.extend(["zicsr", "zifencei"].into_iter().filter(|_| written.contains('g')).map(str::to_owned));
    let letters = written.replace('g', "imafd");
    let float_bits = [('d', 64), ('f', 32)].iter().find(|(letter, _)| letters.contains(*letter)).map_or(0, |it| it.1);
    Some(Box::new(Core {
        bits,
        is_embedded: letters.starts_with('e'),
        float_bits,
        letters: (!letters.is_empty()).then(|| "macb".chars().filter(|letter| letters.contains(*letter)).collect()),
        others,
    }))
}

/// The width of the floating-point registers that an instruction needs.
fn float_bits_of(instruction: &Instruction) -> u32 {
    match instruction.mnemonic.trim_start_matches("c.").trim_end_matches("sp") {
        "fld" | "fsd" => 64,
        "flw" | "fsw" => 32,
        _ => 0,
    }
}

impl Core {
    fn has(&self, letter: char) -> bool {
        self.letters.as_ref().is_some_and(|letters| letters.contains(letter))
    }

    pub(super) fn name(&self) -> String {
        let floats = joined(&[(self.float_bits >= 32, "f"), (self.float_bits == 64, "d")]).replace(' ', "");
        let [early, late] =
            ["ma", "cb"].map(|letters| letters.chars().filter(|letter| self.has(*letter)).collect::<String>());
        let others: String = self.others.iter().flat_map(|other| ["_", other]).collect();
        format!("{}{}{early}{floats}{late}{others}", self.family(), if self.is_embedded { 'e' } else { 'i' })
    }

    /// Whether its extensions have an instruction.
    pub(super) fn takes(&self, instruction: &Instruction) -> bool {
        let mnemonic = instruction.mnemonic.as_str();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix));
        match () {
            () if self.letters.is_none() => !starts(&["amo", "lr.", "sc."]),
            () if starts(&["c."]) && !self.has('c') => false,
            () if starts(&["mul"]) => self.has('m') || self.others.contains("zmmul"),
            () if starts(&["div", "rem"]) => self.has('m'),
            () if starts(&["amo", "lr.", "sc."]) => self.has('a'),
            () if starts(&["f", "c.f"]) && !starts(&["fence"]) => self.float_bits >= float_bits_of(instruction).max(32),
            () => true,
        }
    }
}

impl Profile for Core {
    fn family(&self) -> &'static str {
        if self.bits == 64 { "rv64" } else { "rv32" }
    }

    fn core(&self) -> Option<String> {
        self.letters.is_some().then(|| self.name())
    }

    fn full_name(&self) -> String {
        let letters = self.letters.clone().or_else(|| Some("m".to_owned()));
        Self { letters, ..self.clone() }.name()
    }

    fn is_embedded(&self) -> bool {
        self.is_embedded
    }

    fn set_embedded(&mut self) {
        self.is_embedded = true;
    }

    fn float_bits(&self) -> u32 {
        self.float_bits
    }

    fn set_float_bits(&mut self, bits: u32) -> bool {
        self.float_bits = bits;
        true
    }

    fn adjust(&mut self, name: &str, value: &str) {
        match (name, value) {
            ("__riscv_xlen", "32") => self.bits = 32,
            ("__riscv_xlen", "64") => self.bits = 64,
            ("__riscv_32e", _) => self.is_embedded = true,
            ("__riscv_flen", "64") | ("__riscv_d", _) => self.float_bits = 64,
            ("__riscv_flen", "32") | ("__riscv_f", _) => self.float_bits = self.float_bits.max(32),
            _ => {}
        }
    }

    fn comment(&self) -> char {
        '#'
    }

    fn macros(&self) -> String {
        let Self { bits, float_bits, .. } = *self;
        let bytes = bits / 8;
        let is_plain = self.letters.is_none();
        let version = |other: &str| if matches!(other, "zicsr" | "zifencei") { 2_000_000 } else { 1_000_000 };
        let implied = (is_plain || float_bits != 0).then_some("zicsr");
        let others: BTreeSet<&str> = self.others.iter().map(String::as_str).chain(implied).collect();
        let others: Vec<String> =
            others.into_iter().map(|other| format!("__riscv_{other}={}", version(other))).collect();
        joined(&[
            (true, &format!("__riscv __riscv_xlen={bits} __SIZEOF_POINTER__={bytes} __SIZEOF_LONG__={bytes}")),
            (true, "__riscv_arch_test __riscv_cmodel_medlow"),
            (bits == 64, "__LP64__ _LP64"),
            (self.is_embedded, "__riscv_32e __riscv_e=1009000 __riscv_abi_rve"),
            (!self.is_embedded, "__riscv_i=2001000"),
            (is_plain || self.has('m'), "__riscv_m=2000000 __riscv_mul __riscv_div __riscv_muldiv"),
            (self.has('a'), "__riscv_a=2001000 __riscv_atomic"),
            (self.has('c'), "__riscv_c=2000000 __riscv_compressed"),
            (float_bits != 0, &format!("__riscv_f=2002000 __riscv_flen={float_bits} __riscv_fdiv __riscv_fsqrt")),
            (float_bits == 0, "__riscv_float_abi_soft"),
            (float_bits == 32, "__riscv_float_abi_single"),
            (float_bits == 64, "__riscv_d=2002000 __riscv_float_abi_double"),
            (!others.is_empty(), &others.join(" ")),
        ])
    }

    fn compiler(&self) -> Compiler {
        let architecture = self.full_name();
        let base = if self.bits == 64 { "lp64" } else { "ilp32" };
        let variant = match self.float_bits {
            _ if self.is_embedded => "e",
            0 => "",
            32 => "f",
            _ => "d",
        };
        Compiler {
            program: "riscv64-unknown-elf-gcc",
            variable: "PIPELINE_RISCV_GCC",
            install: "install Debian's `gcc-riscv64-unknown-elf` package",
            options: vec![format!("-march={architecture}"), format!("-mabi={base}{variant}")],
        }
    }

    fn assumable(&self) -> &'static [&'static str] {
        &[MISALIGNED_ACCESS, EXACT_FS]
    }

    fn describe(&self, program: &Program, assumed: &[&str]) -> Box<dyn Cpu> {
        let mut core = self.clone();
        if core.letters.is_none() {
            core.float_bits = program.instructions.iter().map(float_bits_of).fold(core.float_bits, u32::max);
        }
        Box::new(RiscV::new(core, assumed))
    }
}
