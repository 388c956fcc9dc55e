/*
 * A service call puts its result in the stacked r0. The tick is more urgent, and switches tasks by itself when it has
 * interrupted one. If it arrives late, the svc is then served on the frame of another task.
 *
 * expect: context: r0 is
 */

##cpu cortex-m3
#include "cm.inc"
##entry SVC_Handler trap priority 0xC0 : r0 ← 0
##entry SysTick_Handler interrupt priority 0x80
#ifdef MENDED
##entry PendSV_Handler pendsv
#endif

    function SVC_Handler
    mrs     r1, psp
    movs    r0, #0
    str     r0, [r1]
    bx      lr

    function SysTick_Handler
#ifdef MENDED
    pend_switch
    bx      lr

    function PendSV_Handler
#else
    tst     lr, #8
    it      eq
    bxeq    lr
#endif
    mrs     r0, psp
    stmdb   r0!, {r3-r11, lr}
    swap_r0
    ldmia   r0!, {r3-r11, lr}
    msr     psp, r0
    bx      lr
