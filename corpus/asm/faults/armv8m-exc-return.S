/*
 * A port for the Non-secure state, whose first frame names the main stack though it lies on the process stack.
 *
 * expect: undefined: an undefined value is used as the target of a jump: main stack[24] is undefined
 */

##cpu cortex-m33
#include "cm.inc"
##init build_frame(stack, entry, argument)
##entry PendSV_Handler pendsv

    function build_frame
#ifdef MENDED
    first_frame 0xFFFFFFBC
#else
    first_frame 0xFFFFFFB8
#endif

    function PendSV_Handler
    mrs     r0, psp
    stmdb   r0!, {r3-r11, lr}
    swap_r0
    ldmia   r0!, {r3-r11, lr}
    msr     psp, r0
    bx      lr
