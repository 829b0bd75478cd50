/* Whether slices share elements. It is judged by element, so interleaved columns do not. */
#ifndef MPISLICE_SLICE_OVERLAP_H
#define MPISLICE_SLICE_OVERLAP_H

#include "slice/layout.h"

/* One of the slices that a call uses. */
typedef struct {
    const layout *layout;
    bool is_written;
    const char *argument; /* its name in the call, as in "parts" */
    ptrdiff_t index;      /* in that argument, or -1 */
} buffer_use;

typedef struct {
    const buffer_use *first, *second; /* both NULL if there is no conflict */
    const char *at;                   /* a byte that they share */
} conflict;

/* "parts[1] (rows [3, 7) of A, a double[10][4])" */
COLD void say_use(text *t, const buffer_use *use);

/* Looks for a written element that is also used a second time. For S stretches of adjacent bytes
 * it takes O(S log S) at worst. False only if memory runs out. */
bool find_conflict(const buffer_use *uses, size_t n, conflict *found, scratch *memory, problem *p);

/* Refuses a conflict, naming both sides. */
bool check_no_conflict(const buffer_use *uses, size_t n, scratch *memory, problem *p);

/* Refuses a layout to be written that holds an element twice. */
bool check_no_repeats(const layout *l, scratch *memory, problem *p);

/* Whether `part` holds the elements of `whole` from its element `first` on, in the same order. */
bool is_part_of(const layout *part, const layout *whole, size_t first);

/* Whether two layouts hold the same elements in the same order; two empty ones do not. */
bool same_elements(const layout *a, const layout *b);

static inline bool spans_meet(uintptr_t a, uintptr_t a_end, uintptr_t b, uintptr_t b_end)
{
    return a < b_end && b < a_end;
}

static inline bool hulls_meet(const layout *a, const layout *b)
{
    return spans_meet(a->lowest, a->end, b->lowest, b->end);
}

#endif
