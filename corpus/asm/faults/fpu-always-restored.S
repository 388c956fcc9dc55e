/*
 * s16 to s31 are saved only for a task that uses the FPU, and restored for every task.
 *
 * expect: undefined: an undefined value is used as the target of a jump
 */

##cpu cortex-m4f
##extern current : task running
##member tcb.sp 0
##entry PendSV_Handler pendsv
##call schedule void : current ← any task

    .syntax unified
    .thumb
    .thumb_func
PendSV_Handler:
    mrs     r0, psp
    stmdb   r0!, {r4-r11}
    tst     lr, #0x10
    it      eq
    vstmdbeq r0!, {s16-s31}
    str     lr, [r0, #-4]!
    ldr     r4, =current
    ldr     r1, [r4]
    str     r0, [r1]
    bl      schedule
    ldr     r1, [r4]
    ldr     r0, [r1]
    ldr     lr, [r0], #4
#ifdef MENDED
    tst     lr, #0x10
    it      eq
    vldmiaeq r0!, {s16-s31}
#else
    vldmia  r0!, {s16-s31}
#endif
    ldmia   r0!, {r4-r11}
    msr     psp, r0
    bx      lr
