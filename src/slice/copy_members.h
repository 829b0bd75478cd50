/* Unpacking structs whose datatype omits some bytes, which must be left as they are. */
#ifndef MPISLICE_SLICE_COPY_MEMBERS_H
#define MPISLICE_SLICE_COPY_MEMBERS_H

#include "slice/copy.h"

/* These two are for elements that are only padded, and do not use their datatype. The second also
 * takes elements without any member. */
mover unpack_padded;
void unpack_first_padded(const layout *l, char *flat, size_t count);

/* Fills the first `count` elements. */
bool unpack_members(const char *from, const layout *to, size_t count, scratch *memory, problem *p);

#endif
