/*
 * The idle loop lets interrupts in between its test and its sleep, so a task that wakes then is slept through.
 *
 * expect: sleep: the CPU goes to sleep while a task is ready
 */

#include "call-frame.inc"

##extern runtsk : task? running
##extern schedtsk : task?
##entry dispatch call masked : schedtsk ← any value
##event wake when schedtsk = null : schedtsk ← any task

dispatch:
    addi    sp, sp, -64
    each_preserved sw
    lw      t0, runtsk
    sw      sp, 0(t0)
dispatcher:
    lw      t0, schedtsk
    sw      t0, runtsk, t1
    beqz    t0, idle
    lw      sp, 0(t0)
    each_preserved lw
    addi    sp, sp, 64
    ret
idle:
#ifdef MENDED
    wfi
    csrsi   mstatus, 8
#else
    csrsi   mstatus, 8
    wfi
#endif
    csrci   mstatus, 8
    j       dispatcher
