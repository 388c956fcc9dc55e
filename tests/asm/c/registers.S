/* hold_registers and dispatch_with_registers, for kernel.c. */

#ifdef __riscv
#define ALL 1,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    .macro routine name, between:vararg
    .globl \name
\name:
    addi    sp, sp, -272
    .irp n, ALL
    sw      x\n, 128 + 4 * \n(sp)
    .endr
    mv      x31, a0
    .irp n, ALL
    addi    x\n, x31, \n
    .endr
    \between
    .irp n, ALL
    sw      x\n, 4 * \n(sp)
    .endr
    lw      a1, 128 + 4 * 11(sp)
    .irp n, ALL
    lw      t0, 4 * \n(sp)
    sw      t0, 4 * \n(a1)
    .endr
    .irp n, ALL
    lw      x\n, 128 + 4 * \n(sp)
    .endr
    addi    sp, sp, 272
    ret
    .endm
#define CALL call
#else
    .syntax unified
    .macro routine name, between:vararg
    .globl \name
    .thumb_func
\name:
    push    {r1, r4-r11, lr}
    .irp n, 14,12,11,10,9,8,7,6,5,4,3,2,1
    add     r\n, r0, #\n
    .endr
    \between
    push    {r0-r12, lr}
    ldr     r1, [sp, #56]
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,14
    pop     {r0}
    str     r0, [r1, #4 * \n]
    .endr
    pop     {r1, r4-r11, pc}
    .endm
#define CALL bl
#endif

    .macro a_while
    .rept 600
    nop
    .endr
    .endm

    routine hold_registers, a_while
    routine dispatch_with_registers, CALL dispatcher_dispatch
