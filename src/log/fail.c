#include "log/fail.h"

#include "log/closing.h"
#include "log/finding.h"
#include "log/job.h"
#include "log/record.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* One byte more than the log keeps, so that it sees when a message was too long. */
enum { MESSAGE_BUFFER_BYTES = MAX_MESSAGE_BYTES + 2, MAX_DRAIN_MS = 200, MAX_ABORT_WAIT_S = 10 };

static _Atomic mps_policy process_policy = MPS_ABORT;
static atomic_bool is_ending;

/* A key, not thread-local storage, of which a library that is dlopened has very little. */
static pthread_key_t last_error_key;
static bool has_last_error_key;
static pthread_once_t last_error_once = PTHREAD_ONCE_INIT;

static _Thread_local int last_error_class;

static void create_last_error_key(void)
{
    has_last_error_key = pthread_key_create(&last_error_key, free) == 0;
}

static char *last_error(void)
{
    pthread_once(&last_error_once, create_last_error_key);
    return has_last_error_key ? pthread_getspecific(last_error_key) : NULL;
}

static void keep_last_error(const char *message)
{
    char *old = last_error(), *copy = strdup(message);
    bool is_kept = has_last_error_key && pthread_setspecific(last_error_key, copy) == 0;
    free(is_kept ? old : copy);
}

const char *mps_last_error(void)
{
    const char *message = last_error();
    return message ? message : "";
}

int mps_last_error_class_(void)
{
    return last_error_class;
}

void mps_on_failure(mps_policy policy)
{
    process_policy = policy == MPS_RETURN ? MPS_RETURN : MPS_ABORT;
}

/* Launchers drop what they have not yet read when a job aborts. */
static void let_launcher_read_stderr(void)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode))
        return;
    int unread;
    for (int ms = 0; ms < MAX_DRAIN_MS; ms++) {
        if (ioctl(STDERR_FILENO, FIONREAD, &unread) != 0 || unread == 0)
            return;
        poll(NULL, 0, 1);
    }
}

bool is_ending_job(void)
{
    return is_ending;
}

void end_job(int status)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    if (atomic_exchange(&is_ending, true)) {
        /* Another thread is at it, and MPI_Abort is not made to be called twice. */
        for (int second = 0; second < MAX_ABORT_WAIT_S; second++)
            sleep(1);
        _exit(status);
    }
    finish_log();
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    let_launcher_read_stderr();
    close_log();
    if (!job_is_forked_child() && mpi_is_running())
        PMPI_Abort(MPI_COMM_WORLD, status);
    if (!job_is_forked_child() && job_would_outlive_exit())
        raise(SIGKILL);
    _exit(status);
}

void mps_abort(void)
{
    end_job(EXIT_FAILURE);
}

int fail_with(const mps_finding *finding, mps_policy policy, int error_class)
{
    if ((policy == MPS_PROCESS_POLICY ? process_policy : policy) != MPS_RETURN) {
        log_fatal_finding(finding);
        mps_abort();
    }
    mps_log_finding(finding);
    keep_last_error(finding->message);
    return last_error_class = error_class;
}

int mps_fail_at(mps_site site, mps_kind kind, int error_class, const char *format, ...)
{
    char message[MESSAGE_BUFFER_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    mps_finding finding = {.kind = kind, .message = message, .file = site.file, .line = site.line};
    return fail_with(&finding, site.policy, error_class);
}

void mps_assert_failed_at(mps_site site, const char *condition, const char *format, ...)
{
    char message[MESSAGE_BUFFER_BYTES];
    int length = snprintf(message, sizeof message, "assertion `%.1000s` failed: ", condition);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    log_fatal_finding(&(mps_finding){
        .kind = MPS_KIND_ASSERT, .message = message, .file = site.file, .line = site.line});
    mps_abort();
}
