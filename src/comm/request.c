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

static bool test_all(int count, const mps_request *handles)
{
    MPI_Comm prepared = MPI_COMM_NULL;
    for (int i = 0; i < count; i++)
        if (handles[i] && !test(find_request(handles[i]), &prepared))
            return false;
    return true;
}

/* Waits and tests set up a `call` only here, if their arguments are in doubt. A wait has no flag to
 * lack. */
NEVER_INLINE static int check_arguments(mps_site site, const char *name, int count,
                                        const mps_request *handles, bool lacks_flag)
{
    call c;
    return end_call(&c, enter_call(&c, site, name) && check_requests(&c, count, handles) &&
                            (!lacks_flag || check_pointer(&c, NULL, "flag")));
}

/* A test passes its `flag`, and completes the request only if that needs no waiting. */
ALWAYS_INLINE int end_one(mps_site site, const char *name, bool is_test, mps_request *handle,
                          int *flag, MPI_Status *status)
{
    const bool lacks_flag = is_test && !flag;
    pending *request = LIKELY(handle && !lacks_flag) && is_running() ? find_request(*handle) : NULL;
    if (UNLIKELY(!request)) {
        const int refusal = check_arguments(site, name, 1, handle, lacks_flag);
        if (refusal != MPI_SUCCESS)
            return refusal;
        request = find_request(*handle);
    }
    int result = MPI_SUCCESS;
    library_call_depth++;
    if (!is_test || (*flag = !request || test(request, NONE_PREPARED))) {
        call_header waiter;
        start_header(&waiter, site, name);
        result = complete_one(&waiter, request, handle, status);
    }
    finish_step();
    return result;
}

ALWAYS_INLINE int end_all(mps_site site, const char *name, bool is_test, int count,
                          mps_request *handles, int *flag, MPI_Status *statuses)
{
    const bool lacks_flag = is_test && !flag;
    request_list list;
    if (UNLIKELY(!handles || count <= 0 || lacks_flag || !is_running() ||
                 list_requests(count, handles, &list) < count)) {
        const int refusal = check_arguments(site, name, count, handles, lacks_flag);
        if (refusal != MPI_SUCCESS)
            return refusal;
        list_requests(count, handles, &list);
    }
    int result = MPI_SUCCESS;
    library_call_depth++;
    if (!is_test || (*flag = test_all(count, handles))) {
        call_header waiter;
        start_header(&waiter, site, name);
        result = complete_list(&waiter, list, count, handles, statuses);
    }
    finish_step();
    return result;
}

int mps_wait_at(mps_site site, mps_request *request, MPI_Status *status)
{
    return end_one(site, "mps_wait", false, request, NULL, status);
}

int mps_test_at(mps_site site, mps_request *request, int *flag, MPI_Status *status)
{
    return end_one(site, "mps_test", true, request, flag, status);
}

int mps_waitall_at(mps_site site, int count, mps_request *requests, MPI_Status *statuses)
{
    return end_all(site, "mps_waitall", false, count, requests, NULL, statuses);
}

int mps_testall_at(mps_site site, int count, mps_request *requests, int *flag, MPI_Status *statuses)
{
    return end_all(site, "mps_testall", true, count, requests, flag, statuses);
}

/* Open MPI 4.1 crashes on a second MPI_Cancel of a receive. */
static int cancel_once(pending *request)
{
    const bool is_needless = request->is_cancelled || request->is_done;
    request->is_cancelled = true;
    return is_needless ? MPI_SUCCESS : MPI_Cancel(&request->raw);
}

static bool cancel(call *c, pending *request)
{
    if (!request)
        return REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_REQUEST,
                      "the request is MPS_REQUEST_NULL");
    return posted(c, cancel_once(request));
}

int mps_cancel_at(mps_site site, mps_request *request)
{
    call c;
    return end_call(&c, enter_call(&c, site, "mps_cancel") && check_request(&c, request) &&
                            cancel(&c, find_request(*request)));
}

static void give_up(pending *request)
{
    forget_plan(request);
    if (request->role == RECEIVING && !request->is_done) {
        cancel_once(request);
        expect_errors(request, NONE_PREPARED);
        MPI_Wait(&request->raw, MPI_STATUS_IGNORE);
    } else if (!test(request, NONE_PREPARED)) {
        /* MPI may read what the request holds for as long as it likes. */
        MPI_Request_free(&request->raw);
        if (request->timing == ON_TRIAL)
            end_all_trials();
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
