/* Packing a layout whose pieces are each one stretch of adjacent bytes. */
#ifndef MPISLICE_SLICE_COPY_RUNS_H
#define MPISLICE_SLICE_COPY_RUNS_H

#include "slice/layout.h"

typedef enum { PACKING, UNPACKING } direction;

void move_solid_pieces(const layout *l, char *flat, direction way);

#endif
