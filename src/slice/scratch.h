/* Working memory for one call or request. Its blocks come from a bounded pool, so a repeated
 * exchange allocates nothing. */
#ifndef MPISLICE_SLICE_SCRATCH_H
#define MPISLICE_SLICE_SCRATCH_H

#include "slice/problem.h"

typedef struct {
    struct scratch_block *newest; /* NULL when nothing is held */
} scratch;

/* Uninitialised room for `count` things, on a cache line of its own; NULL if there is none. */
void *scratch_take(scratch *s, size_t count, size_t size, problem *p);

/* Gives everything back to the pool. */
void scratch_release(scratch *s);

/* Frees what the pool holds. */
void scratch_pool_clear(void);

#endif
