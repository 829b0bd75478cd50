#include "shim/memory.h"

#include "shim/objects/heap.h"

#include <mpislice/failure.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* The compiler may assume that the allocator reads no variable of ours. */
#define OWN(allocation)                                                                            \
    (own_allocations++, atomic_signal_fence(memory_order_seq_cst), end_allocation(allocation))

static void *end_allocation(void *memory)
{
    atomic_signal_fence(memory_order_seq_cst);
    own_allocations--;
    if (!memory) {
        fputs("mpislice: out of memory for its own records\n", stderr);
        mps_abort();
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return OWN(calloc(count ? count : 1, size));
}

void *make_room(void *array, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? OWN(reallocarray(array, count ? 2 * count : 1, size)) : array;
}

char *copy_text(const char *text)
{
    return text ? OWN(strdup(text)) : NULL;
}
