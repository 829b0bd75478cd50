/* Working memory for one call or request. It starts in a small area of its owner's, and goes on in
 * blocks from a bounded pool, so a repeated exchange allocates nothing. */
#ifndef MPISLICE_SLICE_SCRATCH_H
#define MPISLICE_SLICE_SCRATCH_H

#include "slice/problem.h"

enum { CACHE_LINE = 64 };

typedef struct {
    char *next;
    size_t room;
    struct scratch_block *newest; /* NULL when no block is held */
} scratch;

ALWAYS_INLINE size_t rounded_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

/* Goes on in the whole cache lines of an area. Blocks that are held already stay so. */
static inline void scratch_use_area(scratch *s, char *area, size_t bytes)
{
    s->next = area + -(uintptr_t)area % CACHE_LINE;
    s->room = (bytes / CACHE_LINE - 1) * CACHE_LINE;
}

void *scratch_take_block(scratch *s, size_t count, size_t size, problem *p);

/* Uninitialised room for `count` things, on a cache line of its own; NULL if there is none. */
ALWAYS_INLINE void *scratch_take(scratch *s, size_t count, size_t size, problem *p)
{
    size_t bytes;
    if (UNLIKELY(__builtin_mul_overflow(count, size, &bytes) || bytes >= s->room))
        return scratch_take_block(s, count, size, p);
    bytes = rounded_up(bytes, CACHE_LINE);
    char *taken = s->next;
    s->next += bytes;
    s->room -= bytes;
    return taken;
}

/* For a message that another process reads. It is padded to a huge page, unless many are. */
void *scratch_take_huge(scratch *s, size_t bytes, problem *p);

/* With inaccessible pages behind it. It takes two of the mappings that the kernel allows. */
void *scratch_take_fenced(scratch *s, size_t bytes, problem *p);

/* Whether such a block, with all that are on loan, would fit in the pool again afterwards. */
bool scratch_pool_can_lend(size_t bytes);

/* The bytes of all its blocks, padding included. */
size_t scratch_capacity(const scratch *s);

/* Stops counting the blocks as on loan, for an owner that keeps them from call to call. */
void scratch_keep(scratch *s);

/* Gives the blocks back to the pool. */
void scratch_release(scratch *s);

/* Frees what the pool holds. */
void scratch_pool_clear(void);

#endif
