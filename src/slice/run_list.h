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
    size_t rows;    /* if it is sorted, or has a hull */
} run_survey;

run_survey survey_runs(const mps_range *runs, size_t n, ptrdiff_t limit);

/* From the least bound to the greatest, if 0 <= lo < hi <= the limit in every run. An empty result
 * proves nothing. */
mps_range hull_of_runs(const mps_range *runs, size_t n, ptrdiff_t limit);

#endif
