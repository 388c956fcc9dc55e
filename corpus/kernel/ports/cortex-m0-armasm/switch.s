; A port for armasm. This core can store only its low registers, so the high ones go through those.

        IMPORT  running
        IMPORT  choose_task
        EXPORT  port_init_stack
        EXPORT  port_start
        EXPORT  SVC_Handler
        EXPORT  PendSV_Handler

TASK_SP EQU     4
FRAME   EQU     8 :SHL: 2
TO_TASK EQU     :NOT: 2

        MACRO
        LoadRunning $register
        LDR     $register, =running
        LDR     $register, [$register]
        MEND

        AREA    |.text|, CODE, READONLY, ALIGN=2
        THUMB
        PRESERVE8

port_init_stack PROC
        SUBS    r0, r0, #FRAME
        STR     r2, [r0]
        MOVS    r3, #1
        BICS    r1, r1, r3
        STR     r1, [r0, #&18]
        LSLS    r3, r3, #24
        STR     r3, [r0, #&1C]
        SUBS    r0, r0, #FRAME
        BX      lr
        ENDP

port_start PROC
        CPSIE   i
        SVC     #0
        ENDP

PendSV_Handler
        MRS     r0, PSP
        SUBS    r0, r0, #FRAME
        LoadRunning r1
        STR     r0, [r1, #TASK_SP]
        STMIA   r0!, {r4-r7}
        MOV     r4, r8
        MOV     r5, r9
        MOV     r6, r10
        MOV     r7, r11
        STMIA   r0!, {r4-r7}
        CPSID   i
        BL      choose_task
        IF :DEF:TRACE
        IMPORT  trace_switch
        BL      trace_switch
        ENDIF
        CPSIE   i
SVC_Handler
        LoadRunning r1
        LDR     r1, [r1, #TASK_SP]
        MOVS    r0, #FRAME / 2
        ADDS    r0, r0, r1
        LDMIA   r0!, {r4-r7}
        MOV     r8, r4
        MOV     r9, r5
        MOV     r10, r6
        MOV     r11, r7
        MSR     PSP, r0
        LDMIA   r1!, {r4-r7}
        LDR     r0, =TO_TASK
        BX      r0

        ALIGN
        END
