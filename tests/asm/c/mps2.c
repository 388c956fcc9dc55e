/* QEMU's `mps2-an386` board, a Cortex-M4. */

#include "board.h"

#define WORD(address) (*(volatile unsigned *)(address))

extern char main_stack_top[];
int main(void);
void timer_interrupt(void) __attribute__((weak));
void SVC_Handler(void) __attribute__((weak));
void PendSV_Handler(void) __attribute__((weak));

void reset(void) {
    WORD(0xE000ED88) = 0xF << 20; /* the FPU on */
    WORD(0x40004010) = 16;        /* the UART's divider, and its transmitter on */
    WORD(0x40004008) = 1;
    finish(main());
}

static void unexpected(void) { finish(99); }

__attribute__((section(".start"), used)) static void *const vectors[16] = {
    main_stack_top, reset, unexpected, unexpected, [11] = SVC_Handler, [14] = PendSV_Handler, [15] = timer_interrupt};

void put(char c) {
    while (WORD(0x40004004) & 1) {}
    WORD(0x40004000) = c;
}

void finish(int code) {
    unsigned block[2] = {0x20026, code};
    for (;;) __asm__ volatile("movs r0, #0x20; mov r1, %0; bkpt 0xAB" ::"r"(block) : "r0", "r1", "memory");
}

void timer_clear(unsigned period) { WORD(0xE000E014) = 2 * period; }

void timer_start(unsigned period) {
    WORD(0xE000ED20) = 0x80u << 24; /* SysTick's priority */
    timer_clear(period);
    WORD(0xE000E010) = 7;
}
