/* The live heap blocks. Every operation takes constant time and no lock. */
#ifndef MPISLICE_SHIM_OBJECTS_HEAP_H
#define MPISLICE_SHIM_OBJECTS_HEAP_H

#include "shim/interpose.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_PINS = (1 << 15) - 1, HEAP_ORIGIN_BITS = 18 };

__extension__ struct heap_block {
    uint64_t start : 48;
    uint64_t pins : 15; /* the pending requests that use it */
    uint64_t is_live : 1;
    uint64_t size : 64 - HEAP_ORIGIN_BITS;
    uint64_t origin : HEAP_ORIGIN_BITS; /* see allocation_stack */
};

static inline uintptr_t block_start(const struct heap_block *block)
{
    return block->start;
}

static inline size_t block_size(const struct heap_block *block)
{
    return block->size;
}

void heap_add(uintptr_t start, size_t size, unsigned origin);

/* The live block that starts at `start`, or NULL. */
struct heap_block *heap_block_at(uintptr_t start);

/* The live block that holds `address`, or NULL. An empty block holds its own start. */
struct heap_block *heap_find(uintptr_t address);

/* A block that held `address` until it was freed, by choice one that started there; or NULL. */
typedef bool block_filter(const struct heap_block *block);
struct heap_block *heap_find_freed(uintptr_t address, block_filter *accepts);

/* From allocator.c: */

/* While it is positive, this thread's new blocks are the shim's, and are not noted. They often take
 * the place of one that the program has just freed, and would pass for it. */
extern THREAD_LOCAL int own_allocations;

/* The return addresses that led to a block, innermost first, ending with 0. */
const uintptr_t *allocation_stack(unsigned origin);

/* The block past whose end `address` lies, in bytes that the allocator gives nobody; or NULL. */
struct heap_block *heap_find_just_before(uintptr_t address);

/* Whether only the allocator hands out `address`, so that outside a live block nobody owns it. */
bool heap_owns(uintptr_t address);

/* Has the frees that are made from this code remembered, for may_dangle. */
void heap_watch_frees_by(uintptr_t start, uintptr_t end);

/* Whether that code may ever have freed a block at this address. */
bool was_freed(uintptr_t address);

/* Whether a pointer with this value into `block` may be left over from an earlier block. */
bool may_dangle(uintptr_t pointer, const struct heap_block *block);

#endif
