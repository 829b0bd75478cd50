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
    MPI_Comm comm;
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
    _Alignas(max_align_t) char area[1024];
} pending;

/* Slots are numbered from 2^FIRST_PAGE, and page k has those from 2^k to 2^(k+1). Pages never move,
 * so finding a slot needs no lock. The first page is static, and quicker to reach. */
enum { FIRST_PAGE = 6, FIRST_SLOTS = 1 << FIRST_PAGE, REQUEST_PAGES = 32 };
#define ONE_GENERATION ((uintptr_t)1 << 32)

INTERNAL struct request_table {
    pending *unused;
    _Atomic(pending *) pages[REQUEST_PAGES];
    pending first[FIRST_SLOTS];
} request_table;

/* NULL if every slot is in use. */
ALWAYS_INLINE pending *unused_request(request_role role)
{
    lock_caches();
    pending *request = request_table.unused;
    if (LIKELY(request))
        request_table.unused = request->next_unused;
    unlock_caches();
    if (UNLIKELY(!request))
        return NULL;
    request->role = role;
    request->is_cancelled = request->is_listed = request->is_done = false;
    return request;
}

pending *request_from_new_page(request_role role, problem *p);

/* NULL if there is no memory. */
ALWAYS_INLINE pending *new_request(request_role role, problem *p)
{
    pending *request = unused_request(role);
    return LIKELY(request) ? request : request_from_new_page(role, p);
}

pending *slot_in_later_page(uint32_t number);

/* NULL if the handle is not that of a pending request. */
ALWAYS_INLINE pending *find_request(mps_request handle)
{
    const uint32_t number = (uint32_t)(uintptr_t)handle;
    pending *request = LIKELY(number - FIRST_SLOTS < FIRST_SLOTS)
                           ? &request_table.first[number - FIRST_SLOTS]
                           : slot_in_later_page(number);
    return LIKELY(request && request->handle == handle && request->role != UNUSED) ? request : NULL;
}

/* Makes the handle stale, but keeps the slot and what it holds from being used again. */
ALWAYS_INLINE void retire_request(pending *request)
{
    request->role = UNUSED;
    request->handle = (mps_request)((uintptr_t)request->handle + ONE_GENERATION);
}

/* Releases the request and what it holds. */
ALWAYS_INLINE void delete_request(pending *request)
{
    release_holdings(&request->held);
    retire_request(request);
    lock_caches();
    request->next_unused = request_table.unused;
    request_table.unused = request;
    unlock_caches();
}

/* For MPI_Finalize: logs those that were never completed, and frees the table if none is left. */
void warn_of_pending_requests(void);

#endif
