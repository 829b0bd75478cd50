/* A datatype costs MPI a few nanoseconds for each stretch, where a copy loop costs far less. But
 * with a datatype the two ranks copy at the same time, and with packing one after the other. */
#include "comm/tuning.h"

#include "comm/runtime.h"
#include "slice/processor.h"

#define KB(n) ((size_t)(n) << 10)
#define MB(n) ((size_t)(n) << 20)

/* The largest power of two that divides a stride. */
static size_t roundness_of(size_t stride)
{
    return stride & -stride;
}

static bool is_listed(const traffic *t)
{
    return t->stride == 0;
}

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
    if (t->stretch < (t->is_two_way ? 12 : 8))
        return true;
    if (t->stretch > 16)
        return t->is_two_way && t->bytes < KB(192);
    return t->bytes < KB(t->stretch < 16 || t->is_two_way ? 512 : 192);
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

static bool xeon_packs(const traffic *t)
{
    return t->is_two_way ? packs_two_ways(t) : packs_one_way(t);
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
static bool sapphire_packs(const traffic *t)
{
    return t->stretch < KB(2) && t->bytes <= (t->is_two_way ? sapphire_most_packed_two_ways(t)
                                                            : sapphire_most_packed_one_way(t));
}

/* Each stretch evicts one of the last few, since they all fall into the same cache sets. Packing
 * is then no quicker than MPI's own loop, and unpacking is slower. */
static bool crowds_the_cache(const traffic *t)
{
    return roundness_of(t->stride) >= KB(2) &&
           (t->stretch < 32 || (t->stretch <= 64 && !t->is_two_way && t->bytes >= KB(128)));
}

static bool packs_in_a_crowd(const traffic *t)
{
    return (t->is_two_way && t->stretches >= 16384) ||
           (t->use == TO_READ && t->bytes <= KB(16) && roundness_of(t->stride) <= KB(4));
}

/* Whether both ranks pack at once, and a large message can then keep MPI's single copy. */
static bool may_exchange_in_one_copy(const traffic *t)
{
    return t->is_two_way && (t->mode != NONBLOCKING || kernel_copies_messages());
}

/* Without a fence, packing adds a third copy to MPI's two. */
static bool zen3_packs_posted_list(const traffic *t)
{
    const bool is_long_receive = t->use == TO_WRITE && t->stretch >= 80;
    return t->stretch < 28 || t->bytes < (is_long_receive ? KB(384) : MB(3));
}

/* On Zen a crossover moves far with whether the two cores share a cache. The rules take the route
 * that loses least in the worse of the two cases. */
static bool zen3_packs_listed(const traffic *t)
{
    if (t->stretch >= 192)
        return t->stretch < 384 && t->bytes >= MB(3) && may_exchange_in_one_copy(t);
    if (t->stretch < 12)
        return true;
    if (t->is_two_way)
        return may_exchange_in_one_copy(t) || zen3_packs_posted_list(t);
    return t->bytes < KB(t->stretch < 28   ? 3584
                         : t->stretch < 44 ? 2304
                         : t->stretch < 56 ? 192
                         : t->stretch < 80 ? 96
                                           : 48);
}

/* A datatype costs its sender more than its receiver, so a modest message is packed at one end. */
static bool zen3_packs_to_send(const traffic *t)
{
    if (is_listed(t))
        return t->stretch < (t->is_two_way ? 384 : 768) && t->bytes < KB(48);
    return t->stretch >= 40 && t->stretch < 192 && t->bytes < KB(t->stretch < 80 ? 48 : 12);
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
    return t->stretch < 40 && (t->stride >= 192 || t->bytes < MB(t->stretch < 32 ? 4 : 2));
}

/* A fence leaves all of a receive's copying to this rank, which a peer without gaps then waits for.
 * A datatype shares it, and costs little more until the array spans far more than the cache. */
static bool zen3_shuns_the_fence(const traffic *t)
{
    if (t->use != TO_WRITE || t->mode != NONBLOCKING || !may_exchange_in_one_copy(t) ||
        !is_quicker_fenced(t->bytes) || t->stretch < 24)
        return false;
    if (t->stretch >= 40 || t->stride < 192)
        return true;
    return t->stretches < 65536 && t->stretches * (t->stride + roundness_of(t->stride)) < MB(52);
}

/* A datatype's moves cross the end of a page, unless that falls between two of memcpy's. */
static bool zen3_gains_by_the_cut(const traffic *t)
{
    if (!t->cut || (t->stretch | t->cut) % 32 == 0 || roundness_of(t->stride) < KB(2))
        return false;
    return t->stretch <= (t->is_two_way || t->bytes < KB(96) ? 64 : 48);
}

/* Open MPI takes about as long to start each pass of a datatype's inner loop as to copy two short
 * stretches. */
static bool zen3_has_short_passes(const traffic *t)
{
    const size_t most = t->is_two_way ? 8 : 4;
    return t->pass && t->pass <= most && t->pass * t->stretch <= 32 * most;
}

static bool zen3_packs(const traffic *t)
{
    if (t->use == TO_READ && zen3_packs_to_send(t))
        return true;
    if (is_listed(t))
        return zen3_packs_listed(t);
    if (zen3_gains_by_the_cut(t) || zen3_has_short_passes(t))
        return true;
    if (zen3_shuns_the_fence(t))
        return false;
    return t->is_two_way ? zen3_packs_two_ways(t) : zen3_packs_one_way(t);
}

/* Long stretches are packed only for the single copy. */
static bool zen4_packs(const traffic *t)
{
    if (t->stretch < (is_listed(t) ? 192 : 96))
        return true;
    return may_exchange_in_one_copy(t) && t->bytes > KB(t->mode == AMONG_OTHERS ? 192 : 256);
}

static bool zen5_packs_listed(const traffic *t)
{
    if (t->is_two_way && t->stretch < (t->mode == NONBLOCKING ? 192 : 384))
        return true;
    return t->bytes < (t->stretch < 48 ? MB(3) : t->stretch < 384 ? KB(384) : KB(192));
}

static bool zen5_packs(const traffic *t)
{
    if (t->stretch >= 768)
        return false;
    if (is_listed(t))
        return zen5_packs_listed(t);
    if (t->stretch <= 16)
        return t->bytes < (t->is_two_way ? MB(6) : MB(3));
    if (t->is_two_way)
        return t->bytes < (t->stretch < 96 ? KB(1536) : KB(48));
    if (t->stretch < 96)
        return t->stretches < (t->stretch < 48 ? 24576 : 3072);
    return t->bytes >= KB(6) && t->bytes < KB(192);
}

static bool mpich_on_zen_packs(const traffic *t)
{
    if (t->bytes < KB(16) || t->stretch < (t->is_two_way ? 768 : 384))
        return true;
    return t->bytes >= KB(96) &&
           (t->is_two_way ? t->bytes < MB(3) : t->stretch < 768 && t->bytes < KB(1536));
}

static bool mpich_on_xeon_packs(const traffic *t)
{
    return t->is_two_way ? t->stretch < KB(1) || t->bytes < KB(512)
                         : t->stretch < 256 || t->bytes < KB(16);
}

static bool mpich_on_sapphire_packs(const traffic *t)
{
    if (t->is_two_way && t->stretch >= 192 && t->bytes >= KB(12) && t->bytes < KB(96))
        return false;
    if (!t->is_two_way && t->stretch >= 64 && t->bytes >= (t->stretch < 128 ? MB(3) : KB(768)))
        return false;
    return mpich_on_xeon_packs(t);
}

/* The longer a datatype's list of blocks, the longer MPICH takes over each byte. */
static bool mpich_packs(const traffic *t)
{
    if (is_listed(t) && t->stretches >= 3072)
        return true;
    if (tuned_for == SAPPHIRE)
        return mpich_on_sapphire_packs(t);
    return tuned_for == XEON ? mpich_on_xeon_packs(t) : mpich_on_zen_packs(t);
}

/* Sapphire and Zen gain by packing longer stretches only where a gap spares the kernel's copy. */
bool is_quicker_packed(const traffic *t)
{
    if (!IS_OPEN_MPI)
        return mpich_packs(t);
    if (tuned_for == XEON || t->mode == COLLECTIVE || !runtime.overruns_receives)
        return xeon_packs(t);
    if (tuned_for == SAPPHIRE)
        return sapphire_packs(t);
    if (tuned_for == ZEN3)
        return zen3_packs(t);
    if (crowds_the_cache(t))
        return packs_in_a_crowd(t);
    return tuned_for == ZEN4 ? zen4_packs(t) : zen5_packs(t);
}

/* The copies do not overlap in a message of one fragment, which on Xeon tells from 8 KB on. */
bool is_quick_to_copy_twice(size_t bytes, call_mode mode)
{
    if (mode == AMONG_OTHERS && tuned_for != ZEN4)
        return bytes <= KB(256);
    if (tuned_for == XEON)
        return bytes <= KB(8) || (bytes > KB(32) && bytes <= KB(256));
    return bytes <= KB(tuned_for == SAPPHIRE && mode != BLOCKING ? 96 : 192);
}

bool is_quicker_fenced(size_t bytes)
{
    return bytes > KB(64) && !is_quick_to_copy_twice(bytes, NONBLOCKING);
}

bool is_worth_staging_for_a_fence(size_t bytes)
{
    return tuned_for == ZEN4 && bytes > KB(384);
}

/* Beyond this size, data that the receiver's cache still holds is far quicker copied once.
 * Intel gains only from a sender with gaps, and the two ends of a halo are alike. */
bool is_quicker_unprobed(size_t bytes, call_mode mode)
{
    const bool is_intel = tuned_for == XEON || tuned_for == SAPPHIRE;
    return (mode == WITH_A_SEND || (mode == AMONG_OTHERS && !is_intel)) && bytes <= KB(16);
}

bool may_post_with_a_gap(size_t stretch)
{
    return tuned_for != XEON && stretch > 16;
}
