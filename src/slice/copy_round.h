/* Packing short stretches whose stride is a multiple of a large power of two. */
#ifndef MPISLICE_SLICE_COPY_ROUND_H
#define MPISLICE_SLICE_COPY_ROUND_H

#include "slice/copy.h"

enum { ROUND_STRIDE = 512, LONGEST_CUT = 128 };

/* The largest power of two that divides a stride. */
static inline size_t roundness_of(size_t stride)
{
    return stride & -stride;
}

/* Where to cut each stretch so that no move crosses the end of a page, or 0 for nowhere. Such a
 * move costs Zen 3 more than all the rest of a short stretch, and under a round stride it comes in
 * every row or every few: as in the last columns of a large array from malloc, which starts 16
 * bytes into a page. */
size_t cut_at_page_ends(const layout *l);

/* For a regular layout of one or two loops, whose inner stride is a multiple of ROUND_STRIDE. NULL
 * if the usual loop is no slower. */
mover *mover_of_round_stride(const layout *l, direction way);

#endif
