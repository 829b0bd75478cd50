#include "shim/objects/strays.h"

#include "shim/blind_spots.h"
#include "shim/map.h"
#include "shim/objects/bypass.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* With no limit on its size, the main stack's bounds take in other mappings. */
    DEAD_STACK_REACH = 1 << 23,
    NEIGHBOURHOOD_BYTES = 1 << 16,
    BLOCK_ALIGNMENT = 16,
    PAGE_BITS = 12,
    REMEMBERED_BITS = 10
};

/* Copies, since a freed block's record is lost when a library, or the checker, reuses its memory.
 */
static struct remembered {
    uintptr_t address;
    struct heap_block block;
} remembered[1 << REMEMBERED_BITS];

static bool is_in_dead_stack(const struct call *call, uintptr_t address)
{
    const struct stack_bounds *stack = this_stack();
    return address >= stack->start && address < call->stack_pointer &&
           call->stack_pointer < stack->end && call->stack_pointer - address < DEAD_STACK_REACH &&
           !is_on_fibre();
}

static bool is_unmapped(uintptr_t address)
{
    unsigned char is_resident;
    int error = errno;
    void *page = (void *)(address - address % (uintptr_t)getpagesize());
    bool is_missing = mincore(page, 1, &is_resident) != 0 && errno == ENOMEM;
    errno = error;
    return is_missing;
}

/* The blocks that MPI and the runtime have freed are everywhere, and explain nothing. */
static bool was_the_programs(const struct heap_block *block)
{
    uintptr_t allocator_caller = *allocation_stack(block->origin);
    const struct binary *binary = allocator_caller ? binary_at(allocator_caller) : NULL;
    return binary && binary->origin == ORIGIN_USER;
}

static struct heap_block *nearest_block_below(uintptr_t address)
{
    struct heap_block *block = NULL;
    for (uintptr_t back = 1; !block && back < NEIGHBOURHOOD_BYTES; back += BLOCK_ALIGNMENT)
        block = heap_find((address - back) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT);
    return block && was_the_programs(block) ? block : NULL;
}

static enum stray stray_on_heap(uintptr_t address, bool is_allocators, struct object *object)
{
    enum stray stray = PAST_OBJECT;
    struct heap_block *block = heap_find_just_before(address);
    if (!block && (block = heap_find_freed(address, was_the_programs))) {
        if (!is_allocators && !is_unmapped(address))
            return NOT_KNOWN_TO_STRAY;
        stray = IN_FREED_BLOCK;
    }
    if (!block && is_allocators)
        block = nearest_block_below(address);
    if (!block)
        return is_allocators ? IN_NO_BLOCK : NOT_KNOWN_TO_STRAY;
    *object = heap_object(block);
    return stray;
}

/* Literals have no symbols, so an array of characters says nothing of what follows it. */
static bool follows_global_array(const struct call *call, uintptr_t address, struct object *object)
{
    return object_find(call, address - 1, CACHED, object) && object->storage == IN_GLOBAL &&
           object->type && object->type->dims > 0 && !holds_anything(object->type->element) &&
           is_writable_data(address - 1);
}

enum stray stray_at(const struct call *call, uintptr_t address, struct object *object)
{
    static struct memo foreign_pages;
    if (is_in_dead_stack(call, address))
        return IN_DEAD_STACK;
    bool is_allocators = heap_owns(address) && !may_miss(BLIND_TO_ALLOCATIONS);
    uint64_t page = mix(address >> PAGE_BITS, 0);
    if (!is_allocators && memo_has(&foreign_pages, page))
        return NOT_KNOWN_TO_STRAY;
    if (binary_at(address - 1))
        return follows_global_array(call, address, object) ? PAST_OBJECT : NOT_KNOWN_TO_STRAY;
    enum stray stray = stray_on_heap(address, is_allocators, object);
    if (stray == NOT_KNOWN_TO_STRAY)
        memo_add(&foreign_pages, page);
    return stray == NOT_KNOWN_TO_STRAY || heap_is_bypassed() ? NOT_KNOWN_TO_STRAY : stray;
}

static struct remembered *remembered_at(uintptr_t address)
{
    return &remembered[scramble(address) >> (64 - REMEMBERED_BITS)];
}

void remember_block_at(uintptr_t address)
{
    const struct heap_block *block = heap_find(address);
    *remembered_at(address) =
        block ? (struct remembered){address, *block} : (struct remembered){.address = 0};
}

bool has_lost_block_at(uintptr_t address, struct object *object)
{
    struct remembered *then = remembered_at(address);
    if (!address || then->address != address)
        return false;
    /* A block that the program has resized in place, or has been given again, still serves. */
    const struct heap_block *now = heap_find(address);
    if (now ? now->origin == then->block.origin || !now->origin || was_the_programs(now)
            : !heap_owns(address) || may_miss(BLIND_TO_ALLOCATIONS))
        return false;
    *object = heap_object(&then->block);
    return was_the_programs(&then->block) && !heap_is_bypassed();
}
