/* QEMU's RISC-V `virt` board. */

#include "board.h"

#define TIME ((volatile unsigned *)0x0200BFF8)
#define COMPARE ((volatile unsigned *)0x02004000)

__asm__(".section .start, \"ax\"\n"
        ".globl reset\n"
        "reset: la sp, main_stack_top\n"
        "  la t0, unexpected\n"
        "  csrw mtvec, t0\n"
        "  li t0, 0x2000\n" /* the FPU on */
        "  csrs mstatus, t0\n"
        "  call main\n"
        "  tail finish\n"
        ".balign 4\n"
        "unexpected: li a0, 99\n"
        "  tail finish\n"
        ".text");

void timer_interrupt(void) __attribute__((weak));

void put(char c) { *(volatile char *)0x10000000 = c; }

void finish(int code) {
    for (;;) *(volatile unsigned *)0x100000 = code ? code << 16 | 0x3333 : 0x5555;
}

void timer_clear(unsigned period) {
    COMPARE[0] = TIME[0] + period;
    COMPARE[1] = 0;
}

void timer_start(unsigned period) {
    timer_clear(period);
    __asm__ volatile("csrw mtvec, %0; csrs mie, %1" ::"r"(timer_interrupt), "r"(0x80));
}
