/* What the test programs need of a board. `main`'s result is QEMU's exit code. */

void put(char c);
_Noreturn void finish(int code);

/* Starts a timer whose interrupt goes to `timer_interrupt`, and clears that interrupt for another period. */
void timer_start(unsigned period);
void timer_clear(unsigned period);

static inline void print(const char *text) {
    while (*text) put(*text++);
}

/* In hexadecimal, with a space after it. */
static inline void print_word(unsigned long word) {
    for (int shift = 8 * sizeof word - 4; shift >= 0; shift -= 4) put("0123456789abcdef"[word >> shift & 15]);
    put(' ');
}
