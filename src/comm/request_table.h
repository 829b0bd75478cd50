/* Pending requests. A handle is a slot's number and generation, so one that is stale or was never
 * set is refused without being followed. */
#ifndef MPISLICE_COMM_REQUEST_TABLE_H
#define MPISLICE_COMM_REQUEST_TABLE_H

#include "comm/receive.h"

#include <mpislice/request.h>

/* A receive from MPI_PROC_NULL has nothing to complete, and counts as a send. */
typedef enum { UNUSED, SENDING, RECEIVING, ADOPTED } request_role;

typedef struct pending {
    mps_request handle;
    request_role role;
    MPI_Request raw;
    bool is_cancelled;
    bool is_listed; /* marks a request while an array is searched for repeats */
    bool is_done;   /* MPI has completed it, with this error and status */
    int error;
    MPI_Status status;
    call_header header;
    holdings held;
    struct pending *next_unused;
    receive receive;
    mps_slice slice; /* what receive.layout points to */
} pending;

/* NULL if there is no memory. */
pending *new_request(request_role role, problem *p);

/* NULL if the handle is not that of a pending request. */
pending *find_request(mps_request handle);

/* Releases the request and what it holds. */
void delete_request(pending *request);

/* For MPI_Finalize: logs those that were never completed, and frees the table if none is left. */
void warn_of_pending_requests(void);

#endif
