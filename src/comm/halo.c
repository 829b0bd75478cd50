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
    mps_slice outer;
    receive received;
    MPI_Request sending, receiving;
} side;

/* The first layers of a dimension. Its other faces have the same shape. */
typedef struct {
    const halo *of;
    int dim;
    mps_slice slice;
    layout layout;
    size_t stride; /* from one layer to the next, or 0 if each face must be laid out anew */
} model_face;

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

static void select_first_face(const communicator *comm, const halo *h, int dim, mps_slice *s)
{
    *s = *h->padded;
    s->flags &= ~MPS_CLAIMED;
    for (int d = 0; d < comm->grid_dims; d++) {
        const bool has_below = d < dim && comm->neighbours[d][BELOW] != MPI_PROC_NULL;
        const bool has_above = d < dim && comm->neighbours[d][ABOVE] != MPI_PROC_NULL;
        const ptrdiff_t lo = d == dim || has_below ? 0 : h->width;
        const ptrdiff_t hi = d == dim ? h->width : s->length[d] - (has_above ? 0 : h->width);
        s->start[d] += lo;
        s->length[d] = hi - lo;
    }
}

/* The whole array was checked for writing, and so was its claim. */
static bool make_model(call *c, const halo *h, int dim, model_face *m)
{
    const mps_slice *s = &m->slice;
    m->of = h;
    m->dim = dim;
    m->stride = 0;
    select_first_face(c->comm, h, dim, &m->slice);
    if (is_table(s))
        return true;
    if (!check(c, s, TO_READ, &m->layout))
        return false;
    m->stride = s->element_size;
    for (int d = dim + 1; d < s->dims; d++)
        m->stride *= (size_t)s->extent[d];
    return true;
}

/* Lays out the layers from `first` on. */
static bool lay_out_face(call *c, const model_face *m, ptrdiff_t first, mps_slice *s, layout *l)
{
    *s = m->slice;
    s->start[m->dim] += first;
    if (!m->stride)
        return check(c, s, TO_READ, l);
    *l = m->layout;
    l->slice = s;
    shift_layout(l, (size_t)first * m->stride);
    return true;
}

static ptrdiff_t first_inner_layer(const model_face *m, int which)
{
    return which == BELOW ? m->of->width : m->of->padded->length[m->dim] - 2 * m->of->width;
}

static ptrdiff_t first_outer_layer(const model_face *m, int which)
{
    return which == BELOW ? 0 : m->of->padded->length[m->dim] - m->of->width;
}

static bool copy_around(call *c, const model_face *m)
{
    mps_slice inner, outer;
    layout from, to;
    for (int which = 0; which < SIDES; which++)
        if (!lay_out_face(c, m, first_inner_layer(m, which), &inner, &from) ||
            !lay_out_face(c, m, first_outer_layer(m, !which), &outer, &to) ||
            !copy_elements(&from, &to, &c->held.memory, &c->problem))
            return false;
    return true;
}

/* A tag is the way that a message travels, since both neighbours may be one rank. */
static int tag_towards(int dim, int which)
{
    return SIDES * dim + which;
}

static bool send_face(call *c, const model_face *m, int which, side *s)
{
    mps_slice inner;
    layout l;
    wire w;
    return lay_out_face(c, m, first_inner_layer(m, which), &inner, &l) &&
           plan(c, &l, TO_READ, AMONG_OTHERS, &w) &&
           posted(c, MPI_Isend(w.buffer, w.count, w.type, s->rank, tag_towards(m->dim, which),
                               c->comm->halo, &s->sending));
}

/* A receive that must probe first is left to receive_face. */
static bool expect_face(call *c, const model_face *m, int which, side *s)
{
    const wire *w = &s->received.wire;
    s->received.rule = EXACTLY;
    return lay_out_face(c, m, first_outer_layer(m, which), &s->outer, &s->received.layout) &&
           plan_receive(c, &s->received, s->rank, AMONG_OTHERS) &&
           (s->received.probes_first ||
            posted(c, MPI_Irecv(w->buffer, w->count, w->type, s->rank, tag_towards(m->dim, !which),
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
static bool swap_faces(call *c, const model_face *m)
{
    const int dim = m->dim;
    side sides[SIDES];
    bool is_expected[SIDES] = {false, false};
    bool ok = true;
    for (int which = BELOW; which <= ABOVE; which++) {
        sides[which].rank = c->comm->neighbours[dim][which];
        sides[which].sending = MPI_REQUEST_NULL;
        if (sides[which].rank != MPI_PROC_NULL)
            ok &= send_face(c, m, which, &sides[which]);
    }
    for (int which = ABOVE; which >= BELOW; which--)
        if (sides[which].rank != MPI_PROC_NULL)
            ok &= (is_expected[which] = expect_face(c, m, which, &sides[which]));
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
    const bool is_alone = neighbours[BELOW] == c->comm->rank && neighbours[ABOVE] == c->comm->rank;
    model_face m;
    return make_model(c, h, dim, &m) && (is_alone ? copy_around(c, &m) : swap_faces(c, &m));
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
