/* One dimension after another. Each step's faces take in the halo that earlier steps filled, which
 * carries the corners without any diagonal message. */
#include "comm/face_swap.h"
#include "comm/grid.h"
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
