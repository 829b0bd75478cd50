/* Packing a layout whose pieces are each one stretch of adjacent bytes. */
#ifndef MPISLICE_SLICE_COPY_RUNS_H
#define MPISLICE_SLICE_COPY_RUNS_H

#include "slice/copy.h"

mover *mover_of_solid_pieces(const layout *l, direction way);

#endif
