/*
 * A voluntary switch keeps s16 to s31, and leaves one task's rounding mode to the next.
 *
 * expect: context: fpscr is 0x0 in bits 0xfffff60, not bits 22-26 of task0's fpscr
 */

##cpu cortex-m4f
#include "cm.inc"
##entry yield call masked

    function yield
#ifdef MENDED
    vmrs    r3, fpscr
#endif
    push    {r3-r11, lr}
    vpush   {s16-s31}
    mov     r0, sp
    swap_r0
    mov     sp, r0
    vpop    {s16-s31}
    pop     {r3-r11, lr}
#ifdef MENDED
    vmsr    fpscr, r3
#endif
    bx      lr
