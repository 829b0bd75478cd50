/* Planning one send of a slice. */
#ifndef MPISLICE_COMM_SEND_H
#define MPISLICE_COMM_SEND_H

#include "comm/wire.h"

/* Packs nothing. If the wire is staged, `load` is the function that fills it. */
bool plan_send(call *c, const layout *l, int dest, call_mode mode, wire *w, mover **load);

/* Waits for a send whose status is not wanted. The request is not to be used again. */
ALWAYS_INLINE int wait_for_send(MPI_Request *request)
{
    return *request == runtime.finished_send ? MPI_SUCCESS : MPI_Wait(request, MPI_STATUS_IGNORE);
}

#endif
