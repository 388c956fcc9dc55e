/*
 * fcsr comes first in the FPU's frame, which puts every double 4 bytes off a multiple of 8.
 *
 * expect: alignment: this address is 4 bytes above a multiple of 8
 */

##cpu rv32ifd
#include "rv.inc"
##entry trap_entry interrupt cause 7

#ifdef MENDED
#define FLOATS 8
#else
#define FLOATS 4
#endif

trap_entry:
    save_interrupted
    addi    sp, sp, -272
    frcsr   t0
    sw      t0, 0(sp)
    each_float fsd, FLOATS
    swap_sp
    each_float fld, FLOATS
    lw      t0, 0(sp)
    fscsr   t0
    addi    sp, sp, 272
    resume_interrupted
