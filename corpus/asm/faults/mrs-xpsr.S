/*
 * yield switches only in thread mode, which it tells by the exception number in xPSR. The restore loses r11.
 *
 * expect: context: r11 is task1's r11, not task0's r11
 */

##cpu cortex-m3
#include "cm.inc"
##entry yield call masked

    function yield
    mrs     r0, xpsr
    ubfx    r0, r0, #0, #9
    cbnz    r0, 1f
    push    {r3-r11, lr}
    mov     r0, sp
    swap_r0
    mov     sp, r0
#ifdef MENDED
    pop     {r3-r11, lr}
#else
    pop     {r3-r10, r12, lr}
#endif
1:  bx      lr
