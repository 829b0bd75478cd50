#include "comm/completion.h"

/* When one fails, Open MPI's MPI_Waitany frees all that have failed, and keeps their statuses to
 * itself. */
COLD static void note_other_failures(int count, const mps_request *handles, const MPI_Request *raw,
                                     int error)
{
    for (int i = 0; i < count; i++) {
        pending *request = find_request(handles[i]);
        if (!request || request->is_done || raw[i] != MPI_REQUEST_NULL)
            continue;
        const bool is_receive = request->role == RECEIVING;
        request->raw = raw[i];
        request->is_done = true;
        request->error = error;
        request->status =
            (MPI_Status){.MPI_SOURCE = is_receive ? request->header.source.rank : MPI_ANY_SOURCE,
                         .MPI_TAG = is_receive ? request->header.source.tag : MPI_ANY_TAG};
    }
}

/* Lists the array for MPI, and sets `done` to a request that a test has completed, if any has. */
static bool list_for_mpi(call *c, int count, const mps_request *handles, MPI_Request *raw,
                         int *done)
{
    MPI_Comm prepared = MPI_COMM_NULL;
    for (int i = 0; i < count; i++) {
        raw[i] = MPI_REQUEST_NULL;
        if (!handles[i])
            continue;
        const pending *request = list_request(handles, i);
        if (UNLIKELY(!request))
            return refuse_handle(c, count, handles, i);
        raw[i] = request->raw;
        if (UNLIKELY(request->is_done) && *done == MPI_UNDEFINED)
            *done = i;
        expect_errors(request, &prepared);
    }
    return true;
}

/* Sets `index` to a request that is done, or to MPI_UNDEFINED if none is active. */
static bool wait_for_any(call *c, int count, const mps_request *handles, int *index)
{
    if (UNLIKELY(count <= 0 || !handles || !index) &&
        !(check_requests(c, count, handles) && check_pointer(c, index, "index")))
        return false;
    int done = MPI_UNDEFINED;
    MPI_Request *raw = take(c, (size_t)count, sizeof *raw);
    if (!raw || !list_for_mpi(c, count, handles, raw, &done))
        return false;
    *index = done;
    if (done != MPI_UNDEFINED)
        return true;
    MPI_Status status;
    const int error = MPI_Waitany(count, raw, index, &status);
    if (error != MPI_SUCCESS)
        note_other_failures(count, handles, raw, error);
    if (*index < 0 || *index >= count)
        return posted(c, error);
    pending *request = find_request(handles[*index]);
    request->raw = raw[*index];
    request->is_done = true;
    request->error = error;
    request->status = status;
    return true;
}

NEVER_INLINE static int wait_the_long_way(mps_site site, int count, mps_request *requests,
                                          int *index, MPI_Status *status)
{
    call c;
    mps_request none = MPS_REQUEST_NULL;
    if (!enter_call(&c, site, "mps_waitany") || !wait_for_any(&c, count, requests, index))
        return end_call(&c, false);
    mps_request *handle = *index == MPI_UNDEFINED ? &none : &requests[*index];
    const int result = complete_one(&c.header, find_request(*handle), handle, status);
    end_call(&c, true); /* completion has reported its own failure */
    return result;
}

/* The first request of a sound array, if it is worth a test. An adopted one may be persistent and
 * inactive, which passes a test but is not for MPI_Waitany to choose. */
ALWAYS_INLINE pending *request_to_test(int count, const mps_request *handles)
{
    int i = 0;
    while (i < count && !handles[i])
        i++;
    pending *first = i < count ? list_request(handles, i) : NULL;
    if (!first || first->is_late || first->role == ADOPTED)
        return NULL;
    while (++i < count)
        if (handles[i] && UNLIKELY(!list_request(handles, i)))
            return NULL;
    return first;
}

/* The first request has often arrived by now. MPI_Waitany would choose it too, but takes longer
 * than a test. */
int mps_waitany_at(mps_site site, int count, mps_request *requests, int *index, MPI_Status *status)
{
    pending *first = LIKELY(requests && index) && is_running() && !runtime.has_wrapped_waitany
                         ? request_to_test(count, requests)
                         : NULL;
    if (!first)
        return wait_the_long_way(site, count, requests, index, status);
    library_call_depth++;
    if (!test(first, NONE_PREPARED)) {
        first->is_late = true;
        leave_call();
        return wait_the_long_way(site, count, requests, index, status);
    }
    call_header waiter;
    start_header(&waiter, site, "mps_waitany");
    *index = first->index;
    const int result = complete_one(&waiter, first, &requests[*index], status);
    finish_step();
    return result;
}
