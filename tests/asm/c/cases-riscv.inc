/* The start of `cases`, for QEMU and for the model alike. t5 points at the results, and t6 keeps the return address. */

##extern pending : 0..1 = 0
##extern variable : word
##entry handler trap
##entry handler interrupt cause 3 when pending = 1

#if __riscv_xlen == 64
#define STORE sd
#define LOAD ld
#else
#define STORE sw
#define LOAD lw
#endif

    .globl cases

/* Raises or clears the software interrupt. The board sees its register, and the model sees `pending`. */
    .macro software value
    li      a3, \value
    li      a4, 0x02000000
    sw      a3, 0(a4)
    sw      a3, pending, a4
    .endm

/* Reads MIE, MPIE and MPP. */
    .macro status register
    csrr    \register, mstatus
    li      a3, 0x1888
    and     \register, \register, a3
    .endm

    .macro record
    STORE   a0, 0(t5)
    STORE   a1, __riscv_xlen / 8(t5)
    addi    t5, t5, __riscv_xlen / 4
    .endm

    .macro leave
    mv      a0, t5
    addi    sp, sp, 16
    jr      t6
    .endm

    .bss
    .balign 8
variable:
    .space  8
pending:
    .space  4
    .text

/* A case brings its own handler. */
    .balign 4
handler:
    jr      t3

cases:
    mv      t6, ra
    mv      t5, a0
    addi    sp, sp, -16
    la      t0, handler
    csrw    mtvec, t0
    csrsi   mie, 8
