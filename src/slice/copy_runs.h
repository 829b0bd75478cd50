/* Packing a layout whose pieces are each one stretch of adjacent bytes. */
#ifndef MPISLICE_SLICE_COPY_RUNS_H
#define MPISLICE_SLICE_COPY_RUNS_H

#include "slice/copy.h"

/* Beyond the cache, the processor cannot guess where the next runs lie. */
ALWAYS_INLINE bool lie_far_apart(const layout *l)
{
    return l->end - l->lowest >= 384 << 10;
}

/* Whether short runs are copied without a branch, whatever their order. */
bool has_masked_moves(void);

mover *mover_of_solid_pieces(const layout *l, direction way);

#endif
