/* The least that ThreadX asks of a port. */
    .syntax unified
    .text
    .global _tx_thread_schedule, PendSV_Handler
_tx_thread_schedule:
    ldr r0, =0xE000ED04
    mov r1, #1 << 28
    str r1, [r0]
    cpsie i
    b .

PendSV_Handler:
    ldr r2, =_tx_thread_current_ptr
    ldr r3, =_tx_thread_execute_ptr
    ldr r1, [r2]
    cbz r1, choose
    mrs r0, psp
    stmdb r0!, {r4-r11}
    str r0, [r1, #8]
choose:
    cpsid i
    ldr r1, [r3]
    str r1, [r2]
    cpsie i
    cmp r1, #0
    beq choose
    ldr r0, [r1, #8]
    ldmia r0!, {r4-r11}
    msr psp, r0
    mvn lr, #2
    bx lr
