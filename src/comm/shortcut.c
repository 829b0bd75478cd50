#include "comm/shortcut.h"

#include "comm/fence.h"
#include "comm/small_fence.h"

/* The first few keep the gap. They would gain nothing, and a message that reaches a fence
 * puts a line of Open MPI's ahead of the report. */
ALWAYS_INLINE void trade_gap_for_fence(pending *p, const communicator *comm, int source)
{
    enum { FIRST_RECEIVES = 256 };
    static size_t receives;
    const element_type *element = &p->plan.layout.element;
    if (++receives > FIRST_RECEIVES && would_fence_hold(comm, source) &&
        (LIKELY(p->borrowed_fence) || lend_fence(p)))
        p->plan.wire = wire_in_fence(p->borrowed_fence, 0, element->size, element->datatype);
}

pending *plan_passing_receive(const mps_slice *s, errand task, int line, endpoint source,
                              MPI_Comm comm)
{
    strip found;
    const communicator *known;
    if (calls_are_concurrent || !is_strip(s, TO_WRITE, &found) || found.bytes >= SMALL_BYTES ||
        !(known = known_with_peer(comm, source.rank)) || !has_valid_tag(source, true))
        return NULL;
    wire w = wire_of_rows(s, &found);
    if (runtime.overruns_receives) {
        const int order = order_for(found.count);
        w = (wire){NULL, 2, known_small_guard(s, order), true};
        if (!w.type || 2 * half_of_small_guard(s->element_size, order) > SLOT_AREA)
            return NULL;
    } else if (has_gaps(&found)) {
        return NULL;
    }
    const plan_key key = key_of(s, dims_to_compare(s), task, line, source.rank, comm);
    pending *p = is_plan_likely_cached(key) && is_repeat(key) ? NULL : unused_slot();
    if (!p)
        return NULL;
    layout *l = &p->plan.layout;
    lay_out_strip(s, &found, l);
    p->plan.wire = w;
    if (w.is_staged) {
        p->plan.wire.buffer = p->area;
        trade_gap_for_fence(p, known, source.rank);
        p->plan.move = mover_for(l, UNPACKING);
    }
    p->plan.rule = rule_of(task);
    p->plan.probes_first = false;
    p->comm = comm;
    p->header.source = source;
    if (task & COMPLETES_LATER) {
        p->header.name = name_of_request(task);
        p->header.has = HAS_SOURCE;
        p->planned_role = RECEIVING;
        p->slice = *s;
        l->slice = &p->slice;
    }
    return p;
}
