/* One dimension after another. Each step's faces take in the halo that earlier steps filled, which
 * carries the corners without any diagonal message. */
#include "comm/grid.h"
#include "comm/receive.h"
#include "slice/copy.h"
#include "slice/wording.h"

#include <mpislice/whole_array.h>

enum { BELOW, ABOVE, SIDES };

typedef struct {
    mps_slice padded;
    ptrdiff_t width;
} halo;

/* What goes to and comes from the neighbour on one side. */
typedef struct {
    int rank;
    mps_slice inner, outer;
    layout sent;
    wire wire;
    receive received;
} side;

static bool check_width(call *c, const halo *h, const mps_slice *given)
{
    if (h->width < 0)
        return REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_ARG, "the width is negative: %td",
                      h->width);
    for (int d = 0; d < c->comm->grid_dims; d++) {
        const ptrdiff_t length = h->padded.length[d];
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

/* The layers of dimension `dim` from `first` on. */
static mps_slice face(const communicator *comm, const halo *h, int dim, ptrdiff_t first)
{
    mps_slice s = h->padded;
    for (int d = 0; d < comm->grid_dims; d++) {
        const bool has_below = d < dim && comm->neighbours[d][BELOW] != MPI_PROC_NULL;
        const bool has_above = d < dim && comm->neighbours[d][ABOVE] != MPI_PROC_NULL;
        const ptrdiff_t lo = d == dim ? first : has_below ? 0 : h->width;
        const ptrdiff_t hi = d == dim ? first + h->width : s.length[d] - (has_above ? 0 : h->width);
        s.start[d] += lo;
        s.length[d] = hi - lo;
    }
    return s;
}

static bool lay_out_side(call *c, const halo *h, int dim, int which, side *s)
{
    const ptrdiff_t length = h->padded.length[dim];
    s->rank = c->comm->neighbours[dim][which];
    if (s->rank == MPI_PROC_NULL)
        return true;
    s->inner = face(c->comm, h, dim, which == BELOW ? h->width : length - 2 * h->width);
    s->outer = face(c->comm, h, dim, which == BELOW ? 0 : length - h->width);
    s->received.rule = EXACTLY;
    /* The whole array was checked for writing. */
    return check(c, &s->inner, TO_READ, &s->sent) &&
           check(c, &s->outer, TO_READ, &s->received.layout);
}

static bool copy_around(call *c, const side sides[SIDES])
{
    for (int which = 0; which < SIDES; which++)
        if (!copy_elements(&sides[which].sent, &sides[!which].received.layout, &c->held.memory,
                           &c->problem))
            return false;
    return true;
}

/* A tag is the way that a message travels, since both neighbours may be one rank. */
static int tag_towards(int dim, int which)
{
    return SIDES * dim + which;
}

static bool send_face(call *c, side *s, int tag, MPI_Request *request)
{
    const wire *w = &s->wire;
    return plan(c, &s->sent, TO_READ, &s->wire) &&
           posted(c, MPI_Isend(w->buffer, w->count, w->type, s->rank, tag, c->comm->halo, request));
}

static bool receive_face(call *c, side *s, int tag)
{
    return plan_receive(c, &s->received, s->rank, BLOCKING) &&
           receive_now(c, &s->received, (endpoint){s->rank, tag}, c->comm->halo, NULL);
}

/* A face of the wrong length does not stop the rest, so no neighbour is left waiting. */
static bool swap_faces(call *c, int dim, side sides[SIDES])
{
    MPI_Request sends[SIDES] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    bool ok = true;
    for (int which = 0; which < SIDES; which++)
        if (sides[which].rank != MPI_PROC_NULL)
            ok &= send_face(c, &sides[which], tag_towards(dim, which), &sends[which]);
    for (int which = 0; which < SIDES; which++)
        if (sides[!which].rank != MPI_PROC_NULL)
            ok &= receive_face(c, &sides[!which], tag_towards(dim, which));
    MPI_Status statuses[SIDES];
    const int error = MPI_Waitall(SIDES, sends, statuses);
    return_types(&c->held);
    return ok && posted(c, error);
}

static bool exchange_dimension(call *c, const halo *h, int dim)
{
    side sides[SIDES];
    if (!lay_out_side(c, h, dim, BELOW, &sides[BELOW]) ||
        !lay_out_side(c, h, dim, ABOVE, &sides[ABOVE]))
        return false;
    if (sides[BELOW].rank == MPI_PROC_NULL && sides[ABOVE].rank == MPI_PROC_NULL)
        return true;
    return sides[BELOW].rank == c->comm->rank && sides[ABOVE].rank == c->comm->rank
               ? copy_around(c, sides)
               : swap_faces(c, dim, sides);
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
    halo h;
    h.width = width;
    return end_call(&c, begin_call(&c, site, "mps_halo_exchange", cart) && check_grid(&c) &&
                            check(&c, &padded, TO_WRITE, &whole) &&
                            make_cuttable(&c, "padded", &padded, c.comm->grid_dims, &h.padded) &&
                            check_width(&c, &h, &padded) &&
                            (width == 0 || (open_channel(&c) && exchange_all(&c, &h))));
}
