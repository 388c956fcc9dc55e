/* As much of the C library as the tests of a design need on the board. */
#include <stddef.h>

/* Prints the format alone. */
int printf(const char *format, ...);
