/* One dimension after another. Each step's faces take in the halo that earlier steps filled, which
 * carries the corners without any diagonal message. */
#include "comm/face_swap.h"
#include "comm/grid.h"
#include "comm/kept_faces.h"
#include "slice/wording.h"

#include <mpislice/whole_array.h>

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

ALWAYS_INLINE bool exchange_faces(call *c, faces *f)
{
    return is_own_neighbour(c->comm, f->dim) ? copy_around(c, f) : swap_faces(c, f);
}

NEVER_INLINE static bool lay_out_and_exchange(call *c, const halo *h, int dim)
{
    faces f;
    return lay_out_faces(c, h, dim, false, &f) && exchange_faces(c, &f);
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

/* `plan` may be NULL. Its slot is given back. */
static bool exchange_all(call *c, const halo *h, pending *plan)
{
    bool ok = true;
    for (int dim = 0; dim < c->comm->grid_dims; dim++)
        if (has_neighbours(c->comm, dim))
            ok &= plan ? exchange_faces(c, kept_faces(plan, h, dim))
                       : lay_out_and_exchange(c, h, dim);
    if (plan)
        return_slot(plan);
    return ok;
}

/* Runs are restated as a table, which may have a plan. */
static bool check_and_exchange(call *c, const mps_slice *padded, ptrdiff_t width)
{
    mps_slice restated;
    layout whole;
    halo h = {padded, width};
    pending *plan = recall_faces(c, &h);
    if (UNLIKELY(!plan)) {
        if (!check(c, padded, TO_WRITE, &whole) ||
            !make_cuttable(c, "padded", &h.padded, c->comm->grid_dims, &restated) ||
            !check_width(c, &h, padded))
            return false;
        if (width == 0)
            return true;
        if (!open_channel(c))
            return false;
        if (h.padded == padded || !(plan = recall_faces(c, &h)))
            plan = keep_faces(c, &h, &whole);
    }
    return exchange_all(c, &h, plan);
}

int mps_halo_exchange_at(mps_site site, mps_slice padded, ptrdiff_t width, MPI_Comm cart)
{
    call c;
    return end_call(&c, begin_call(&c, site, "mps_halo_exchange", cart) && check_grid(&c) &&
                            check_and_exchange(&c, &padded, width));
}
