/* Logging from ordinary code, as opposed to a signal handler. */
#ifndef MPISLICE_LOG_FINDING_H
#define MPISLICE_LOG_FINDING_H

#include <mpislice/tool.h>

/* As mps_log_finding, for the failure that ends the process: written even if it is a repeat. */
void log_fatal_finding(const mps_finding *finding);

/* Logs the totals of repeated sites, and holds the log until the process has ended. */
void finish_log(void);

#endif
