/*
 * The handler saves fcsr only after C code has run.
 *
 * expect: context: fcsr is bits 5-7 of task0's fcsr, not task0's fcsr
 */

##cpu rv32ifd
#include "rv.inc"
##entry trap_entry interrupt cause 7
##call count_tick void

trap_entry:
    save_interrupted
    addi    sp, sp, -256
    each_float fsd
#ifdef MENDED
    frcsr   t0
    sw      t0, 256 + SPARE(sp)
    call    count_tick
#else
    call    count_tick
    frcsr   t0
    sw      t0, 256 + SPARE(sp)
#endif
    swap_sp
    lw      t0, 256 + SPARE(sp)
    fscsr   t0
    each_float fld
    addi    sp, sp, 256
    resume_interrupted
