#include <stddef.h>
#include "kernel.h"

FACT(SP_OFFSET, offsetof(struct task, sp));
