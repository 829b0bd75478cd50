#include "comm/runtime.h"

#include "comm/communicator.h"
#include "comm/guard.h"
#include "comm/request_table.h"
#include "comm/small_fence.h"
#include "comm/type_cache.h"
#include "slice/lock.h"
#include "slice/processor.h"

#include <stdlib.h>
#include <string.h>

runtime_facts runtime;

/* As the launcher tells it. Asking MPI would take a collective call. */
static bool is_on_one_machine(void)
{
    const char *all = getenv(IS_OPEN_MPI ? "OMPI_COMM_WORLD_SIZE" : "PMI_SIZE");
    const char *here = getenv(IS_OPEN_MPI ? "OMPI_COMM_WORLD_LOCAL_SIZE" : "MPI_LOCALNRANKS");
    return all && here && strcmp(all, here) == 0;
}

/* Built for UCX alone, MPICH 4.0 leaves out its own shared memory, unless it is asked for. */
static bool shares_memory_through_ucx(void)
{
#if MPICH_NUMVERSION / 100000 == 400
    char build[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    return PMPI_Get_library_version(build, &length) == MPI_SUCCESS && strstr(build, "ch4:ucx\n") &&
           !strstr(build, "shmmods");
#else
    return false;
#endif
}

/* Open MPI recovers from a failed copy only if the receiver made it, and in one piece. */
static bool fetches_messages_whole(void)
{
    enum { MAY_GET = 4 };
    const unsigned *flags = find_setting("btl_vader_flags");
    const size_t *limit = find_setting("btl_vader_get_limit");
    return flags && (*flags & MAY_GET) && limit && *limit == SIZE_MAX;
}

/* Without volatile, the compiler may take two functions' addresses to differ. */
static bool are_one_function(void (*const volatile a)(void), void (*b)(void))
{
    return a == b;
}

#define IS_WRAPPED(name) (!are_one_function((void (*)(void))(name), (void (*)(void))P##name))

/* One handle for two requests is no request at all, and waiting for it frees nothing. A profiler
 * may still pair each wait with its send, so then none is left out. */
static MPI_Request find_finished_send(void)
{
    MPI_Request sends[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    for (int i = 0; i < 2 && !IS_WRAPPED(MPI_Wait); i++)
        PMPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &sends[i]);
    MPI_Request shared = sends[0] == sends[1] ? sends[0] : MPI_REQUEST_NULL;
    PMPI_Waitall(2, sends, statuses);
    return shared;
}

static int release_everything(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    atomic_store(&runtime.is_running, false);
    forget_communicators();
    if (close_request_table())
        unmap_small_fences();
    free_small_guards();
    type_cache_clear();
    scratch_pool_clear();
    return MPI_SUCCESS;
}

static void learn_facts(void)
{
    int level, key, found;
    int *largest_tag;
    /* MPI reports an error that has no valid communicator on the world. */
    mps_log_mpi_errors(MPI_COMM_WORLD);
    MPI_Query_thread(&level);
    if (level != MPI_THREAD_MULTIPLE)
        calls_are_concurrent = false;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&largest_tag, &found);
    runtime.largest_tag = found ? *largest_tag : 32767;
    /* UCX truncates properly, and on RDMA networks the guard would cost it a copy. */
    runtime.overruns_receives = IS_OPEN_MPI && !runs_on("ucx");
    const size_t *self_limit = find_setting("btl_self_eager_limit");
    runtime.silent_cut_limit = runtime.overruns_receives && self_limit ? *self_limit : 0;
    runtime.single_copy_is_immediate = runs_on("ob1") && is_on_one_machine();
    if (IS_OPEN_MPI_4_1 && runtime.single_copy_is_immediate && fetches_messages_whole())
        runtime.single_copy_mechanism = find_setting("btl_vader_single_copy_mechanism");
    runtime.ucx_copies_messages = shares_memory_through_ucx() && is_on_one_machine();
    runtime.handler_word = find_handler_word();
    runtime.finished_send = find_finished_send();
    runtime.has_wrapped_waitany = IS_WRAPPED(MPI_Waitany);
    choose_tuning();
    map_small_fences();

    /* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while MPI still works. */
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release_everything, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
    atomic_store(&runtime.is_running, true);
}

/* The program's own finalizers may call the library after release_everything. They come through
 * here each time, until MPI says that it is finalized. */
bool start_runtime(problem *p)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int is_initialized, is_finalized;
    MPI_Initialized(&is_initialized);
    MPI_Finalized(&is_finalized);
    if (is_finalized || !is_initialized)
        return REFUSE(p, MPS_KIND_LIFETIME, MPI_ERR_OTHER, "called %s",
                      is_finalized ? "after MPI_Finalize" : "before MPI_Init");
    pthread_once(&once, learn_facts);
    return true;
}
