/* Runs of random lengths defeat the branch predictor. So a list that is used again is sorted, a
 * batch at a time, into groups whose runs are all copied by the same instructions. */
#ifndef MPISLICE_SLICE_SORTED_RUNS_H
#define MPISLICE_SLICE_SORTED_RUNS_H

#include "slice/copy.h"
#include "slice/scratch.h"

bool is_worth_sorting(const layout *l);

/* For such a layout: sets its `sorted`, unless a run is too long or there is no memory. */
void sort_runs(layout *l, scratch *memory, problem *p);

mover *mover_of_sorted_runs(const layout *l, direction way);

#endif
