/* Starts `main` on QEMU's micro:bit, a Cortex-M0, and gives its result to QEMU by semihosting. */
#include <stdio.h>

enum { SYS_WRITE0 = 0x04, SYS_EXIT_EXTENDED = 0x20, APPLICATION_EXIT = 0x20026 };

int main(void);

static void semihost(int operation, const void *argument)
{
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

int printf(const char *format, ...)
{
    semihost(SYS_WRITE0, format);
    return 0;
}

/* QEMU has loaded the data, and has cleared the rest of the memory. */
static void reset(void)
{
    const int reason[] = {APPLICATION_EXIT, main()};
    semihost(SYS_EXIT_EXTENDED, reason);
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {(void (*)(void))0x20004000, reset};
