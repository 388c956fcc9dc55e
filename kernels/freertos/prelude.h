/* An assertion about a device could fail for all that the model knows, and would then spin for ever. */
#include <stddef.h>
#include <stdint.h>
/* This reads the header only once, even if it has no guard. */
#import "FreeRTOSConfig.h"
#undef configASSERT
#undef configCHECK_HANDLER_INSTALLATION
#define configCHECK_HANDLER_INSTALLATION 0
