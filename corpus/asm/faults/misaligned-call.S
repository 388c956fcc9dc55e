/*
 * The frame is just big enough for 13 registers, so the scheduler is called off a 16-byte boundary.
 *
 * expect: alignment: `schedule` is called with the stack pointer 12 bytes above a multiple of 16
 */

#include "call-frame.inc"

##extern current : task running
##entry yield call masked
##call schedule void : current ← any task

#ifdef MENDED
#define FRAME 64
#else
#define FRAME 52
#endif

yield:
    addi    sp, sp, -FRAME
    each_preserved sw
    lw      t0, current
    sw      sp, 0(t0)
    call    schedule
    lw      t0, current
    lw      sp, 0(t0)
    each_preserved lw
    addi    sp, sp, FRAME
    ret
