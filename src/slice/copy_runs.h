/* Packing a layout whose pieces are each one stretch of adjacent bytes. */
#ifndef MPISLICE_SLICE_COPY_RUNS_H
#define MPISLICE_SLICE_COPY_RUNS_H

#include "slice/copy.h"
#include "slice/wide.h"

enum { PIECES_AHEAD = 16 };

/* Beyond the cache, the processor cannot guess where the next runs lie. */
ALWAYS_INLINE bool lie_far_apart(const layout *l)
{
    return l->end - l->lowest >= 384 << 10;
}

/* A processor that is busy with scattered runs falls behind with the list and the packed bytes. */
ALWAYS_INLINE void fetch_ahead(const void *list, const char *flat)
{
    read_ahead(list, 1);
    read_ahead(flat, 1);
}

/* Whether short runs are copied without a branch, whatever their order. */
bool has_masked_moves(void);

mover *mover_of_solid_pieces(const layout *l, direction way);

#endif
