//! The cross tools and QEMU's boards, for each CPU.

use std::process::Command;

use crate::common::{Folder, root, run};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cpu {
    Rv32,
    Rv64,
    /// A Cortex-M4 with its FPU.
    CortexM,
    CortexM0,
    CortexM33,
}

impl Cpu {
    pub fn name(self) -> &'static str {
        ["rv32", "rv64", "cortex-m", "cortex-m0", "cortex-m33f"][self as usize]
    }

    pub fn is_arm(self) -> bool {
        !matches!(self, Self::Rv32 | Self::Rv64)
    }

    pub fn tool(self, name: &str) -> Command {
        let target = if self.is_arm() { "arm-none-eabi" } else { "riscv64-unknown-elf" };
        let mut command = Command::new(format!("{target}-{name}"));
        command.current_dir(root());
        command
    }

    pub fn gcc(self) -> Command {
        let mut gcc = self.tool("gcc");
        gcc.args(match self {
            Self::Rv32 => ["-march=rv32imafdc_zicsr_zifencei", "-mabi=ilp32", "-mno-relax", "-mcmodel=medany"],
            Self::Rv64 => ["-march=rv64imafdc_zicsr_zifencei", "-mabi=lp64", "-mno-relax", "-mcmodel=medany"],
            Self::CortexM => ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=softfp", "-mfpu=fpv4-sp-d16"],
            Self::CortexM0 => ["-mcpu=cortex-m0", "-mthumb", "-Wl,-Tbss=0x20000000", "-DMOST_RESULTS=1500"],
            Self::CortexM33 => ["-mcpu=cortex-m33", "-mthumb", "-mfloat-abi=softfp", "-mfpu=fpv5-sp-d16"],
        });
        gcc
    }

    /// What binutils assembles from a source: each instruction's encoding and relocations, without any labels.
    #[track_caller]
    pub fn assembled(self, arguments: &[&str]) -> Vec<String> {
        let folder = Folder::new();
        let object = folder.path("out.o");
        run(self.gcc().args(arguments).args(["-c", "-o", &object])).exits(0);
        let dump = run(self.tool("objdump").args(["-dr", &object])).exits(0);
        let encoding = |line: &str| match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            [address, kind, symbol] if kind.starts_with("R_") => {
                Some(format!("{address} {kind} {}", if symbol.starts_with(".L") { "local" } else { symbol }))
            }
            _ => line.starts_with(' ').then(|| line.split('\t').take(2).collect()),
        };
        dump.lines().filter_map(encoding).collect()
    }

    /// Links sources with the board's start-up code, runs them on QEMU, and gives what they print.
    #[track_caller]
    pub fn emulate(self, sources: &[&str]) -> String {
        let folder = Folder::new();
        let image = folder.path("image.elf");
        let (board, start, qemu, machine): (_, _, _, &[&str]) = match self {
            Self::Rv32 => ("virt", "0x80000000", "qemu-system-riscv32", &["virt", "-bios", "none"]),
            Self::Rv64 => ("virt", "0x80000000", "qemu-system-riscv64", &["virt", "-bios", "none"]),
            Self::CortexM => ("mps2", "0", "qemu-system-arm", &["mps2-an386", "-semihosting"]),
            Self::CortexM0 => ("semihosted", "0", "qemu-system-arm", &["microbit", "-semihosting"]),
            Self::CortexM33 => ("semihosted", "0x10000000", "qemu-system-arm", &["mps2-an505", "-semihosting"]),
        };
        let mut gcc = self.gcc();
        gcc.args(["-O1", "-Wall", "-Werror", "-ffreestanding", "-nostdlib", "-Itests/asm/c", "-Ttests/asm/c/board.ld"]);
        gcc.arg(format!("-Wl,-Ttext={start},--no-warn-rwx-segments")).arg(format!("tests/asm/c/{board}.c"));
        run(gcc.args(sources).args(["-o", &image])).exits(0);
        let mut command = Command::new("timeout");
        command.args(["30", qemu, "-M"]).args(machine);
        command.args([
            "-display",
            "none",
            "-monitor",
            "none",
            "-nic",
            "none",
            "-serial",
            "stdio",
            "-icount",
            "shift=4,sleep=off",
        ]);
        let ran = run(command.args(["-kernel", &image]));
        // QEMU puts what a program prints by semihosting on its standard error.
        let printed =
            ran.stderr.lines().filter(|line| board == "semihosted" && !line.starts_with("qemu")).collect::<String>();
        ran.exits(0) + &printed
    }
}
