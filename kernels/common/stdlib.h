/* For a cross compiler that has no C library. */
#include <stddef.h>
