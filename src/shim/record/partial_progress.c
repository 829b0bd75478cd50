#include "shim/record/partial_progress.h"

#include "shim/call.h"
#include "shim/lifecycle.h"
#include "shim/record/watchdog.h"
#include "shim/request.h"

/* A generalized request, for one, may need a wait to drive it. */
static bool are_all_known(int count, const MPI_Request *handles)
{
    bool are_known = true;
    shim_lock();
    for (int i = 0; i < count && are_known; i++)
        are_known = handles[i] == MPI_REQUEST_NULL || request_as_of(handles[i], requests_tracked);
    shim_unlock();
    return are_known;
}

static bool is_complete(MPI_Request handle, bool *has_failed)
{
    int flag = 0;
    MPI_Status status = {.MPI_ERROR = MPI_SUCCESS};
    *has_failed |= PMPI_Request_get_status(handle, &flag, &status) != MPI_SUCCESS ||
                   (flag && status.MPI_ERROR != MPI_SUCCESS);
    return flag;
}

/* It polls the first request that is pending, and only now and then counts the rest. */
void watch_requests_complete(int count, const MPI_Request *handles)
{
    const uint64_t polls_between_counts = 64 + (uint64_t)count;
    bool has_failed = !are_all_known(count, handles);
    int first = 0, most_complete = 0;
    for (uint64_t polls = 1; first < count && !has_failed; polls++) {
        if (is_complete(handles[first], &has_failed)) {
            first++;
            progress++;
        } else if (polls % polls_between_counts == 0) {
            int complete = first;
            for (int i = first + 1; i < count && !has_failed; i++)
                complete += is_complete(handles[i], &has_failed);
            if (complete > most_complete)
                progress++;
            most_complete = complete;
        }
    }
}
