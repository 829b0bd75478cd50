/* The one place that chooses how a slice with gaps travels: packed, or as a datatype. Either way
 * the message is the same. docs/routes.md explains the rule. */
#ifndef MPISLICE_COMM_ROUTE_H
#define MPISLICE_COMM_ROUTE_H

#include "comm/call.h"
#include "comm/exchanges.h"
#include "comm/tuning.h"

enum { SMALL_ORDER = 12, SMALL_BYTES = 1 << SMALL_ORDER, MOST_STAGED_BYTES = 16 << 20 };

/* What Open MPI 4 sends at once, beside its header. A longer message needs a gap at one end, or the
 * kernel copies it. */
enum { MOST_EAGER_BYTES = SMALL_BYTES - 56 };

/* The part of the choice that holds for as long as a slice's shape does. */
typedef struct {
    bool is_made;
    uint8_t exchanges; /* for which it was made */
    bool packs;
    bool has_buffer;   /* so packing takes nothing from the pool */
    bool has_datatype; /* so it need not be worth building */
    bool is_own;       /* as is_own_message says */
} ruling;

/* Whether this side of a point-to-point call has the rank itself as its peer, under Open MPI's ob1.
 * Nothing is then gained by two ranks copying at once, nor by sparing the kernel's copy. */
ALWAYS_INLINE bool is_own_message(const call *c, purpose use)
{
    const call_header *h = &c->header;
    return (h->has & (use == TO_READ ? HAS_DEST : HAS_SOURCE)) &&
           UNLIKELY((use == TO_READ ? h->dest : h->source).rank == c->comm->rank) &&
           !c->comm->is_inter && runtime.overruns_receives;
}

/* Both are for a layout that is not contiguous. */
traffic traffic_of(const layout *l, purpose use, call_mode mode, uint8_t exchanges);
bool is_too_large_to_stage(const layout *l);

/* `line` is that of the call. `last` is zeroed, or is left from a call with the same shape. */
bool is_large_slice_better_packed(int line, const layout *l, purpose use, call_mode mode,
                                  ruling *last);

/* Whether a slice with gaps has the route that it would have among any other messages, and is so
 * modest that asking at each call would show. Its plan then tells no other call of an exchange. */
bool has_lasting_route(const layout *l, purpose use, call_mode mode, bool is_own, bool is_staged);

typedef enum { NEVER_PACKED, ALWAYS_PACKED, BY_THE_RULE } routing;

routing routing_with_holes(const layout *l);

/* For a layout that is not contiguous. */
ALWAYS_INLINE routing routing_of(const layout *l)
{
    if (UNLIKELY(has_holes(&l->element)))
        return routing_with_holes(l);
    return l->bytes < SMALL_BYTES ? ALWAYS_PACKED : BY_THE_RULE;
}

/* For a slice that repeats. Its gaps are then all the guard that a receive needs. Not for a box,
 * since Open MPI is slow to start each plane. */
ALWAYS_INLINE bool is_small_block_better_in_place(const layout *l)
{
    return UNLIKELY(l->bytes > MOST_BYTES_COPIED_BY_A_LOOP) && l->pattern.depth == 1 &&
           !l->pieces && !has_holes(&l->element) && l->bytes >= runtime.silent_cut_limit &&
           is_small_block_quicker_in_place(l->bytes, l->pattern.chunk, l->pattern.loops[0].stride);
}

/* For a layout that is not contiguous. */
ALWAYS_INLINE bool is_better_packed(const call *c, const layout *l, purpose use, call_mode mode)
{
    const routing way = routing_of(l);
    if (way != BY_THE_RULE)
        return way == ALWAYS_PACKED;
    ruling first = {.is_own = is_own_message(c, use)};
    const bool packs = is_large_slice_better_packed(c->header.site.line, l, use, mode, &first);
    if (mode == NONBLOCKING)
        count_request();
    return packs;
}

#endif
