/* Sets of ranks, and the ranks that have something in common. */
#ifndef MPISLICE_CLI_REPORT_RANKS_H
#define MPISLICE_CLI_REPORT_RANKS_H

#include "cli/report/report.h"

struct rank_range {
    int first, last;
};

/* All zero is empty. Free `ranges` when done. */
struct rank_set {
    struct rank_range *ranges;
    size_t count;
};

/* Ranks are added in ascending order; adding the last again does nothing. */
void rank_set_add(struct rank_set *set, int first, int last);

int64_t rank_set_size(const struct rank_set *set);

/* "rank 2" or "ranks 0-1, 3-1023", shortened if it would fill the screen. */
const char *rank_set_text(struct pool *pool, const struct rank_set *set);

/* The ranks below `size` that left no log. */
struct rank_set ranks_without_log(const struct report *report, int size);

struct stack_group {
    const struct rank_state *state; /* of its lowest rank */
    bool is_under_finding;          /* rather than where a rank happened to be */
    struct rank_set ranks;
};

/* Merges the ranks whose stacks are shown alike. Groups that are under a finding come last, and
 * otherwise the smallest first: the odd rank out is the one to look at. They are the pool's. */
struct stack_group *group_stacks(struct report *report, bool folds, size_t *count);

/* The same for the ranks of one finding, which may have reached its line by different ways. */
struct stack_group *group_stacks_of(struct pool *pool, const struct finding *finding, bool folds,
                                    size_t *count);

struct site_group {
    const struct site *site; /* the first of them */
    struct rank_set ranks;
};

/* Merges a finding's sites by line and role, in their order. The groups are the pool's. */
struct site_group *group_sites(struct pool *pool, const struct finding *finding, size_t *count);

#endif
