/* Runs `cases`, which stores its results one after another, and prints them. */

#include "board.h"

unsigned long *cases(unsigned long *results);

static unsigned long results[20000];

int main(void) {
    for (unsigned long *end = cases(results), *word = results; word < end; word++) print_word(*word);
    return 0;
}
