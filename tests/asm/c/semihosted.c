/* Any of QEMU's Cortex-M boards, printing through semihosting. It has no timer. */

#include "board.h"

extern char main_stack_top[];
int main(void);
void SVC_Handler(void) __attribute__((weak));
void PendSV_Handler(void) __attribute__((weak));

static void host(unsigned operation, const void *argument) {
    register unsigned r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

void put(char c) { host(0x03, &c); }

void finish(int code) {
    unsigned block[2] = {0x20026, code};
    for (;;) host(0x20, block);
}

void reset(void) {
#ifdef __ARM_FP
    *(volatile unsigned *)0xE000ED88 = 0xF << 20; /* the FPU on */
#endif
    finish(main());
}

static void unexpected(void) { finish(99); }

__attribute__((section(".start"), used)) static void *const vectors[16] = {
    main_stack_top, reset, unexpected, unexpected, [11] = SVC_Handler, [14] = PendSV_Handler};
