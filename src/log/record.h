/* The one log writer. Everything here is async-signal-safe, after a job_refresh. */
#ifndef MPISLICE_LOG_RECORD_H
#define MPISLICE_LOG_RECORD_H

#include "log/backtrace.h"
#include "log/format.h"
#include "log/modules.h"

#include <mpislice/tool.h>

/* A longer message is cut, and ends with "...". */
enum { MAX_MESSAGE_BYTES = 8192 };

/* The memory for one record at a time: too much for a stack, and the heap may be corrupt. */
struct record_space {
    struct backtrace trace;
    struct module_map modules;
    char line[LOG_MAX_LINE_BYTES];
};

struct occurrence {
    const mps_finding *finding;
    uint64_t site;     /* ties later records to this one */
    int64_t clock_ns;  /* from monotonic_ns, when the failure was noticed */
    bool ends_process; /* so this stack is the rank's last */
};

int64_t monotonic_ns(void);

/* These two take their stack from space->trace. A finding goes to stderr as well. */
void record_finding(struct record_space *space, const struct occurrence *occurrence);
void record_stop(struct record_space *space, const char *signal, bool ends_process);

void record_start(struct record_space *space);
void record_repeats(struct record_space *space, uint64_t site, uint64_t count, bool is_total);
void record_recovery(struct record_space *space, uint64_t site);

#endif
