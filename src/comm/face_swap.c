#include "comm/face_swap.h"

#include "comm/open_plans.h"
#include "comm/send.h"
#include "slice/twins.h"

/* What goes to and comes from the neighbour on one side. */
typedef struct {
    int rank;
    bool is_expected;
    receive received;
    pending *open_plan; /* which has the request, or NULL */
    MPI_Request sending, receiving;
    int error; /* of the receive, as is the status */
    MPI_Status status;
} side;

ALWAYS_INLINE bool are_twins(const face *f)
{
    return !f->is_of_listed_rows && can_take_turns(&f->layout);
}

/* Each outer face is the one that the inner face beside it in the list is bound for. */
static bool lay_out_faces(call *c, face *f, layout inner[SIDES], layout outer[SIDES])
{
    for (int which = BELOW; which <= ABOVE; which++) {
        if (!move_to_inner_face(c, f, which))
            return false;
        inner[which] = f->layout;
        if (!move_to_outer_face(c, f, !which))
            return false;
        outer[which] = f->layout;
    }
    return true;
}

bool copy_around(call *c, face *f)
{
    layout inner[SIDES], outer[SIDES];
    if (!lay_out_faces(c, f, inner, outer))
        return false;
    if (!are_twins(f))
        return copy_elements(&inner[BELOW], &outer[BELOW], &c->held.memory, &c->problem) &&
               copy_elements(&inner[ABOVE], &outer[ABOVE], &c->held.memory, &c->problem);
    copy_twins(inner, outer);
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

ALWAYS_INLINE bool send_face(call *c, face *f, int which, side *s)
{
    wire w;
    return move_to_inner_face(c, f, which) && plan(c, &f->layout, TO_READ, AMONG_OTHERS, &w) &&
           post_face(c, &w, f->dim, which, s);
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
ALWAYS_INLINE bool expect_face(call *c, face *f, int which, side *s)
{
    receive *r = &s->received;
    const wire *w = &r->wire;
    const endpoint source = source_of(s, f->dim, which);
    if (!move_to_outer_face(c, f, which))
        return false;
    r->layout = f->layout;
    r->rule = EXACTLY;
    if ((s->open_plan = find_open_plan(c, &r->layout, source))) {
        r->wire = s->open_plan->plan.wire;
        r->move = mover_for(&r->layout, UNPACKING);
        r->probes_first = false;
        return posted(c, post_receive(s->open_plan, source.tag));
    }
    return plan_receive(c, r, source.rank, AMONG_OTHERS) &&
           (r->probes_first || posted(c, MPI_Irecv(w->buffer, w->count, w->type, source.rank,
                                                   source.tag, c->comm->halo, &s->receiving)));
}

ALWAYS_INLINE void await_face(call *c, int dim, int which, side *s)
{
    receive *r = &s->received;
    s->error = r->probes_first
                   ? probe_or_post(c, r, source_of(s, dim, which), c->comm->halo, &s->status)
                   : MPI_Wait(s->open_plan ? &s->open_plan->raw : &s->receiving, &s->status);
}

/* A problem is described by the face's slice, which has moved on since. */
ALWAYS_INLINE bool deliver_face(call *c, face *f, int which, const side *s)
{
    return deliver_if_exact(&s->received, s->error, &s->status) ||
           (move_to_outer_face(c, f, which) &&
            complete_receive(c, &s->received, c->comm->handle, s->error, &s->status));
}

ALWAYS_INLINE bool swap_one_by_one(call *c, face *f, side sides[SIDES])
{
    bool ok = true;
    for (int which = BELOW; which <= ABOVE; which++)
        if (sides[which].rank != MPI_PROC_NULL)
            ok &= send_face(c, f, which, &sides[which]);
    for (int which = ABOVE; which >= BELOW; which--) {
        side *s = &sides[which];
        if (s->is_expected)
            await_face(c, f->dim, which, s);
        const bool has_received = s->is_expected && deliver_face(c, f, which, s);
        ok &= has_received || !s->is_expected;
        if (s->open_plan)
            return_slot_of_receive(s->open_plan, has_received);
    }
    return ok;
}

static bool send_twins(call *c, face *f, side sides[SIDES])
{
    layout inner[SIDES], outer[SIDES];
    wire below, above;
    if (!lay_out_faces(c, f, inner, outer) || !plan_buffer(c, &inner[BELOW], &below) ||
        !plan_buffer(c, &inner[ABOVE], &above))
        return false;
    reclaim(&inner[BELOW], AMONG_OTHERS, below.buffer);
    reclaim(&inner[ABOVE], AMONG_OTHERS, above.buffer);
    move_twins(inner, (char *[]){below.buffer, above.buffer}, PACKING);
    const bool has_sent_below = post_face(c, &below, f->dim, BELOW, &sides[BELOW]);
    return post_face(c, &above, f->dim, ABOVE, &sides[ABOVE]) && has_sent_below;
}

static bool is_ready_to_unpack(const side *s)
{
    return s->received.wire.is_staged && fills_exactly(&s->received, s->error, &s->status);
}

static bool receive_twins(call *c, face *f, side sides[SIDES])
{
    await_face(c, f->dim, ABOVE, &sides[ABOVE]);
    await_face(c, f->dim, BELOW, &sides[BELOW]);
    if (!is_ready_to_unpack(&sides[BELOW]) || !is_ready_to_unpack(&sides[ABOVE])) {
        const bool has_received_above = deliver_face(c, f, ABOVE, &sides[ABOVE]);
        return deliver_face(c, f, BELOW, &sides[BELOW]) && has_received_above;
    }
    const receive *below = &sides[BELOW].received, *above = &sides[ABOVE].received;
    move_twins((layout[]){below->layout, above->layout},
               (char *[]){below->wire.buffer, above->wire.buffer}, UNPACKING);
    return true;
}

/* Such faces are too large for an open plan. */
NEVER_INLINE static bool swap_twins(call *c, face *f, side sides[SIDES])
{
    const bool has_sent = send_twins(c, f, sides);
    return receive_twins(c, f, sides) && has_sent;
}

/* One face can then no longer travel while the other is packed. That pays once their pages begin to
 * outnumber the TLB's entries. */
ALWAYS_INLINE bool are_quicker_swapped_as_twins(const call *c, const face *f)
{
    const layout *l = &f->layout;
    return UNLIKELY(l->bytes >= SMALL_BYTES) && l->end - l->lowest >= 4 << 20 && are_twins(f) &&
           stretch_count(l) >= 1024 && is_better_packed(c, l, TO_READ, AMONG_OTHERS);
}

bool swap_faces(call *c, face *f)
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
