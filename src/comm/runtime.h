/* What the library learns of MPI on its first call, and gives back in MPI_Finalize. */
#ifndef MPISLICE_COMM_RUNTIME_H
#define MPISLICE_COMM_RUNTIME_H

#include "comm/open_mpi.h"
#include "slice/problem.h"

#include <stdatomic.h>

typedef struct {
    atomic_bool is_running;
    int largest_tag;
    /* Open MPI's ob1 copies a long message whole into a contiguous receive buffer before it
     * reports the truncation. */
    bool overruns_receives;
    /* It also cuts a rank's message to itself to fit a posted receive, and reports nothing, if the
     * message has fewer bytes than this. */
    size_t silent_cut_limit;
    /* A message that is copied only once is complete as soon as it is matched. */
    bool single_copy_is_immediate;
    /* Open MPI's own variable for how it makes that copy, which it may change; or NULL. */
    const int *single_copy_mechanism;
    /* MPICH gives every message to UCX, and all ranks are on one machine. */
    bool ucx_copies_messages;
    size_t handler_word; /* see open_mpi.h */
    /* What MPI_Isend gives for a message that has left already, or else MPI_REQUEST_NULL. */
    MPI_Request finished_send;
    bool has_wrapped_waitany; /* a profiler or `mpislice run` sees each MPI_Waitany */
} runtime_facts;

INTERNAL runtime_facts runtime;

bool start_runtime(problem *p);

/* Whether a single copy between two ranks of this job is always one system call, by the receiver.
 */
ALWAYS_INLINE bool kernel_copies_messages(void)
{
    enum { CROSS_MEMORY_ATTACH = 1 };
    return runtime.single_copy_mechanism && *runtime.single_copy_mechanism == CROSS_MEMORY_ATTACH;
}

ALWAYS_INLINE bool ucx_has_the_kernel_copy(size_t bytes)
{
    enum { EAGER_LIMIT = 8248 };
    return !IS_OPEN_MPI && bytes > EAGER_LIMIT && runtime.ucx_copies_messages;
}

ALWAYS_INLINE bool is_running(void)
{
    return LIKELY(atomic_load_explicit(&runtime.is_running, memory_order_acquire));
}

/* Refuses a call before MPI_Init or after MPI_Finalize. */
ALWAYS_INLINE bool check_running(problem *p)
{
    return is_running() || start_runtime(p);
}

ALWAYS_INLINE bool is_tag(int tag)
{
    return LIKELY((unsigned)tag <= (unsigned)runtime.largest_tag);
}

#endif
