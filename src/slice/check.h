/* The one slice checker. Every call describes its memory through it. */
#ifndef MPISLICE_SLICE_CHECK_H
#define MPISLICE_SLICE_CHECK_H

#include "slice/layout.h"

typedef enum { TO_READ, TO_WRITE } purpose;

/* Refuses a bad slice, or reduces it to a layout. The layout points to the slice, and may point
 * into `memory` or to the slice's list of runs. */
bool check_slice(const mps_slice *s, purpose use, layout *l, scratch *memory, problem *p);

/* What TO_WRITE adds to TO_READ: refuses const elements, and elements that repeat. */
bool check_writable(const layout *l, scratch *memory, problem *p);

#endif
