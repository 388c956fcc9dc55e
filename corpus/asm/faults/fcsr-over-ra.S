/*
 * The FPU's frame has no room for fcsr, which lands on the first word of the integer frame.
 *
 * expect: context: in task0 stack[-128], and overwritten at
 */

#include "fpu-frame.inc"

#ifdef MENDED
#define FPU_FRAME 272
#else
#define FPU_FRAME 256
#endif

    .macro save_fpu
    addi    sp, sp, -FPU_FRAME
    each_float fsd, 8
    frcsr   t0
    sw      t0, 256(sp)
    .endm

    .macro restore_fpu
    each_float fld, 8
    lw      t0, 256(sp)
    fscsr   t0
    addi    sp, sp, FPU_FRAME
    .endm

    trap_handler
