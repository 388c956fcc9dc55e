/*
 * C code keeps the frame's address and gives back the next task's. Before the call, ra is put by as on RV32.
 *
 * expect: alignment: this address is 4 bytes above a multiple of 8
 */

##cpu rv64imac
##shared gp tp
##extern running : task running
##member tcb.sp 0
##stack interrupt_stack_top
##entry trap_entry interrupt cause 7
##call dispatch : self.sp ← a0; running ← any task; a0 ← running.sp

#ifdef MENDED
#define RA_SLOT 8
#else
#define RA_SLOT 4
#endif

    .macro each_integer operation
    .irp n, 1,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation x\n, 8 * \n(sp)
    .endr
    .endm

trap_entry:
    addi    sp, sp, -256
    each_integer sd
    csrr    t0, mepc
    sd      t0, 0(sp)
    mv      a0, sp
    la      sp, interrupt_stack_top - 16
    sd      ra, RA_SLOT(sp)
    call    dispatch
    mv      sp, a0
    ld      t0, 0(sp)
    csrw    mepc, t0
    each_integer ld
    addi    sp, sp, 256
    mret
