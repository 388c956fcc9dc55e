/* A flat build for one core, with no stack for interrupts. */
#ifndef __INCLUDE_NUTTX_CONFIG_H
#define __INCLUDE_NUTTX_CONFIG_H

#define __ASSEMBLY__ 1
#define CONFIG_BUILD_FLAT 1
#define CONFIG_SMP_NCPUS 1
#ifndef CONFIG_ARCH_INTERRUPTSTACK
#define CONFIG_ARCH_INTERRUPTSTACK 0
#endif

#if __riscv_xlen == 32
#define CONFIG_ARCH_RV32 1
#elif __riscv_xlen == 64
#define CONFIG_ARCH_RV64 1
#elif __ARM_ARCH == 6
#define CONFIG_ARCH_ARMV6M 1
#elif __ARM_ARCH == 7
#define CONFIG_ARCH_ARMV7M 1
#else
#define CONFIG_ARCH_ARMV8M 1
#endif

#if defined(__ARM_FP) || defined(__riscv_flen)
#define CONFIG_ARCH_FPU 1
#endif
#if __riscv_flen == 64
#define CONFIG_ARCH_DPFPU 1
#endif

#endif
