//! Builds C for a Cortex-M0, and runs it on QEMU.

use std::path::Path;
use std::process::{Command, Output};

/// The compiler at `-Os`, with no C library.
pub fn gcc() -> Command {
    let mut gcc = Command::new("arm-none-eabi-gcc");
    gcc.current_dir(env!("CARGO_MANIFEST_DIR"));
    gcc.args(["-mcpu=cortex-m0", "-mthumb", "-Os", "-std=c99", "-ffreestanding", "-Itests/code/board"]);
    gcc
}

/// What the program prints is on standard error. Each instruction takes 64 ns.
pub fn emulate(arguments: &[&str], image: &Path) -> Output {
    let link = ["-nostdlib", "-Ttests/code/board/board.ld", "tests/code/board/start.c", "-lgcc", "-o"];
    let built = gcc().args(arguments).args(link).arg(image).output().expect("arm-none-eabi-gcc is installed");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let mut qemu = Command::new("timeout");
    qemu.args(["60", "qemu-system-arm", "-M", "microbit", "-semihosting", "-icount", "shift=6,sleep=off"]);
    qemu.args(["-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none", "-kernel"]).arg(image);
    qemu.output().expect("timeout is installed")
}
