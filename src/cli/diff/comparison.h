/* Compares two recorded runs, channel by channel, as both are replayed side by side. */
#ifndef MPISLICE_CLI_DIFF_COMPARISON_H
#define MPISLICE_CLI_DIFF_COMPARISON_H

#include "cli/diff/census.h"

/* The deliveries from one line of one run that cannot be compared. */
struct omission {
    enum excuse excuse;
    enum run run;
    const struct call_site *site;
    uint64_t count;
};

struct verdict {
    uint64_t messages, collectives; /* that agree */
    uint64_t differences;
    struct difference earliest;
    struct omission **omissions;
    size_t omission_count;
    bool has_unseen_sends[RUNS];
};

/* The runs must have the same number of ranks. The verdict refers to their recordings. */
void compare_runs(const struct recording recordings[RUNS], bool ignores_contents,
                  struct verdict *verdict);
void verdict_free(struct verdict *verdict);

#endif
