/* What the small RV32 inputs with an FPU share: a trap handler that lacks only the macros for the FPU's frame. */

##cpu rv32ifd
##shared gp tp
##extern current : task running
##member tcb.sp 0
##stack kernel_stack_top
##entry trap_entry interrupt cause 7
##call schedule void : current ← any task

    .equ FRAME, 128

    .macro each_integer operation
    .irp n, 1,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation x\n, 4 * (\n - 1)(sp)
    .endr
    .endm

    .macro each_float operation, size
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation f\n, \size * \n(sp)
    .endr
    .endm

    .macro trap_handler
trap_entry:
    addi    sp, sp, -FRAME
    each_integer sw
    csrr    t0, mepc
    sw      t0, 4(sp)
    save_fpu
    lw      t0, current
    sw      sp, 0(t0)
    la      sp, kernel_stack_top
    call    schedule
    lw      t0, current
    lw      sp, 0(t0)
    restore_fpu
    lw      t0, 4(sp)
    csrw    mepc, t0
    each_integer lw
    addi    sp, sp, FRAME
    mret
    .endm
