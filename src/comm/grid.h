/* Checks for the calls that lay a slice over a process grid. */
#ifndef MPISLICE_COMM_GRID_H
#define MPISLICE_COMM_GRID_H

#include "comm/call.h"

/* Refuses a communicator that has no grid. */
bool check_grid(call *c);

/* Refuses a checked slice that has fewer than `dims` dimensions. Otherwise gives a copy of it from
 * which each dimension can be selected, and which is cheap to check again. */
bool make_cuttable(call *c, const char *argument, const mps_slice *s, int dims, mps_slice *copy);

#endif
