/* MPICH has no option to yield while it waits, so with more ranks than cores each message costs a
 * time slice. Preloaded, this yields now and then from its polling of UCX. */
#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>

enum { IDLE_POLLS_PER_YIELD = 16 };

typedef unsigned progress_function(void *worker);

unsigned ucp_worker_progress(void *worker)
{
    static _Atomic(progress_function *) next;
    static _Thread_local unsigned idle_polls;
    if (!next)
        next = __extension__(progress_function *) dlsym(RTLD_NEXT, __func__);
    const unsigned events = next(worker);
    if (events == 0 && ++idle_polls % IDLE_POLLS_PER_YIELD == 0)
        sched_yield();
    return events;
}
