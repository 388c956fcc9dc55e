/* The start of `cases`, for QEMU and for the model alike. r4 points at the results, and r8 keeps the stack pointer. */

##stack process_top
##entry SVC_Handler trap
##entry PendSV_Handler pendsv

    .syntax unified
    .thumb
    .globl cases, SVC_Handler, PendSV_Handler

    .macro address register, value
    movw    \register, #:lower16:\value
    movt    \register, #:upper16:\value
    .endm

/* Goes on with that CONTROL and so many bytes pushed. r7 is then the stack pointer. */
    .macro thread control, pushed
    cpsie   if
    address r3, process_top
    msr     psp, r3
    mov     r3, #\control
    msr     control, r3
    isb
    sub     sp, #\pushed
    mov     r7, sp
    eor     r3, r0, r1
    .endm

/* Undoes `thread`. */
    .macro done
    mov     r3, #0
    msr     control, r3
    isb
    mov     sp, r8
    .endm

/* In a handler, points r3 at the frame. */
    .macro frame
    tst     lr, #4
    ite     eq
    mrseq   r3, msp
    mrsne   r3, psp
    .endm

/* Sets a bit of ICSR: 28 pends PendSV, and 27 takes that back. */
    .macro icsr bit
    address r3, 0xE000ED04
    mov     r12, #1 << \bit
    str     r12, [r3]
    dsb
    isb
    .endm

/* Clears or sets a bit of FPCCR: 30 is LSPEN, and 31 ASPEN. */
    .macro fpccr operation, bit
    address r3, 0xE000EF34
    ldr     r12, [r3]
    \operation r12, #1 << \bit
    str     r12, [r3]
    dsb
    isb
    .endm

    .macro record
    mrs     r2, apsr
    stmia   r4!, {r0-r2}
    .endm

    .macro leave
    mov     r0, r4
    add     sp, #24
    pop     {r4-r10, pc}
    .endm

    .bss
    .balign 8
    .space  256
process_top:
    .text

    .thumb_func
add_one:
    add     r0, #1
    bx      lr

/* A case brings its own handlers. */
    .thumb_func
SVC_Handler:
    mov     pc, r5
    .thumb_func
PendSV_Handler:
    mov     pc, r6

    .thumb_func
cases:
    push    {r4-r10, lr}
    mov     r4, r0
    sub     sp, #24
    mov     r8, sp
    address r3, 0xE000ED22              @ PendSV's priority
    mov     r0, #0xFF
    strb    r0, [r3]
