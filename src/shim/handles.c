/* Calls that change the state of a request, a datatype, an operation or an error handler. */
#include "shim/binaries.h"
#include "shim/check/arguments.h"
#include "shim/check/check.h"
#include "shim/datatype_decode.h"
#include "shim/finding.h"
#include "shim/intercept.h"
#include "shim/memory.h"
#include "shim/observer.h"
#include "shim/request.h"

#include <mpislice/tool.h>
#include <string.h>

/* Runs statements under the lock, if MPI is up. */
#define WHILE_RUNNING(...)                                                                         \
    do {                                                                                           \
        if (is_running()) {                                                                        \
            shim_lock();                                                                           \
            __VA_ARGS__;                                                                           \
            shim_unlock();                                                                         \
        }                                                                                          \
    } while (0)

static struct request *tracked(const MPI_Request *handle)
{
    return handle ? request_as_of(*handle, requests_tracked) : NULL;
}

static void before_start(struct call *call, int count, const MPI_Request *handles)
{
    check_stack_buffers(call);
    for (int i = 0; handles && i < count; i++) {
        struct request *request = tracked(&handles[i]);
        if (handles[i] == MPI_REQUEST_NULL)
            refuse_handle(call, "request", HANDLE_NULL);
        if (!request || !request->is_persistent)
            continue;
        if (request->is_active) {
            report_restart(call, &request->call);
            claims_drop(&request->claims);
        }
        request_restarting(request, call);
    }
}

/* Open MPI gives a request a new handle if its last message is still in a buffer. */
static void after_start(int count, const MPI_Request *before, const MPI_Request *after, int error)
{
    for (int i = count - 1; i >= 0; i--) {
        struct request *request = tracked(&before[i]);
        if (!request || !request->is_persistent)
            continue;
        request_restarted(request, error);
        if (after[i] != before[i])
            request_rename(request, after[i]);
    }
}

EXPORT int MPI_Start(MPI_Request *request)
{
    DECLARE_CALL(MPI_Start, OP_LOCAL, 0);
    MPI_Request before = request ? *request : MPI_REQUEST_NULL;
    WHILE_RUNNING(before_start(&call, 1, request));
    int error = NEXT(MPI_Start)(request);
    WHILE_RUNNING(after_start(1, &before, request, error));
    return error;
}

EXPORT int MPI_Startall(int count, MPI_Request requests[])
{
    DECLARE_CALL(MPI_Startall, OP_LOCAL, 0);
    if (count <= 0 || !requests)
        return NEXT(MPI_Startall)(count, requests);
    MPI_Request *before = allocate((size_t)count, sizeof *before);
    memcpy(before, requests, (size_t)count * sizeof *before);
    WHILE_RUNNING(before_start(&call, count, requests));
    int error = NEXT(MPI_Startall)(count, requests);
    WHILE_RUNNING(after_start(count, before, requests, error));
    free(before);
    return error;
}

static void before_request_free(struct request *request)
{
    if (request)
        request_forget(request);
}

EXPORT int MPI_Request_free(MPI_Request *request)
{
    WHILE_RUNNING(before_request_free(tracked(request)));
    return NEXT(MPI_Request_free)(request);
}

/* Programs that work, and Boost.MPI's users above all, cancel a request and never wait for it. */
static void before_cancel(struct request *request)
{
    if (request) {
        request->is_cancelled = true;
        claims_drop(&request->claims);
    }
}

/* With no wait to tell, a recording would take the receive for one that may have got any message.
 * Another thread's wait may have freed it by now. */
static void after_cancel(struct request *request)
{
    int is_complete = 0, is_cancelled = 0;
    MPI_Status status;
    if (!request || !request->is_active || !observer || process.is_threaded ||
        PMPI_Request_get_status(request->handle, &is_complete, &status) != MPI_SUCCESS ||
        !is_complete || PMPI_Test_cancelled(&status, &is_cancelled) != MPI_SUCCESS || !is_cancelled)
        return;
    observer->completed(&request->call, &status, MPI_SUCCESS);
    memset(request->call.notes, 0, sizeof request->call.notes); /* so that it ends only once */
}

EXPORT int MPI_Cancel(MPI_Request *request)
{
    WHILE_RUNNING(before_cancel(tracked(request)));
    int error = NEXT(MPI_Cancel)(request);
    if (error == MPI_SUCCESS)
        WHILE_RUNNING(after_cancel(tracked(request)));
    return error;
}

EXPORT int MPI_Type_dup(MPI_Datatype type, MPI_Datatype *copy)
{
    DECLARE_CALL(MPI_Type_dup, OP_LOCAL, 0);
    WHILE_RUNNING(check_type_exists(&call, type));
    int error = NEXT(MPI_Type_dup)(type, copy);
    if (error == MPI_SUCCESS)
        WHILE_RUNNING(datatype_made(*copy, datatype_state(type) != HANDLE_UNCOMMITTED));
    return error;
}

EXPORT int MPI_Type_commit(MPI_Datatype *type)
{
    DECLARE_CALL(MPI_Type_commit, OP_LOCAL, 0);
    WHILE_RUNNING(if (type && check_type_exists(&call, *type)) datatype_committed(*type));
    return NEXT(MPI_Type_commit)(type);
}

static void before_type_free(struct call *call, MPI_Datatype type)
{
    if (!check_type_exists(call, type))
        return;
    if (!datatype_is_permanent(type)) {
        datatype_freed(type);
        return;
    }
    /* Boost.MPI 1.88 does this at every exit, and ignores the error. */
    const struct binary *caller = binary_at(call->caller);
    if (!caller || caller->origin != ORIGIN_BOOST)
        refuse(call, "a predefined datatype cannot be freed");
}

EXPORT int MPI_Type_free(MPI_Datatype *type)
{
    DECLARE_CALL(MPI_Type_free, OP_LOCAL, 0);
    if (type)
        WHILE_RUNNING(before_type_free(&call, *type));
    return NEXT(MPI_Type_free)(type);
}

EXPORT int MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op)
{
    int error = NEXT(MPI_Op_create)(function, commutes, op);
    if (error == MPI_SUCCESS)
        WHILE_RUNNING(operation_made(*op));
    return error;
}

EXPORT int MPI_Op_free(MPI_Op *op)
{
    if (op)
        WHILE_RUNNING(operation_freed(*op));
    return NEXT(MPI_Op_free)(op);
}

EXPORT int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler)
{
    int error = NEXT(MPI_Comm_set_errhandler)(comm, handler);
    uintptr_t caller = RETURN_ADDRESS;
    if (error == MPI_SUCCESS && handler == MPI_ERRORS_ARE_FATAL)
        WHILE_RUNNING(mps_log_mpi_errors(comm));
    else if (error == MPI_SUCCESS)
        WHILE_RUNNING(error_handler_chosen(handler, caller));
    return error;
}
