/* Copy loops for stretches that are all of one length, each compiled for a range of lengths. */
#ifndef MPISLICE_SLICE_COPY_LOOPS_H
#define MPISLICE_SLICE_COPY_LOOPS_H

#include "slice/copy.h"

/* The movers are indexed by direction. */
typedef struct {
    __typeof__(copy_chunks) *copy;
    mover *move_plane[2];   /* for one or two loops */
    mover *move_nest[2];    /* for two or three, of which the innermost may be short */
    mover *move_listed[2];  /* for pieces whose rows are one stretch each */
    mover *move_indexed[2]; /* for those, if they have an `index` */
} copy_loops;

INTERNAL const copy_loops loops_by_length[];

/* `chunk` is not 0. */
ALWAYS_INLINE const copy_loops *loops_for(size_t chunk)
{
    static const unsigned char up_to_16[] = {0, 1, 2, 3, 4, 4, 4, 5, 6, 6, 6, 6, 6, 6, 6, 7};
    return &loops_by_length[chunk <= 16
                                ? up_to_16[chunk - 1]
                                : 8 + (chunk > 32) + (chunk > 48) + (chunk > 64) + (chunk > 128)];
}

#endif
