/* Explains a run that timed out, was killed, or is stuck right now. */
#ifndef MPISLICE_CLI_RECORDING_HANGS_H
#define MPISLICE_CLI_RECORDING_HANGS_H

#include "cli/recording/replay.h"
#include "cli/report/report.h"

/* Adds a finding that says who waits for whom, if any rank waits. `occasion` is a line that says
 * how the job ended. Returns whether it did. */
bool explain_hang(struct report *report, const struct replay *replay, const char *occasion);

#endif
