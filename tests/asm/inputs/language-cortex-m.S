/* The spellings of Thumb-2 that ports use. */
##cpu cortex-m4f
##tasks 1
##entry start call
##extern count : 0..3 = 1
    .syntax unified
    .thumb
saved .req r4
    .equ FLAG, 1 << 4
    .macro twice instruction:vararg
    \instruction
    \instruction
    .endm
    .global start
    .type start, %function
start:
    PUSH    {saved, r5-r7, LR}      @ a comment; not a statement
# a comment in the first column
    LDR.W   r0, =count
    LDR     r1, =#0x10000001
    ldr     r2, pointer
    movw    r3, #:lower16:count ; movt r3, #:upper16:count
    twice   add r1, r1, FLAG
    tst     r1, #FLAG
    itte    eq
    moveq   r1, r1, lsl #2
    vstmdbeq sp!, {d8 - d9}
    subne   sp, #16
    add     sp, #16
    ldr     ip, [r0, #-4]!
    ldr     ip, [r0], #4
    ldr     ip, [r0, r1, LSL #2]
    cbz     r1, 1f
    mrs     saved, BASEPRI
1:  pop     {r4-r7, pc}
    .align  2
pointer: .word count
