/* Reading a caller's list of runs. A short run costs little more to copy than to read, so these
 * passes take two runs at a time in one vector register. */
#ifndef MPISLICE_SLICE_RUN_LIST_H
#define MPISLICE_SLICE_RUN_LIST_H

#include <mpislice/slice.h>

#include <limits.h>

/* A longer list is a negative length gone unsigned; it is refused unread. */
#define MOST_RUNS ((size_t)INT_MAX)

typedef struct {
    uint64_t fingerprint;
    bool is_sorted; /* 0 <= lo <= hi <= the next lo, all along the list, and hi <= the limit */
    size_t rows;    /* if it is sorted */
} run_survey;

run_survey survey_runs(const mps_range *runs, size_t n, ptrdiff_t limit);

/* A list's steps from bound to bound, in a quarter of its size. */
typedef uint32_t abridged_run;

/* Fills room for `n`. False if a step is too long, or goes backwards. */
bool abridge_runs(const mps_range *runs, size_t n, abridged_run *abridged);

/* Whether a list equals a known one. `abridged` is NULL, or spares reading most of that one. */
bool same_runs(const mps_range *runs, const mps_range *known, size_t n,
               const abridged_run *abridged);

#endif
