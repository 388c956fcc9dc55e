/*
 * A task that yields makes its own exception frame, whose xPSR lacks the T bit.
 *
 * expect: context: the stacked xPSR lacks the Thumb bit: task0 stack[-4] is 0
 */

##cpu cortex-m3
#include "cm.inc"
##extern is_saved : 0..1 = 0
##entry yield call unmasked
##entry PendSV_Handler pendsv

    function yield
    cpsid   i
    bic     r0, lr, #1
#ifdef MENDED
    mov     r1, #THUMB_STATE
#else
    movs    r1, #0
#endif
    push    {r0, r1}
    sub     sp, #24
    push    {r4-r11}
    ldr     r0, =current
    ldr     r0, [r0]
    mov     r1, sp
    str     r1, [r0]
    ldr     r0, =is_saved
    movs    r1, #1
    str     r1, [r0]
    pend_switch
    cpsie   i
1:  b       1b

    function PendSV_Handler
    ldr     r2, =is_saved
    ldr     r3, [r2]
    movs    r1, #0
    str     r1, [r2]
    cbnz    r3, 1f
    mrs     r0, psp
    stmdb   r0!, {r4-r11}
    ldr     r1, =current
    ldr     r1, [r1]
    str     r0, [r1]
1:  bl      schedule
    ldr     r1, =current
    ldr     r1, [r1]
    ldr     r0, [r1]
    ldmia   r0!, {r4-r11}
    msr     psp, r0
    ldr     lr, =0xFFFFFFFD
    bx      lr
