/* A guard that keeps Open MPI's single copy: a staging buffer with inaccessible pages behind it.
 * The kernel's copy of a long message fails there. Open MPI then prints a line, and sends the
 * message again in the way that truncates properly. Any other copier would crash at the fence. */
#ifndef MPISLICE_COMM_FENCE_H
#define MPISLICE_COMM_FENCE_H

#include "comm/wire.h"
#include "slice/tool.h"

/* Whether a fence would stop any message from this source. A rank copies from itself without the
 * kernel, and reaches another job over the network. */
ALWAYS_INLINE bool would_fence_hold(const communicator *comm, int source)
{
    return comm->is_in_this_job && kernel_copies_messages() && !attached_tool.overruns &&
           source != MPI_ANY_SOURCE && !may_be_own_rank(comm, source);
}

bool plan_with_fence(call *c, const layout *l, wire *w);

#endif
