/*
 * A task names its successor in r0 and runs svc. The gate reads the live r0, not the stacked one.
 *
 * expect: undefined: an undefined value is used as the value of a tagged variable: r0 is undefined
 */

##cpu cortex-m3
#include "cm.inc"
##entry SVC_Handler trap : r0 ← any task

    function SVC_Handler
    mrs     r1, psp
#ifdef MENDED
    ldr     r0, [r1]
#endif
    stmdb   r1!, {r3-r11, lr}
    ldr     r2, =current
    ldr     r3, [r2]
    str     r1, [r3]
    str     r0, [r2]
    ldr     r1, [r0]
    ldmia   r1!, {r3-r11, lr}
    msr     psp, r1
    bx      lr
