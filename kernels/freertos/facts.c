#include "FreeRTOS.h"

#ifdef configNUMBER_OF_CORES
FACT(CORES, configNUMBER_OF_CORES);
#endif
#ifdef portHAS_STACK_OVERFLOW_CHECKING
FACT(PASSES_LIMIT, portHAS_STACK_OVERFLOW_CHECKING);
#endif

#if portUSING_MPU_WRAPPERS == 1
#define SETTINGS offsetof(StaticTask_t, xDummy2)
#define SIZE_OF(member) sizeof(((xMPU_SETTINGS *)0)->member)
FACT(MPU_SETTINGS, SETTINGS);
#ifdef portSVC_YIELD
FACT(SVC_YIELD, portSVC_YIELD);
#endif

/* From V10.6 on, the context of a task lies in its control block. */
#if defined(MAX_CONTEXT_SIZE) || defined(CONTEXT_SIZE)
FACT(CONTEXT, SETTINGS + offsetof(xMPU_SETTINGS, ulContext));
FACT(CONTEXT_WORDS, SIZE_OF(ulContext) / 4);
#define REGIONS_END offsetof(xMPU_SETTINGS, ulContext)
#else
#define REGIONS_END sizeof(xMPU_SETTINGS)
#endif

#ifdef portTOTAL_NUM_REGIONS_IN_TCB
FACT(REGION_WORDS, SIZE_OF(xRegion) / 4);
#else
FACT(REGION_WORDS, REGIONS_END / 4);
#endif
#endif
