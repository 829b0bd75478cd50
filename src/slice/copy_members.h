/* Unpacking structs whose datatype omits some bytes, which must be left as they are. */
#ifndef MPISLICE_SLICE_COPY_MEMBERS_H
#define MPISLICE_SLICE_COPY_MEMBERS_H

#include "slice/copy.h"

/* For elements that are only padded. */
mover unpack_padded;

/* Fills the first `count` elements. */
bool unpack_members(const char *from, const layout *to, size_t count, scratch *memory, problem *p);

#endif
