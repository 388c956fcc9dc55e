/*
 * The switch stores s0 in the frame by hand, to set off lazy stacking. That takes the live s0 for the task's, which it
 * is not in a handler that is tail-chained to an earlier switch.
 *
 * expect: context: s0 is undefined
 */

##cpu cortex-m4f
#include "cm.inc"
##assume integer-handlers
##entry PendSV_Handler pendsv

    function PendSV_Handler
    mrs     r0, psp
    tst     lr, #0x10
    bne     1f
#ifndef MENDED
    vstr    s0, [r0, #32]
#endif
    vstmdb  r0!, {s16-s31}
1:  stmdb   r0!, {r3-r11, lr}
    swap_r0
    ldmia   r0!, {r3-r11, lr}
    tst     lr, #0x10
    it      eq
    vldmiaeq r0!, {s16-s31}
    msr     psp, r0
    bx      lr
