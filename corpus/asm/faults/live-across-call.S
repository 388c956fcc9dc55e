/*
 * r2 holds the address of `current` across a call, which may change it.
 *
 * expect: undefined: r2 was destroyed at
 */

##cpu cortex-m
##extern current : task running
##member tcb.sp 0
##entry PendSV_Handler pendsv
##call schedule void : current ← any task

    .syntax unified
    .thumb
    .thumb_func
PendSV_Handler:
    cpsid   i
    ldr     r2, =current
    ldr     r1, [r2]
    mrs     r0, psp
    stmdb   r0!, {r4-r11, lr}
    str     r0, [r1]
    bl      schedule
#ifdef MENDED
    ldr     r2, =current
#endif
    ldr     r1, [r2]
    ldr     r0, [r1]
    ldmia   r0!, {r4-r11, lr}
    msr     psp, r0
    cpsie   i
    bx      lr
