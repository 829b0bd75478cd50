/* Whether a caller's list of runs, or table of rows, is one that was checked before. The answer is
 * exact. A long list competes with its data for the cache, so the known one is read in a form that
 * takes 4 bytes for each entry. */
#ifndef MPISLICE_SLICE_SAME_LIST_H
#define MPISLICE_SLICE_SAME_LIST_H

#include "slice/scratch.h"

#include <mpislice/slice.h>

typedef struct abridged_runs abridged_runs;

/* NULL if the list is short, a run's start and length need over 32 bits, or there is no memory. */
const abridged_runs *abridge_runs(const mps_range *runs, size_t n, scratch *memory, problem *p);

/* `abridged` is that of the known list, or NULL. */
bool same_runs(const mps_range *runs, const mps_range *known, size_t n,
               const abridged_runs *abridged);

/* Row i is `origin` + offsets[i] if there are offsets, or else rows[i]. None is null. Offsets need
 * HAS_WIDE. It is a table's row numbers[i] if there are numbers, or else its row i. */
typedef struct {
    uintptr_t origin;
    const uint32_t *offsets;
    char *const *rows;
    const uint32_t *numbers;
} known_rows;

/* It leaves unread the pages after one that differs, as the checker does those after a null row. */
bool same_rows(char *const *rows, const known_rows *known, size_t n);

#endif
