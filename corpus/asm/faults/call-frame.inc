/* What the small RV32 inputs without an FPU share: the registers that a C function keeps for its caller. */

##cpu rv32
##shared gp tp
##member tcb.sp 0

    .macro each_preserved operation
    \operation ra, 48(sp)
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11
    \operation s\n, 4 * \n(sp)
    .endr
    .endm
