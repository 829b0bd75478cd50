/* The waits and the tests. Programs call a test millions of times a second, so one that finds
 * nothing does as little as it can. */
#include "shim/check/check.h"
#include "shim/intercept.h"
#include "shim/interpose.h"
#include "shim/memory.h"
#include "shim/observer.h"
#include "shim/options.h"
#include "shim/record/partial_progress.h"
#include "shim/request.h"

#include <errno.h>
#include <string.h>

enum { FEW = 16 };

struct completion {
    const MPI_Request *handles; /* the program's, which MPI resets; NULL if nothing is followed */
    MPI_Status *statuses;
    uint64_t clock;
    MPI_Request *many_handles;
    MPI_Status *many_statuses;
    MPI_Request few_handles[FEW];
    struct call call; /* until `fill_in`, only what the observer's `polled` may read */
    MPI_Status few_statuses[FEW];
};

#define DECLARE_COMPLETION(function, traits)                                                       \
    static const struct call_kind kind = {#function, OP_COMPLETE, traits};                         \
    struct completion self;                                                                        \
    call_enter(&self.call, &kind, RETURN_ADDRESS, (uintptr_t)__builtin_dwarf_cfa())

static void fill_in(struct call *call)
{
    const struct call_kind *kind = call->kind;
    uintptr_t caller = call->caller, stack_pointer = call->stack_pointer;
    const MPI_Request *requests = call->requests;
    int request_count = call->request_count;
    call_clear(call);
    call_enter(call, kind, caller, stack_pointer);
    call->requests = requests;
    call->request_count = request_count;
}

static void before_wait(struct call *call)
{
    const int programs_errno = errno;
    fill_in(call);
    check_stack_buffers(call);
    if (observer)
        observer->before(call);
    errno = programs_errno;
}

/* Returns the statuses to give MPI: the program's, unless it ignores those the observer needs. */
static ALWAYS_INLINE MPI_Status *begin(struct completion *self, int count,
                                       const MPI_Request *handles, MPI_Status *statuses,
                                       int status_count)
{
    struct call *call = &self->call;
    bool polls = call_has(call, POLLS);
    self->handles = count > 0 && is_running() ? handles : NULL;
    if (!self->handles)
        return statuses;
    self->many_handles = count > FEW ? allocate((size_t)count, sizeof *handles) : NULL;
    self->many_statuses = NULL;
    MPI_Request *saved = count > FEW ? self->many_handles : self->few_handles;
    saved[0] = handles[0];
    if (count > 1)
        memcpy(saved, handles, (size_t)count * sizeof *handles);
    call->requests = saved;
    call->request_count = count;
    call->site = NULL;

    /* MPI_STATUS_IGNORE has the same value in Open MPI and in MPICH. */
    if (statuses == MPI_STATUSES_IGNORE && observer) {
        if (status_count > FEW)
            self->many_statuses = allocate((size_t)status_count, sizeof *statuses);
        statuses = status_count > FEW ? self->many_statuses : self->few_statuses;
    }
    self->statuses = statuses;

    shim_lock();
    self->clock = requests_tracked;
    if (!polls)
        before_wait(call);
    shim_unlock();
    return statuses;
}

static void retire(struct completion *self, int index, const MPI_Status *status, int error)
{
    if (error == MPI_ERR_IN_STATUS && status)
        error = status->MPI_ERROR;
    struct request *request = request_as_of(self->call.requests[index], self->clock);
    if (!request || error == MPI_ERR_PENDING)
        return;
    bool is_gone = self->handles[index] == MPI_REQUEST_NULL;
    if (error != MPI_SUCCESS && !is_gone && !request->is_persistent)
        return;
    request_complete(request, &self->call, status, error);
    if (is_gone)
        request_forget(request);
}

/* When one request fails in a wait for any, Open MPI frees all that have, and gives one status. */
static void retire_other_failures(struct completion *self, int reported, int error)
{
    const MPI_Status unknown = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
    for (int i = 0; i < self->call.request_count; i++)
        if (i != reported && self->handles[i] != self->call.requests[i])
            retire(self, i, &unknown, error);
}

static void retire_found(struct completion *self, int error, int found, const int *indices)
{
    struct call *call = &self->call;
    const int programs_errno = errno;
    int error_class = error;
    if (error != MPI_SUCCESS)
        PMPI_Error_class(error, &error_class);
    shim_lock();
    if (call_has(call, POLLS)) {
        fill_in(call);
        if (observer)
            observer->before(call);
    }
    for (int i = 0; i < found && i < call->request_count; i++) {
        int index = indices ? indices[i] : i;
        if (index >= 0 && index < call->request_count)
            retire(self, index, self->statuses == MPI_STATUSES_IGNORE ? NULL : &self->statuses[i],
                   error_class == MPI_ERR_IN_STATUS ? error_class : error);
    }
    if (error != MPI_SUCCESS && error_class != MPI_ERR_IN_STATUS && found == 1 && indices)
        retire_other_failures(self, *indices, error);
    if (observer)
        observer->after(call, error);
    shim_unlock();
    errno = programs_errno;
}

/* `found` requests are complete: those that `indices` lists, or else the first ones. */
static ALWAYS_INLINE int end(struct completion *self, int error, int found, const int *indices)
{
    if (!self->handles)
        return error;
    if (found != 0 || error != MPI_SUCCESS || !call_has(&self->call, POLLS)) {
        retire_found(self, error, found, indices);
    } else if (observer) {
        shim_lock();
        observer->polled(&self->call);
        shim_unlock();
    }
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
    DECLARE_COMPLETION(MPI_Wait, 0);
    status = begin(&self, 1, request, status, 1);
    return end(&self, NEXT(MPI_Wait)(request, status), 1, NULL);
}

EXPORT int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    DECLARE_COMPLETION(MPI_Test, POLLS);
    status = begin(&self, 1, request, status, 1);
    int error = NEXT(MPI_Test)(request, flag, status);
    return end(&self, error, value_of(flag) != 0, NULL);
}

EXPORT int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    DECLARE_COMPLETION(MPI_Waitall, 0);
    statuses = begin(&self, count, requests, statuses, count);
    if (self.handles && count > 1 && run_options.timeout > 0)
        watch_requests_complete(count, requests);
    return end(&self, NEXT(MPI_Waitall)(count, requests, statuses), count, NULL);
}

EXPORT int MPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status statuses[])
{
    DECLARE_COMPLETION(MPI_Testall, POLLS);
    statuses = begin(&self, count, requests, statuses, count);
    int error = NEXT(MPI_Testall)(count, requests, flag, statuses);
    return end(&self, error, error != MPI_SUCCESS || value_of(flag) ? count : 0, NULL);
}

EXPORT int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    DECLARE_COMPLETION(MPI_Waitany, WAITS_ANY);
    status = begin(&self, count, requests, status, 1);
    return end(&self, NEXT(MPI_Waitany)(count, requests, index, status), index != NULL, index);
}

EXPORT int MPI_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    DECLARE_COMPLETION(MPI_Testany, WAITS_ANY | POLLS);
    status = begin(&self, count, requests, status, 1);
    int error = NEXT(MPI_Testany)(count, requests, index, flag, status);
    return end(&self, error, index && value_of(flag), index);
}

EXPORT int MPI_Waitsome(int count, MPI_Request requests[], int *found, int indices[],
                        MPI_Status statuses[])
{
    DECLARE_COMPLETION(MPI_Waitsome, WAITS_ANY);
    statuses = begin(&self, count, requests, statuses, count);
    int error = NEXT(MPI_Waitsome)(count, requests, found, indices, statuses);
    return end(&self, error, value_of(found), indices);
}

EXPORT int MPI_Testsome(int count, MPI_Request requests[], int *found, int indices[],
                        MPI_Status statuses[])
{
    DECLARE_COMPLETION(MPI_Testsome, WAITS_ANY | POLLS);
    statuses = begin(&self, count, requests, statuses, count);
    int error = NEXT(MPI_Testsome)(count, requests, found, indices, statuses);
    return end(&self, error, value_of(found), indices);
}

EXPORT int MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    DECLARE_COMPLETION(MPI_Request_get_status, POLLS);
    status = begin(&self, 1, &request, status, 1);
    int error = NEXT(MPI_Request_get_status)(request, flag, status);
    return end(&self, error, value_of(flag) != 0, NULL);
}
