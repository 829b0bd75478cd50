#include "comm/send.h"

#include "comm/gap.h"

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

static bool is_sent_with_a_gap(const call *c, const layout *l, call_mode mode)
{
    if (mode == NONBLOCKING && l->bytes >= SMALL_BYTES &&
        !may_post_with_a_gap(l->bytes / stretch_count(l), is_two_way(c->header.site.line, TO_READ)))
        return false;
    return is_better_with_a_gap(l, mode, false);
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
    const bool has_a_gap = is_sent_with_a_gap(c, l, mode);
    *load = has_a_gap ? pack_with_a_gap : loader_of_plain_buffer(c, l);
    return has_a_gap ? plan_buffer_with_a_gap(c, l, w) : plan_buffer(c, l, w);
}
