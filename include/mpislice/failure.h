/* What happens when a check fails: the message goes to stderr and, with a backtrace, to the
 * rank's log. Then the policy ends the job or returns an MPI error class. */
#ifndef MPISLICE_FAILURE_H
#define MPISLICE_FAILURE_H

#include <mpislice/detail/api.h>

typedef enum {
    MPS_PROCESS_POLICY, /* in a site: whatever mps_on_failure chose */
    MPS_ABORT,          /* log, then end the job */
    MPS_RETURN          /* log, then return; the peers still wait, so retry or abort */
} mps_policy;

/* The `kind` of a finding in the log and the report. */
typedef enum {
    MPS_KIND_EXTENT,
    MPS_KIND_TYPE,
    MPS_KIND_ARGUMENT,
    MPS_KIND_OVERLAP,
    MPS_KIND_LIFETIME,
    MPS_KIND_MISMATCH,
    MPS_KIND_HANG,
    MPS_KIND_ASSERT,
    MPS_KIND_SIGNAL,
    MPS_KIND_MPI
} mps_kind;

/* The line that made a call, and the policy for that call. `file` must outlive the call and
 * any request that it starts. Every mps_NAME(...) is mps_NAME_at(MPS_HERE, ...). */
typedef struct {
    const char *file;
    int line;
    mps_policy policy;
} mps_site;

MPS_INLINE mps_site mps_site_at(const char *file, int line, mps_policy policy)
{
    mps_site site = {file, line, policy};
    return site;
}

#define MPS_HERE mps_site_at(__FILE__, __LINE__, MPS_PROCESS_POLICY)

/* Sets the policy of the whole process. It starts as MPS_ABORT. */
MPS_API void mps_on_failure(mps_policy policy);

/* The message of this thread's last failure, or "". Valid until the thread's next failure. */
MPS_API const char *mps_last_error(void);

/* Private: that failure's MPI error class. */
MPS_API int mps_last_error_class_(void);

/* Logs a backtrace when the process crashes or the launcher tears it down. Handlers that the
 * program has installed still run afterwards. A stack overflow is logged only in the threads that
 * have called this, since each needs a spare stack of its own. After MPI_Init it also logs the
 * fatal MPI errors of MPI_COMM_WORLD. */
MPS_API void mps_watch_signals(void);

/* MPS_ASSERT(condition, format, ...): the program's own check. It stays on under NDEBUG, writes
 * to the same log, and aborts under either policy. */
#define MPS_ASSERT(condition, ...)                                                                 \
    ((condition) ? (void)0 : mps_assert_failed_at(MPS_HERE, #condition, __VA_ARGS__))

MPS_API __attribute__((noreturn, cold)) void
mps_assert_failed_at(mps_site site, const char *condition, const char *format, ...)
    MPS_PRINTF(3, 4);

/* For bindings: logs a failure and applies the site's policy. Returns `error_class`. */
MPS_API __attribute__((cold)) int mps_fail_at(mps_site site, mps_kind kind, int error_class,
                                              const char *format, ...) MPS_PRINTF(4, 5);

/* Ends the job as MPS_ABORT does, after a failure that is already logged. It works before
 * MPI_Init and after MPI_Finalize too. */
MPS_API __attribute__((noreturn, cold)) void mps_abort(void);

#endif
