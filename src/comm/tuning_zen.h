/* On Zen a crossover moves far with whether the two cores share a cache. The rules take the route
 * that loses least in the worse of the two cases. */
#ifndef MPISLICE_COMM_TUNING_ZEN_H
#define MPISLICE_COMM_TUNING_ZEN_H

#include "comm/runtime.h"
#include "comm/tuning_rules.h"

/* Whether both ranks pack at once, and a large message can then keep MPI's single copy. */
static inline bool may_exchange_in_one_copy(const traffic *t)
{
    return is_exchange(t) && (t->mode != NONBLOCKING || kernel_copies_messages());
}

/* The cache that would hold the stretches, of whose sets a round stride leaves most unused. */
static inline size_t cache_to_hold(const traffic *t)
{
    return is_listed(t) ? 0 : t->stretches * roundness_of(t->stride | KB(4));
}

/* The buffers of messages that are pending together evict each other. A receiver gives way first,
 * as a datatype that is sent into a buffer is slower than either route at both ends. This is their
 * total each way, or 0 if there are fewer than three. */
static inline size_t bytes_in_bulk(const traffic *t)
{
    return t->mode == NONBLOCKING && t->exchanges >= 3 ? t->exchanges * t->bytes : 0;
}

/* Open MPI takes about as long to start each pass of a datatype's inner loop as to copy two short
 * stretches. */
static inline bool has_short_passes(const traffic *t)
{
    const size_t most = is_exchange(t) ? 8 : 4;
    return t->pass && t->pass <= most && t->pass * t->stretch <= 32 * most;
}

#endif
