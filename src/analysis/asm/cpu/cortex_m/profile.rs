//! The Cortex-M cores: their architectures, their options, and the macros that GCC predefines for each.

use super::CortexM;
use super::usage::Usage;
use crate::analysis::asm::cpu::{Compiler, Cpu, Family, Profile, joined};
use crate::analysis::asm::program::Program;

pub(in crate::analysis::asm::cpu) const FAMILY: Family = Family {
    title: "Cortex-M",
    names: &["cortex-m"],
    examples: &["cortex-m0+", "cortex-m4f", "cortex-m33"],
    telltales: &[],
    guess,
    named,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Architecture {
    V6,
    V7,
    /// Armv7-M with the DSP extension.
    V7E,
    V8Baseline,
    V8Mainline,
}

impl Architecture {
    /// Whether it has all of Thumb-2, BASEPRI, FAULTMASK and unaligned access.
    pub(super) fn is_mainline(self) -> bool {
        matches!(self, Self::V7 | Self::V7E | Self::V8Mainline)
    }

    pub(super) fn is_v8(self) -> bool {
        matches!(self, Self::V8Baseline | Self::V8Mainline)
    }

    pub(super) fn has_dsp(self) -> bool {
        matches!(self, Self::V7E | Self::V8Mainline)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Core {
    /// What follows `cortex-m`. It is empty for a tag that names no core, which is an M4 with stack limits.
    model: &'static str,
    pub(super) architecture: Architecture,
    /// The width of the widest FPU that it can have.
    widest_fpu: u32,
    pub(super) float_bits: u32,
}

const MODELS: [(&str, Architecture, u32); 13] = [
    ("", Architecture::V7E, 32),
    ("0", Architecture::V6, 0),
    ("0plus", Architecture::V6, 0),
    ("1", Architecture::V6, 0),
    ("3", Architecture::V7, 0),
    ("4", Architecture::V7E, 32),
    ("7", Architecture::V7E, 64),
    ("23", Architecture::V8Baseline, 0),
    ("33", Architecture::V8Mainline, 32),
    ("35p", Architecture::V8Mainline, 32),
    ("52", Architecture::V8Mainline, 64),
    ("55", Architecture::V8Mainline, 64),
    ("85", Architecture::V8Mainline, 64),
];
/// The cores of Armv8.1-M.
const WITH_VECTORS: [&str; 3] = ["52", "55", "85"];

/// As in `cortex_m4`, `arm_cm33_ntz` and `armv7_m`.
fn guess(name: &str) -> Option<String> {
    // Arm China's STAR-MC1 is an Armv8-M mainline core, and its successors are Armv8.1-M.
    let of_architecture =
        [("armv6_m", "0"), ("armv7_m", "4"), ("armv8_m", "33"), ("star_mc1", "33"), ("star_mc", "52")];
    let model =
        of_architecture.into_iter().find(|(word, _)| name.contains(word)).map(|(_, model)| model).or_else(|| {
            let name_of_core =
                |word: &str| MODELS.into_iter().map(|it| it.0).find(|model| !model.is_empty() && *model == word);
            let words = name.replace("cortex_m", "_cm").replace("cortexm", "_cm").replace('+', "plus");
            let mut models = words.split(['_', '.', ' ']).filter_map(|word| word.strip_prefix("cm"));
            models.find_map(|model| name_of_core(model.trim_end_matches('f')))
        })?;
    let with_fpu = format!("cortex-m{model}f");
    Some(if named(&with_fpu).is_some() { with_fpu } else { format!("cortex-m{model}") })
}

fn named(name: &str) -> Option<Box<dyn Profile>> {
    let name = name.strip_prefix("cortex-m")?.replace('+', "plus");
    let bare = name.strip_suffix('f').unwrap_or(&name);
    let (model, architecture, widest_fpu) = MODELS.into_iter().find(|(model, ..)| *model == bare)?;
    let float_bits = if bare == name { 0 } else { widest_fpu };
    (bare == name || widest_fpu != 0).then(|| Box::new(Core { model, architecture, widest_fpu, float_bits }) as _)
}

impl Core {
    pub(super) fn name(self) -> String {
        format!("cortex-m{}", self.model)
    }

    pub(super) fn can_have_fpu(self) -> bool {
        self.widest_fpu != 0
    }

    /// Armv8.1-M's vector extension, which shares the FPU's registers and adds VPR.
    pub(super) fn has_vectors(self) -> bool {
        WITH_VECTORS.contains(&self.model) && self.float_bits != 0
    }

    pub(super) fn has_stack_limits(self) -> bool {
        self.architecture.is_v8() || self.model.is_empty()
    }
}

/// Whether a Thumb-2 instruction can hold this constant: a byte at any place, or repeated.
pub(super) fn is_modified_immediate(bits: u32) -> bool {
    is_repeated_byte(bits) || bits.leading_zeros() + bits.trailing_zeros() >= 24
}

pub(super) fn is_repeated_byte(bits: u32) -> bool {
    [1, 0x0001_0001, 0x0101_0101].map(|pattern| (bits & 0xFF) * pattern).contains(&bits)
        || bits == (bits & 0xFF00) * 0x0001_0001
}

impl Profile for Core {
    fn family(&self) -> &'static str {
        FAMILY.plainest()
    }

    fn core(&self) -> Option<String> {
        (!self.model.is_empty()).then(|| self.name())
    }

    fn full_name(&self) -> String {
        format!("{}{}", self.name(), if self.float_bits == 0 { "" } else { "f" })
    }

    fn float_bits(&self) -> u32 {
        self.float_bits
    }

    fn set_float_bits(&mut self, bits: u32) -> bool {
        self.float_bits = if self.can_have_fpu() { bits } else { 0 };
        self.float_bits == bits
    }

    fn adjust(&mut self, name: &str, _: &str) {
        if ["__ARM_FP", "__VFP_FP__", "__ARM_PCS_VFP"].contains(&name) && self.float_bits == 0 {
            self.set_float_bits(32);
        }
    }

    fn comment(&self) -> char {
        '@'
    }

    fn macros(&self) -> String {
        let architecture = self.architecture;
        let is_mainline = architecture.is_mainline();
        let own = match architecture {
            Architecture::V6 => "__ARM_ARCH=6 __ARM_ARCH_6M__",
            Architecture::V7 => "__ARM_ARCH=7 __ARM_ARCH_7M__",
            Architecture::V7E => "__ARM_ARCH=7 __ARM_ARCH_7EM__",
            Architecture::V8Baseline => "__ARM_ARCH=8 __ARM_ARCH_8M_BASE__",
            Architecture::V8Mainline => "__ARM_ARCH=8 __ARM_ARCH_8M_MAIN__",
        };
        joined(&[
            (true, own),
            (true, "__arm__ __thumb__ __APCS_32__ __ARMEL__ __THUMBEL__ __THUMB_INTERWORK__ __ARM_EABI__ __VFP_FP__"),
            (true, "__ARM_ARCH_PROFILE=77 __ARM_SIZEOF_MINIMAL_ENUM __ARM_SIZEOF_WCHAR_T=4"),
            (true, "__SIZEOF_POINTER__=4 __SIZEOF_LONG__=4"),
            (!is_mainline, "__ARM_ARCH_ISA_THUMB=1"),
            (is_mainline, "__ARM_ARCH_ISA_THUMB=2 __thumb2__ __ARM_32BIT_STATE __ARM_ASM_SYNTAX_UNIFIED__"),
            (is_mainline, "__ARM_FEATURE_CLZ __ARM_FEATURE_COPROC=15 __ARM_FEATURE_QBIT __ARM_FEATURE_SAT"),
            (is_mainline, "__ARM_FEATURE_UNALIGNED"),
            (architecture != Architecture::V6, "__ARM_ARCH_EXT_IDIV__ __ARM_FEATURE_IDIV __ARM_FEATURE_LDREX=7"),
            (architecture.has_dsp(), "__ARM_FEATURE_DSP __ARM_FEATURE_SIMD32"),
            (architecture.is_v8(), "__ARM_FEATURE_CMSE"),
            (self.float_bits == 0, "__SOFTFP__ __ARM_PCS"),
            (self.float_bits != 0, "__ARM_PCS_VFP __ARM_FEATURE_FMA"),
            (self.float_bits == 32, "__ARM_FP=4"),
            (self.float_bits == 64, "__ARM_FP=14"),
            (self.has_vectors(), "__ARM_FEATURE_MVE=3 __ARM_FEATURE_FP16_SCALAR_ARITHMETIC"),
            (self.has_vectors(), "__ARM_FP16_ARGS __ARM_FP16_FORMAT_IEEE"),
        ])
    }

    fn compiler(&self) -> Compiler {
        let model = match self.model {
            "" => "4",
            // Older compilers know only this one of the three.
            model if WITH_VECTORS.contains(&model) => "55",
            model => model,
        };
        let is_narrowed = self.float_bits == 32 && self.widest_fpu == 64;
        let core = format!("-mcpu=cortex-m{model}{}", if is_narrowed { "+nofp.dp" } else { "" });
        let abi = format!("-mfloat-abi={}", if self.float_bits == 0 { "soft" } else { "hard" });
        Compiler {
            program: "arm-none-eabi-gcc",
            variable: "PIPELINE_ARM_GCC",
            install: "install Debian's `gcc-arm-none-eabi` package",
            options: vec!["-mthumb".to_owned(), core, abi],
        }
    }

    fn is_thumb(&self) -> bool {
        true
    }

    /// GNU as makes a `mov`, `mvn` or `movw` of the load where the core has one that leaves the flags alone.
    fn needs_pool(&self, value: Option<i64>) -> bool {
        let Some(bits) = value.map(|value| value as u32) else { return true };
        let fits_mov = self.architecture.is_mainline() && (is_modified_immediate(bits) || is_modified_immediate(!bits));
        let fits_movw = self.architecture != Architecture::V6 && bits <= 0xFFFF;
        !fits_mov && !fits_movw
    }

    fn assumable(&self) -> &'static [&'static str] {
        Usage::ASSUMABLE
    }

    fn describe(&self, program: &Program, assumed: &[&str]) -> Box<dyn Cpu> {
        let names_fpu = program.instructions.iter().any(|instruction| instruction.mnemonic.starts_with('v'));
        let mut core = *self;
        if names_fpu && core.float_bits == 0 {
            core.set_float_bits(32);
        }
        Box::new(CortexM::new(core, Usage::of(core, program, assumed)))
    }
}
