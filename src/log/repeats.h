/* Counts the failures of each site, so that only the first is written out. */
#ifndef MPISLICE_LOG_REPEATS_H
#define MPISLICE_LOG_REPEATS_H

#include "log/record.h"

/* Identifies a finding's kind and line or, where it names no line, its kind and callers. */
uint64_t site_of(const mps_finding *finding);

/* How many failures the site has had. Async-signal-safe. */
uint64_t failures_of(uint64_t site);

/* Counts a failure, and returns how many the site has had. Async-signal-safe. */
uint64_t count_failure(uint64_t site);

/* Whether a count is to be logged now, in case the process is killed before its total is. */
bool is_milestone(uint64_t count);

/* Logs the total of each site that has repeated. Async-signal-safe. */
void record_totals(struct record_space *space);

#endif
