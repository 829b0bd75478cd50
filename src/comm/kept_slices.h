/* What a kept plan holds of its slice, and how it knows the like again. */
#ifndef MPISLICE_COMM_KEPT_SLICES_H
#define MPISLICE_COMM_KEPT_SLICES_H

#include "comm/call.h"
#include "slice/rows.h"
#include "slice/same_list.h"

/* The dimensions that a slice lacks are all alike. Where `dims` is a constant, they cost nothing.
 */
ALWAYS_INLINE int dims_to_compare(const mps_slice *s)
{
    return s->dims > 1 ? s->dims : 1;
}

ALWAYS_INLINE uintptr_t corner_of(const mps_slice *s, int dims)
{
    size_t index = (size_t)s->start[0];
#pragma GCC unroll 4
    for (int d = 1; d < dims; d++)
        index = index * (size_t)s->extent[d] + (size_t)s->start[d];
    return (uintptr_t)s->base + index * s->element_size;
}

/* A kept slice's room is the size of its array or table. Selection has kept the window inside that.
 * Only an empty one can have a null base. */
ALWAYS_INLINE bool is_alike(const mps_slice *s, int dims, const mps_slice *kept)
{
#pragma GCC unroll 4
    for (int d = 0; d < dims; d++)
        if (UNLIKELY(s->length[d] != kept->length[d]) || UNLIKELY(s->extent[d] != kept->extent[d]))
            return false;
    return LIKELY(s->element == kept->element) && LIKELY(s->element_size == kept->element_size) &&
           LIKELY(s->flags == kept->flags) && LIKELY(s->datatype == kept->datatype) &&
           LIKELY(s->dims == kept->dims) && LIKELY(s->room >= kept->room) &&
           LIKELY(s->flaw == MPS_SOUND_) && (LIKELY(s->base) || !kept->base);
}

/* The fingerprint is compared too, since it shows a list that has changed after mps_runs. */
ALWAYS_INLINE bool has_like_list(const mps_slice *s, const mps_slice *kept)
{
    return LIKELY(s->run_count == kept->run_count) && LIKELY(has_readable_list(s)) &&
           LIKELY(s->runs_fingerprint == kept->runs_fingerprint);
}

ALWAYS_INLINE bool has_same_few_runs(const mps_slice *s, const mps_slice *kept)
{
    if (!has_like_list(s, kept))
        return false;
    const mps_range *const runs = s->runs, *const kept_runs = kept->runs;
    for (size_t i = 0; i < s->run_count; i++)
        if (UNLIKELY(runs[i].lo != kept_runs[i].lo) || UNLIKELY(runs[i].hi != kept_runs[i].hi))
            return false;
    return true;
}

/* For a slice that is alike. True if it has no runs. `abridged` is that of the kept list, or NULL.
 * The kept slice notes the serial of the last list that was found equal, if that was sealed. */
ALWAYS_INLINE bool has_same_runs(const mps_slice *s, mps_slice *kept, const abridged_runs *abridged)
{
    const ptrdiff_t serial = s->asked.lo;
    if (!(s->flags & MPS_HAS_RUNS_) || (serial && serial == kept->asked.lo))
        return true;
    if (!has_like_list(s, kept) || !same_runs(s->runs, kept->runs, s->run_count, abridged))
        return false;
    kept->asked.lo = serial;
    return true;
}

/* The layout's slice, for is_alike. Its list is still the caller's. */
mps_slice slice_to_keep(const layout *l);

/* About what a plan holds for an element, and for a layout's list or table. */
size_t weight_of_element(const element_type *e);
size_t weight_of_list(const layout *l);

/* Indexes or sorts the pieces of a layout that will be copied often, if that gains. */
void arrange_pieces(call *c, layout *l);

/* While a datatype built from the user's exists, MPI cannot give its handle to another. */
bool hold_the_element(call *c, const layout *l);

#endif
