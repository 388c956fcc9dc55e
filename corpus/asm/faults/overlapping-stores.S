/*
 * The FPU's registers are 8 bytes wide, and their slots are a 4-byte word apart.
 *
 * expect: context: f0 (ft0) is bytes 0-3 of task0's f0 (ft0) and bytes 0-3 of task0's f1 (ft1)
 */

#include "fpu-frame.inc"

#ifdef MENDED
#define SLOT 8
#else
#define SLOT 4
#endif

    .macro save_fpu
    addi    sp, sp, -272
    each_float fsd, SLOT
    frcsr   t0
    sw      t0, 256(sp)
    .endm

    .macro restore_fpu
    each_float fld, SLOT
    lw      t0, 256(sp)
    fscsr   t0
    addi    sp, sp, 272
    .endm

    trap_handler
