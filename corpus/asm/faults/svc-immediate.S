/*
 * svc 0 starts the first task and svc 1 yields. The gate reads the opcode's byte, not the immediate's.
 *
 * expect: context: the code that starts the first task returns to its caller.
 */

##cpu cortex-m3
#include "cm.inc"
##init build_frame(stack, entry, argument)
##entry launch start
##entry SVC_Handler trap

    function build_frame
    first_frame 0xFFFFFFFD

    function launch
    cpsie   i
    svc     #0
    bx      lr

    function SVC_Handler
    tst     lr, #4
    ite     eq
    mrseq   r0, msp
    mrsne   r0, psp
    ldr     r1, [r0, #24]
#ifdef MENDED
    ldrb    r1, [r1, #-2]
#else
    ldrb    r1, [r1, #-1]
#endif
    tst     lr, #4
    beq     from_start_up
    cmp     r1, #1
    bne     refuse
    stmdb   r0!, {r3-r11, lr}
    swap_r0
    b       restore
from_start_up:
    cbnz    r1, refuse
    ldr     r0, =current
    ldr     r0, [r0]
    ldr     r0, [r0]
restore:
    ldmia   r0!, {r3-r11, lr}
    msr     psp, r0
refuse:
    bx      lr
