/* The least that RT-Thread asks of a port. */
    .syntax unified
    .text
    .global rt_hw_context_switch_to, rt_hw_context_switch, PendSV_Handler
rt_hw_context_switch_to:
    mov r1, r0
    movs r0, #0
    bl rt_hw_context_switch
    cpsie i
    b .

    .thumb_func
rt_hw_context_switch:
    ldr r2, =rt_interrupt_to_thread
    str r1, [r2]
    ldr r2, =rt_thread_switch_interrupt_flag
    ldr r3, [r2]
    cbnz r3, pend
    movs r3, #1
    str r3, [r2]
    ldr r2, =rt_interrupt_from_thread
    str r0, [r2]
pend:
    ldr r0, =0xE000ED04
    mov r1, #1 << 28
    str r1, [r0]
    bx lr

PendSV_Handler:
    cpsid i
    ldr r2, =rt_thread_switch_interrupt_flag
    ldr r3, [r2]
    cbz r3, done
    movs r3, #0
    str r3, [r2]
    ldr r1, =rt_interrupt_from_thread
    ldr r1, [r1]
    cbz r1, restore
    mrs r0, psp
    stmdb r0!, {r4-r11}
    str r0, [r1]
restore:
    ldr r1, =rt_interrupt_to_thread
    ldr r1, [r1]
    ldr r0, [r1]
    ldmia r0!, {r4-r11}
    msr psp, r0
done:
    cpsie i
    mvn lr, #2
    bx lr
