/* The settings of an application that gives none. Each yields to a -D. */
#ifndef FREERTOS_CONFIG_H
#define FREERTOS_CONFIG_H

#ifndef configUSE_PREEMPTION
#define configUSE_PREEMPTION 1
#endif
#ifndef configUSE_IDLE_HOOK
#define configUSE_IDLE_HOOK 0
#endif
#ifndef configUSE_TICK_HOOK
#define configUSE_TICK_HOOK 0
#endif
#ifndef configUSE_16_BIT_TICKS
#define configUSE_16_BIT_TICKS 0
#endif
#ifndef configMAX_PRIORITIES
#define configMAX_PRIORITIES 5
#endif
#ifndef configMINIMAL_STACK_SIZE
#define configMINIMAL_STACK_SIZE 128
#endif
#ifndef configCPU_CLOCK_HZ
#define configCPU_CLOCK_HZ 25000000
#endif
#ifndef configTICK_RATE_HZ
#define configTICK_RATE_HZ 1000
#endif
#ifndef configKERNEL_INTERRUPT_PRIORITY
#define configKERNEL_INTERRUPT_PRIORITY 255
#endif
#ifndef configMAX_SYSCALL_INTERRUPT_PRIORITY
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 160
#endif

#if !defined(configENABLE_FPU) && (defined(__ARM_FP) || defined(__riscv_flen))
#define configENABLE_FPU 1
#elif !defined(configENABLE_FPU)
#define configENABLE_FPU 0
#endif
#if !defined(configENABLE_MVE) && (defined(__ARM_FEATURE_MVE))
#define configENABLE_MVE 1
#elif !defined(configENABLE_MVE)
#define configENABLE_MVE 0
#endif
#ifndef configENABLE_MPU
#define configENABLE_MPU 0
#endif
#ifndef configENABLE_TRUSTZONE
#define configENABLE_TRUSTZONE 0
#endif
#ifndef configRUN_FREERTOS_SECURE_ONLY
#define configRUN_FREERTOS_SECURE_ONLY 0
#endif
#ifndef configTOTAL_MPU_REGIONS
#define configTOTAL_MPU_REGIONS 8
#endif
#ifndef configUSE_MPU_WRAPPERS_V1
#define configUSE_MPU_WRAPPERS_V1 0
#endif
#ifndef configSYSTEM_CALL_STACK_SIZE
#define configSYSTEM_CALL_STACK_SIZE 128
#endif
#ifndef configPROTECTED_KERNEL_OBJECT_POOL_SIZE
#define configPROTECTED_KERNEL_OBJECT_POOL_SIZE 16
#endif

#ifndef configCLINT_BASE_ADDRESS
#define configCLINT_BASE_ADDRESS 0x02000000
#endif
#ifndef configMTIME_BASE_ADDRESS
#define configMTIME_BASE_ADDRESS 0x0200BFF8
#endif
#ifndef configMTIMECMP_BASE_ADDRESS
#define configMTIMECMP_BASE_ADDRESS 0x02004000
#endif

#endif
