/* A kernel for corpus/tables/dispatcher.md: three tasks test their own registers while they are switched. */

#include "board.h"

#ifdef __riscv
#define REGISTERS 32
#define KEPT_BY_CALLS 0x0FFC0300u /* s0 to s11 */
#define KEPT_BY_INTERRUPTS 0xFFFFFFE2u
#else
#define REGISTERS 15
#define KEPT_BY_CALLS 0x0FF0u
#define KEPT_BY_INTERRUPTS 0x5FFFu
#endif

#define TASKS 3
#define ROUNDS 300

int dispatcher_init(void);
void dispatcher_start(void), dispatcher_dispatch(void), dispatcher_lock(void), dispatcher_unlock(void);
void *dispatcher_first_frame(void *stack_top, void (*entry)(void *), void *argument);

/* Each puts `seed` + n in register n, and after a while, or after a dispatch, writes the registers to `out`. */
void hold_registers(unsigned seed, unsigned *out), dispatch_with_registers(unsigned seed, unsigned *out);

static struct task {
    void *sp;
    volatile unsigned rounds, preempted, yielded;
    unsigned stack[256];
} tasks[TASKS];

extern struct task *volatile dispatcher_context;
static volatile unsigned ticks, progress, idled;
static unsigned random_state = 1;

static unsigned random_below(unsigned limit) {
    random_state = random_state * 1103515245 + 12345;
    return (random_state >> 16) % limit;
}

void handle_tick(void) {
    ticks++;
    idled += !dispatcher_context;
    timer_clear(150 + random_below(100));
}

struct task *schedule(void) {
    unsigned choice = random_below(TASKS + 1);
    return choice < TASKS ? &tasks[choice] : 0;
}

static void require(int condition, const char *what) {
    if (condition) return;
    print("wrong: ");
    print(what);
    finish(0);
}

/* Tells whether another task ran meanwhile. */
static int test(void (*how)(unsigned, unsigned *), unsigned seed, unsigned kept) {
    unsigned out[REGISTERS], before = ++progress;
    how(seed, out);
    for (unsigned n = 0; n < REGISTERS; n++) require(!(kept >> n & 1) || out[n] == seed + n, "a register");
    return progress != before;
}

static void run(void *argument) {
    struct task *self = argument;
    for (;; self->rounds++) {
        unsigned seed = (self - tasks + 1) << 24 | self->rounds << 8;
        require(dispatcher_context == self, "the running task");
        self->preempted += test(hold_registers, seed, KEPT_BY_INTERRUPTS);
        self->yielded += test(dispatch_with_registers, seed + 64, KEPT_BY_CALLS);

        dispatcher_lock();
        unsigned before = ticks, done = 0;
        require(!test(hold_registers, seed, KEPT_BY_INTERRUPTS), "a preemption while locked");
        require(!test(dispatch_with_registers, seed, KEPT_BY_CALLS), "a dispatch while locked");
        require(ticks == before, "an interrupt while locked");
        for (struct task *task = tasks; task < tasks + TASKS; task++) {
            done += task->rounds >= ROUNDS && task->preempted >= 20 && task->yielded >= 20;
        }
        if (done == TASKS && idled >= 20) {
            print("switched");
            finish(0);
        }
        dispatcher_unlock();
    }
}

int main(void) {
#ifndef __riscv
    __asm__ volatile("cpsid i");
#endif
    for (struct task *task = tasks; task < tasks + TASKS; task++) task->sp = dispatcher_first_frame(task + 1, run, task);
    timer_start(200);
    dispatcher_init();
    dispatcher_start();
    return 1;
}
