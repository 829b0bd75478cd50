/* Turns the addresses in log records into stacks. Each binary is opened once, each address is
 * looked up once, and ranks with the same addresses share one stack. */
#ifndef MPISLICE_CLI_REPORT_RESOLVER_H
#define MPISLICE_CLI_REPORT_RESOLVER_H

#include "cli/report/report.h"
#include "cli/report/stack.h"

#include <jansson.h>

/* Start with all but `report` zero. */
struct resolver {
    struct report *report;
    void *binaries, *locations, *calls, *stacks;
    struct pool pool;
};

/* The stack is the report's, and so are the notes on binaries that cannot give their lines. */
const struct stack *resolve_stack(struct resolver *resolver, const json_t *record);

void resolver_free(struct resolver *resolver);

#endif
