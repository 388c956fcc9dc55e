/* A small kernel, as its ports see it. */
typedef unsigned long word;

struct task {
    const char *name;
    word *sp;
};

extern struct task *running;

/* Sets `running`. Call it with interrupts masked. */
void choose_task(void);

/* Each port has these two, and a handler that switches. */
word *port_init_stack(word *top, void (*entry)(void *), void *argument);
void port_start(void);
