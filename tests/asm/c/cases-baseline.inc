/* As cases-thumb.inc, in the instructions of Armv6-M. */

##stack process_top
##entry SVC_Handler trap
##entry PendSV_Handler pendsv

    .syntax unified
    .thumb
    .globl cases, SVC_Handler, PendSV_Handler

    .macro address register, value
    ldr     \register, =\value
    b       8f
    .ltorg
8:
    .endm

/* Starts a handler, whose address `adr` can take only if that is aligned. */
    .macro handler number
    b       2f
    .balign 4
\number:
    .endm

    .macro thread control, pushed
    cpsie   i
    address r3, process_top
    msr     psp, r3
    movs    r3, #\control
    msr     control, r3
    isb
    sub     sp, #\pushed
    mov     r7, sp
    cmp     r0, r1
    .endm

    .macro done
    movs    r3, #0
    msr     control, r3
    isb
    mov     sp, r8
    cmp     r3, #0
    .endm

    .macro frame
    mov     r3, lr
    lsls    r3, #29
    mrs     r3, msp
    bpl     8f
    mrs     r3, psp
8:
    .endm

    .macro icsr bit
    push    {r0, r1}
    address r3, 0xE000ED04
    address r0, 1 << \bit
    str     r0, [r3]
    dsb
    isb
    pop     {r0, r1}
    .endm

    .macro record
    mrs     r2, apsr
    stmia   r4!, {r0-r2}
    .endm

    .macro leave
    mov     r0, r4
    pop     {r3-r7, pc}
    .endm

    .bss
    .balign 8
    .space  256
process_top:
    .text

    .thumb_func
SVC_Handler:
    mov     pc, r5
    .thumb_func
PendSV_Handler:
    mov     pc, r6

/* The caller, being built for this core with little to keep, has nothing in r8 to r10. */
    .thumb_func
cases:
    push    {r3-r7, lr}
    mov     r4, r0
    mov     r8, sp
    address r3, 0xE000ED20              @ PendSV's priority
    address r0, 0x00C00000
    str     r0, [r3]
