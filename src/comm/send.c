#include "comm/send.h"

/* A message whose length is new at each call would need a new datatype each time. */
static bool has_come_before(const layout *l)
{
    enum { ORDER = 8 };
    static _Atomic(uint64_t) seen[1 << ORDER];
    const uint64_t digest = scrambled(l->pieces ? l->fingerprint + l->count : l->count);
    return atomic_exchange_explicit(&seen[digest >> (64 - ORDER)], digest, memory_order_relaxed) ==
           digest;
}

/* Open MPI has the kernel copy a message that is contiguous at both ends, which for a modest one
 * takes up to three times as long as its own two copies. A gap at either end prevents that. */
static bool is_better_with_a_gap(const layout *l, call_mode mode)
{
    return l->bytes >= SMALL_BYTES && runtime.overruns_receives &&
           is_quick_to_copy_twice(l->bytes, mode) && has_come_before(l);
}

static void pack_with_a_gap(const layout *l, char *flat)
{
    pack(l, flat);
    memcpy(flat + l->bytes, flat + l->bytes - l->element.size, l->element.size);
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
    *load = has_a_gap ? pack_with_a_gap : mover_for(l, PACKING);
    return has_a_gap ? plan_buffer_with_a_gap(c, l, w) : plan_buffer(c, l, w);
}
