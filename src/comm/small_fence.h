/* Open MPI takes longer over a datatype with a gap than over a small message itself. So the kept
 * plan of a small receive trades that guard for one of a few fences, where fence.h allows. They are
 * mapped in advance, since a plan may be kept long after its exchange has settled. */
#ifndef MPISLICE_COMM_SMALL_FENCE_H
#define MPISLICE_COMM_SMALL_FENCE_H

#include "comm/request_table.h"

void map_small_fences(void);

/* For a staged plan that has just been kept. It stays as it is if no fence is to be had. */
void fence_small_receive(call *c, pending *p, int source);

/* Not while a request may be pending. */
void unmap_small_fences(void);

#endif
