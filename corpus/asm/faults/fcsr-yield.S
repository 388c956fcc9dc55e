/*
 * A voluntary switch keeps fs0 to fs11, and leaves one task's rounding mode to the next.
 *
 * expect: context: fcsr is undefined, not bits 5-7 of task0's fcsr
 */

##cpu rv32ifd
#include "rv.inc"
##entry yield call masked

    .macro each_preserved_float operation
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11
    \operation fs\n, FRAME + 8 * \n(sp)
    .endr
    .endm

yield:
    addi    sp, sp, -(FRAME + 96)
    each_preserved sw
    each_preserved_float fsd
#ifdef MENDED
    frcsr   t0
    sw      t0, SPARE(sp)
#endif
    swap_sp
#ifdef MENDED
    lw      t0, SPARE(sp)
    fscsr   t0
#endif
    each_preserved_float fld
    each_preserved lw
    addi    sp, sp, FRAME + 96
    ret
