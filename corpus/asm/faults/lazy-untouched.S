/*
 * Tasks are compiled to leave s16 to s31 alone, so the switch runs no floating-point instruction at all.
 *
 * expect: context: s0 is task1's s0, not task0's s0
 */

##cpu cortex-m4f
#include "cm.inc"
##shared s16 s17 s18 s19 s20 s21 s22 s23 s24 s25 s26 s27 s28 s29 s30 s31
##entry PendSV_Handler pendsv

    function PendSV_Handler
#ifdef MENDED
    tst     lr, #0x10
    it      eq
    vmrseq  r0, fpscr                   @ makes the hardware fill the room that it reserved
#endif
    mrs     r0, psp
    stmdb   r0!, {r3-r11, lr}
    swap_r0
    ldmia   r0!, {r3-r11, lr}
    msr     psp, r0
    bx      lr
