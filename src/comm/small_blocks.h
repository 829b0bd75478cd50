/* A matrix whose shares are small would spend longer being laid out than travelling. So its blocks
 * are packed straight from their bounds. As in plain_rows.h, nothing here refuses a call. */
#ifndef MPISLICE_COMM_SMALL_BLOCKS_H
#define MPISLICE_COMM_SMALL_BLOCKS_H

#include "comm/grid.h"
#include "slice/strip.h"

typedef struct {
    strip *blocks; /* one for each rank */
    strip mine;
    char *packed; /* all but the root's own */
    int *counts, *displacements;
    MPI_Datatype type;
} small_blocks;

/* For the root of an intracommunicator. `use` is that of the whole. */
bool find_small_blocks(call *c, const mps_slice *whole, purpose use, const mps_slice *mine,
                       division by, small_blocks *found);

int scatter_small_blocks(const call *c, const small_blocks *s);
int gather_small_blocks(const call *c, const small_blocks *s);

#endif
