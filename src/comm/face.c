#include "comm/face.h"

#include "comm/kept_slices.h"

static ptrdiff_t first_outer_layer(const faces *f, int which)
{
    return which == BELOW ? 0 : f->of->padded->length[f->dim] - f->of->width;
}

void select_outer_face(const communicator *comm, faces *f, int which)
{
    const ptrdiff_t width = f->of->width;
    mps_slice *s = &f->slice;
    *s = *f->of->padded;
    s->flags &= ~MPS_CLAIMED;
    for (int d = 0; d < comm->grid_dims; d++) {
        const bool has_below = d < f->dim && comm->neighbours[d][BELOW] != MPI_PROC_NULL;
        const bool has_above = d < f->dim && comm->neighbours[d][ABOVE] != MPI_PROC_NULL;
        const ptrdiff_t lo = d == f->dim ? first_outer_layer(f, which) : has_below ? 0 : width;
        const ptrdiff_t hi = d == f->dim ? lo + width : s->length[d] - (has_above ? 0 : width);
        s->start[d] += lo;
        s->length[d] = hi - lo;
    }
}

static bool lay_out_first_face(call *c, faces *f, bool is_kept)
{
    layout *first = &f->outer[BELOW].layout;
    select_outer_face(c->comm, f, BELOW);
    f->are_of_listed_rows = is_table(&f->slice) && f->dim == 0;
    if (!check(c, &f->slice, TO_READ, first))
        return false;
    if (is_kept && first->pieces && f->dim > 0)
        arrange_pieces(c, first);
    return true;
}

static uintptr_t distance_to_layer(const faces *f, ptrdiff_t layer)
{
    const mps_slice *s = f->of->padded;
    if (f->are_of_listed_rows)
        return (uintptr_t)selected_rows(s)[layer] - (uintptr_t)selected_rows(s)[0];
    size_t distance = (size_t)layer * s->element_size;
    for (int d = f->dim + 1; d < s->dims; d++)
        distance *= (size_t)s->extent[d];
    return distance;
}

/* Several rows of a table may lie otherwise in each face. */
ALWAYS_INLINE bool lay_out_from(call *c, faces *f, ptrdiff_t layer, layout *l)
{
    const layout *first = &f->outer[BELOW].layout;
    if (UNLIKELY(f->are_of_listed_rows) && (f->of->width > 1 || first->count == 0)) {
        f->slice.start[0] = f->of->padded->start[0] + layer;
        return check(c, &f->slice, TO_READ, l);
    }
    *l = *first;
    shift_layout(l, distance_to_layer(f, layer));
    return true;
}

bool lay_out_faces(call *c, const halo *h, int dim, bool are_kept, faces *f)
{
    f->of = h;
    f->dim = dim;
    f->type = MPI_DATATYPE_NULL;
    const ptrdiff_t above = first_outer_layer(f, ABOVE);
    if (!lay_out_first_face(c, f, are_kept) || !lay_out_from(c, f, h->width, &f->inner[BELOW]) ||
        !lay_out_from(c, f, above - h->width, &f->inner[ABOVE]) ||
        !lay_out_from(c, f, above, &f->outer[ABOVE].layout))
        return false;
    for (int which = BELOW; which <= ABOVE && !is_own_neighbour(c->comm, dim); which++) {
        f->pack[which] = mover_for(&f->inner[which], PACKING);
        f->outer[which].move = mover_for(&f->outer[which].layout, UNPACKING);
        f->outer[which].rule = EXACTLY;
    }
    return true;
}
