/*
 * The branch for Thumb-2, which is the one that is built, leaves out r11.
 *
 * expect: context: r11 is task1's r11, not task0's r11
 */

##cpu cortex-m4
#include "cm.inc"
##entry PendSV_Handler pendsv

#ifdef MENDED
#define KEPT r4-r11
#else
#define KEPT r4-r10
#endif

    function PendSV_Handler
    mrs     r0, psp
#if __ARM_ARCH_ISA_THUMB >= 2
    stmdb   r0!, {KEPT, lr}
    swap_r0
    ldmia   r0!, {KEPT, lr}
#else
    subs    r0, #36
    mov     r1, r0
    stmia   r1!, {r4-r7}
    mov     r3, r8
    mov     r4, r9
    mov     r5, r10
    mov     r6, r11
    mov     r7, lr
    stmia   r1!, {r3-r7}
    swap_r0
    mov     r1, r0
    adds    r0, #16
    ldmia   r0!, {r3-r7}
    mov     r8, r3
    mov     r9, r4
    mov     r10, r5
    mov     r11, r6
    mov     lr, r7
    ldmia   r1!, {r4-r7}
#endif
    msr     psp, r0
    bx      lr
