/* Open MPI on Zen 3 and Zen 4. */
#include "comm/tuning_zen.h"

/* Without a fence, packing adds a third copy to MPI's two. */
static bool zen3_packs_posted_list(const traffic *t)
{
    const bool is_long_receive = t->use == TO_WRITE && t->stretch >= 80;
    return t->stretch < 28 || t->bytes < (is_long_receive ? KB(384) : MB(3));
}

/* Packing fetches shuffled runs ahead, which a datatype does not. */
static bool zen3_packs_listed_for_one_copy(const traffic *t)
{
    if (t->stretch < 192)
        return t->is_shuffled || t->stretch < 80 || t->bytes < KB(64) || t->bytes > KB(192);
    if (t->stretch < 256)
        return t->bytes >= KB(384);
    return t->stretch < 384 && t->is_shuffled && t->bytes >= KB(1536);
}

static bool zen3_packs_listed(const traffic *t)
{
    if (t->stretch < 12)
        return true;
    if (may_exchange_in_one_copy(t))
        return zen3_packs_listed_for_one_copy(t);
    if (t->stretch >= 192)
        return false;
    if (is_exchange(t))
        return zen3_packs_posted_list(t);
    if (t->is_shuffled && (t->stretch < 44 || (t->stretch < 80 && t->bytes >= MB(3))))
        return true;
    return t->bytes < KB(t->stretch < 28   ? 3584
                         : t->stretch < 44 ? 2304
                         : t->stretch < 56 ? 192
                         : t->stretch < 80 ? 96
                                           : 48);
}

static bool zen3_has_too_many_buffers(const traffic *t)
{
    const size_t total = bytes_in_bulk(t);
    if (t->stretch < 32)
        return total >= MB(3);
    return t->use == TO_WRITE ? total > 0 : total >= KB(160);
}

/* A datatype costs its sender more than its receiver, so a modest message is packed at one end. */
static bool zen3_packs_to_send(const traffic *t)
{
    if (is_listed(t))
        return t->stretch < (is_exchange(t) ? 384 : 768) && t->bytes < KB(48);
    if (t->stretch < 40 || zen3_has_too_many_buffers(t))
        return false;
    return t->stretch < 192 && t->bytes < KB(t->stretch < 80 ? 48 : 12);
}

/* Whether a narrow column's cache lines and its packed copies overflow the last cache. */
static bool zen3_waits_for_memory(const traffic *t)
{
    const size_t touched = t->stride < CACHE_LINE ? t->stride : CACHE_LINE;
    return t->stretch >= 4 && t->stride >= t->stretch + 24 &&
           t->bytes * touched >= MB(2) * CACHE_LINE;
}

/* A column that waits for memory, the TLB or crowded cache sets is best left to a datatype, with
 * which both ranks wait at the same time. */
static bool zen3_packs_one_way(const traffic *t)
{
    const size_t roundness = roundness_of(t->stride);
    if (roundness >= KB(4))
        return false;
    if (t->bytes >= KB(64) && (t->stride >= KB(4) || t->stretch * roundness >= KB(8)))
        return false;
    if (t->mode == COLLECTIVE && t->stretch < (t->use == TO_READ ? 40 : 32))
        return true; /* the root copies its own share while the other rank packs or unpacks */
    if (t->stretch <= 16)
        return !zen3_waits_for_memory(t);
    return t->stretch < 40 && t->bytes < KB(t->stretch < 32 ? 192 : 48);
}

/* Once stretches that lie far apart outgrow the cache, a datatype slows down more than packing. */
static bool zen3_packs_two_ways(const traffic *t)
{
    const bool is_crowded = roundness_of(t->stride) >= KB(4);
    const size_t long_column = is_crowded && t->stretch > 16 && t->stretch < 32 ? 24576 : 8192;
    if (t->stride >= 512 && t->stretches >= long_column)
        return t->stretch < (may_exchange_in_one_copy(t) ? 128 : 40);
    if (is_crowded)
        return t->stretch < 8;
    if (t->stretch < 24)
        return true;
    if (t->stretch >= 40 || zen3_has_too_many_buffers(t))
        return false;
    return t->stride >= 192 || t->bytes < MB(t->stretch < 32 ? 4 : 2);
}

/* A datatype's moves cross the end of a page, unless that falls between two of memcpy's. */
static bool zen3_gains_by_the_cut(const traffic *t)
{
    if (!t->cut || (t->stretch | t->cut) % 32 == 0 || roundness_of(t->stride) < KB(2))
        return false;
    return t->stretch <= (is_exchange(t) || t->bytes < KB(96) ? 64 : 48);
}

bool zen3_packs(const traffic *t)
{
    if (t->use == TO_READ && zen3_packs_to_send(t))
        return true;
    if (is_listed(t))
        return zen3_packs_listed(t);
    if (zen3_gains_by_the_cut(t) || has_short_passes(t))
        return true;
    return is_exchange(t) ? zen3_packs_two_ways(t) : zen3_packs_one_way(t);
}

/* Each stretch evicts one of the last few, since they all fall into the same cache set. Unpacking
 * suffers most from that. */
static bool zen4_packs_in_a_crowd(const traffic *t)
{
    if (is_exchange(t) || (t->cut && t->stretch >= 32))
        return true;
    const size_t most = t->stretch < 8 ? 4096 : t->stretch < 32 ? KB(64) / t->stretch : 16384;
    return t->use == TO_READ && t->stretches < most;
}

/* With two cache sets to share, only unpacking falls behind a datatype. */
static bool zen4_unpacks_slowly(const traffic *t)
{
    return roundness_of(t->stride) == KB(2) && t->use == TO_WRITE && t->stretch > 16 &&
           t->stretches >= 2048 && t->bytes <= KB(192);
}

static bool zen4_outgrows_the_cache(const traffic *t)
{
    return cache_to_hold(t) >= MB(24) && (t->stretch >= 160 || t->stretches >= 14336);
}

static bool zen4_waits_for_memory(const traffic *t)
{
    if (roundness_of(t->stride) >= 512)
        return t->stretches >= 65536;
    return t->stretch < 8 && t->stride >= CACHE_LINE && t->stretches >= 196608;
}

/* Between near cores, packing pays while both ranks' data fits their shared cache. The processor
 * also fetches part of each gap, so dense stretches fit for longer. */
static bool zen4_packs_long_stretches_one_way(const traffic *t)
{
    if (t->bytes <= MB(t->is_dense ? 5 : 3))
        return t->stretch < KB(1);
    return t->is_dense ? t->stretch < 384 : t->stretch < 160 && t->stride < 512;
}

/* Both ends pack long stretches only for the single copy. */
static bool zen4_packs_long_stretches(const traffic *t)
{
    if (t->use == TO_READ && t->bytes <= KB(256) && t->stretch < 768)
        return true;
    if (is_exchange(t))
        return may_exchange_in_one_copy(t) && t->bytes > KB(192);
    if (t->bytes <= KB(256) || zen4_outgrows_the_cache(t))
        return false;
    if (!kernel_copies_messages())
        return t->stretch < 256 && t->bytes <= KB(1536);
    return zen4_packs_long_stretches_one_way(t);
}

bool zen4_packs(const traffic *t)
{
    if (is_listed(t))
        return t->stretch < (is_exchange(t) ? 384 : 96) || zen4_packs_long_stretches(t);
    if (t->stretch > 64)
        return zen4_packs_long_stretches(t);
    if (roundness_of(t->stride) >= KB(4))
        return zen4_packs_in_a_crowd(t);
    return is_exchange(t) || !(zen4_waits_for_memory(t) || zen4_unpacks_slowly(t));
}
