/* The settings of an application that gives none. */
#ifndef RT_CONFIG_H__
#define RT_CONFIG_H__

#define RT_NAME_MAX 8
#define RT_ALIGN_SIZE 8
#define RT_THREAD_PRIORITY_MAX 32
#define RT_TICK_PER_SECOND 1000
#define RT_CPUS_NR 1

#if __riscv_xlen == 64
#define ARCH_CPU_64BIT
#endif
#ifdef __riscv_flen
#define ARCH_RISCV_FPU
#endif
#if __riscv_flen == 32
#define ARCH_RISCV_FPU_S
#elif __riscv_flen == 64
#define ARCH_RISCV_FPU_D
#endif

#endif
