#include "shim/intercept.h"

#include "shim/check/arguments.h"
#include "shim/check/check.h"
#include "shim/describe.h"
#include "shim/message.h"
#include "shim/observer.h"
#include "shim/request.h"

#include <errno.h>

const struct observer *observer;

static bool is_observed(const struct call *call)
{
    return observer && call->kind->operation != OP_LOCAL && !call_has(call, PERSISTENT);
}

void call_begin(struct call *call)
{
    if (!is_running()) {
        check_outside_mpi(call);
        return;
    }
    const int programs_errno = errno;
    shim_lock();
    check_stack_buffers(call);
    if (describe(call)) {
        check_buffers(call);
        check_overlap(call);
        if (call->kind->operation == OP_COMM_FREE)
            call->comm->is_being_freed = true;
        if (is_observed(call) && !call_has(call, POLLS))
            observer->before(call);
    }
    shim_unlock();
    errno = programs_errno;
}

static void show_result(struct call *call, int error, bool found_nothing)
{
    if (found_nothing) {
        observer->polled(call);
        return;
    }
    if (call_has(call, POLLS))
        observer->before(call);
    observer->after(call, error);
}

static void finish(struct call *call, int error)
{
    bool succeeded = error == MPI_SUCCESS;
    bool found_nothing = succeeded && call->flag && !*call->flag;
    if (succeeded && call->new_comm && *call->new_comm != MPI_COMM_NULL)
        call->made = communicator_made(*call->new_comm, call->request ? call->comm : NULL);
    if (is_observed(call))
        show_result(call, error, found_nothing);
    if (succeeded && call->request)
        request_track(call);
    if (succeeded && call->message && call->kind->operation == OP_PROBE && !found_nothing)
        message_track(call);
    if (call->kind->operation == OP_COMM_FREE) {
        call->comm->is_being_freed = false;
        if (succeeded)
            communicator_freed(call->comm);
    }
}

int call_end(struct call *call, int error)
{
    if (!process.is_running)
        return error;
    const int programs_errno = errno;
    shim_lock();
    if (call->new_type && error == MPI_SUCCESS)
        datatype_made(*call->new_type, false);
    if (call->is_described) {
        finish(call, error);
        description_release(call);
    }
    shim_unlock();
    errno = programs_errno;
    return error;
}
