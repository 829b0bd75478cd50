/* libdw takes about 160 KB of stack to read a table of lines, which a thread may lack. */
#ifndef MPISLICE_SHIM_LARGE_STACK_H
#define MPISLICE_SHIM_LARGE_STACK_H

#include <stdint.h>

/* The caller holds the shim's lock. What `work` allocates is taken to be the shim's own. */
void run_on_large_stack(void (*work)(void *), void *argument);

/* Where a function that makecontext has started returns to. */
uintptr_t end_of_contexts(void);

#endif
