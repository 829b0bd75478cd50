/* One dimension after another. Each step's faces take in the halo that earlier steps filled, which
 * carries the corners without any diagonal message. */
#include "comm/face.h"
#include "comm/grid.h"
#include "comm/open_plans.h"
#include "comm/send.h"
#include "slice/copy.h"
#include "slice/wording.h"

#include <mpislice/whole_array.h>

/* What goes to and comes from the neighbour on one side. */
typedef struct {
    int rank;
    receive received;
    pending *open_plan; /* which has the request, or NULL */
    MPI_Request sending, receiving;
} side;

static bool check_width(call *c, const halo *h, const mps_slice *given)
{
    if (h->width < 0)
        return REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_ARG, "the width is negative: %td",
                      h->width);
    for (int d = 0; d < c->comm->grid_dims; d++) {
        const ptrdiff_t length = h->padded->length[d];
        if (h->width <= length / 3)
            continue;
        text *t = begin_problem(&c->problem, MPS_KIND_EXTENT, MPI_ERR_COUNT);
        say(t, "a width of %td is greater than the interior of ", h->width);
        say_slice(t, given);
        say(t, ": dimension %d has length %td, which leaves an interior of %td", d, length,
            h->width <= length / 2 ? length - 2 * h->width : 0);
        return false;
    }
    return true;
}

static bool copy_around(call *c, face *f)
{
    for (int which = 0; which < SIDES; which++) {
        if (!move_to_inner_face(c, f, which))
            return false;
        const layout inner = f->layout;
        if (!move_to_outer_face(c, f, !which) ||
            !copy_elements(&inner, &f->layout, &c->held.memory, &c->problem))
            return false;
    }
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

ALWAYS_INLINE bool send_face(call *c, face *f, int which, side *s)
{
    wire w;
    return move_to_inner_face(c, f, which) && plan(c, &f->layout, TO_READ, AMONG_OTHERS, &w) &&
           posted(c, MPI_Isend(w.buffer, w.count, w.type, s->rank, tag_towards(f->dim, which),
                               c->comm->halo, &s->sending));
}

/* The tag stands in for the line, so all halos of a grid and an element share their open plans. */
ALWAYS_INLINE pending *find_open_plan(const call *c, const layout *l, endpoint source)
{
    const errand task = RECEIVES | IN_A_PAIR;
    if (l->bytes >= SMALL_BYTES || !has_named_element(l->slice) || calls_are_concurrent ||
        attached_tool.overruns)
        return NULL;
    pending **link = link_to_open_plan(l->slice, task, source.tag, source.rank, c->comm->halo);
    if (LIKELY(link))
        return take_open_plan(link);
    consider_an_open_plan(l->slice, task, source.tag, source, c->comm, c->comm->halo);
    return NULL;
}

/* A receive that must probe first is left to receive_face. */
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

/* A problem is described by the face's slice, which has moved on since. */
ALWAYS_INLINE bool receive_face(call *c, face *f, int which, side *s)
{
    receive *r = &s->received;
    MPI_Status status;
    const int error = r->probes_first
                          ? probe_or_post(c, r, source_of(s, f->dim, which), c->comm->halo, &status)
                          : MPI_Wait(s->open_plan ? &s->open_plan->raw : &s->receiving, &status);
    return deliver_if_exact(r, error, &status) ||
           (move_to_outer_face(c, f, which) &&
            complete_receive(c, r, c->comm->handle, error, &status));
}

/* A face of the wrong length does not stop the rest, so no neighbour is left waiting. */
static bool swap_faces(call *c, face *f)
{
    side sides[SIDES];
    bool is_expected[SIDES] = {false, false};
    bool ok = true;
    for (int which = BELOW; which <= ABOVE; which++) {
        sides[which].rank = c->comm->neighbours[f->dim][which];
        sides[which].open_plan = NULL;
        sides[which].sending = MPI_REQUEST_NULL;
    }
    for (int which = ABOVE; which >= BELOW; which--)
        if (sides[which].rank != MPI_PROC_NULL)
            ok &= (is_expected[which] = expect_face(c, f, which, &sides[which]));
    for (int which = BELOW; which <= ABOVE; which++)
        if (sides[which].rank != MPI_PROC_NULL)
            ok &= send_face(c, f, which, &sides[which]);
    for (int which = ABOVE; which >= BELOW; which--) {
        const bool has_received = is_expected[which] && receive_face(c, f, which, &sides[which]);
        ok &= has_received || !is_expected[which];
        if (sides[which].open_plan)
            return_slot_of_receive(sides[which].open_plan, has_received);
    }
    for (int which = BELOW; which <= ABOVE; which++) {
        const int error = wait_for_send(&sides[which].sending);
        ok = ok && posted(c, error);
    }
    return_types(&c->held);
    return ok;
}

static bool exchange_dimension(call *c, const halo *h, int dim)
{
    const int *neighbours = c->comm->neighbours[dim];
    if (neighbours[BELOW] == MPI_PROC_NULL && neighbours[ABOVE] == MPI_PROC_NULL)
        return true;
    const bool is_alone = neighbours[BELOW] == c->comm->rank && neighbours[ABOVE] == c->comm->rank;
    face f;
    if (!lay_out_first_face(c, h, dim, &f))
        return false;
    const bool ok = is_alone ? copy_around(c, &f) : swap_faces(c, &f);
    release_face(&f);
    return ok;
}

/* The private communicator keeps the faces away from the program's wildcard receives. */
static bool open_channel(call *c)
{
    communicator *comm = c->comm;
    if (comm->halo != MPI_COMM_NULL)
        return true;
    if (!posted(c, MPI_Comm_dup(comm->handle, &comm->halo)))
        return false;
    MPI_Comm_set_name(comm->halo, MPS_HALO_COMM_NAME);
    mps_log_mpi_errors(comm->halo);
    return true;
}

static bool exchange_all(call *c, const halo *h)
{
    bool ok = true;
    for (int dim = 0; dim < c->comm->grid_dims; dim++)
        ok &= exchange_dimension(c, h, dim);
    return ok;
}

int mps_halo_exchange_at(mps_site site, mps_slice padded, ptrdiff_t width, MPI_Comm cart)
{
    call c;
    mps_slice restated;
    halo h = {&padded, width};
    return end_call(&c, begin_call(&c, site, "mps_halo_exchange", cart) && check_grid(&c) &&
                            check_padded(&c, &padded) &&
                            make_cuttable(&c, "padded", &h.padded, c.comm->grid_dims, &restated) &&
                            check_width(&c, &h, &padded) &&
                            (width == 0 || (open_channel(&c) && exchange_all(&c, &h))));
}
