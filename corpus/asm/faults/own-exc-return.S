/*
 * C code builds each first frame, EXC_RETURN included, and the switch picks a stack pointer by that value.
 *
 * expect: interrupt: a task runs while the main stack pointer is not in a stack for handlers.
 */

##cpu cortex-m3
#include "cm.inc"
##entry PendSV_Handler pendsv

    function PendSV_Handler
    cpsid   i
    tst     lr, #4
    ite     eq
    mrseq   r0, msp
    mrsne   r0, psp
    stmdb   r0!, {r3-r11, lr}
    it      eq
    msreq   msp, r0
    swap_r0
    ldmia   r0!, {r3-r11, lr}
#ifdef MENDED
    tst     lr, #4
#else
    tst     lr, #2
#endif
    ite     eq
    msreq   msp, r0
    msrne   psp, r0
    cpsie   i
    bx      lr
