; A port for IAR's assembler. It has a fault that shows only with TRACE defined.

        EXTERN  running, choose_task, trace_switch
        PUBLIC  port_init_stack, port_start, SVC_Handler, PendSV_Handler

TASK_SP     EQU 4
THUMB_STATE EQU 1 << 24
BASIC_FRAME EQU 10h
TO_TASK     EQU 0FFFFFFFDh

load_running MACRO register
        MOV32   register, running
        LDR     register, [register]
        ENDM

        SECTION .text:CODE:NOROOT(2)
        THUMB

port_init_stack:
        MOV     R3, #THUMB_STATE
        BIC     R1, R1, #1
        STMDB   R0!, {R1, R3}
        STR     R2, [R0, #-6 * 4]!      ; r0 of the hardware's frame
        LDR     R3, =TO_TASK
        STR     R3, [R0, #-4]
        SUB     R0, R0, #(8 + 1) * 4
        BX      LR

port_start:
        MOVS    R0, #0
        MSR     CONTROL, R0             /* No floating-point context is left behind. */
        CPSIE   I
        SVC     0

PendSV_Handler:
        MRS     R0, PSP
#ifdef __ARMVFP__
        TST     LR, #BASIC_FRAME
        IT      EQ
        VSTMDBEQ R0!, {S16-S31}
#endif
        STMDB   R0!, {R4-R11, LR}
        load_running R1
        STR     R0, [R1, #TASK_SP]
        CPSID   I
        BL      choose_task
#ifdef TRACE
        PUSH    {R4}
        BL      trace_switch
        POP     {R4}
#endif
        CPSIE   I
SVC_Handler:
        load_running R1
        LDR     R0, [R1, #TASK_SP]
        LDMIA   R0!, {R4-R11, LR}
#ifdef __ARMVFP__
        TST     LR, #BASIC_FRAME
        IT      EQ
        VLDMIAEQ R0!, {S16-S31}
#endif
        MSR     PSP, R0
        BX      LR

        END
