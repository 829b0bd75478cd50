/* A slice for each rank, turned into the counts and displacements of a `v` collective. */
#ifndef MPISLICE_COMM_PARTS_H
#define MPISLICE_COMM_PARTS_H

#include "comm/collective.h"

enum { NO_PART = -1 };

typedef struct {
    /* Set by check_parts. */
    const char *argument;
    purpose use;
    int n;
    layout *layouts;
    element_type element;
    const layout *whole;               /* NULL, unless a caller cut the parts from it and sets it */
    const struct member_list *members; /* NULL, unless a kept plan has found the element's */

    /* Choices for arrange_parts; check_parts sets the defaults. */
    int left_out; /* a part that the rank copies itself, or NO_PART */
    bool must_stage;
    bool may_choose_datatype; /* ranks need not agree on it, as they must in an allgather */
    bool are_known_to_repeat;
    call_mode mode;

    /* Set by arrange_parts. */
    int *counts, *displacements; /* in room that check_parts has taken */
    size_t staged_units;
    int lowest_part;      /* if they are not staged; NO_PART if all are empty */
    size_t unit_elements; /* the room that a unit takes in a staging buffer */
    const layout *each;   /* if every part is one unit: where it lies, or staged with a gap */
    bool is_staged;

    /* Set by load_parts. */
    MPI_Datatype unit;
    char *buffer;
} parts;

/* Refuses a list of the wrong length, a bad part, and parts of different element types. */
bool check_parts(call *c, parts *p, const char *argument, const mps_slice *slices, size_t n,
                 purpose use);

static inline buffer_use use_of_part(const parts *p, int index)
{
    return (buffer_use){&p->layouts[index], p->use == TO_WRITE, p->argument, index};
}

/* Refuses a conflict among the parts, and between them and `other`, which may be NULL. */
bool check_parts_apart(call *c, const parts *p, const buffer_use *other);

/* The index of the part that this rank need not hand to MPI: its own. */
ALWAYS_INLINE int own_part_to_leave_out(const call *c)
{
    return c->comm->is_inter || attached_tool.reads_data ? NO_PART : c->comm->rank;
}

/* The route, counts and displacements. They hold while the parts keep their distances. */
bool arrange_parts(call *c, parts *p);

/* The datatype and buffer of arranged parts, which are packed if they are staged and to be read. */
bool load_parts(call *c, parts *p);

static inline bool plan_parts(call *c, parts *p)
{
    return arrange_parts(c, p) && load_parts(c, p);
}

/* For a call in place: puts a part's elements where MPI expects them. */
void stage_part(const parts *p, int index);

/* After the call: brings staged parts home, except the one at `skipped`. */
bool deliver_parts(call *c, const parts *p, int skipped);

#endif
