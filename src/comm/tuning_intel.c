#include "comm/tuning_rules.h"

/* Whether packing waits for memory more than it copies. A stretch takes a cache line, and counts
 * for more where a long stride takes a TLB entry too, or a round one crowds few cache sets. */
static bool outgrows_the_cache(const traffic *t)
{
    enum { DEAREST = 768 };
    const size_t roundness = roundness_of(t->stride);
    size_t cost = t->stride / 8 > roundness ? t->stride / 8 : roundness;
    cost = cost < CACHE_LINE ? CACHE_LINE : cost > DEAREST ? DEAREST : cost;
    return t->stretches * (cost + 2 * t->stretch) > KB(1280);
}

/* Stretches that share cache lines are quick to pack, until the message itself is large. */
static bool packs_dense_stretches(const traffic *t)
{
    if (t->stretch < (is_exchange(t) ? 12 : 8))
        return true;
    if (t->stretch > 16)
        return is_exchange(t) && t->bytes < KB(192);
    return t->bytes < KB(t->stretch < 16 || is_exchange(t) ? 512 : 192);
}

static bool packs_one_way(const traffic *t)
{
    if (is_listed(t) && t->stretch < 48)
        return t->stretch < 16 || t->bytes < KB(384);
    if (t->stretch >= 32)
        return false;
    if (t->stride < CACHE_LINE)
        return packs_dense_stretches(t);
    return t->stretch < 2 || (t->stretch < 16 && !outgrows_the_cache(t));
}

/* Stretches with whole cache lines between them, but several to a page. */
static bool is_scattered(const traffic *t)
{
    return t->stride >= t->stretch + 2 * (size_t)CACHE_LINE && t->stride < 768;
}

static bool packs_two_ways(const traffic *t)
{
    if (is_listed(t) && t->stretch < 48)
        return true;
    if (t->stretch < 32) {
        if (t->stride < CACHE_LINE)
            return packs_dense_stretches(t);
        if (roundness_of(t->stride) >= 512)
            return t->stretch <= 16 || t->bytes >= KB(128);
        return t->stride < KB(1) || t->stretch < 4 || !outgrows_the_cache(t);
    }
    if (t->bytes < KB(is_listed(t) ? 32 : 96))
        return t->use == TO_READ && t->stretch <= 128;
    if (is_listed(t))
        return t->stretch <= 80 && t->bytes <= KB(512);
    return t->stretch <= 64 && is_scattered(t) &&
           (t->stretch == 32 || t->bytes <= KB(512) || t->bytes >= MB(3));
}

bool xeon_packs(const traffic *t)
{
    return is_exchange(t) ? packs_two_ways(t) : packs_one_way(t);
}

static size_t sapphire_most_packed_one_way(const traffic *t)
{
    if (t->stretch < (is_listed(t) || t->stride >= CACHE_LINE ? 12 : 8))
        return SIZE_MAX;
    if (is_listed(t))
        return KB(t->stretch < 20 ? 1536 : t->stretch < 28 ? 768 : t->stretch < 80 ? 384 : 96);
    if (t->stretch < 16)
        return KB(t->stride < CACHE_LINE ? 1536 : 384);
    if (t->stretch >= 192)
        return KB(96);
    if (roundness_of(t->stride) >= KB(2) || (t->stretch < 32 && t->stride >= 128))
        return KB(192);
    return KB(384);
}

static size_t sapphire_most_packed_two_ways(const traffic *t)
{
    if (t->stretch >= (is_listed(t) ? 112 : 192))
        return KB(96);
    if (is_listed(t) || t->stretch <= 16)
        return SIZE_MAX;
    if (t->stretch >= 80 && t->stride < KB(1) && t->mode == NONBLOCKING)
        return KB(384); /* a contiguous peer's guard would add a third copy */
    return t->stride < 128 ? KB(768) : SIZE_MAX;
}

/* Open MPI's two copies of a modest message are quicker from one block than from many. */
bool sapphire_packs(const traffic *t)
{
    return t->stretch < KB(2) && t->bytes <= (is_exchange(t) ? sapphire_most_packed_two_ways(t)
                                                             : sapphire_most_packed_one_way(t));
}
