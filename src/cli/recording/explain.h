/* What `mpislice report` learns from a job's recordings. */
#ifndef MPISLICE_CLI_RECORDING_EXPLAIN_H
#define MPISLICE_CLI_RECORDING_EXPLAIN_H

#include "cli/logs/job.h"
#include "cli/report/report.h"

/* Adds findings and notes to a report that has its logs. Recordings that are missing or cannot be
 * read become problems of the job. It does nothing for a job that was not recorded. */
void explain_recordings(struct report *report, struct job *job);

#endif
