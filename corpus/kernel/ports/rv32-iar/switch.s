; A port for IAR's assembler for RISC-V. Word 0 of a frame is mepc, and word N is xN.

        EXTERN  running, choose_task
        PUBLIC  port_init_stack, port_start, trap_handler

TASK_SP EQU     4
FRAME   EQU     32 * 4
; In mstatus: mret goes to machine mode, and enables interrupts.
TO_TASK EQU     (3 << 11) | (1 << 7)

each_register MACRO operation
        operation x1, 1 * 4(sp)
        operation x5, 5 * 4(sp)
        operation x6, 6 * 4(sp)
        operation x7, 7 * 4(sp)
        operation x8, 8 * 4(sp)
        operation x9, 9 * 4(sp)
        operation x10, 10 * 4(sp)
        operation x11, 11 * 4(sp)
        operation x12, 12 * 4(sp)
        operation x13, 13 * 4(sp)
        operation x14, 14 * 4(sp)
        operation x15, 15 * 4(sp)
        operation x16, 16 * 4(sp)
        operation x17, 17 * 4(sp)
        operation x18, 18 * 4(sp)
        operation x19, 19 * 4(sp)
        operation x20, 20 * 4(sp)
        operation x21, 21 * 4(sp)
        operation x22, 22 * 4(sp)
        operation x23, 23 * 4(sp)
        operation x24, 24 * 4(sp)
        operation x25, 25 * 4(sp)
        operation x26, 26 * 4(sp)
        operation x27, 27 * 4(sp)
        operation x28, 28 * 4(sp)
        operation x29, 29 * 4(sp)
        operation x30, 30 * 4(sp)
        operation x31, 31 * 4(sp)
        ENDM

        SECTION `.text`:CODE:NOROOT(2)
        CODE

port_init_stack:
        addi    a0, a0, -FRAME
        sw      a1, 0(a0)
        sw      a2, 10 * 4(a0)
        ret

trap_handler:
        addi    sp, sp, -FRAME
        each_register sw
        csrr    t0, mepc
        sw      t0, 0(sp)
        lw      t0, running
        sw      sp, TASK_SP(t0)
        call    choose_task
port_start:
        lw      t0, running
        lw      sp, TASK_SP(t0)
        lw      t0, 0(sp)
        csrw    mepc, t0
        li      t0, TO_TASK
        csrs    mstatus, t0
        each_register lw
        addi    sp, sp, FRAME
        mret

        END
