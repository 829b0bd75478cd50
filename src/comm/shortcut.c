#include "comm/shortcut.h"

#include "comm/kept_tables.h"
#include "comm/open_plans.h"

/* For boxes, and for elements with a datatype. A slice that is not listed needs no memory to be
 * checked, and what is wrong with one is found again by the call that refuses it. */
NEVER_INLINE static bool lay_out_other_than_strip(const mps_slice *s, purpose use, layout *l)
{
    size_t bytes = s->element_size;
    for (int d = 0; d < MPS_MAX_DIMS; d++)
        bytes *= (size_t)s->length[d];
    if (bytes == 0 || bytes > MOST_EAGER_BYTES || attached_tool.overruns)
        return false;
    problem ignored;
    library_call_depth++;
    const bool is_sound = check_slice(s, use, l, NULL, &ignored);
    leave_call();
    return is_sound && (!has_holes(&l->element) || (use == TO_READ && is_contiguous(l)));
}

ALWAYS_INLINE bool lay_out_if_small(const mps_slice *s, purpose use, layout *l)
{
    strip found;
    if (!is_strip(s, use, &found))
        return !has_listed_rows(s) && lay_out_other_than_strip(s, use, l);
    if (found.bytes > MOST_EAGER_BYTES)
        return false;
    lay_out_strip(s, &found, l);
    return true;
}

/* An unused slot with the slice's layout, or NULL. */
ALWAYS_INLINE pending *slot_if_small(const mps_slice *s, purpose use)
{
    pending *p = unused_slot();
    if (UNLIKELY(!p) || lay_out_if_small(s, use, &p->plan.layout))
        return p;
    return_slot(p);
    return NULL;
}

NEVER_INLINE static bool is_to_be_kept(const mps_slice *s, errand task, int line, int peer,
                                       MPI_Comm comm)
{
    const plan_key key = key_of_slice(s, task, line, peer, comm);
    const bool is_quick_to_check = s->dims <= 2 && has_named_element(s);
    return is_plan_likely_cached(key, is_quick_to_check ? 32 : 128) && is_repeat(key);
}

ALWAYS_INLINE wire wire_in_place(const layout *l)
{
    return (wire){l->start, (int)l->count, l->element.datatype, false};
}

/* From the slot's area, or else from the pool. */
ALWAYS_INLINE bool stage_in_slot(pending *p, size_t bytes)
{
    problem ignored;
    p->plan.wire.is_staged = true;
    scratch_use_area(&p->held.memory, p->area, sizeof p->area);
    p->plan.wire.buffer = scratch_take(&p->held.memory, 1, bytes, &ignored);
    if (!holds_nothing(&p->held))
        p->home = NULL;
    return p->plan.wire.buffer != NULL;
}

NEVER_INLINE static bool hold_small_guard(pending *p, int order, size_t half)
{
    call c;
    hold_nothing(&c);
    library_call_depth++;
    const bool is_held = find_small_guard(&c, &p->plan.layout, order, half, &p->plan.wire.type);
    move_holdings(&c.held, &p->held);
    leave_call();
    p->home = NULL;
    return is_held;
}

/* For a receive that has no fence. */
ALWAYS_INLINE bool find_unfenced_wire(const mps_slice *s, pending *p)
{
    const layout *l = &p->plan.layout;
    wire *w = &p->plan.wire;
    if (!runtime.overruns_receives) {
        *w = wire_in_place(l);
        return is_contiguous(l) || stage_in_slot(p, l->bytes);
    }
    const int order = order_for(l->count);
    const size_t half = half_of_small_guard(s->element_size, order);
    *w = (wire){p->area, 2, has_named_element(s) ? known_small_guard(s, order) : 0, true};
    return (w->type || hold_small_guard(p, order, half)) &&
           (2 * half <= SLOT_AREA || stage_in_slot(p, 2 * half));
}

ALWAYS_INLINE pending *ready_to_receive(pending *p, const mps_slice *s, errand task)
{
    layout *l = &p->plan.layout;
    if (task & COMPLETES_LATER) {
        p->slice = *s;
        l->slice = &p->slice;
    }
    if (p->plan.wire.is_staged)
        p->plan.move = mover_for(l, UNPACKING);
    return p;
}

NEVER_INLINE static pending *plan_for_one_call(const mps_slice *s, errand task, int line,
                                               endpoint source, MPI_Comm comm)
{
    const communicator *known = known_with_peer(comm, source.rank);
    pending *p = known ? slot_if_small(s, TO_WRITE) : NULL;
    if (!p)
        return NULL;
    if (runtime.overruns_receives && has_named_element(s))
        consider_an_open_plan(s, task, line, source, known, comm);
    if (is_to_be_kept(s, task, line, source.rank, comm) || !find_unfenced_wire(s, p)) {
        return_slot(p);
        return NULL;
    }
    address_receive(p, task, source, comm);
    return ready_to_receive(p, s, task);
}

pending *plan_passing_receive(const mps_slice *s, errand task, int line, endpoint source,
                              MPI_Comm comm)
{
    if (UNLIKELY(calls_are_concurrent) || !has_valid_tag(source, true))
        return NULL;
    pending **link = link_to_open_plan(s, task, line, source.rank, comm);
    if (!link || !has_named_element(s))
        return plan_for_one_call(s, task, line, source, comm);
    if (UNLIKELY(is_due_to_look_for_a_repeat(*link)) &&
        is_to_be_kept(s, task, line, source.rank, comm))
        return NULL;
    return lay_out_if_small(s, TO_WRITE, &(*link)->plan.layout)
               ? ready_to_receive(take_open_plan(link), s, task)
               : NULL;
}

pending *plan_passing_send(const mps_slice *s, errand task, int line, endpoint dest, MPI_Comm comm)
{
    if (UNLIKELY(calls_are_concurrent) || !is_tag(dest.tag) || !known_with_peer(comm, dest.rank))
        return NULL;
    pending *p = slot_if_small(s, TO_READ);
    if (!p)
        return NULL;
    const layout *l = &p->plan.layout;
    p->plan.wire = wire_in_place(l);
    if (is_to_be_kept(s, task, line, dest.rank, comm) ||
        (!is_contiguous(l) && !stage_in_slot(p, l->bytes))) {
        return_slot(p);
        return NULL;
    }
    p->plan.move = mover_for(l, PACKING);
    p->comm = comm;
    p->header.name = name_of_request(task);
    name_endpoints(&p->header, &dest, NULL);
    return p;
}
