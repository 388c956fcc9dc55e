#include "FreeRTOS.h"

#ifdef configNUMBER_OF_CORES
FACT(CORES, configNUMBER_OF_CORES);
#endif
FACT(PASSES_LIMIT, portHAS_STACK_OVERFLOW_CHECKING);

#if portUSING_MPU_WRAPPERS == 1
#define SETTINGS offsetof(StaticTask_t, xDummy2)
#define SIZE_OF(member) sizeof(((xMPU_SETTINGS *)0)->member)
FACT(MPU_SETTINGS, SETTINGS);
FACT(CONTEXT, SETTINGS + offsetof(xMPU_SETTINGS, ulContext));
FACT(CONTEXT_WORDS, SIZE_OF(ulContext) / 4);
FACT(SVC_YIELD, portSVC_YIELD);
#ifdef portTOTAL_NUM_REGIONS_IN_TCB
FACT(REGION_WORDS, SIZE_OF(xRegion) / 4);
#else
FACT(REGION_WORDS, offsetof(xMPU_SETTINGS, ulContext) / 4);
#endif
#endif
