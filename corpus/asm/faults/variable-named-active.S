/*
 * The kernel calls its pointer to the running task `active`. The restore loses r11.
 *
 * expect: context: r11 is task1's r11, not task0's r11
 */

##cpu cortex-m3
##extern active : task running
##member tcb.sp 0
##call schedule void : active ← any task
##entry PendSV_Handler pendsv

    .syntax unified
    .thumb
    .thumb_func
PendSV_Handler:
    mrs     r0, psp
    stmdb   r0!, {r4-r11, lr}
    ldr     r4, =active
    ldr     r1, [r4]
    str     r0, [r1]
    bl      schedule
    ldr     r1, [r4]
    ldr     r0, [r1]
#ifdef MENDED
    ldmia   r0!, {r4-r11, lr}
#else
    ldmia   r0!, {r4-r10, r12, lr}
#endif
    msr     psp, r0
    bx      lr
