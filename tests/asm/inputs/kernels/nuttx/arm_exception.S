/* The least that NuttX asks of a port whose tasks run on MSP. */
    .syntax unified
    .text
    .global exception_common
exception_common:
    push {r3-r11, lr}
    mrs r0, ipsr
    mov r1, sp
    bl arm_doirq
    mov sp, r0
    pop {r3-r11, lr}
    bx lr
