/*
 * The entry loses its Thumb bit, as for an exception frame, and is then the target of bx.
 *
 * expect: context: the target of this jump lacks the Thumb bit, so the CPU faults there
 */

##cpu cortex-m3
#include "cm.inc"
##init build_frame(stack, entry, argument)
##entry yield call masked

    function build_frame
    subs    r0, #40
#ifndef MENDED
    bic     r1, r1, #1
#endif
    str     r1, [r0, #4]
    str     r2, [r0, #8]
    ldr     r3, =first_run
    str     r3, [r0, #36]
    bx      lr

    function first_run
    mov     r0, r5
    cpsie   i
    bx      r4

    function yield
    push    {r3-r11, lr}
    mov     r0, sp
    swap_r0
    mov     sp, r0
    pop     {r3-r11, pc}
