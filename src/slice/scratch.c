#include "slice/scratch.h"

#include "slice/lock.h"

#include <stdlib.h>

enum { SMALLEST_ORDER = 10, POOL_ORDER = 26 };
#define POOL_BYTES ((size_t)1 << POOL_ORDER)

typedef struct scratch_block {
    struct scratch_block *next;
    size_t capacity;
    _Alignas(CACHE_LINE) char bytes[];
} scratch_block;

static scratch_block *idle[POOL_ORDER + 1]; /* by the logarithm of their capacity */
static size_t idle_bytes;

static int order_of(size_t bytes)
{
    return bytes <= (size_t)1 << SMALLEST_ORDER ? SMALLEST_ORDER : 64 - __builtin_clzll(bytes - 1);
}

static scratch_block *take_idle(int order)
{
    scratch_block *block = idle[order];
    if (block) {
        idle[order] = block->next;
        idle_bytes -= block->capacity;
    }
    return block;
}

static void free_idle(void)
{
    for (int order = SMALLEST_ORDER; order <= POOL_ORDER; order++)
        while (idle[order])
            free(take_idle(order));
}

static scratch_block *acquire(size_t bytes)
{
    scratch_block *block = NULL;
    if (bytes <= POOL_BYTES) {
        const int order = order_of(bytes);
        bytes = (size_t)1 << order;
        lock_caches();
        block = take_idle(order);
        unlock_caches();
    }
    if (!block && (block = aligned_alloc(CACHE_LINE, sizeof *block + bytes)))
        block->capacity = bytes;
    return block;
}

void *scratch_take_block(scratch *s, size_t count, size_t size, problem *p)
{
    size_t bytes;
    scratch_block *block = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes <= PTRDIFF_MAX / 2) {
        bytes = (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
        block = acquire(bytes);
    }
    if (!block) {
        say(begin_problem(p, MPS_KIND_MPI, MPI_ERR_NO_MEM),
            "there is no memory for a working buffer of %zu x %zu bytes", count, size);
        return NULL;
    }
    block->next = s->newest;
    s->newest = block;
    return block->bytes;
}

void scratch_release(scratch *s)
{
    lock_caches();
    while (s->newest) {
        scratch_block *block = s->newest;
        s->newest = block->next;
        if (block->capacity > POOL_BYTES) {
            free(block);
            continue;
        }
        /* A full pool starts again, or sizes that the program no longer uses would keep it full. */
        if (idle_bytes + block->capacity > POOL_BYTES)
            free_idle();
        const int order = order_of(block->capacity);
        block->next = idle[order];
        idle[order] = block;
        idle_bytes += block->capacity;
    }
    unlock_caches();
}

void scratch_pool_clear(void)
{
    lock_caches();
    free_idle();
    unlock_caches();
}
