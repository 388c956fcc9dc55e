/*
 * Two faults on one path: the frame of 116 bytes misaligns the C call, and s11 is restored from the word of s10.
 *
 * expect: alignment: `schedule` is called with the stack pointer 12 bytes above a multiple of 16: sp is task0 stack-116
 */

##cpu rv32
#include "rv.inc"
##entry yield call masked

#ifdef MENDED
#define SIZE 112
#else
#define SIZE 116
#endif

yield:
    addi    sp, sp, -SIZE
    each_preserved sw
    swap_sp
    each_preserved lw
#ifndef MENDED
    lw      s11, 100(sp)
#endif
    addi    sp, sp, SIZE
    ret
