/*
 * The switch is made in thread mode, which takes the exception frame off by hand as if it never had padding.
 *
 * expect: context: xpsr is bits 27-31 of task0's xpsr, not task0's xpsr
 */

##cpu cortex-m3
#include "cm.inc"
##extern is_resuming : 0..1 = 0
##init build_frame(stack, entry, argument)
##entry PendSV_Handler pendsv

    function build_frame
    first_frame 0

    function PendSV_Handler
    mrs     r0, psp
#ifdef MENDED
    ldr     r2, =is_resuming
    ldr     r3, [r2]
    cbz     r3, 1f
    movs    r3, #0
    str     r3, [r2]
    adds    r0, #32                     @ this frame lies right on an aligned one, so it has no padding
    msr     psp, r0
    bx      lr
1:
#endif
    ldr     r1, =preempted
    bic     r1, r1, #1
    mov     r2, #THUMB_STATE
    stmdb   r0!, {r1, r2}
    subs    r0, #24
    msr     psp, r0
    cpsid   i
    bx      lr

    function preempted
    push    {r3-r11, lr}
    mov     r0, sp
    swap_r0
    mov     sp, r0
    pop     {r3-r11, lr}
#ifdef MENDED
    ldr     r0, =is_resuming
    movs    r1, #1
    str     r1, [r0]
    pend_switch
    cpsie   i
1:  b       1b
#else
    ldr     r0, [sp, #28]
    ldr     r1, [sp, #24]
    orr     r1, r1, #1
    str     r1, [sp, #28]
    msr     apsr_nzcvq, r0
    pop     {r0-r3, r12, lr}
    add     sp, sp, #4
    cpsie   i
    pop     {pc}
#endif
