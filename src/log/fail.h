/* The one failure path, for the rest of the library. */
#ifndef MPISLICE_LOG_FAIL_H
#define MPISLICE_LOG_FAIL_H

#include <mpislice/tool.h>

/* Logs the finding, keeps its message for mps_last_error and applies the policy. Returns
 * `error_class`. */
__attribute__((cold)) int fail_with(const mps_finding *finding, mps_policy policy, int error_class);

/* As mps_abort, with this exit status. */
__attribute__((noreturn, cold)) void end_job(int status);

/* Whether a failure is already ending this process. Async-signal-safe. */
bool is_ending_job(void);

#endif
