/* Receiving one message into a slice, so that a message too long writes nothing outside it. */
#ifndef MPISLICE_COMM_RECEIVE_H
#define MPISLICE_COMM_RECEIVE_H

#include "comm/wire.h"

typedef enum { EXACTLY, AT_MOST } length_rule;
typedef enum { BLOCKING, NONBLOCKING } call_mode;

typedef struct {
    layout layout;
    wire wire;
    length_rule rule;
    bool probes_first; /* the wire is unguarded, so the length must be read before the data */
} receive;

/* Plans a receive whose layout and rule are set. */
bool plan_receive(call *c, receive *r, int source, call_mode mode);

/* Posts a blocking receive and completes it. */
bool receive_now(call *c, const receive *r, endpoint source, MPI_Comm comm, MPI_Status *status);

/* Checks the length of a message that MPI has completed with `error`, and delivers it. */
bool complete_receive(call *c, const receive *r, int error, const MPI_Status *status);

/* Where MPI may write a status that the library needs too. */
static inline MPI_Status *status_or(MPI_Status *given, MPI_Status *own)
{
    return given && given != MPI_STATUS_IGNORE ? given : own;
}

#endif
