#include "comm/gap.h"

#include "comm/kept_plans.h"

enum { ORDER = 10 };

static bool has_come_before(const layout *l)
{
    static _Atomic(uint64_t) seen[1 << ORDER];
    const uint64_t digest = scrambled(l->pieces ? l->fingerprint + l->count : l->count);
    return atomic_exchange_explicit(&seen[digest >> (64 - ORDER)], digest, memory_order_relaxed) ==
           digest;
}

/* Threads may lose each other's writes, which at worst costs a datatype or a gap. */
typedef struct {
    atomic_size_t count;
    _Atomic(uint64_t) last_use;
} grant;

static uint64_t last_use_of(grant *g)
{
    return atomic_load_explicit(&g->last_use, memory_order_relaxed);
}

/* The count's own grant if it has one, or else the likeliest to be free. */
static grant *grant_for(size_t count)
{
    enum { PLACES_TRIED = 16 };
    static grant grants[(1 << ORDER) + PLACES_TRIED];
    grant *const first = &grants[scrambled(count) >> (64 - ORDER)], *stalest = first;
    for (grant *g = first; g < first + PLACES_TRIED; g++) {
        if (g->count == count || g->count == 0)
            return g;
        stalest = last_use_of(g) < last_use_of(stalest) ? g : stalest;
    }
    return stalest;
}

/* Each count needs a datatype of its own. So only one that repeats gets it, and only as many as
 * the cache of datatypes easily holds. One that has long been out of use gives way. */
bool may_have_a_gap(const layout *l, bool is_known_to_repeat)
{
    enum { STALE_AFTER = 1 << 16 };
    if (has_holes(&l->element))
        return false;
    const uint64_t now = tick(1);
    grant *const g = grant_for(l->count);
    if (g->count != l->count) {
        const bool is_free = g->count == 0 || now > last_use_of(g) + STALE_AFTER;
        if (!is_free || !(is_known_to_repeat || has_come_before(l)))
            return false;
        g->count = l->count;
    }
    atomic_store_explicit(&g->last_use, now, memory_order_relaxed);
    return true;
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
