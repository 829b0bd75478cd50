/* Logging from ordinary code, as opposed to a signal handler. */
#ifndef MPISLICE_LOG_FINDING_H
#define MPISLICE_LOG_FINDING_H

#include <mpislice/tool.h>

/* As mps_log_finding, for the failure that ends the process: written even if it is a repeat. */
void log_fatal_finding(const mps_finding *finding);

/* Waits for the record that another thread is writing, and logs the totals of repeated sites. */
void finish_log(void);

#endif
