#include "log/finding.h"

#include "log/closing.h"
#include "log/job.h"
#include "log/record.h"
#include "log/repeats.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static pthread_mutex_t space_lock = PTHREAD_MUTEX_INITIALIZER;
static struct record_space space;

struct interruptions {
    sigset_t mask;
    int cancel_state, error;
};

/* A rank that is torn down or cancelled half-way through a record would lose the cause. */
static struct interruptions begin_writing(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    struct interruptions before = {.error = errno};
    sigset_t held;
    sigfillset(&held);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&held, faults[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before.mask);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.cancel_state);
    pthread_mutex_lock(&space_lock);
    return before;
}

/* A file size limit or a closed stderr must not kill the program on our account. */
static void drop_signals_of_failed_writes(const sigset_t *program_mask)
{
    sigset_t ours;
    sigemptyset(&ours);
    if (!sigismember(program_mask, SIGXFSZ))
        sigaddset(&ours, SIGXFSZ);
    if (!sigismember(program_mask, SIGPIPE))
        sigaddset(&ours, SIGPIPE);
    while (sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0)
        continue;
}

static void end_writing(const struct interruptions *before)
{
    pthread_mutex_unlock(&space_lock);
    drop_signals_of_failed_writes(&before->mask);
    pthread_setcancelstate(before->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &before->mask, NULL);
    errno = before->error;
}

static void log_finding(const mps_finding *finding, bool ends_process)
{
    struct occurrence occurrence = {finding, site_of(finding), monotonic_ns(), ends_process};
    bool is_new = ends_process || failures_of(occurrence.site) == 0;
    uint64_t count = is_new ? 0 : count_failure(occurrence.site);
    if (!is_new && !is_milestone(count))
        return;
    job_refresh();
    struct interruptions before = begin_writing();
    if (is_new) {
        /* Counted only once it is on disk: until then, other threads wait here and don't return. */
        if (ends_process || failures_of(occurrence.site) == 0) {
            backtrace_capture(&space.trace, NULL);
            record_finding(&space, &occurrence);
        }
        count = count_failure(occurrence.site);
    }
    if (is_milestone(count))
        record_repeats(&space, occurrence.site, count, false);
    end_writing(&before);
}

void mps_log_finding(const mps_finding *finding)
{
    log_finding(finding, false);
}

void log_fatal_finding(const mps_finding *finding)
{
    log_finding(finding, true);
}

void mps_log_start(void)
{
    job_refresh();
    struct interruptions before = begin_writing();
    record_start(&space);
    end_writing(&before);
}

void finish_log(void)
{
    if (job_is_forked_child())
        return; /* the counts are its parent's, and so may the lock be */
    struct interruptions before = begin_writing();
    record_totals(&space);
    end_writing(&before);
}

static void close_log_on_exit(int status, void *unused)
{
    (void)status, (void)unused;
    close_log();
}

/* A handler registered this late runs after all destructors, whose threads may still log. */
__attribute__((destructor)) static void finish_log_on_exit(void)
{
    finish_log();
    on_exit(close_log_on_exit, NULL);
}
