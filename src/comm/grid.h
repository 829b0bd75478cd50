/* What is common to the calls that lay a slice over a process grid. */
#ifndef MPISLICE_COMM_GRID_H
#define MPISLICE_COMM_GRID_H

#include "comm/call.h"

/* How the ranks divide an array. By rows, they are a grid of one dimension. */
typedef struct {
    int dims;
    const int *parts;
} division;

/* Refuses a communicator that has no grid. */
bool check_grid(call *c);

/* Refuses a checked slice that has fewer than `dims` dimensions. Otherwise points `given` to a form
 * of it from which each dimension can be selected, which may be built in `room`. */
bool make_cuttable(call *c, const char *argument, const mps_slice **given, int dims,
                   mps_slice *room);

#endif
