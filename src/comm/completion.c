#include "comm/completion.h"

static bool was_cancelled(const pending *request, const MPI_Status *status)
{
    int flag = 0;
    if (request->is_cancelled && request->error == MPI_SUCCESS)
        MPI_Test_cancelled(status, &flag);
    return flag;
}

/* Resumes the call that posted the request, so that a problem is reported against that call. */
int finish_slowly(const call_header *waiter, pending *request, const MPI_Status *status)
{
    const bool is_ours = request->role != ADOPTED;
    call c;
    c.header = is_ours ? request->header : *waiter;
    hold_nothing(&c);
    const bool ok =
        request->role == RECEIVING && !was_cancelled(request, status)
            ? complete_receive(&c, &request->plan, request->comm, request->error, status)
            : posted(&c, request->error);
    release_holdings(&c.held);
    if (!ok || request->is_cancelled)
        forget_plan(request);
    return ok ? MPI_SUCCESS : report_problem(&c, is_ours ? waiter : NULL);
}

int give_empty_status(MPI_Status *status)
{
    MPI_Request none = MPI_REQUEST_NULL;
    return status_or(status, NULL) ? MPI_Wait(&none, status) : MPI_SUCCESS;
}
