/* One dimension after another. Each step's faces take in the halo that earlier steps filled, which
 * carries the corners without any diagonal message. */
#include "comm/grid.h"
#include "comm/receive.h"
#include "comm/send.h"
#include "slice/copy.h"
#include "slice/wording.h"

#include <mpislice/whole_array.h>

enum { BELOW, ABOVE, SIDES };

typedef struct {
    const mps_slice *padded;
    ptrdiff_t width;
} halo;

/* What goes to and comes from the neighbour on one side. */
typedef struct {
    int rank;
    mps_slice inner, outer;
    layout sent;
    receive received;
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

/* Lays out the layers of dimension `dim` from `first` on. The whole array was checked for writing,
 * and so was its claim. */
static bool lay_out_face(call *c, const halo *h, int dim, ptrdiff_t first, mps_slice *s, layout *l)
{
    const communicator *comm = c->comm;
    *s = *h->padded;
    s->flags &= ~MPS_CLAIMED;
    for (int d = 0; d < comm->grid_dims; d++) {
        const bool has_below = d < dim && comm->neighbours[d][BELOW] != MPI_PROC_NULL;
        const bool has_above = d < dim && comm->neighbours[d][ABOVE] != MPI_PROC_NULL;
        const ptrdiff_t lo = d == dim ? first : has_below ? 0 : h->width;
        const ptrdiff_t hi =
            d == dim ? first + h->width : s->length[d] - (has_above ? 0 : h->width);
        s->start[d] += lo;
        s->length[d] = hi - lo;
    }
    return check(c, s, TO_READ, l);
}

static bool lay_out_inner(call *c, const halo *h, int dim, int which, side *s)
{
    const ptrdiff_t first = which == BELOW ? h->width : h->padded->length[dim] - 2 * h->width;
    return lay_out_face(c, h, dim, first, &s->inner, &s->sent);
}

static bool lay_out_outer(call *c, const halo *h, int dim, int which, side *s)
{
    const ptrdiff_t first = which == BELOW ? 0 : h->padded->length[dim] - h->width;
    return lay_out_face(c, h, dim, first, &s->outer, &s->received.layout);
}

static bool copy_around(call *c, const halo *h, int dim)
{
    side s;
    for (int which = 0; which < SIDES; which++)
        if (!lay_out_inner(c, h, dim, which, &s) || !lay_out_outer(c, h, dim, !which, &s) ||
            !copy_elements(&s.sent, &s.received.layout, &c->held.memory, &c->problem))
            return false;
    return true;
}

/* A tag is the way that a message travels, since both neighbours may be one rank. */
static int tag_towards(int dim, int which)
{
    return SIDES * dim + which;
}

static bool send_face(call *c, const halo *h, int dim, int which, side *s)
{
    wire w;
    return lay_out_inner(c, h, dim, which, s) && plan(c, &s->sent, TO_READ, AMONG_OTHERS, &w) &&
           posted(c, MPI_Isend(w.buffer, w.count, w.type, s->rank, tag_towards(dim, which),
                               c->comm->halo, &s->sending));
}

/* A receive that must probe first is left to receive_face. */
static bool expect_face(call *c, const halo *h, int dim, int which, side *s)
{
    const wire *w = &s->received.wire;
    s->received.rule = EXACTLY;
    return lay_out_outer(c, h, dim, which, s) &&
           plan_receive(c, &s->received, s->rank, AMONG_OTHERS) &&
           (s->received.probes_first ||
            posted(c, MPI_Irecv(w->buffer, w->count, w->type, s->rank, tag_towards(dim, !which),
                                c->comm->halo, &s->receiving)));
}

static bool receive_face(call *c, int dim, int which, side *s)
{
    receive *r = &s->received;
    const endpoint source = {s->rank, tag_towards(dim, !which)};
    MPI_Status status;
    const int error = r->probes_first ? probe_or_post(c, r, source, c->comm->halo, &status)
                                      : MPI_Wait(&s->receiving, &status);
    return deliver_if_exact(r, error, &status) || complete_receive(c, r, error, &status);
}

/* A face of the wrong length does not stop the rest, so no neighbour is left waiting. */
static bool swap_faces(call *c, const halo *h, int dim)
{
    side sides[SIDES];
    bool is_expected[SIDES] = {false, false};
    bool ok = true;
    for (int which = BELOW; which <= ABOVE; which++) {
        sides[which].rank = c->comm->neighbours[dim][which];
        sides[which].sending = MPI_REQUEST_NULL;
        if (sides[which].rank != MPI_PROC_NULL)
            ok &= send_face(c, h, dim, which, &sides[which]);
    }
    for (int which = ABOVE; which >= BELOW; which--)
        if (sides[which].rank != MPI_PROC_NULL)
            ok &= (is_expected[which] = expect_face(c, h, dim, which, &sides[which]));
    for (int which = ABOVE; which >= BELOW; which--)
        if (is_expected[which])
            ok &= receive_face(c, dim, which, &sides[which]);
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
    if (neighbours[BELOW] == c->comm->rank && neighbours[ABOVE] == c->comm->rank)
        return copy_around(c, h, dim);
    return swap_faces(c, h, dim);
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
    layout whole;
    mps_slice restated;
    halo h = {&padded, width};
    return end_call(&c, begin_call(&c, site, "mps_halo_exchange", cart) && check_grid(&c) &&
                            check(&c, &padded, TO_WRITE, &whole) &&
                            make_cuttable(&c, "padded", &h.padded, c.comm->grid_dims, &restated) &&
                            check_width(&c, &h, &padded) &&
                            (width == 0 || (open_channel(&c) && exchange_all(&c, &h))));
}
