/* Runs `cases`, which stores its results one after another, and prints them. */

#include "board.h"

unsigned long *cases(unsigned long *results);

#ifndef MOST_RESULTS
#define MOST_RESULTS 20000
#endif

static unsigned long results[MOST_RESULTS];

int main(void) {
    for (unsigned long *end = cases(results), *word = results; word < end; word++) print_word(*word);
    return 0;
}
