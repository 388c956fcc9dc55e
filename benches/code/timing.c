/* Prints how many random events it delivers, the ticks that they take without the loop's own, and a checksum. */
#include <stdio.h>

#include "it.h"

#define SYST_CSR (*(volatile uint32_t *)0xE000E010)
#define SYST_RVR (*(volatile uint32_t *)0xE000E014)
#define SYST_CVR (*(volatile uint32_t *)0xE000E018)

enum { EVENTS = 20000, ENABLE_WITH_CPU_CLOCK = 5, LONGEST_COUNT = 0xFFFFFF };

typedef it_result deliverer(it_state *self, it_event_t event);

static uint32_t last_action;
static uint32_t checksum;

void it_A0(const it_state *self) { last_action = 0; }
void it_A1(const it_state *self) { last_action = 1; }
void it_A2(const it_state *self) { last_action = 2; }
void it_A3(const it_state *self) { last_action = 3; }
void it_on_fault(const it_state *self, it_fault fault) {}

static it_result do_nothing(it_state *self, it_event_t event) { return IT_OK; }

static uint32_t ticks(deliverer *volatile deliver)
{
    it_state state;
    uint32_t seed = 1;
    it_start(&state);
    SYST_CVR = 0;
    for (int count = 0; count < EVENTS; count++) {
        seed = seed * 1664525u + 1013904223u;
        deliver(&state, (it_event_t)((seed >> 16) * IT_EVENTS >> 16));
        checksum = checksum * 31u + state.m * 16u + state.n * 4u + last_action;
    }
    return LONGEST_COUNT - SYST_CVR;
}

static void print(uint32_t number)
{
    static char text[] = "00000000 ";
    for (int at = 0; at < 8; at++) {
        text[at] = "0123456789abcdef"[number >> (28 - 4 * at) & 15u];
    }
    printf(text);
}

int main(void)
{
    SYST_RVR = LONGEST_COUNT;
    SYST_CSR = ENABLE_WITH_CPU_CLOCK;
    const uint32_t idle = ticks(do_nothing);
    print(EVENTS);
    print(ticks(it_deliver) - idle);
    print(checksum);
    return 0;
}
