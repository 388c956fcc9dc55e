#include <stddef.h>
#include "tx_api.h"

FACT(STACK_POINTER, offsetof(TX_THREAD, tx_thread_stack_ptr));
FACT(STACK_START, offsetof(TX_THREAD, tx_thread_stack_start));
FACT(STACK_END, offsetof(TX_THREAD, tx_thread_stack_end));
