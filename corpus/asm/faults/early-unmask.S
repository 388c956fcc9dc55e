/*
 * The frame is given back, and interrupts are let in, before the return address has been read from it.
 *
 * expect: interrupt: was destroyed by an interrupt before
 */

#include "call-frame.inc"

##extern current : task running
##entry yield call unmasked
##call schedule void : current ← any task

yield:
    csrci   mstatus, 8
    addi    sp, sp, -64
    each_preserved sw
    lw      t0, current
    sw      sp, 0(t0)
    call    schedule
    lw      t0, current
    lw      sp, 0(t0)
    each_preserved lw
    addi    sp, sp, 64
#ifndef MENDED
    csrsi   mstatus, 8
#endif
    lw      ra, -16(sp)
    csrsi   mstatus, 8
    ret
