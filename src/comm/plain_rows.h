/* A small collective's latency counts all the work around it. So adjacent rows of built-in elements
 * go to MPI without being laid out. Nothing here refuses a call: one that is in doubt goes the long
 * way, which makes the same MPI call or says why not. */
#ifndef MPISLICE_COMM_PLAIN_ROWS_H
#define MPISLICE_COMM_PLAIN_ROWS_H

#include "comm/parts.h"
#include "slice/strip.h"

ALWAYS_INLINE bool are_plain_rows(const mps_slice *s, purpose use, strip *found)
{
    return is_strip(s, use, found) && !has_gaps(found) && LIKELY(found->count <= INT_MAX);
}

ALWAYS_INLINE purpose opposite_of(purpose use)
{
    return use == TO_READ ? TO_WRITE : TO_READ;
}

ALWAYS_INLINE bool lie_apart(const strip *a, const strip *b)
{
    return !spans_meet((uintptr_t)a->start, end_of(a), (uintptr_t)b->start, end_of(b));
}

ALWAYS_INLINE bool find_plain_wire(const mps_slice *s, purpose use, wire *w)
{
    strip found;
    if (!are_plain_rows(s, use, &found))
        return false;
    *w = wire_of_rows(s, &found);
    return true;
}

/* A part for each rank, in ascending order. */
typedef struct {
    char *start, *end; /* of the stretch that holds them all */
    char *own;         /* this rank's part, if it is not empty */
    size_t own_bytes;
    int *counts, *displacements;
    MPI_Datatype type;
} plain_parts;

ALWAYS_INLINE bool lies_outside_parts(const char *start, const char *end, const plain_parts *p)
{
    return !spans_meet((uintptr_t)start, (uintptr_t)end, (uintptr_t)p->start, (uintptr_t)p->end);
}

/* The parts, and this rank's copy of its own. */
typedef struct {
    plain_parts all;
    strip mine;
} plain_shares;

/* In these three, `use` is that of the parts, and the part `left_out` gets a count of 0. */
bool find_plain_parts(call *c, const mps_slice *slices, size_t n, purpose use, int left_out,
                      plain_parts *found);

bool find_listed_shares(call *c, const mps_slice *slices, size_t n, purpose use,
                        const mps_slice *mine, int left_out, plain_shares *found);

/* For an array that an intracommunicator's ranks divide by rows. */
bool find_plain_shares(call *c, const mps_slice *whole, purpose use, const mps_slice *mine,
                       int left_out, plain_shares *found);

int scatter_plain_shares(const call *c, const plain_shares *shares);
int gather_plain_shares(const call *c, const plain_shares *shares);
int allgather_plain_shares(const call *c, const plain_shares *shares);

#endif
