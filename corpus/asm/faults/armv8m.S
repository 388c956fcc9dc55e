/*
 * A switch for any Armv8-M core, in the instructions of the baseline. It restores r9 from the word of r8.
 *
 * expect: context: r9 is task0's r8, not task0's r9
 */

##cpu cortex-m23
#include "cm.inc"
##entry PendSV_Handler pendsv

    function PendSV_Handler
    mrs     r0, psp
    subs    r0, #40
    mov     r1, r0
    mrs     r3, psplim
    stmia   r1!, {r3-r7}
    mov     r3, r8
    mov     r4, r9
    mov     r5, r10
    mov     r6, r11
    mov     r7, lr
    stmia   r1!, {r3-r7}
    swap_r0
    mov     r1, r0
    adds    r0, #20
    ldmia   r0!, {r3-r7}
    mov     r8, r3
#ifdef MENDED
    mov     r9, r4
#else
    mov     r9, r3
#endif
    mov     r10, r5
    mov     r11, r6
    mov     lr, r7
    ldmia   r1!, {r3-r7}
    msr     psplim, r3
    msr     psp, r0
    bx      lr
