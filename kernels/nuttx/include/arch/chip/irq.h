/* A chip that has no interrupts of its own. */
#define NR_IRQS 16
