/* Describes a region as a program would, afresh for each call. */
#ifndef BENCH_SLICE_OF_H
#define BENCH_SLICE_OF_H

#include "region.h"

#include <mpislice/mpislice.h>

#define WHOLE(...)                                                                                 \
    (element_size == 8   ? MPS_PTR((double *)array, __VA_ARGS__)                                   \
     : element_size == 4 ? MPS_PTR((float *)array, __VA_ARGS__)                                    \
     : element_size == 1 ? MPS_PTR((unsigned char *)array, __VA_ARGS__)                            \
                         : MPS_PTR((long double *)array, __VA_ARGS__))

/* `element_size` and `form` are the region's own. As constants, they leave only one case here. */
MPS_INLINE mps_slice slice_of(const region *r, void *array, size_t element_size, region_form form)
{
    const int *extent = r->extent;
    const int *lo = r->start;
    const int *n = r->length;
    if (form == RUNS)
        return mps_runs(WHOLE(extent[0]), r->runs, (size_t)r->run_count);
    if (form == MATRIX)
        return mps_block(WHOLE(extent[1], extent[2]), lo[1], lo[1] + n[1], lo[2], lo[2] + n[2]);
    return mps_dim(
        mps_block(WHOLE(extent[0], extent[1], extent[2]), lo[0], lo[0] + n[0], lo[1], lo[1] + n[1]),
        2, lo[2], lo[2] + n[2]);
}

#endif
