#include "comm/completion.h"

mps_request mps_adopt(MPI_Request raw)
{
    if (raw == MPI_REQUEST_NULL)
        return MPS_REQUEST_NULL;
    call c;
    pending *request = NULL;
    /* There is no result to carry an error. */
    const bool ok = enter_call(&c, mps_site_at(NULL, 0, MPS_ABORT), "mps_adopt") &&
                    (request = new_slot(&c.problem));
    end_call(&c, ok);
    if (!ok)
        return MPS_REQUEST_NULL;
    request->raw = raw;
    return start_request(request, ADOPTED);
}

static bool test(pending *request)
{
    if (!request->is_done) {
        int flag = 0;
        expect_errors(request);
        request->error = MPI_Test(&request->raw, &flag, &request->status);
        request->is_done = flag || request->error != MPI_SUCCESS;
    }
    return request->is_done;
}

/* For a checked handle, which may be null. */
static int complete(const call *waiter, mps_request *handle, MPI_Status *status)
{
    pending *request = find_request(*handle);
    *handle = MPS_REQUEST_NULL;
    return request ? finish_any(&waiter->header, request, status_or(status, NULL))
                   : give_empty_status(status);
}

/* For checked handles. */
static int complete_all(const call *waiter, int count, mps_request *handles, MPI_Status *statuses)
{
    request_list list = {NULL, NULL, false};
    list_requests(count, handles, &list);
    return complete_list(&waiter->header, list, count, handles, statuses);
}

static bool test_all(int count, const mps_request *handles, int *flag)
{
    *flag = 1;
    for (int i = 0; i < count && *flag; i++)
        *flag = !handles[i] || test(find_request(handles[i]));
    return *flag;
}

/* Completion has reported its own failure, so it is only passed on. */
ALWAYS_INLINE int end_with(call *c, int result)
{
    end_call(c, true);
    return result;
}

NEVER_INLINE static int wait_with_care(mps_site site, mps_request *request, MPI_Status *status)
{
    call c;
    if (!enter_call(&c, site, "mps_wait") || !check_requests(&c, 1, request))
        return end_call(&c, false);
    return end_with(&c, complete(&c, request, status));
}

/* The two waits set up a call only if their arguments are in doubt. */
int mps_wait_at(mps_site site, mps_request *request, MPI_Status *status)
{
    pending *found = LIKELY(request) && is_running() ? find_request(*request) : NULL;
    if (UNLIKELY(!found))
        return wait_with_care(site, request, status);
    call_header waiter;
    library_call_depth++;
    start_header(&waiter, site, "mps_wait");
    *request = MPS_REQUEST_NULL;
    const int result = finish_any(&waiter, found, status_or(status, NULL));
    finish_step();
    return result;
}

int mps_test_at(mps_site site, mps_request *request, int *flag, MPI_Status *status)
{
    call c;
    if (!enter_call(&c, site, "mps_test") || !check_requests(&c, 1, request) ||
        !check_pointer(&c, flag, "flag"))
        return end_call(&c, false);
    return end_with(&c, test_all(1, request, flag) ? complete(&c, request, status) : MPI_SUCCESS);
}

NEVER_INLINE static int waitall_with_care(mps_site site, int count, mps_request *requests,
                                          MPI_Status *statuses)
{
    call c;
    if (!enter_call(&c, site, "mps_waitall") || !check_requests(&c, count, requests))
        return end_call(&c, false);
    return end_with(&c, complete_all(&c, count, requests, statuses));
}

int mps_waitall_at(mps_site site, int count, mps_request *requests, MPI_Status *statuses)
{
    request_list list;
    if (UNLIKELY(!requests || count <= 0 || !is_running() ||
                 list_requests(count, requests, &list) < count))
        return waitall_with_care(site, count, requests, statuses);
    call_header waiter;
    library_call_depth++;
    start_header(&waiter, site, "mps_waitall");
    const int result = complete_list(&waiter, list, count, requests, statuses);
    finish_step();
    return result;
}

int mps_testall_at(mps_site site, int count, mps_request *requests, int *flag, MPI_Status *statuses)
{
    call c;
    if (!enter_call(&c, site, "mps_testall") || !check_requests(&c, count, requests) ||
        !check_pointer(&c, flag, "flag"))
        return end_call(&c, false);
    return end_with(&c, test_all(count, requests, flag)
                            ? complete_all(&c, count, requests, statuses)
                            : MPI_SUCCESS);
}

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

/* Sets `index` to a request that is done, or to MPI_UNDEFINED if none is active. */
static bool wait_for_any(call *c, int count, const mps_request *handles, int *index)
{
    MPI_Request *raw = take(c, (size_t)count, sizeof *raw);
    if (!raw)
        return false;
    for (*index = 0; *index < count; ++*index) {
        const pending *request = find_request(handles[*index]);
        if (request && request->is_done)
            return true;
        if (request)
            expect_errors(request);
        raw[*index] = request ? request->raw : MPI_REQUEST_NULL;
    }
    MPI_Status status;
    *index = MPI_UNDEFINED;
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

int mps_waitany_at(mps_site site, int count, mps_request *requests, int *index, MPI_Status *status)
{
    call c;
    mps_request none = MPS_REQUEST_NULL;
    if (!enter_call(&c, site, "mps_waitany") || !check_requests(&c, count, requests) ||
        !check_pointer(&c, index, "index") || !wait_for_any(&c, count, requests, index))
        return end_call(&c, false);
    return end_with(&c, complete(&c, *index == MPI_UNDEFINED ? &none : &requests[*index], status));
}

static bool cancel(call *c, pending *request)
{
    if (!request)
        return REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_REQUEST,
                      "the request is MPS_REQUEST_NULL");
    request->is_cancelled = true;
    return request->is_done || posted(c, MPI_Cancel(&request->raw));
}

int mps_cancel_at(mps_site site, mps_request *request)
{
    call c;
    return end_call(&c, enter_call(&c, site, "mps_cancel") && check_requests(&c, 1, request) &&
                            cancel(&c, find_request(*request)));
}

static void give_up(pending *request)
{
    forget_plan(request);
    if (request->role == RECEIVING && !request->is_done) {
        MPI_Cancel(&request->raw);
        MPI_Wait(&request->raw, MPI_STATUS_IGNORE);
    } else if (!test(request)) {
        /* MPI may read what the request holds for as long as it likes. */
        MPI_Request_free(&request->raw);
        retire_request(request);
        return;
    }
    delete_request(request);
}

void mps_abandon(mps_request *request)
{
    call c;
    pending *found = request ? find_request(*request) : NULL;
    if (enter_call(&c, mps_site_at(NULL, 0, MPS_RETURN), "mps_abandon") && found)
        give_up(found);
    if (request)
        *request = MPS_REQUEST_NULL;
    end_call(&c, true);
}
