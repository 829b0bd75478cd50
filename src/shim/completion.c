/* The waits and the tests. */
#include "shim/check/check.h"
#include "shim/intercept.h"
#include "shim/memory.h"
#include "shim/observer.h"
#include "shim/request.h"

#include <string.h>

enum { FEW = 16 };

struct completion {
    struct call *call;
    const MPI_Request *handles; /* the program's, which MPI resets */
    MPI_Status *statuses;
    uint64_t clock;
    MPI_Request *many_handles;
    MPI_Status *many_statuses;
    MPI_Request few_handles[FEW];
    MPI_Status few_statuses[FEW];
};

/* Returns the statuses to give MPI: the program's, unless it ignores those the observer needs. */
static MPI_Status *begin(struct completion *self, struct call *call, int count,
                         const MPI_Request *handles, MPI_Status *statuses, int status_count)
{
    self->call = count > 0 && handles && is_running() ? call : NULL;
    if (!self->call)
        return statuses;
    self->handles = handles;
    self->many_handles = count > FEW ? allocate((size_t)count, sizeof *handles) : NULL;
    self->many_statuses = NULL;
    MPI_Request *saved = count > FEW ? self->many_handles : self->few_handles;
    call->requests = memcpy(saved, handles, (size_t)count * sizeof *handles);
    call->request_count = count;

    /* MPI_STATUS_IGNORE has the same value in Open MPI and in MPICH. */
    if (statuses == MPI_STATUSES_IGNORE && observer) {
        if (status_count > FEW)
            self->many_statuses = allocate((size_t)status_count, sizeof *statuses);
        statuses = status_count > FEW ? self->many_statuses : self->few_statuses;
    }
    self->statuses = statuses;

    shim_lock();
    self->clock = request_clock();
    check_stack_buffers(call);
    if (observer && !call_has(call, POLLS))
        observer->before(call);
    shim_unlock();
    return statuses;
}

static void retire(const struct completion *self, int index, int status_index, int error)
{
    const MPI_Status *status =
        self->statuses == MPI_STATUSES_IGNORE ? NULL : &self->statuses[status_index];
    if (error == MPI_ERR_IN_STATUS && status)
        error = status->MPI_ERROR;
    struct request *request = request_as_of(self->call->requests[index], self->clock);
    if (!request || error == MPI_ERR_PENDING)
        return;
    bool is_gone = self->handles[index] == MPI_REQUEST_NULL;
    if (error != MPI_SUCCESS && !is_gone && !request->is_persistent)
        return;
    request_complete(request, self->call, status, error);
    if (is_gone)
        request_forget(request);
}

/* `found` requests are complete: those that `indices` lists, or else the first ones. */
static int end(struct completion *self, int error, int found, const int *indices)
{
    struct call *call = self->call;
    if (!call)
        return error;
    int error_class = error;
    if (error != MPI_SUCCESS)
        PMPI_Error_class(error, &error_class);
    bool found_nothing = call_has(call, POLLS) && found == 0 && error == MPI_SUCCESS;

    shim_lock();
    if (observer && call_has(call, POLLS))
        (found_nothing ? observer->polled : observer->before)(call);
    for (int i = 0; i < found && i < call->request_count; i++) {
        int index = indices ? indices[i] : i;
        if (index >= 0 && index < call->request_count)
            retire(self, index, i, error_class == MPI_ERR_IN_STATUS ? error_class : error);
    }
    if (observer && !found_nothing)
        observer->after(call, error);
    shim_unlock();

    if (self->many_handles) {
        free(self->many_handles);
        free(self->many_statuses);
    }
    return error;
}

/* An output of MPI's, which it may have refused as null. */
static int value_of(const int *output)
{
    return output ? *output : 0;
}

EXPORT int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    DECLARE_CALL(MPI_Wait, OP_COMPLETE, 0);
    struct completion self;
    status = begin(&self, &call, 1, request, status, 1);
    return end(&self, NEXT(MPI_Wait)(request, status), 1, NULL);
}

EXPORT int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    DECLARE_CALL(MPI_Test, OP_COMPLETE, POLLS);
    struct completion self;
    status = begin(&self, &call, 1, request, status, 1);
    int error = NEXT(MPI_Test)(request, flag, status);
    return end(&self, error, value_of(flag) != 0, NULL);
}

EXPORT int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    DECLARE_CALL(MPI_Waitall, OP_COMPLETE, 0);
    struct completion self;
    statuses = begin(&self, &call, count, requests, statuses, count);
    return end(&self, NEXT(MPI_Waitall)(count, requests, statuses), count, NULL);
}

EXPORT int MPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status statuses[])
{
    DECLARE_CALL(MPI_Testall, OP_COMPLETE, POLLS);
    struct completion self;
    statuses = begin(&self, &call, count, requests, statuses, count);
    int error = NEXT(MPI_Testall)(count, requests, flag, statuses);
    return end(&self, error, error != MPI_SUCCESS || value_of(flag) ? count : 0, NULL);
}

EXPORT int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    DECLARE_CALL(MPI_Waitany, OP_COMPLETE, WAITS_ANY);
    struct completion self;
    status = begin(&self, &call, count, requests, status, 1);
    return end(&self, NEXT(MPI_Waitany)(count, requests, index, status), index != NULL, index);
}

EXPORT int MPI_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    DECLARE_CALL(MPI_Testany, OP_COMPLETE, WAITS_ANY | POLLS);
    struct completion self;
    status = begin(&self, &call, count, requests, status, 1);
    int error = NEXT(MPI_Testany)(count, requests, index, flag, status);
    return end(&self, error, index && value_of(flag), index);
}

EXPORT int MPI_Waitsome(int count, MPI_Request requests[], int *found, int indices[],
                        MPI_Status statuses[])
{
    DECLARE_CALL(MPI_Waitsome, OP_COMPLETE, WAITS_ANY);
    struct completion self;
    statuses = begin(&self, &call, count, requests, statuses, count);
    int error = NEXT(MPI_Waitsome)(count, requests, found, indices, statuses);
    return end(&self, error, value_of(found), indices);
}

EXPORT int MPI_Testsome(int count, MPI_Request requests[], int *found, int indices[],
                        MPI_Status statuses[])
{
    DECLARE_CALL(MPI_Testsome, OP_COMPLETE, WAITS_ANY | POLLS);
    struct completion self;
    statuses = begin(&self, &call, count, requests, statuses, count);
    int error = NEXT(MPI_Testsome)(count, requests, found, indices, statuses);
    return end(&self, error, value_of(found), indices);
}

EXPORT int MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    DECLARE_CALL(MPI_Request_get_status, OP_COMPLETE, POLLS);
    struct completion self;
    status = begin(&self, &call, 1, &request, status, 1);
    int error = NEXT(MPI_Request_get_status)(request, flag, status);
    return end(&self, error, value_of(flag) != 0, NULL);
}
