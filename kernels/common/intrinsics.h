/* The words of IAR's compiler and of Arm Compiler 5 that ports use, for GCC. */
#ifndef PIPELINE_INTRINSICS_H
#define PIPELINE_INTRINSICS_H

#define __forceinline inline __attribute__((always_inline))
#define __root __attribute__((used))
#define __weak __attribute__((weak))
#define PIPELINE_INSTRUCTION(text) __asm volatile(text ::: "memory")

#ifdef __riscv
#define __disable_interrupt() PIPELINE_INSTRUCTION("csrci mstatus, 8")
#define __enable_interrupt() PIPELINE_INSTRUCTION("csrsi mstatus, 8")
#else
#define __disable_interrupt() PIPELINE_INSTRUCTION("cpsid i")
#define __enable_interrupt() PIPELINE_INSTRUCTION("cpsie i")
#define __disable_irq() PIPELINE_INSTRUCTION("cpsid i")
#define __enable_irq() PIPELINE_INSTRUCTION("cpsie i")
#define __DSB() PIPELINE_INSTRUCTION("dsb")
#define __ISB() PIPELINE_INSTRUCTION("isb")
#define __WFI() PIPELINE_INSTRUCTION("wfi")
#define __dsb(option) __DSB()
#define __isb(option) __ISB()
#define __wfi() __WFI()
#define __CLZ(bits) __builtin_clz(bits)
#define __clz(bits) __builtin_clz(bits)

#define PIPELINE_READ(name) ({ unsigned long value_; __asm volatile("mrs %0, " name : "=r"(value_)); value_; })
#define PIPELINE_WRITE(name, value) __asm volatile("msr " name ", %0" ::"r"(value) : "memory")
#define __get_BASEPRI() PIPELINE_READ("basepri")
#define __get_CONTROL() PIPELINE_READ("control")
#define __get_IPSR() PIPELINE_READ("ipsr")
#define __get_PRIMASK() PIPELINE_READ("primask")
#define __get_interrupt_state() PIPELINE_READ("primask")
#define __set_BASEPRI(value) PIPELINE_WRITE("basepri", value)
#define __set_CONTROL(value) PIPELINE_WRITE("control", value)
#define __set_PRIMASK(value) PIPELINE_WRITE("primask", value)
#define __set_interrupt_state(value) PIPELINE_WRITE("primask", value)
#endif

typedef unsigned long __istate_t;

#endif
