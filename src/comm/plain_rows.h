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

ALWAYS_INLINE bool lie_apart(const strip *a, const strip *b)
{
    const uintptr_t x = (uintptr_t)a->start, y = (uintptr_t)b->start;
    return !spans_meet(x, x + a->bytes, y, y + b->bytes);
}

ALWAYS_INLINE bool find_plain_wire(const mps_slice *s, purpose use, wire *w)
{
    strip found;
    if (!are_plain_rows(s, use, &found))
        return false;
    *w = wire_of_rows(s, &found);
    return true;
}

/* An array that the ranks divide by rows, and this rank's copy of its share. */
typedef struct {
    char *whole, *own_share;
    int *counts, *displacements;
    MPI_Datatype type;
    strip mine;
} plain_shares;

/* On an intracommunicator. `use` is that of the whole; the part `left_out` gets a count of 0. */
bool find_plain_shares(call *c, const mps_slice *whole, purpose use, const mps_slice *mine,
                       int left_out, plain_shares *found);

int scatter_plain_shares(const call *c, const plain_shares *shares);
int gather_plain_shares(const call *c, const plain_shares *shares);
int allgather_plain_shares(const call *c, const plain_shares *shares);

#endif
