/* Which bytes of a struct its datatype sends. */
#ifndef MPISLICE_SLICE_MEMBERS_H
#define MPISLICE_SLICE_MEMBERS_H

#include "slice/element.h"

/* Members that follow each other without a hole count as one. */
typedef struct {
    size_t offset, bytes;
} member;

typedef struct member_list {
    size_t count;
    member each[];
} member_list;

/* The list lies in `memory`, and outlasts the datatype. NULL if there is a problem. */
const member_list *find_members(const element_type *e, scratch *memory, problem *p);

/* The member, if no hole lies between two; otherwise one of no bytes. */
member only_member_of(const element_type *e);

#endif
