/* An all-to-all that fills the ghosts of a mesh comes again and again with the same lists. Checking
 * them, and searching them for an overlap, would take several times as long as moving their data.
 * So such a call gets one kept plan for all its parts. */
#ifndef MPISLICE_COMM_KEPT_PARTS_H
#define MPISLICE_COMM_KEPT_PARTS_H

#include "comm/parts.h"
#include "comm/request_table.h"

typedef struct all_parts {
    parts sent, received;
    bool is_arranged;        /* they were found apart, and have kept their distances since */
    struct kept_part **kept; /* for each of both, or NULL for one that is empty */
} all_parts;

static inline bool check_all_parts(call *c, all_parts *all, const mps_slice *out,
                                   const mps_slice *in, size_t n)
{
    all->is_arranged = false;
    return check_parts(c, &all->sent, "out", out, n, TO_READ) &&
           check_parts(c, &all->received, "in", in, n, TO_WRITE);
}

/* A slot to be returned, whose `kept.parts` are as check_all_parts would leave them. NULL refuses
 * nothing: the caller must then check the lists itself. */
pending *plan_for_all_parts(call *c, const mps_slice *out, const mps_slice *in, size_t n);

#endif
