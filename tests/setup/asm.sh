# The programs that the tests of assembler run, and the FreeRTOS ports that they read.
need cpp binutils-riscv64-unknown-elf gcc-riscv64-unknown-elf binutils-arm-none-eabi gcc-arm-none-eabi qemu-system-arm qemu-system-misc
tests/tools/freertos >/dev/null
