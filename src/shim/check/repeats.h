/* Buffers that a line has already passed. Most calls repeat one, and need no second look. */
#ifndef MPISLICE_SHIM_CHECK_REPEATS_H
#define MPISLICE_SHIM_CHECK_REPEATS_H

#include "shim/objects/object.h"

#include <string.h>

enum { REPEAT_BITS = 8, MOST_GUARDS = 6 };

struct repeat {
    uintptr_t caller, stack_pointer, address;
    int64_t count;
    uint64_t fingerprint;
    /* While these words are unchanged, so is the object. */
    size_t guard_count;
    struct guard {
        const void *word;
        uintptr_t value;
    } guards[MOST_GUARDS];
};

extern struct repeat repeats[1 << REPEAT_BITS];

static inline struct repeat *repeat_for(const struct call *call, const struct part *part)
{
    return &repeats[scramble(call->caller ^ part->address) >> (64 - REPEAT_BITS)];
}

static inline bool is_repeat(const struct call *call, const struct buffer *buffer)
{
    const struct part *part = buffer->parts;
    const struct repeat *last = repeat_for(call, part);
    if (buffer->part_count != 1 || last->caller != call->caller ||
        last->stack_pointer != call->stack_pointer || last->address != part->address ||
        last->count != part->count || last->fingerprint != part->type->fingerprint)
        return false;
    for (size_t i = 0; i < last->guard_count; i++)
        if (memcmp(last->guards[i].word, &last->guards[i].value, sizeof(uintptr_t)) != 0)
            return false;
    return true;
}

/* The buffer lies in `object`, which was the last to be looked up. */
void repeat_note(const struct call *call, const struct buffer *buffer, const struct object *object);

#endif
