/* Slices, and what is wrong with them, in words. Only a failure comes here. */
#ifndef MPISLICE_SLICE_WORDING_H
#define MPISLICE_SLICE_WORDING_H

#include "slice/problem.h"

/* "A, a double[100][50]" */
COLD void say_array(text *t, const mps_slice *s);

/* "rows [2, 4), columns [0, 3) of A, a double[100][50]" */
COLD void say_slice(text *t, const mps_slice *s);

/* "element [3][1]", for an address that the slice selects */
COLD void say_element_at(text *t, const mps_slice *s, const char *at);

/* Explains a range that does not lie in dimension `dim` of the slice. */
COLD void explain_range(problem *p, const mps_slice *s, int dim, mps_range asked);

/* Explains the flaw that selection left in the slice. */
COLD void explain_flaw(problem *p, const mps_slice *s);

/* Explains a pointer whose extents claim `bytes`, where `object` has only `room`. */
COLD void explain_claim(problem *p, const mps_slice *s, size_t bytes, size_t room,
                        const char *object);

#endif
