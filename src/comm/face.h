/* The faces of a padded array: the layers that a halo exchange sends, and those that it fills. */
#ifndef MPISLICE_COMM_FACE_H
#define MPISLICE_COMM_FACE_H

#include "comm/request_table.h"

enum { BELOW, ABOVE, SIDES };

/* The array has been checked for writing, and so has its claim. */
typedef struct {
    const mps_slice *padded;
    ptrdiff_t width;
} halo;

/* The faces of a dimension all have one shape. This is the one that was last asked for. */
typedef struct {
    const halo *of;
    int dim;
    mps_slice slice;
    layout layout;
    bool is_of_listed_rows; /* its layers are rows of a table */
    size_t stride;          /* or else, from one layer to the next */
    pending *kept;          /* the plan that holds the layout's pieces, or NULL */
} face;

/* Checks a whole array for writing. */
bool check_padded(call *c, const mps_slice *padded);

/* If it succeeds, the face is to be released. */
bool lay_out_first_face(call *c, const halo *h, int dim, face *f);

ALWAYS_INLINE void release_face(face *f)
{
    if (UNLIKELY(f->kept))
        return_slot(f->kept);
}

bool move_among_rows(call *c, face *f, ptrdiff_t rows);

/* Makes it the layers from `first` on. */
ALWAYS_INLINE bool move_face(call *c, face *f, ptrdiff_t first)
{
    ptrdiff_t *start = &f->slice.start[f->dim];
    const ptrdiff_t layers = f->of->padded->start[f->dim] + first - *start;
    *start += layers;
    if (UNLIKELY(f->is_of_listed_rows))
        return move_among_rows(c, f, layers);
    shift_layout(&f->layout, (size_t)layers * f->stride);
    return true;
}

ALWAYS_INLINE bool move_to_inner_face(call *c, face *f, int which)
{
    const ptrdiff_t width = f->of->width;
    return move_face(c, f, which == BELOW ? width : f->of->padded->length[f->dim] - 2 * width);
}

ALWAYS_INLINE bool move_to_outer_face(call *c, face *f, int which)
{
    return move_face(c, f, which == BELOW ? 0 : f->of->padded->length[f->dim] - f->of->width);
}

#endif
