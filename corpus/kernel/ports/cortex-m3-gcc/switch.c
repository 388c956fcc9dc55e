/* A port in C, with its assembler in naked functions. */
#include <stddef.h>
#include "kernel.h"

struct frame {
    word r4_to_r11[8];
    word r0, r1, r2, r3, r12, lr, pc, xpsr;
};

word *port_init_stack(word *top, void (*entry)(void *), void *argument)
{
    struct frame *frame = (struct frame *)top - 1;
    frame->r0 = (word)argument;
    frame->pc = (word)entry & ~1ul;
    frame->xpsr = 1ul << 24;
    return (word *)frame;
}

void port_start(void)
{
    __asm volatile("cpsie i\n"
                   "svc 0\n");
}

__attribute__((naked)) void SVC_Handler(void)
{
    __asm volatile("ldr r1, =running\n"
                   "ldr r1, [r1]\n"
                   "ldr r0, [r1, %0]\n"
                   "ldmia r0!, {r4-r11}\n"
                   "msr psp, r0\n"
                   "mvn lr, #2\n"
                   "bx lr\n" ::"i"(offsetof(struct task, sp)));
}

__attribute__((naked)) void PendSV_Handler(void)
{
    __asm volatile("mrs r0, psp\n"
                   "stmdb r0!, {r4-r11}\n"
                   "ldr r1, =running\n"
                   "ldr r1, [r1]\n"
                   "str r0, [r1, %0]\n"
                   "cpsid i\n"
                   "bl choose_task\n"
                   "cpsie i\n"
                   "b SVC_Handler\n" ::"i"(offsetof(struct task, sp)));
}
