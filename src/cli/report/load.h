/* Fills a report from a job's logs. */
#ifndef MPISLICE_CLI_REPORT_LOAD_H
#define MPISLICE_CLI_REPORT_LOAD_H

#include "cli/logs/job.h"
#include "cli/report/report.h"

void load_logs(struct report *report, const struct job *job);

/* If a signal ended ranks and no error explains it, makes that an error. */
void report_unexplained_stop(struct report *report);

#endif
