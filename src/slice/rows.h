/* Slices whose rows are listed: by runs, by a table of row pointers, or by both. */
#ifndef MPISLICE_SLICE_ROWS_H
#define MPISLICE_SLICE_ROWS_H

#include "slice/layout.h"
#include "slice/run_list.h"

ALWAYS_INLINE bool is_table(const mps_slice *s)
{
    return s->flags & MPS_ROW_TABLE;
}

static inline bool has_listed_rows(const mps_slice *s)
{
    return s->flags & (MPS_HAS_RUNS_ | MPS_ROW_TABLE);
}

static inline bool is_outside(mps_range run, ptrdiff_t rows)
{
    return (size_t)run.lo > (size_t)run.hi || (size_t)run.hi > (size_t)rows;
}

static inline bool has_readable_list(const mps_slice *s)
{
    return s->run_count <= MOST_RUNS && (s->runs || s->run_count == 0);
}

/* The number of rows that a slice selects. False if one of its runs is bad. */
bool count_rows(const mps_slice *s, size_t *rows);

/* Visits the index, in the array, of each selected row. */
typedef struct {
    const mps_range *next_run;
    mps_range left;
    ptrdiff_t origin;
} row_walk;

static inline row_walk walk_rows(const mps_slice *s)
{
    const bool has_runs = s->flags & MPS_HAS_RUNS_;
    return (row_walk){s->runs, {0, has_runs ? 0 : s->length[0]}, s->start[0]};
}

static inline ptrdiff_t next_row(row_walk *walk)
{
    while (walk->left.lo == walk->left.hi)
        walk->left = *walk->next_run++;
    return walk->origin + walk->left.lo++;
}

/* Completes a layout that holds the pattern, count and stride of one row. That pattern starts
 * `offset` bytes into each row. Refuses a bad or changed list, and a null row. */
bool lay_out_rows(const mps_slice *s, size_t offset, layout *l, scratch *memory, problem *p);

/* Whether a layout's pieces lie in its slice's own list of runs. */
static inline bool borrows_list(const layout *l)
{
    const uintptr_t distance = (uintptr_t)l->pieces - (uintptr_t)l->slice->runs;
    return l->pieces && distance / sizeof(mps_range) < l->slice->run_count;
}

/* Gives `s`, which is the layout's slice or equal to it, a copy of its list of runs. The layout's
 * pieces follow, if they were borrowed. */
bool copy_list(mps_slice *s, layout *l, scratch *memory, problem *p);

/* Restates a checked slice of runs as a table of row pointers, from which rows can be selected. */
bool make_rows_selectable(mps_slice *s, scratch *memory, problem *p);

#endif
