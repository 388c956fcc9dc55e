/*
 * A task may yield by svc inside a critical section. BASEPRI is saved, and not put back.
 *
 * expect: context: basepri is 128, not 0
 */

##cpu cortex-m3
#include "cm.inc"
##entry SVC_Handler trap masked unmasked

    function SVC_Handler
    mrs     r0, psp
    mrs     r3, basepri
    stmdb   r0!, {r3-r11, lr}
    swap_r0
    ldmia   r0!, {r3-r11, lr}
#ifdef MENDED
    msr     basepri, r3
#endif
    msr     psp, r0
    bx      lr
