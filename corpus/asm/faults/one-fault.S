/*
 * One fault: the frame is given back, and interrupts are let in, before its 13 registers are read.
 *
 * expect: interrupt: x27 (s11) is undefined, not task0's x27 (s11)
 */

##cpu rv32
#include "rv.inc"
##entry yield call unmasked

yield:
    csrci   mstatus, 8
    addi    sp, sp, -FRAME
    each_preserved sw
    swap_sp
    mv      t1, sp
#ifndef MENDED
    addi    sp, t1, FRAME
#endif
    csrsi   mstatus, 8
    .irp n, 1,8,9,18,19,20,21,22,23,24,25,26,27
    lw      x\n, 4 * (\n - 1)(t1)
    .endr
    addi    sp, t1, FRAME
    ret
