/* The least that µC/OS-III asks of a port. */
    .syntax unified
    .text
    .global OSStartHighRdy, OSCtxSw, OS_CPU_PendSVHandler
OSStartHighRdy:
    movs r0, #0
    msr psp, r0
    bl OSCtxSw
    cpsie i
    b .

    .thumb_func
OSCtxSw:
    ldr r0, =0xE000ED04
    mov r1, #1 << 28
    str r1, [r0]
    bx lr

OS_CPU_PendSVHandler:
    cpsid i
    ldr r2, =OSTCBCurPtr
    mrs r0, psp
    cbz r0, restore
    stmdb r0!, {r4-r11}
    ldr r1, [r2]
    str r0, [r1]
restore:
    ldr r1, =OSTCBHighRdyPtr
    ldr r1, [r1]
    str r1, [r2]
    ldr r0, [r1]
    ldmia r0!, {r4-r11}
    msr psp, r0
    cpsie i
    mvn lr, #2
    bx lr
