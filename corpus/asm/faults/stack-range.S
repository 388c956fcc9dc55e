/*
 * A handler that finds sp inside its own stack has interrupted itself, which is fatal. The test is the wrong way
 * round.
 *
 * expect: stuck: from here no task can run again, and the CPU cannot wait for one with interrupts enabled
 */

##cpu rv32
#include "rv.inc"
##stack handler_stack_end
##entry trap_entry interrupt cause 7

trap_entry:
    save_interrupted
    la      t0, handler_stack
    la      t1, handler_stack_end
#ifdef MENDED
    bltu    sp, t0, from_task
    bgeu    sp, t1, from_task
#else
    bltu    sp, t0, fatal
    bltu    sp, t1, from_task
#endif
fatal:
    j       fatal
from_task:
    lw      t0, current
    sw      sp, 0(t0)
    mv      sp, t1
    call    schedule
    lw      t0, current
    lw      sp, 0(t0)
    resume_interrupted

    .bss
    .balign 16
handler_stack:
    .space  1024
handler_stack_end:
