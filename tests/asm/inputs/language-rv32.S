/* The GNU assembler's own language, as ports use it. */
##cpu rv32
##tasks 1
##entry start call
##extern count : 0..3 = 1
#define WORD (__riscv_xlen / 8)
    .equ BASE, 2 * WORD + 1 << 2      # `<<` binds tighter than `+`
    .set slot, 0
    LATER = EVEN_LATER + 1
    .macro put register, base=sp, extra:vararg
    sw \register, slot(\base)
    .set slot, slot + WORD
    .ifnb \extra
    put \extra
    .endif
    .endm
    .macro skip test:req
    \test a0, .Lover\@
    nop
.Lover\@:
    .endm
    .macro countdown n
    .if \n == 0
    .exitm
    .endif
    addi a1, a1, \n
    countdown "(\n - 1)"
    .endm
    .section .text.start, "ax", @progbits
    .globl start
start:
    addi sp, sp, -64; put ra
    put s0, sp, s1
    put base=sp, register=s2
    skip beqz
    skip bnez
    countdown 3
    .rept 2
1:  addi a2, a2, BASE // a numeric label in a repeat
    bltz a2, 1f
    .endr
1:  .irp r, t0, t1
    li \r, 'A' + 010 + 0b11 + (3 > 2) + !0 + (~5 & 0xF | 1)
    .endr
    .irpc n, 345
    mv a\n\(), zero
    .endr
    .ifdef BASE
    nop
    .elseif 1
    .error "not taken"
    .else
    .error "not taken"
    .endif
    .ifc a, b
    ebreak
    .endif
    lui a0, %hi(count)
    lw a1, %lo(count)(a0)
2:  auipc a0, %pcrel_hi(table + 4)
    lw a1, %pcrel_lo(2b)(a0)
    .pushsection .rodata
table: .word start, LATER
    .popsection
    lw a0, (sp)
    addi sp, sp, 64
    ret
    .equ EVEN_LATER, 4
