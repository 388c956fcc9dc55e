/*
 * Tasks and handlers all use the main stack pointer. The restore loses r11.
 *
 * expect: context: r11 is task1's r11, not task0's r11
 */

##cpu cortex-m3
#include "cm.inc"
##init build_frame(stack, entry, argument)
##entry launch start
##entry PendSV_Handler pendsv

    function build_frame
    first_frame 0xFFFFFFF9

    function launch
    ldr     r0, =current
    ldr     r0, [r0]
    ldr     r0, [r0]
    mov     sp, r0
    ldr     r0, [sp, #40]
    ldr     r1, [sp, #64]
    orr     r1, r1, #1
    add     sp, sp, #72
    cpsie   i
    bx      r1

    function PendSV_Handler
    cpsid   i
    push    {r3-r11, lr}
    mov     r0, sp
    swap_r0
    mov     sp, r0
#ifdef MENDED
    pop     {r3-r11, lr}
#else
    pop     {r3-r10, r12, lr}
#endif
    cpsie   i
    bx      lr
