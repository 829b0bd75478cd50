#include "comm/send.h"

#include "comm/gap.h"

static bool gains_by_a_gap(const layout *l, call_mode mode, uint8_t exchanges)
{
    if (mode == NONBLOCKING && !may_post_with_a_gap(l->bytes / stretch_count(l), exchanges > 0))
        return false;
    if (is_quicker_with_a_gap(l, mode))
        return true;
    const traffic t = traffic_of(l, TO_READ, mode, exchanges);
    return stands_in_for_a_datatype(&t);
}

static bool is_sent_with_a_gap(const call *c, const layout *l, call_mode mode)
{
    return l->bytes >= SMALL_BYTES &&
           gains_by_a_gap(l, mode, exchanges_at(c->header.site.line, TO_READ)) &&
           may_have_a_gap(l, false);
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
    *load = has_a_gap ? pack_with_a_gap : loader_of_plain_buffer(l, c->header.site.line, mode);
    return has_a_gap ? plan_buffer_with_a_gap(c, l, w) : plan_buffer(c, l, w);
}
