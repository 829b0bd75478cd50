#include "comm/shortcut.h"

#include "comm/kept_tables.h"
#include "comm/open_plans.h"

/* The wire of a receive that has no fence. A staged one is still without its buffer. */
ALWAYS_INLINE bool find_unfenced_wire(const mps_slice *s, const strip *found, wire *w)
{
    if (!runtime.overruns_receives) {
        *w = wire_of_rows(s, found);
        return !has_gaps(found);
    }
    const int order = order_for(found->count);
    *w = (wire){NULL, 2, known_small_guard(s, order), true};
    return w->type && 2 * half_of_small_guard(s->element_size, order) <= SLOT_AREA;
}

NEVER_INLINE static bool is_to_be_kept(const mps_slice *s, errand task, int line, int source,
                                       MPI_Comm comm)
{
    const plan_key key = key_of_slice(s, task, line, source, comm);
    return is_plan_likely_cached(key) && is_repeat(key);
}

ALWAYS_INLINE void fit_to_strip(pending *p, const mps_slice *s, const strip *found, errand task)
{
    layout *l = &p->plan.layout;
    lay_out_strip(s, found, l);
    if (task & COMPLETES_LATER) {
        p->slice = *s;
        l->slice = &p->slice;
    }
    if (p->plan.wire.is_staged)
        p->plan.move = mover_for(l, UNPACKING);
}

NEVER_INLINE static pending *plan_for_one_call(const mps_slice *s, errand task, int line,
                                               endpoint source, MPI_Comm comm)
{
    strip found;
    wire w;
    const communicator *known;
    if (!is_strip(s, TO_WRITE, &found) || found.bytes > MOST_EAGER_BYTES ||
        !(known = known_with_peer(comm, source.rank)))
        return NULL;
    if (runtime.overruns_receives)
        consider_an_open_plan(s, task, line, source, known, comm);
    pending *p =
        !find_unfenced_wire(s, &found, &w) || is_to_be_kept(s, task, line, source.rank, comm)
            ? NULL
            : unused_slot();
    if (!p)
        return NULL;
    address_receive(p, task, source, comm);
    p->plan.wire = w;
    if (w.is_staged)
        p->plan.wire.buffer = p->area;
    fit_to_strip(p, s, &found, task);
    return p;
}

pending *plan_passing_receive(const mps_slice *s, errand task, int line, endpoint source,
                              MPI_Comm comm)
{
    if (UNLIKELY(calls_are_concurrent) || !has_valid_tag(source, true))
        return NULL;
    pending **link = link_to_open_plan(s, task, line, source.rank, comm);
    if (!link)
        return plan_for_one_call(s, task, line, source, comm);
    if (UNLIKELY(is_due_to_look_for_a_repeat(*link)) &&
        is_to_be_kept(s, task, line, source.rank, comm))
        return NULL;
    strip found;
    if (!is_strip(s, TO_WRITE, &found) || found.bytes > MOST_EAGER_BYTES)
        return NULL;
    pending *p = take_open_plan(link);
    fit_to_strip(p, s, &found, task);
    return p;
}
