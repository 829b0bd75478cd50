#include "comm/send.h"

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
static bool may_have_a_datatype(const layout *l)
{
    static atomic_size_t granted[1 << ORDER];
    atomic_size_t *const place = &granted[scrambled(l->count) >> (64 - ORDER)];
    size_t owner = atomic_load_explicit(place, memory_order_relaxed);
    return owner == l->count || (owner == 0 && has_come_before(l) &&
                                 atomic_compare_exchange_strong(place, &owner, l->count));
}

/* Open MPI and UCX have the kernel copy a contiguous message, which for a modest one takes up to
 * three times as long as their own two copies. A gap prevents that. */
static bool is_better_with_a_gap(const layout *l, call_mode mode)
{
    return l->bytes >= SMALL_BYTES && is_quicker_with_a_gap(l, mode) &&
           (mode != NONBLOCKING || may_post_with_a_gap(l->bytes / stretch_count(l))) &&
           may_have_a_datatype(l);
}

static void pack_with_a_gap(const layout *l, char *flat)
{
    pack(l, flat);
    memcpy(flat + l->bytes, flat + l->bytes - l->element.size, l->element.size);
}

/* Each cache line has to be taken back from the peer that last read it. With one store to a line
 * the processor waits for many at once, where packing would wait for a few at a time. */
static void reclaim_and_pack(const layout *l, char *flat)
{
    volatile char *const lines = flat;
    for (size_t at = 0, end = l->bytes; at < end; at += CACHE_LINE)
        lines[at] = 0;
    pack(l, flat);
}

static mover *loader_of_plain_buffer(const call *c, const layout *l)
{
    return is_worth_reclaiming(l->bytes) && is_two_way(c->header.site.line, TO_READ)
               ? reclaim_and_pack
               : mover_for(l, PACKING);
}

/* The last element lies one place further on. */
static bool plan_buffer_with_a_gap(call *c, const layout *l, wire *w)
{
    *w = (wire){.buffer = take(c, l->count + 1, l->element.size), .count = 1, .is_staged = true};
    return w->buffer &&
           type_of_elements(c, &l->element, l->count - 1, WITH_STRAGGLER, l->bytes, &w->type);
}

bool plan_send(call *c, const layout *l, int dest, call_mode mode, wire *w, mover **load)
{
    if (UNLIKELY(dest == MPI_PROC_NULL)) {
        *w = wire_for_proc_null(l);
        return true;
    }
    if (is_contiguous(l))
        return plan_plain(c, l, TO_READ, w);
    if (!is_better_packed(c, l, TO_READ, mode))
        return plan_with_datatype(c, l, w);
    const bool has_a_gap = is_better_with_a_gap(l, mode);
    *load = has_a_gap ? pack_with_a_gap : loader_of_plain_buffer(c, l);
    return has_a_gap ? plan_buffer_with_a_gap(c, l, w) : plan_buffer(c, l, w);
}
