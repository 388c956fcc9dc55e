/*
 * An ITRON-style dispatcher for Cortex-M3 and later, without an FPU.
 *
 * runtsk is the task whose context the CPU holds, and schedtsk the one that should run. An interrupt handler that
 * changes schedtsk sets reqflg. Every switch is made in PendSV, which has the lowest priority.
 *
 * expect: holds
 */

##cpu cortex-m
##tasks 2

##extern runtsk : task? running
##extern schedtsk : task?
##extern reqflg : 0..1 = 0
##member tcb.sp 0

##init activate_context(stack, entry, argument) returns ext_tsk
##entry start_dispatch start
##entry dispatch call masked : schedtsk ← any value
##entry exit_and_dispatch exit : schedtsk ← any value
##entry interrupt_entry interrupt
##entry PendSV_Handler pendsv

// A handler may wake a task, or do nothing that the dispatcher sees.
##call interrupt_handler void : schedtsk ← any task; reqflg ← 1
##call interrupt_handler void
##scenario at most 1 of exit

##label dispatch_r dispatcher idle ret_int request_dispatch
##check AG EF at(dispatcher)
##check no dispatch request is missed : [] (at(task) and not pendsv -> runtsk = schedtsk)
##check idle lets interrupts in : [] (at(idle) -> <> not masked)
##check tasks do not exit for ever : <> [] not at(exit_and_dispatch)

    .syntax unified
    .thumb
    .text
    .global activate_context, start_dispatch, dispatch, exit_and_dispatch, interrupt_entry, PendSV_Handler

    .equ ICSR, 0xE000ED04
    .equ PENDSVSET, 1 << 28
    .equ THUMB_STATE, 1 << 24
    .equ THREAD_ON_PSP, 0xFFFFFFFD
    .equ TCB_SP, 0

    .macro pend_dispatch
    ldr     r0, =ICSR
    mov     r1, #PENDSVSET
    str     r1, [r0]
    .endm

/* void *activate_context(void *stack, void (*entry)(void *), void *exinf): a frame as PendSV leaves one. */
    .thumb_func
activate_context:
    sub     r0, r0, #68
    ldr     r3, =THREAD_ON_PSP
    str     r3, [r0, #32]
    str     r2, [r0, #36]
    ldr     r3, =ext_tsk
    str     r3, [r0, #56]
    bic     r1, r1, #1
    str     r1, [r0, #60]
    mov     r3, #THUMB_STATE
    str     r3, [r0, #64]
    bx      lr

/* void dispatch(void), called by a task with interrupts masked. */
    .thumb_func
dispatch:
    pend_dispatch
    cpsie   i
    isb
dispatch_r:
    cpsid   i
    bx      lr

/* Neither the start-up code nor a task that exits has a context to keep. */
    .thumb_func
start_dispatch:
    .thumb_func
exit_and_dispatch:
    ldr     r0, =runtsk
    movs    r1, #0
    str     r1, [r0]
    pend_dispatch
    cpsie   i
1:  b       1b

    .thumb_func
interrupt_entry:
    push    {r4, lr}
    bl      interrupt_handler
ret_int:
    ldr     r0, =reqflg
    ldr     r0, [r0]
    cbz     r0, 1f
request_dispatch:
    pend_dispatch
1:  pop     {r4, pc}

    .thumb_func
PendSV_Handler:
    cpsid   i
    ldr     r2, =runtsk
    ldr     r1, [r2]
    cmp     r1, #0
    ittt    ne
    mrsne   r0, psp
    stmdbne r0!, {r4-r11, lr}
    strne   r0, [r1, #TCB_SP]

dispatcher:
    ldr     r3, =reqflg
    movs    r0, #0
    str     r0, [r3]
    ldr     r1, =schedtsk
    ldr     r1, [r1]
    str     r1, [r2]
    cbz     r1, idle
    ldr     r0, [r1, #TCB_SP]
    ldmia   r0!, {r4-r11, lr}
    msr     psp, r0
    cpsie   i
    bx      lr

idle:
    wfi                                 @ wakes even while masked, so no request slips in before it
    cpsie   i
    isb
    cpsid   i
    ldr     r0, [r3]
    cmp     r0, #0
    beq     idle
    b       dispatcher
