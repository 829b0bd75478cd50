#include "shim/lifecycle.h"

#include "shim/binaries.h"
#include "shim/check/check.h"
#include "shim/environment.h"
#include "shim/intercept.h"
#include "shim/observer.h"
#include "shim/options.h"
#include "shim/record/recorder.h"
#include "shim/signal_handlers.h"

#include <mpislice/tool.h>
#include <string.h>

struct process process = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static bool has_started;
static struct call *finalizing;

static void stop_in_child(void)
{
    process.is_running = process.is_threaded = false;
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first. Libraries complete
 * their requests there, so only this one, the oldest, can tell which never were. */
static int on_finalize(MPI_Comm self, int key, void *value, void *unused)
{
    (void)self, (void)key, (void)value, (void)unused;
    shim_lock();
    if (finalizing) {
        check_all_completed();
        if (observer)
            observer->before(finalizing);
    } else {
        process.is_running = false;
    }
    shim_unlock();
    return MPI_SUCCESS;
}

static void start(void)
{
    int level, key, has_bound, *largest_tag;
    has_started = true;
    PMPI_Query_thread(&level);
    process.is_threaded = level == MPI_THREAD_MULTIPLE;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest_tag, &has_bound);
    process.largest_tag = has_bound ? *largest_tag : INT32_MAX;

    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
    pthread_atfork(NULL, NULL, stop_in_child);
    mps_log_mpi_errors(MPI_COMM_WORLD);
    mps_log_mpi_errors(MPI_COMM_SELF);
    watch_signals_unseen();
    observer = recorder_start();
    __atomic_store_n(&process.is_running, true, __ATOMIC_RELEASE);
}

/* After read_options, and before the program has threads. */
__attribute__((constructor(200))) static void attach(void)
{
    for (const struct binary *binary = binaries(); binary; binary = binary->next) {
        if (strncmp(basename(binary->path), "libmpislice.so", strlen("libmpislice.so")) == 0) {
            process.library_start = binary->start;
            process.library_size = binary->end - binary->start;
        }
    }
    mps_attach_tool(&(mps_tool){.overruns = claim_overruns, .reads_data = run_options.record});
}

bool start_late(void)
{
    static pthread_mutex_t starting = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    int is_initialized = 0, is_finalized = 0;
    PMPI_Initialized(&is_initialized);
    PMPI_Finalized(&is_finalized);
    if (!is_initialized || is_finalized)
        return false;
    pthread_mutex_lock(&starting);
    if (!has_started)
        start();
    pthread_mutex_unlock(&starting);
    return process.is_running;
}

static void before_init(void)
{
    refuse_foreign_mpi();
    restore_environment();
    mps_unwatch_early_crashes(0);
}

static int after_init(int error)
{
    start_late();
    return error;
}

EXPORT int MPI_Init(int *argc, char ***argv)
{
    before_init();
    return after_init(NEXT(MPI_Init)(argc, argv));
}

EXPORT int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    before_init();
    return after_init(NEXT(MPI_Init_thread)(argc, argv, required, provided));
}

EXPORT int MPI_Finalize(void)
{
    DECLARE_CALL(MPI_Finalize, OP_FINALIZE, 0);
    if (!is_running())
        return NEXT(MPI_Finalize)();
    enum handle_state state;
    shim_lock();
    call.comm = communicator_find(MPI_COMM_WORLD, &state);
    call_site(&call);
    finalizing = &call;
    shim_unlock();

    int error = NEXT(MPI_Finalize)();
    shim_lock();
    finalizing = NULL;
    process.is_running = false;
    if (observer)
        observer->after(&call, error);
    shim_unlock();
    return error;
}
