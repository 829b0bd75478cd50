#include "log/job.h"

#include "log/format.h"
#include "log/launcher.h"
#include "log/text.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct launch launch;
static mps_job identity;
static pid_t first_pid;
static char command[1024];
static char working_folder[PATH_MAX];

static char folder[PATH_MAX];
static size_t given_part; /* where the folder starts, less the working folder that we added */
static bool is_folder_too_long;

static pthread_mutex_t refresh_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_asked_mpi, has_chosen_folder;

static void publish_launch(void)
{
    identity = (mps_job){.run = launch.run,
                         .node = launch.node,
                         .launch = launch.launch,
                         .host = launch.host,
                         .rank = launch.rank,
                         .size = launch.size};
}

static void identify(void)
{
    int saved_errno = errno;
    first_pid = getpid();
    launch_identify(&launch);
    publish_launch();
    read_command_line(first_pid, command, sizeof command);
    if (!getcwd(working_folder, sizeof working_folder))
        strcpy(working_folder, "."); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    errno = saved_errno;
}

/* At load time, because by the time of a failure the program may have changed its folder or its
 * environment, and the launcher may be gone. */
__attribute__((constructor)) static void identify_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identify);
}

/* A job's name is one folder, and not a hidden one. */
static void add_job_name(struct text *path, const char *name)
{
    for (const char *c = name; *c && c < name + NAME_MAX; c++)
        text_add_bytes(path, *c == '/' || (*c == '.' && c == name) ? "_" : c, 1);
}

static void choose_folder(void)
{
    const char *logs = getenv("MPISLICE_LOG_DIR"), *name = getenv("MPISLICE_JOB");
    if (!logs || !*logs)
        logs = LOG_DEFAULT_FOLDER;
    struct text path = text_in(folder, sizeof folder);
    if (logs[0] != '/') {
        text_add(&path, working_folder);
        text_add(&path, "/");
    }
    given_part = path.length;
    text_add(&path, logs);
    if (logs[strlen(logs) - 1] != '/')
        text_add(&path, "/");
    add_job_name(&path, name && *name ? name : launch.job);
    is_folder_too_long = path.is_cut;
}

bool mpi_is_running(void)
{
    int is_initialized = 0, is_finalized = 0;
    PMPI_Initialized(&is_initialized);
    PMPI_Finalized(&is_finalized);
    return is_initialized && !is_finalized;
}

bool job_would_outlive_exit(void)
{
    int is_initialized = 0;
    PMPI_Initialized(&is_initialized);
    return !is_initialized && launch.overlooks_early_exit && launch.size > 1;
}

/* MPI has the last word on the rank. It is asked outside the lock, which an error handler may
 * want while MPI holds a lock of its own. */
void job_refresh(void)
{
    identify_once();
    int rank = 0, size = 0;
    if (!__atomic_load_n(&has_asked_mpi, __ATOMIC_ACQUIRE) && mpi_is_running()) {
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
        PMPI_Comm_size(MPI_COMM_WORLD, &size);
    }
    pthread_mutex_lock(&refresh_lock);
    if (size > 0 && !has_asked_mpi) {
        if (size > 1 && !launch.has_launcher) {
            launch_identify_by_parent(&launch);
            choose_folder();
        }
        if (size > 1 || launch.size <= 1) { /* else the launcher is another MPI's */
            launch.rank = rank;
            launch.size = size;
        }
        publish_launch();
        __atomic_store_n(&has_asked_mpi, true, __ATOMIC_RELEASE);
    }
    if (!has_chosen_folder)
        choose_folder();
    has_chosen_folder = true;
    pthread_mutex_unlock(&refresh_lock);
}

void job_guess(void)
{
    identify_once();
    if (!has_chosen_folder)
        choose_folder();
}

const mps_job *job_identity(void)
{
    return &identity;
}

const char *job_command(void)
{
    return command;
}

const char *job_working_folder(void)
{
    return working_folder;
}

const char *job_folder_as_given(void)
{
    return folder + given_part;
}

bool job_is_forked_child(void)
{
    return getpid() != first_pid;
}

const char *job_make_folder(void)
{
    if (is_folder_too_long) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    if (mkdir(folder, 0777) == 0 || errno == EEXIST)
        return folder;
    char parent[sizeof folder];
    memcpy(parent, folder, sizeof folder);
    int first_error = 0;
    for (char *slash = parent; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(parent, 0777) != 0 && errno != EEXIST && first_error == 0)
            first_error = errno;
        *slash = '/';
    }
    if (mkdir(folder, 0777) == 0 || errno == EEXIST)
        return folder;
    if (errno == ENOENT && first_error != 0)
        errno = first_error;
    return NULL;
}

const char *mps_job_folder(void)
{
    job_refresh();
    return job_make_folder();
}

const mps_job *mps_this_job(void)
{
    job_refresh();
    return &identity;
}
