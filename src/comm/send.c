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
    return l->bytes > MOST_EAGER_BYTES &&
           gains_by_a_gap(l, mode, exchanges_at(c->header.site.line, TO_READ)) &&
           may_have_a_gap(l, false);
}

static bool plan_packed(call *c, receive *plan, call_mode mode)
{
    const layout *l = &plan->layout;
    const bool has_a_gap = is_sent_with_a_gap(c, l, mode);
    plan->move = has_a_gap ? pack_with_a_gap : loader_of_plain_buffer(l, c->header.site.line, mode);
    return has_a_gap ? plan_buffer_with_a_gap(c, l, &plan->wire) : plan_buffer(c, l, &plan->wire);
}

bool plan_send(call *c, pending *p, int dest, call_mode mode, bool has_come_before)
{
    const layout *l = &p->plan.layout;
    wire *w = &p->plan.wire;
    if (UNLIKELY(dest == MPI_PROC_NULL)) {
        *w = wire_for_proc_null(l);
        return true;
    }
    if (is_contiguous(l))
        return plan_plain(c, l, TO_READ, w);
    const bool packs = is_better_packed(c, l, TO_READ, mode);
    if (is_own_message(c, TO_READ)) {
        p->plan.move = mover_for(l, PACKING);
        return packs ? plan_buffer(c, l, w) : plan_with_datatype(c, l, w);
    }
    if (!has_come_before || !may_go_on_trial(&p->trial, l, mode, c->header.site.line, packs))
        return packs ? plan_packed(c, &p->plan, mode) : plan_with_datatype(c, l, w);
    p->timing = ON_TRIAL;
    return plan_trial(c, l, mode, &p->trial, w, &p->plan.move);
}
