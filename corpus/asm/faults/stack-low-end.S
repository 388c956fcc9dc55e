/*
 * The handler's stack pointer is set to the low end of its stack, so C code writes over `current`.
 *
 * expect: stack: `schedule` is called with 0 bytes of stack left
 */

##cpu rv32
#include "rv.inc"
##entry trap_entry interrupt cause 7
#ifdef MENDED
##stack handler_stack_end
#else
##stack handler_stack
#endif

trap_entry:
    save_interrupted
    lw      t0, current
    sw      sp, 0(t0)
#ifdef MENDED
    la      sp, handler_stack_end
#else
    la      sp, handler_stack
#endif
    call    schedule
    lw      t0, current
    lw      sp, 0(t0)
    resume_interrupted

    .bss
    .balign 16
    .space  12
current:
    .space  4
handler_stack:
    .space  1024
handler_stack_end:
