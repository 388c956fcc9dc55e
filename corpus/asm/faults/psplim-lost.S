/*
 * Each task's stack limit is saved, and the next task runs under the old one.
 *
 * expect: context: psplim is task1's stack limit, not task0's stack limit
 */

##cpu cortex-m
#include "cm.inc"
##entry PendSV_Handler pendsv

    function PendSV_Handler
    mrs     r0, psp
    mrs     r3, psplim
    stmdb   r0!, {r3-r11, lr}
    swap_r0
    ldmia   r0!, {r3-r11, lr}
#ifdef MENDED
    msr     psplim, r3
#endif
    msr     psp, r0
    bx      lr
