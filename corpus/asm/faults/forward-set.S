/*
 * SLOT is used before it is set, and is set twice. The save gets the first value and the restore the second.
 *
 * expect: context: r11 is undefined, not task0's r11
 */

##cpu cortex-m3
#include "cm.inc"
##entry PendSV_Handler pendsv

    function PendSV_Handler
    mrs     r0, psp
    stmdb   r0!, {r4-r10, lr}
    subs    r0, #8
    str     r11, [r0, #SLOT]
    swap_r0
#ifndef MENDED
    .set    SLOT, 0
#endif
    .set    SLOT, 4
    ldr     r11, [r0, #SLOT]
    adds    r0, #8
    ldmia   r0!, {r4-r10, lr}
    msr     psp, r0
    bx      lr
