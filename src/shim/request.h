/* The requests that intercepted calls have started. */
#ifndef MPISLICE_SHIM_REQUEST_H
#define MPISLICE_SHIM_REQUEST_H

#include "shim/call.h"
#include "shim/check/claim.h"

struct request {
    struct call call;
    MPI_Request handle;
    uint64_t sequence;
    bool is_active, is_persistent;
    bool is_cancelled;
    struct claims claims;
    struct request *older, *newer;
    struct request *shadowed; /* an older one with this handle, which another thread is retiring */
};

/* Takes over the description of a call that has made a request. It may replace the handle. */
void request_track(struct call *call);

/* Counts the requests tracked so far. */
extern uint64_t requests_tracked;

/* The request that `handle` meant at that time, or NULL. */
struct request *request_as_of(MPI_Request handle, uint64_t clock);

/* Before and after MPI starts a persistent request on behalf of `start`. */
void request_restarting(struct request *request, struct call *start);
void request_restarted(struct request *request, int error);

/* The operation is complete. `by` is the call that found it so. */
void request_complete(struct request *request, struct call *by, const MPI_Status *status,
                      int error);

void request_rename(struct request *request, MPI_Request handle);

/* The handle is no longer valid. */
void request_forget(struct request *request);

/* From here, `newer` leads through them all. */
struct request *request_oldest(void);

#endif
