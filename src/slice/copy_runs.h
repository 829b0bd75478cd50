/* Packing a layout whose pieces are each one stretch of adjacent bytes. */
#ifndef MPISLICE_SLICE_COPY_RUNS_H
#define MPISLICE_SLICE_COPY_RUNS_H

#include "slice/copy.h"

/* Whether short runs are copied without a branch, whatever their order. */
bool has_masked_moves(void);

mover *mover_of_solid_pieces(const layout *l, direction way);

#endif
