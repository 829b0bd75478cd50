/* Open MPI takes longer over a datatype with a gap than over a small message itself. So a small
 * receive trades that guard for one of a few fences, where fence.h allows. They are
 * mapped in advance, since a plan may be kept long after its exchange has settled. */
#ifndef MPISLICE_COMM_SMALL_FENCE_H
#define MPISLICE_COMM_SMALL_FENCE_H

#include "comm/request_table.h"

/* A buffer holds twice its slice, so that a near miss is found without an error from MPI. */
enum { SMALL_FENCE_ROOM = 2 * SMALL_BYTES };

/* It has room for as many units as lie between `offset` and the fence. */
ALWAYS_INLINE wire wire_in_fence(char *buffer, size_t offset, size_t unit_size, MPI_Datatype unit)
{
    return (wire){buffer + offset, (int)(SMALL_FENCE_ROOM - offset) / (int)unit_size, unit, true};
}

void map_small_fences(void);

/* Each of the MOST_OPEN_PLANS has its own. NULL if there are no fences. */
char *fence_of_open_plan(size_t index);

/* For a staged plan that has just been kept. It stays as it is if no fence is to be had. */
void fence_small_receive(call *c, pending *p, int source);

/* Not while a request may be pending. */
void unmap_small_fences(void);

#endif
