#include "FreeRTOS.h"

#ifdef configNUMBER_OF_CORES
FACT(CORES, configNUMBER_OF_CORES);
#endif
#ifdef portHAS_STACK_OVERFLOW_CHECKING
FACT(PASSES_LIMIT, portHAS_STACK_OVERFLOW_CHECKING);
#endif

#if portUSING_MPU_WRAPPERS == 1
#define SETTINGS offsetof(StaticTask_t, xDummy2)
FACT(MPU_SETTINGS, SETTINGS);
#ifdef portSVC_YIELD
FACT(SVC_YIELD, portSVC_YIELD);
#endif

/* From V10.6 on, the context of a task lies in its control block. */
#if defined(MAX_CONTEXT_SIZE) || defined(CONTEXT_SIZE)
FACT(CONTEXT, SETTINGS + offsetof(xMPU_SETTINGS, ulContext));
FACT(CONTEXT_WORDS, sizeof(((xMPU_SETTINGS *)0)->ulContext) / 4);
#endif

/* Two words for the stack and for each region that a task can have, after MAIR0 on Armv8-M. */
FACT(REGION_WORDS, 2 * (1 + portNUM_CONFIGURABLE_REGIONS) + (__ARM_ARCH == 8));
#endif
