/* Everything in one piece of RAM, which QEMU loads and clears. The start-up code comes first. */
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.start)) *(.text*) *(.rodata*) *(.srodata*) }
    .data ALIGN(4096) : { *(.data*) *(.sdata*) }
    .bss ALIGN(16) : { *(.bss*) *(.sbss*) *(COMMON) }
    . = ALIGN(16) + 8192;
    main_stack_top = .;
}
