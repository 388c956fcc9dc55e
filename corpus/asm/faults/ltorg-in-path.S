/*
 * The literal pool, with the address of `current`, lies between two instructions.
 *
 * expect: code: the code runs on into the data at
 */

##cpu cortex-m3
#include "cm.inc"
##entry PendSV_Handler pendsv

    function PendSV_Handler
    mrs     r0, psp
    stmdb   r0!, {r3-r11, lr}
    swap_r0
#ifdef MENDED
    b       1f
#endif
    .ltorg
1:  ldmia   r0!, {r3-r11, lr}
    msr     psp, r0
    bx      lr
