/* A matrix whose shares are small would spend longer being laid out than travelling. So its blocks
 * are packed straight from their bounds. As in plain_rows.h, nothing here refuses a call. */
#ifndef MPISLICE_COMM_SMALL_BLOCKS_H
#define MPISLICE_COMM_SMALL_BLOCKS_H

#include "comm/grid.h"

/* For the root of an intracommunicator. False if the call must go the long way; otherwise `error`
 * is MPI's result. */
bool scatter_small_blocks(call *c, const mps_slice *whole, const mps_slice *mine, division by,
                          int *error);
bool gather_small_blocks(call *c, const mps_slice *mine, const mps_slice *whole, division by,
                         int *error);

#endif
