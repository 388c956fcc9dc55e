/*
 * An ITRON-style dispatcher for RV32 in machine mode.
 *
 * runtsk is the task whose context the CPU holds, and schedtsk the one that should run. An interrupt handler that
 * changes schedtsk sets reqflg. A suspended task's control block says where its dispatch goes on.
 *
 * expect: holds
 */

##cpu rv32
##tasks 2
##shared gp tp

##extern runtsk : task? running
##extern schedtsk : task?
##extern reqflg : 0..1 = 0
##extern intnest : 0..3 = 0
##stack interrupt_stack_top

##member tcb.sp 0
##member tcb.pc 4
##member tcb.stack 8 : stack
##member tcb.entry 12 : entry
##member tcb.exinf 16 : argument

##init activate_context(task) returns ext_tsk
##entry start_dispatch start
##entry dispatch call masked : schedtsk ← any value
##entry exit_and_dispatch exit : schedtsk ← any value
##entry interrupt_entry interrupt cause 7

##call interrupt_handler void
##event wake when schedtsk = null : schedtsk ← any task; reqflg ← 1
##event preempt when schedtsk != null : schedtsk ← any task; reqflg ← 1
##scenario at most 1 of exit

##label dispatch_r dispatcher idle start_r ret_int ret_int_r
##check AG EF at(dispatcher)
##check no dispatch request is missed : [] (at(task) -> runtsk = schedtsk)
##check idle lets interrupts in : [] (at(idle) -> <> not masked)
##check tasks do not start for ever : <> [] not at(start_r)

#define MSTATUS_MIE 8

    .equ TCB_SP, 0
    .equ TCB_PC, 4
    .equ TCB_STACK, 8
    .equ TCB_ENTRY, 12
    .equ TCB_EXINF, 16

    .equ CALL_FRAME, 64
    .equ TRAP_FRAME, 80

/* What a C function keeps for its caller. */
    .macro save_preserved
    addi    sp, sp, -CALL_FRAME
    sw      ra, 0(sp)
    sw      s0, 4(sp)
    sw      s1, 8(sp)
    sw      s2, 12(sp)
    sw      s3, 16(sp)
    sw      s4, 20(sp)
    sw      s5, 24(sp)
    sw      s6, 28(sp)
    sw      s7, 32(sp)
    sw      s8, 36(sp)
    sw      s9, 40(sp)
    sw      s10, 44(sp)
    sw      s11, 48(sp)
    .endm

    .macro restore_preserved
    lw      ra, 0(sp)
    lw      s0, 4(sp)
    lw      s1, 8(sp)
    lw      s2, 12(sp)
    lw      s3, 16(sp)
    lw      s4, 20(sp)
    lw      s5, 24(sp)
    lw      s6, 28(sp)
    lw      s7, 32(sp)
    lw      s8, 36(sp)
    lw      s9, 40(sp)
    lw      s10, 44(sp)
    lw      s11, 48(sp)
    addi    sp, sp, CALL_FRAME
    .endm

/* Suspends runtsk, to go on at `label`. */
    .macro suspend label
    save_preserved
    lw      t0, runtsk
    sw      sp, TCB_SP(t0)
    la      t1, \label
    sw      t1, TCB_PC(t0)
    .endm

    .text
    .globl activate_context, start_dispatch, dispatch, exit_and_dispatch, interrupt_entry

/* void activate_context(TCB *task): the task's next dispatch starts it. */
activate_context:
    lw      t0, TCB_STACK(a0)
    sw      t0, TCB_SP(a0)
    la      t0, start_r
    sw      t0, TCB_PC(a0)
    ret

/* void dispatch(void), called by a task with interrupts masked. */
dispatch:
    suspend dispatch_r
    j       dispatcher
dispatch_r:
    restore_preserved
    ret

/* Neither the start-up code nor a task that exits has a context to keep. */
start_dispatch:
exit_and_dispatch:
dispatcher:
    sw      zero, reqflg, t1
    lw      t0, schedtsk
    sw      t0, runtsk, t1
    beqz    t0, no_task
    lw      sp, TCB_SP(t0)
    lw      t1, TCB_PC(t0)
    jr      t1

/* Idling counts as an interrupt level, so that a handler comes back here and does not dispatch. */
no_task:
    la      sp, interrupt_stack_top
    li      t0, 1
    sw      t0, intnest, t1
idle:
    wfi                                 # wakes even while masked, so no request slips in before it
    csrsi   mstatus, MSTATUS_MIE
    csrci   mstatus, MSTATUS_MIE
    lw      t0, reqflg
    beqz    t0, idle
    sw      zero, intnest, t1
    j       dispatcher

start_r:
    lw      a0, TCB_EXINF(t0)
    lw      t1, TCB_ENTRY(t0)
    la      ra, ext_tsk
    csrsi   mstatus, MSTATUS_MIE
    jr      t1

    .balign 4
interrupt_entry:
    addi    sp, sp, -TRAP_FRAME
    sw      ra, 0(sp)
    sw      t0, 4(sp)
    sw      t1, 8(sp)
    sw      t2, 12(sp)
    sw      a0, 16(sp)
    sw      a1, 20(sp)
    sw      a2, 24(sp)
    sw      a3, 28(sp)
    sw      a4, 32(sp)
    sw      a5, 36(sp)
    sw      a6, 40(sp)
    sw      a7, 44(sp)
    sw      t3, 48(sp)
    sw      t4, 52(sp)
    sw      t5, 56(sp)
    sw      t6, 60(sp)
    csrr    t0, mepc
    sw      t0, 64(sp)
    csrr    t0, mstatus
    sw      t0, 68(sp)

    mv      t2, sp
    lw      t0, intnest
    bnez    t0, 1f
    la      sp, interrupt_stack_top     # the outermost handler leaves the task's stack
1:  addi    t0, t0, 1
    sw      t0, intnest, t1
    addi    sp, sp, -16
    sw      t2, 0(sp)
    call    interrupt_handler
    lw      sp, 0(sp)
    lw      t0, intnest
    addi    t0, t0, -1
    sw      t0, intnest, t1
    bnez    t0, leave_interrupt

ret_int:
    lw      t0, reqflg
    beqz    t0, leave_interrupt
    suspend ret_int_r
    j       dispatcher
ret_int_r:
    restore_preserved

leave_interrupt:
    lw      t0, 68(sp)
    csrw    mstatus, t0
    lw      t0, 64(sp)
    csrw    mepc, t0
    lw      ra, 0(sp)
    lw      t0, 4(sp)
    lw      t1, 8(sp)
    lw      t2, 12(sp)
    lw      a0, 16(sp)
    lw      a1, 20(sp)
    lw      a2, 24(sp)
    lw      a3, 28(sp)
    lw      a4, 32(sp)
    lw      a5, 36(sp)
    lw      a6, 40(sp)
    lw      a7, 44(sp)
    lw      t3, 48(sp)
    lw      t4, 52(sp)
    lw      t5, 56(sp)
    lw      t6, 60(sp)
    addi    sp, sp, TRAP_FRAME
    mret
