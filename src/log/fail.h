/* The one failure path, for the rest of the library. */
#ifndef MPISLICE_LOG_FAIL_H
#define MPISLICE_LOG_FAIL_H

#include <mpislice/tool.h>

/* Logs the finding, keeps its message for mps_last_error and applies the policy. Returns
 * `error_class`. */
__attribute__((cold)) int fail_with(const mps_finding *finding, mps_policy policy, int error_class);

#endif
