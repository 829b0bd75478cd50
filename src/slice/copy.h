/* Packing: moving elements between a layout and adjacent memory, in row-major order. */
#ifndef MPISLICE_SLICE_COPY_H
#define MPISLICE_SLICE_COPY_H

#include "slice/layout.h"

/* Copies whole elements, omitted members included, so the datatype describes the copy too. */
void pack(const layout *from, char *to);

/* Fills the first `count` elements, and leaves alone the members that their datatype omits. Only
 * such a datatype needs `memory`, and can fail. */
bool unpack(const char *from, const layout *to, size_t count, scratch *memory, problem *p);

/* Copies between two layouts of one element type and count that do not overlap. */
bool copy_elements(const layout *from, const layout *to, scratch *memory, problem *p);

#endif
