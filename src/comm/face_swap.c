#include "comm/face_swap.h"

#include "comm/open_plans.h"
#include "comm/send.h"
#include "slice/twins.h"

/* What goes to and comes from the neighbour on one side. */
typedef struct {
    int rank;
    bool is_expected;
    pending *open_plan; /* which has the request, or NULL */
    MPI_Request sending, receiving;
    int error; /* of the receive, as is the status */
    MPI_Status status;
} side;

ALWAYS_INLINE bool are_twins(const faces *f)
{
    return !f->are_of_listed_rows && can_take_turns(&f->inner[BELOW]);
}

bool copy_around(call *c, const faces *f)
{
    const layout *below = &f->outer[BELOW].layout, *above = &f->outer[ABOVE].layout;
    if (!are_twins(f))
        return copy_elements(&f->inner[BELOW], above, &c->held.memory, &c->problem) &&
               copy_elements(&f->inner[ABOVE], below, &c->held.memory, &c->problem);
    copy_twins((layout[]){f->inner[BELOW], f->inner[ABOVE]}, (layout[]){*above, *below});
    return true;
}

/* A tag is the way that a message travels, since both neighbours may be one rank. */
static int tag_towards(int dim, int which)
{
    return SIDES * dim + which;
}

ALWAYS_INLINE endpoint source_of(const side *s, int dim, int which)
{
    return (endpoint){s->rank, tag_towards(dim, !which)};
}

ALWAYS_INLINE bool post_face(call *c, const wire *w, int dim, int which, side *s)
{
    return posted(c, MPI_Isend(w->buffer, w->count, w->type, s->rank, tag_towards(dim, which),
                               c->comm->halo, &s->sending));
}

/* False if the face has yet to be planned. */
ALWAYS_INLINE bool has_kept_wire(const faces *f, const layout *l, wire *w)
{
    if (f->type == MPI_DATATYPE_NULL)
        return false;
    *w = (wire){.buffer = l->start, .count = 1, .type = f->type};
    return true;
}

ALWAYS_INLINE bool load_face(call *c, const faces *f, int which, wire *w)
{
    const layout *l = &f->inner[which];
    if (has_kept_wire(f, l, w))
        return true;
    if (is_contiguous(l))
        return plan_plain(c, l, TO_READ, w);
    if (!is_better_packed(c, l, TO_READ, AMONG_OTHERS))
        return plan_with_datatype(c, l, w);
    if (!plan_buffer(c, l, w))
        return false;
    reclaim(l, AMONG_OTHERS, w->buffer);
    f->pack[which](l, w->buffer);
    return true;
}

ALWAYS_INLINE bool send_face(call *c, const faces *f, int which, side *s)
{
    wire w;
    return load_face(c, f, which, &w) && post_face(c, &w, f->dim, which, s);
}

/* The tag stands in for the line, so all halos of a grid and an element share their open plans. */
ALWAYS_INLINE pending *find_open_plan(const call *c, const layout *l, endpoint source)
{
    const errand task = RECEIVES | IN_A_PAIR;
    if (l->bytes > MOST_EAGER_BYTES || !has_named_element(l->slice) || calls_are_concurrent ||
        attached_tool.overruns)
        return NULL;
    pending **link = link_to_open_plan(l->slice, task, source.tag, source.rank, c->comm->halo);
    if (LIKELY(link))
        return take_open_plan(link);
    consider_an_open_plan(l->slice, task, source.tag, source, c->comm, c->comm->halo);
    return NULL;
}

/* A receive that must probe first is left to await_face. */
ALWAYS_INLINE bool expect_face(call *c, faces *f, int which, side *s)
{
    receive *r = &f->outer[which];
    const wire *w = &r->wire;
    const endpoint source = source_of(s, f->dim, which);
    const bool is_planned = has_kept_wire(f, &r->layout, &r->wire);
    r->probes_first = false;
    if (!is_planned && (s->open_plan = find_open_plan(c, &r->layout, source))) {
        r->wire = s->open_plan->plan.wire;
        return posted(c, post_receive(s->open_plan, source.tag));
    }
    return (is_planned || plan_receive(c, r, source.rank, AMONG_OTHERS)) &&
           (r->probes_first || posted(c, MPI_Irecv(w->buffer, w->count, w->type, source.rank,
                                                   source.tag, c->comm->halo, &s->receiving)));
}

ALWAYS_INLINE void await_face(call *c, faces *f, int which, side *s)
{
    receive *r = &f->outer[which];
    s->error = r->probes_first
                   ? probe_or_post(c, r, source_of(s, f->dim, which), c->comm->halo, &s->status)
                   : MPI_Wait(s->open_plan ? &s->open_plan->raw : &s->receiving, &s->status);
}

ALWAYS_INLINE bool deliver_face(call *c, faces *f, int which, const side *s)
{
    const receive *r = &f->outer[which];
    if (deliver_if_exact(r, s->error, &s->status))
        return true;
    select_outer_face(c->comm, f, which);
    return complete_receive(c, r, c->comm->handle, s->error, &s->status);
}

ALWAYS_INLINE bool swap_one_by_one(call *c, faces *f, side sides[SIDES])
{
    bool ok = true;
    for (int which = BELOW; which <= ABOVE; which++)
        if (sides[which].rank != MPI_PROC_NULL)
            ok &= send_face(c, f, which, &sides[which]);
    for (int which = ABOVE; which >= BELOW; which--) {
        side *s = &sides[which];
        if (s->is_expected)
            await_face(c, f, which, s);
        const bool has_received = s->is_expected && deliver_face(c, f, which, s);
        ok &= has_received || !s->is_expected;
        if (s->open_plan)
            return_slot_of_receive(s->open_plan, has_received);
    }
    return ok;
}

static bool send_twins(call *c, const faces *f, side sides[SIDES])
{
    layout inner[SIDES] = {f->inner[BELOW], f->inner[ABOVE]};
    wire below, above;
    if (!plan_buffer(c, &inner[BELOW], &below) || !plan_buffer(c, &inner[ABOVE], &above))
        return false;
    reclaim(&inner[BELOW], AMONG_OTHERS, below.buffer);
    reclaim(&inner[ABOVE], AMONG_OTHERS, above.buffer);
    move_twins(inner, (char *[]){below.buffer, above.buffer}, PACKING);
    const bool has_sent_below = post_face(c, &below, f->dim, BELOW, &sides[BELOW]);
    return post_face(c, &above, f->dim, ABOVE, &sides[ABOVE]) && has_sent_below;
}

static bool is_ready_to_unpack(const receive *r, const side *s)
{
    return r->wire.is_staged && fills_exactly(r, s->error, &s->status);
}

static bool receive_twins(call *c, faces *f, side sides[SIDES])
{
    const receive *below = &f->outer[BELOW], *above = &f->outer[ABOVE];
    await_face(c, f, ABOVE, &sides[ABOVE]);
    await_face(c, f, BELOW, &sides[BELOW]);
    if (!is_ready_to_unpack(below, &sides[BELOW]) || !is_ready_to_unpack(above, &sides[ABOVE])) {
        const bool has_received_above = deliver_face(c, f, ABOVE, &sides[ABOVE]);
        return deliver_face(c, f, BELOW, &sides[BELOW]) && has_received_above;
    }
    move_twins((layout[]){below->layout, above->layout},
               (char *[]){below->wire.buffer, above->wire.buffer}, UNPACKING);
    return true;
}

/* Such faces are too large for an open plan. */
NEVER_INLINE static bool swap_twins(call *c, faces *f, side sides[SIDES])
{
    const bool has_sent = send_twins(c, f, sides);
    return receive_twins(c, f, sides) && has_sent;
}

/* One face can then no longer travel while the other is packed. That pays once their pages begin to
 * outnumber the TLB's entries. */
ALWAYS_INLINE bool are_quicker_swapped_as_twins(const call *c, const faces *f)
{
    const layout *l = &f->inner[BELOW];
    return UNLIKELY(l->bytes >= SMALL_BYTES) && l->end - l->lowest >= 4 << 20 && are_twins(f) &&
           stretch_count(l) >= 1024 && is_better_packed(c, l, TO_READ, AMONG_OTHERS);
}

bool swap_faces(call *c, faces *f)
{
    side sides[SIDES];
    bool ok = true;
    for (int which = ABOVE; which >= BELOW; which--) {
        side *s = &sides[which];
        s->rank = c->comm->neighbours[f->dim][which];
        s->open_plan = NULL;
        s->sending = MPI_REQUEST_NULL;
        s->is_expected = s->rank != MPI_PROC_NULL && expect_face(c, f, which, s);
        ok &= s->is_expected || s->rank == MPI_PROC_NULL;
    }
    if (sides[BELOW].is_expected && sides[ABOVE].is_expected && are_quicker_swapped_as_twins(c, f))
        ok &= swap_twins(c, f, sides);
    else
        ok &= swap_one_by_one(c, f, sides);
    for (int which = BELOW; which <= ABOVE; which++) {
        const int error = wait_for_send(&sides[which].sending);
        ok = ok && posted(c, error);
    }
    return_types(&c->held);
    return ok;
}
