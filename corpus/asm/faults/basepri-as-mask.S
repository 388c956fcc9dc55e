/*
 * This kernel masks with BASEPRI alone, and never touches PRIMASK. A new task's frame has BASEPRI raised.
 *
 * expect: context: basepri is 128, not 0
 */

##cpu cortex-m3
#include "cm.inc"
##init build_frame(stack, entry, argument)
##entry yield call masked

    function build_frame
    subs    r0, #40
#ifdef MENDED
    movs    r3, #0
#else
    movs    r3, #0x80
#endif
    str     r3, [r0]
    str     r1, [r0, #4]
    str     r2, [r0, #8]
    ldr     r3, =first_run
    str     r3, [r0, #36]
    bx      lr

    function first_run
    mov     r0, r5
    bx      r4

    function yield
    mrs     r3, basepri
    push    {r3-r11, lr}
    mov     r0, sp
    swap_r0
    mov     sp, r0
    pop     {r3-r11, lr}
    msr     basepri, r3
    bx      lr
