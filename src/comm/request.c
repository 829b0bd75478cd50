#include "comm/request_table.h"

mps_request mps_adopt(MPI_Request raw)
{
    if (raw == MPI_REQUEST_NULL)
        return MPS_REQUEST_NULL;
    call c;
    pending *request = NULL;
    /* There is no result to carry an error. */
    const bool ok = enter_call(&c, mps_site_at(NULL, 0, MPS_ABORT), "mps_adopt") &&
                    (request = new_request(ADOPTED, &c.problem));
    end_call(&c, ok);
    if (!ok)
        return MPS_REQUEST_NULL;
    request->raw = raw;
    return request->handle;
}

static inline bool check_pointer(call *c, const void *pointer, const char *argument)
{
    return pointer ||
           REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_ARG, "%s is a null pointer", argument);
}

COLD static void explain_handle(call *c, int index, int count, bool is_repeat)
{
    text *t = begin_problem(&c->problem, MPS_KIND_LIFETIME, MPI_ERR_REQUEST);
    if (count > 1)
        say(t, "requests[%d] of %d ", index, count);
    else
        say(t, "the request ");
    say(t, "%s",
        is_repeat ? "is in the array twice" : "was completed already, or was never started");
}

static void unlist(int count, const mps_request *handles)
{
    for (int i = 0; i < count; i++)
        if (handles[i])
            find_request(handles[i])->is_listed = false;
}

/* Checks an array of handles, and leaves their requests marked as listed. */
ALWAYS_INLINE bool list_requests(call *c, int count, const mps_request *handles)
{
    if (count < 0)
        return REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_COUNT,
                      "the number of requests is negative: %d", count);
    if (count > 0 && !check_pointer(c, handles, "the request's address"))
        return false;
    for (int i = 0; i < count; i++) {
        if (!handles[i])
            continue;
        pending *request = find_request(handles[i]);
        if (!request || request->is_listed) {
            explain_handle(c, i, count, request != NULL);
            unlist(i, handles);
            return false;
        }
        request->is_listed = true;
    }
    return true;
}

/* For a call that may leave requests pending. */
static bool check_requests(call *c, int count, const mps_request *handles)
{
    if (!list_requests(c, count, handles))
        return false;
    unlist(count, handles);
    return true;
}

/* Done just before waiting, when it delays nothing. The communicator may be gone by then. */
ALWAYS_INLINE void expect_errors(const pending *request)
{
    if (request->role == RECEIVING && known_communicator(request->comm))
        expect_truncation(request->comm);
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

static bool was_cancelled(const pending *request, const MPI_Status *status)
{
    int flag = 0;
    if (request->is_cancelled && request->error == MPI_SUCCESS)
        MPI_Test_cancelled(status, &flag);
    return flag;
}

/* Resumes the call that posted the request, so that a problem is reported against that call. */
static int conclude(const call *waiter, const pending *request, const MPI_Status *status)
{
    const bool is_ours = request->role != ADOPTED;
    call c;
    c.header = is_ours ? request->header : waiter->header;
    hold_nothing(&c);
    const bool ok = request->role == RECEIVING && !was_cancelled(request, status)
                        ? complete_receive(&c, &request->receive, request->error, status)
                        : posted(&c, request->error);
    release_holdings(&c.held);
    return ok ? MPI_SUCCESS : report_problem(&c, is_ours ? &waiter->header : NULL);
}

/* Waits for a request if need be, and returns its own result. */
ALWAYS_INLINE int finish(const call *waiter, pending *request, MPI_Status *given)
{
    MPI_Status *status = status_or(given, &request->status);
    if (request->is_done) {
        *status = request->status;
    } else {
        expect_errors(request);
        request->error = MPI_Wait(&request->raw, status);
    }
    const bool is_plain =
        request->role == RECEIVING
            ? !request->is_cancelled && deliver_if_exact(&request->receive, request->error, status)
            : request->error == MPI_SUCCESS;
    const int result = LIKELY(is_plain) ? MPI_SUCCESS : conclude(waiter, request, status);
    status->MPI_ERROR = result;
    delete_request(request);
    return result;
}

/* The same for a checked handle, which may be null. */
ALWAYS_INLINE int complete(const call *waiter, mps_request *handle, MPI_Status *status)
{
    MPI_Request none = MPI_REQUEST_NULL;
    pending *request = *handle ? find_request(*handle) : NULL;
    *handle = MPS_REQUEST_NULL;
    if (request)
        return finish(waiter, request, status);
    return status_or(status, NULL) ? MPI_Wait(&none, status) : MPI_SUCCESS;
}

/* One at a time, so that each has its own error. Sends go first: a peer may need this rank to be in
 * MPI for them, which it is not while it unpacks. */
ALWAYS_INLINE int complete_all(const call *waiter, int count, mps_request *handles,
                               MPI_Status *statuses)
{
    const bool has_statuses = statuses && statuses != MPI_STATUSES_IGNORE;
    int failure = MPI_SUCCESS;
    int end = 0;
    for (int i = 0; i < count; i++) {
        const pending *request = find_request(handles[i]);
        if (request && request->role != SENDING) {
            end = i + 1;
            continue;
        }
        const int result = complete(waiter, &handles[i], has_statuses ? &statuses[i] : NULL);
        failure = failure == MPI_SUCCESS ? result : failure;
    }
    for (int i = 0; i < end; i++) {
        if (!handles[i])
            continue;
        const int result = complete(waiter, &handles[i], has_statuses ? &statuses[i] : NULL);
        failure = failure == MPI_SUCCESS ? result : failure;
    }
    return failure != MPI_SUCCESS && has_statuses ? MPI_ERR_IN_STATUS : failure;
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

int mps_wait_at(mps_site site, mps_request *request, MPI_Status *status)
{
    call c;
    if (!enter_call(&c, site, "mps_wait") || !list_requests(&c, 1, request))
        return end_call(&c, false);
    return end_with(&c, complete(&c, request, status));
}

int mps_test_at(mps_site site, mps_request *request, int *flag, MPI_Status *status)
{
    call c;
    if (!enter_call(&c, site, "mps_test") || !check_requests(&c, 1, request) ||
        !check_pointer(&c, flag, "flag"))
        return end_call(&c, false);
    return end_with(&c, test_all(1, request, flag) ? complete(&c, request, status) : MPI_SUCCESS);
}

int mps_waitall_at(mps_site site, int count, mps_request *requests, MPI_Status *statuses)
{
    call c;
    if (!enter_call(&c, site, "mps_waitall") || !list_requests(&c, count, requests))
        return end_call(&c, false);
    return end_with(&c, complete_all(&c, count, requests, statuses));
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
