/* Planning one send of a slice. */
#ifndef MPISLICE_COMM_SEND_H
#define MPISLICE_COMM_SEND_H

#include "comm/request_table.h"

/* For a slot whose layout is set. Packs nothing: if the wire is staged, `move` will fill it. */
bool plan_send(call *c, pending *p, int dest, call_mode mode, bool has_come_before);

/* Waits for a send whose status is not wanted. The request is not to be used again. */
ALWAYS_INLINE int wait_for_send(MPI_Request *request)
{
    return *request == runtime.finished_send ? MPI_SUCCESS : MPI_Wait(request, MPI_STATUS_IGNORE);
}

#endif
