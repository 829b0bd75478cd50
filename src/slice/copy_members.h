/* Unpacking structs whose datatype omits some bytes, which must be left as they are. */
#ifndef MPISLICE_SLICE_COPY_MEMBERS_H
#define MPISLICE_SLICE_COPY_MEMBERS_H

#include "slice/copy.h"
#include "slice/members.h"

/* Both are for a layout whose `members` have been found, and do not use its datatype. */
mover unpack_members;
void unpack_first_members(const layout *l, const char *flat, size_t count);

/* Fills the first `count` elements of any layout with holes. */
bool unpack_around_holes(char *flat, const layout *to, size_t count, scratch *memory, problem *p);

#endif
