/* How the recorder and the watchdog follow a program.
 *
 * Callbacks run on the calling thread, one at a time: under MPI_THREAD_MULTIPLE they hold the
 * shim's lock, so they must not block in MPI. They call PMPI_ functions only. A call that has
 * invalid arguments is not shown. Calls can nest, through attribute and error callbacks. */
#ifndef MPISLICE_SHIM_OBSERVER_H
#define MPISLICE_SHIM_OBSERVER_H

#include "shim/call.h"

struct observer {
    /* The checks have passed, and MPI is about to get the call. MPI_Send_init and the like are not
     * shown; each start of their request is, as a NONBLOCKING | PERSISTENT call at the site of
     * MPI_Start. */
    void (*before)(struct call *call);

    /* MPI has returned `error`. For OP_COMPLETE, this follows its `completed` callbacks.
     * For OP_FINALIZE, MPI has ended. */
    void (*after)(struct call *call, int error);

    /* In place of `before` and `after`, for a call that POLLS and found nothing. One that finds
     * something gets `before` and `after` together, once MPI has returned. Of an empty test, only
     * the kind, the requests and call_site may be read. */
    void (*polled)(struct call *call);

    /* The request that `posted` started is complete, with `error`. Its buffers can still be read.
     * `status` is NULL if the program freed the request while it was active, in which case the
     * operation may be unfinished. PMPI_Test_cancelled tells whether it was cancelled. */
    void (*completed)(struct call *posted, const MPI_Status *status, int error);

    /* A communicator is described for the first time: before the `after` of the call that made it,
     * or else at its first use, as for MPI_COMM_WORLD and one that Fortran code made. */
    void (*communicator_seen)(struct communicator *comm);

    /* The communicator is freed and its last request is complete: release `notes`. */
    void (*communicator_gone)(struct communicator *comm);
};

/* NULL unless the options ask for one. It is set in `start` (lifecycle.c), once MPI is up. */
extern const struct observer *observer;

#endif
