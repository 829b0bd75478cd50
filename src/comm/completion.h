/* Waiting for requests that are known to be pending, delivering their messages and ending them. A
 * `waiter` is the call that does so. */
#ifndef MPISLICE_COMM_COMPLETION_H
#define MPISLICE_COMM_COMPLETION_H

#include "comm/kept_plans.h"
#include "comm/request_list.h"
#include "comm/send.h"

/* Done just before waiting. The communicator may be gone by then, unless the plan is still kept.
 * `prepared` is the last one that this call has done it for. */
ALWAYS_INLINE void expect_errors(const pending *request, MPI_Comm *prepared)
{
    if (request->role != RECEIVING || request->comm == *prepared)
        return;
    *prepared = request->comm;
    if (LIKELY(!calls_are_concurrent && request->kept.place) || known_communicator(request->comm))
        expect_truncation(request->comm);
}

#define NONE_PREPARED (&(MPI_Comm){MPI_COMM_NULL})

ALWAYS_INLINE bool test(pending *request, MPI_Comm *prepared)
{
    if (!request->is_done) {
        int flag = 0;
        expect_errors(request, prepared);
        request->error = MPI_Test(&request->raw, &flag, &request->status);
        request->is_done = flag || request->error != MPI_SUCCESS;
    }
    return request->is_done;
}

/* For a request that MPI has completed with anything unusual. */
int finish_slowly(const call_header *waiter, pending *request, const MPI_Status *status);

/* Waits for a request if need be, and returns its own result. `given` may be NULL. */
ALWAYS_INLINE int finish(const call_header *waiter, pending *request, bool is_receive,
                         MPI_Status *given, MPI_Comm *prepared)
{
    MPI_Status *status = given ? given : &request->status;
    if (LIKELY(!request->is_done)) {
        if (is_receive)
            expect_errors(request, prepared);
        request->error =
            is_receive || given ? MPI_Wait(&request->raw, status) : wait_for_send(&request->raw);
    } else if (given) {
        *given = request->status;
    }
    const bool is_plain = is_receive ? LIKELY(!request->is_cancelled) &&
                                           deliver_if_exact(&request->plan, request->error, status)
                                     : request->error == MPI_SUCCESS;
    const int result = LIKELY(is_plain) ? MPI_SUCCESS : finish_slowly(waiter, request, status);
    if (given)
        given->MPI_ERROR = result;
    delete_request(request);
    return result;
}

ALWAYS_INLINE int finish_any(const call_header *waiter, pending *request, MPI_Status *given,
                             MPI_Comm *prepared)
{
    return request->role == RECEIVING ? finish(waiter, request, true, given, prepared)
                                      : finish(waiter, request, false, given, prepared);
}

/* What MPI gives for a null request. */
int give_empty_status(MPI_Status *status);

/* For a checked handle and its request, which are both null or both not. */
ALWAYS_INLINE int complete_one(const call_header *waiter, pending *request, mps_request *handle,
                               MPI_Status *status)
{
    *handle = MPS_REQUEST_NULL;
    return LIKELY(request) ? finish_any(waiter, request, status_or(status, NULL), NONE_PREPARED)
                           : give_empty_status(status);
}

/* One at a time, so that each has its own error. Sends go first: a peer may need this rank to be in
 * MPI for them, which it is not while it unpacks. `statuses` may be NULL. */
ALWAYS_INLINE int finish_all(const call_header *waiter, request_list list, mps_request *handles,
                             MPI_Status *statuses)
{
    int failure = MPI_SUCCESS;
    MPI_Comm prepared = MPI_COMM_NULL;
#pragma GCC unroll 2
    for (int pass = 0; pass < 2; pass++) {
        for (pending *next = pass == 0 ? list.sends : list.others; next;) {
            pending *request = next;
            MPI_Status *status = statuses ? &statuses[request->index] : NULL;
            next = request->next;
            handles[request->index] = MPS_REQUEST_NULL;
            const int result = pass == 0 ? finish(waiter, request, false, status, &prepared)
                                         : finish_any(waiter, request, status, &prepared);
            if (UNLIKELY(result != MPI_SUCCESS) && failure == MPI_SUCCESS)
                failure = result;
        }
    }
    return failure;
}

ALWAYS_INLINE int complete_list(const call_header *waiter, request_list list, int count,
                                mps_request *handles, MPI_Status *statuses)
{
    if (!statuses || statuses == MPI_STATUSES_IGNORE)
        return finish_all(waiter, list, handles, NULL);
    for (int i = 0; UNLIKELY(list.has_nulls) && i < count; i++)
        if (!handles[i])
            give_empty_status(&statuses[i]);
    return finish_all(waiter, list, handles, statuses) == MPI_SUCCESS ? MPI_SUCCESS
                                                                      : MPI_ERR_IN_STATUS;
}

#endif
