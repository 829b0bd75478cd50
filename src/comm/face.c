#include "comm/face.h"

#include "comm/transfer.h"

/* A face holds a few elements of each row of a table, so listing the rows, and searching them for
 * an overlap, would take longer than the exchange. Hence the kept plans. */
bool check_padded(call *c, const mps_slice *padded)
{
    pending *kept = is_table(padded) ? plan_for_no_peer(c, padded, RECEIVES) : NULL;
    layout whole;
    if (!kept)
        return check(c, padded, TO_WRITE, &whole);
    return_slot(kept);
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

bool lay_out_first_face(call *c, const halo *h, int dim, face *f)
{
    const mps_slice *s = &f->slice;
    f->of = h;
    f->dim = dim;
    select_first_face(c->comm, h, dim, &f->slice);
    f->is_of_listed_rows = is_table(s) && dim == 0;
    f->stride = s->element_size;
    for (int d = dim + 1; d < s->dims; d++)
        f->stride *= (size_t)s->extent[d];
    f->kept = is_table(s) && dim > 0 ? plan_for_no_peer(c, s, SENDS) : NULL;
    if (LIKELY(!f->kept))
        return check(c, s, TO_READ, &f->layout);
    f->layout = f->kept->plan.layout;
    return true;
}

/* The slice has moved already. Several rows may lie otherwise in each face. */
bool move_among_rows(call *c, face *f, ptrdiff_t rows)
{
    if (f->of->width > 1 || f->layout.count == 0)
        return check(c, &f->slice, TO_READ, &f->layout);
    char *const *row = selected_rows(&f->slice);
    shift_layout(&f->layout, (uintptr_t)row[0] - (uintptr_t)row[-rows]);
    return true;
}
