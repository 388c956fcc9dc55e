/*
 * The frame says that it holds floating-point registers by the value Clean, read back from mstatus.FS.
 *
 * expect: context: the return address is wrong: control goes to bytes 4-7 of task0's f0 (ft0), where no task stopped
 */

##cpu rv32ifd
#include "rv.inc"
##entry trap_entry interrupt cause 7

    .equ FS, 0x6000
    .equ INITIAL, 0x2000
    .equ CLEAN, 0x4000
    .equ DIRTY, 0x6000

trap_entry:
    save_interrupted
    li      t2, FS
    csrr    t1, mstatus
    and     t1, t1, t2
    bne     t1, t2, 1f
    addi    sp, sp, -256
    each_float fsd
    frcsr   t0
    sw      t0, 256 + SPARE(sp)
    li      t0, DIRTY - CLEAN
    csrc    mstatus, t0
#ifdef MENDED
    li      t1, CLEAN
    j       2f
1:  li      t1, INITIAL
2:
#else
1:  csrr    t1, mstatus
    and     t1, t1, t2
#endif
    addi    sp, sp, -16
    sw      t1, 0(sp)
    swap_sp
    lw      t1, 0(sp)
    addi    sp, sp, 16
    li      t0, CLEAN
    beq     t1, t0, 3f
    fscsr   zero
    li      t0, INITIAL
    csrs    mstatus, t0
    li      t0, CLEAN
    csrc    mstatus, t0
    j       4f
3:  lw      t0, 256 + SPARE(sp)
    fscsr   t0
    each_float fld
    addi    sp, sp, 256
4:  resume_interrupted
