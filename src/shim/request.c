#include "shim/request.h"

#include "shim/blind_spots.h"
#include "shim/check/check.h"
#include "shim/describe.h"
#include "shim/lifecycle.h"
#include "shim/map.h"
#include "shim/memory.h"
#include "shim/observer.h"

#include <string.h>

enum { MOST_SPARES = 64 };

static struct map requests;
static struct request *oldest, *newest;
uint64_t requests_tracked;
static struct request *spares[MOST_SPARES];
static size_t spare_count;

struct request *request_oldest(void)
{
    return oldest;
}

struct request *request_as_of(MPI_Request handle, uint64_t clock)
{
    struct request *request = map_get(&requests, (uintptr_t)handle);
    while (request && request->sequence >= clock)
        request = request->shadowed;
    return request;
}

struct call *request_find(MPI_Request handle)
{
    struct request *request = request_as_of(handle, requests_tracked);
    return request && request->is_active ? &request->call : NULL;
}

static int copy_status(void *saved, MPI_Status *status)
{
    *status = *(MPI_Status *)saved;
    return MPI_SUCCESS;
}

static int free_status(void *saved)
{
    free(saved);
    return MPI_SUCCESS;
}

static int ignore_cancel(void *saved, int is_complete)
{
    (void)saved, (void)is_complete;
    return MPI_SUCCESS;
}

/* MPI hands out one shared handle for all operations that finish at once, which would hide which
 * of them a wait completes. A finished generalized request behaves the same, and is unique. */
static bool replace_if_complete(MPI_Request *handle)
{
    int is_complete = 0;
    MPI_Status status = {0};
    PMPI_Request_get_status(*handle, &is_complete, &status);
    if (!is_complete || status.MPI_ERROR != MPI_SUCCESS)
        return false;
    MPI_Status *saved = allocate(1, sizeof *saved);
    *saved = status;
    PMPI_Wait(handle, MPI_STATUS_IGNORE);
    PMPI_Grequest_start(copy_status, free_status, ignore_cancel, saved, handle);
    PMPI_Grequest_complete(*handle);
    return true;
}

static bool may_share_handle(const struct call *call)
{
    /* A receive from a real peer has a status of its own, and so a handle of its own. */
    return !call_has(call, PERSISTENT) &&
           (call->kind->operation != OP_RECV || call->source == MPI_PROC_NULL);
}

/* The request that still has a new request's handle, if it must stay until it is retired. */
static struct request *settle_clash(struct call *call)
{
    struct request *holder = map_get(&requests, (uintptr_t)*call->request);
    if (holder && may_share_handle(call) && replace_if_complete(call->request))
        holder = map_get(&requests, (uintptr_t)*call->request);
    if (!holder || (process.is_threaded && !may_miss(BLIND_TO_REQUESTS)))
        return holder;
    request_forget(holder);
    return map_get(&requests, (uintptr_t)*call->request);
}

void request_track(struct call *call)
{
    if (*call->request == MPI_REQUEST_NULL)
        return;
    call_site(call);
    struct request *shadowed = settle_clash(call);
    struct request *request = spare_count ? spares[--spare_count] : allocate(1, sizeof *request);
    request->handle = *call->request;
    request->sequence = requests_tracked++;
    request->is_persistent = call_has(call, PERSISTENT);
    request->is_active = !request->is_persistent;
    request->is_cancelled = false;
    request->shadowed = shadowed;
    request->older = newest;
    request->newer = NULL;
    *(newest ? &newest->newer : &oldest) = request;
    newest = request;
    map_put(&requests, (uintptr_t)request->handle, request);

    description_move(&request->call, call);
    if (call->made)
        communicator_retain(call->made);
    if (request->is_active)
        claims_take(&request->claims, &request->call);
}

/* The row that a persistent request's call has once it is started. */
static const struct call_kind *started_kind(const struct call_kind *kind)
{
    static struct map started;
    if (kind->traits & NONBLOCKING)
        return kind;
    struct call_kind *copy = map_get(&started, (uintptr_t)kind);
    if (!copy) {
        copy = allocate(1, sizeof *copy);
        *copy = (struct call_kind){kind->name, kind->operation, kind->traits | NONBLOCKING};
        map_put(&started, (uintptr_t)kind, copy);
    }
    return copy;
}

void request_restarting(struct request *request, struct call *start)
{
    struct call *call = &request->call;
    call->kind = started_kind(call->kind);
    call->site = call_site(start);
    call->caller = start->caller;
    call->stack_pointer = start->stack_pointer;
    memset(call->notes, 0, sizeof call->notes);
    check_buffers(call);
    check_overlap(call);
    claims_take(&request->claims, call);
    request->is_active = true;
    request->is_cancelled = false;
    if (observer)
        observer->before(call);
}

void request_restarted(struct request *request, int error)
{
    if (observer)
        observer->after(&request->call, error);
    if (error != MPI_SUCCESS) {
        claims_drop(&request->claims);
        request->is_active = false;
    }
}

void request_complete(struct request *request, struct call *by, const MPI_Status *status, int error)
{
    if (!request->is_active)
        return;
    claims_verify(&request->claims, by);
    claims_drop(&request->claims);
    if (request->call.made)
        communicator_ready(request->call.made);
    if (observer)
        observer->completed(&request->call, status, error);
    request->is_active = false;
}

static void remove_handle(const struct request *request)
{
    uintptr_t key = (uintptr_t)request->handle;
    struct request *holder = map_get(&requests, key);
    if (holder != request) {
        while (holder->shadowed != request)
            holder = holder->shadowed;
        holder->shadowed = request->shadowed;
    } else if (request->shadowed) {
        map_put(&requests, key, request->shadowed);
    } else {
        map_remove(&requests, key);
    }
}

void request_rename(struct request *request, MPI_Request handle)
{
    remove_handle(request);
    request->handle = handle;
    request->shadowed = map_get(&requests, (uintptr_t)handle);
    map_put(&requests, (uintptr_t)handle, request);
}

void request_forget(struct request *request)
{
    if (request->is_active) {
        claims_drop(&request->claims);
        if (observer)
            observer->completed(&request->call, NULL, MPI_SUCCESS);
    }
    remove_handle(request);
    *(request->older ? &request->older->newer : &oldest) = request->newer;
    *(request->newer ? &request->newer->older : &newest) = request->older;
    if (request->call.made)
        communicator_release(request->call.made);
    description_release(&request->call);
    if (spare_count < MOST_SPARES)
        spares[spare_count++] = request;
    else
        free(request);
}
