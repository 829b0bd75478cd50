#include "comm/gap.h"

#include "comm/scramble.h"

enum { ORDER = 10 };

static bool has_come_before(const layout *l)
{
    static _Atomic(uint64_t) seen[1 << ORDER];
    const uint64_t digest = scrambled(l->pieces ? l->fingerprint + l->count : l->count);
    return atomic_exchange_explicit(&seen[digest >> (64 - ORDER)], digest, memory_order_relaxed) ==
           digest;
}

/* Each count needs a datatype of its own. So only one that repeats gets it, and only as many as
 * the cache of datatypes easily holds. */
bool may_have_a_gap(const layout *l, bool is_known_to_repeat)
{
    enum { PLACES_TRIED = 16 };
    static atomic_size_t granted[(1 << ORDER) + PLACES_TRIED];
    if (has_holes(&l->element))
        return false;
    atomic_size_t *const places = &granted[scrambled(l->count) >> (64 - ORDER)];
    for (int i = 0; i < PLACES_TRIED; i++) {
        size_t owner = atomic_load_explicit(&places[i], memory_order_relaxed);
        if (owner == l->count)
            return true;
        if (owner == 0)
            return (is_known_to_repeat || has_come_before(l)) &&
                   atomic_compare_exchange_strong(&places[i], &owner, l->count);
    }
    return false;
}

bool is_better_with_a_gap(const layout *l, call_mode mode, bool is_known_to_repeat)
{
    return l->bytes > MOST_EAGER_BYTES && is_quicker_with_a_gap(l, mode) &&
           may_have_a_gap(l, is_known_to_repeat);
}

bool type_with_a_gap(call *c, const layout *l, MPI_Datatype *type)
{
    return type_of_elements(c, &l->element, l->count - 1, WITH_STRAGGLER, l->bytes, type);
}

bool plan_buffer_with_a_gap(call *c, const layout *l, wire *w)
{
    *w = (wire){.buffer = take(c, l->count + 1, l->element.size), .count = 1, .is_staged = true};
    return w->buffer && type_with_a_gap(c, l, &w->type);
}

void pack_with_a_gap(const layout *l, char *flat)
{
    pack(l, flat);
    memcpy(flat + l->bytes, flat + l->bytes - l->element.size, l->element.size);
}

void close_gap(const layout *l, char *flat)
{
    memcpy(flat + l->bytes - l->element.size, flat + l->bytes, l->element.size);
}
