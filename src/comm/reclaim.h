/* A peer that fetches a packed message takes the sender's buffer into its cache. Packing it again
 * would wait for each line to come back, a few at a time. These take it back sooner. */
#ifndef MPISLICE_COMM_RECLAIM_H
#define MPISLICE_COMM_RECLAIM_H

#include "comm/route.h"
#include "slice/copy.h"

ALWAYS_INLINE bool may_be_cleared(const layout *l, call_mode mode)
{
    return UNLIKELY(l->bytes >= SMALL_BYTES) && may_gain_by_clearing(l, mode);
}

void clear_unless_near(char *flat, size_t bytes);

/* For a buffer that one call packs and sends without a gap. */
ALWAYS_INLINE void reclaim(const layout *l, call_mode mode, char *flat)
{
    if (may_be_cleared(l, mode))
        clear_unless_near(flat, l->bytes);
}

/* What fills the buffer of a send without a gap, which may be kept. */
mover *loader_of_plain_buffer(const layout *l, int line, call_mode mode);

#endif
