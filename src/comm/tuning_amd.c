/* On Zen a crossover moves far with whether the two cores share a cache. The rules take the route
 * that loses least in the worse of the two cases. */
#include "comm/runtime.h"
#include "comm/tuning_rules.h"

/* Whether both ranks pack at once, and a large message can then keep MPI's single copy. */
static bool may_exchange_in_one_copy(const traffic *t)
{
    return is_exchange(t) && (t->mode != NONBLOCKING || kernel_copies_messages());
}

/* The cache that would hold the stretches, of whose sets a round stride leaves most unused. */
static size_t cache_to_hold(const traffic *t)
{
    return is_listed(t) ? 0 : t->stretches * roundness_of(t->stride | KB(4));
}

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

/* The buffers of messages that are pending together evict each other. A receiver gives way first,
 * as a datatype that is sent into a buffer is slower than either route at both ends. This is their
 * total each way, or 0 if there are fewer than three. */
static size_t bytes_in_bulk(const traffic *t)
{
    return t->mode == NONBLOCKING && t->exchanges >= 3 ? t->exchanges * t->bytes : 0;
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

/* Open MPI takes about as long to start each pass of a datatype's inner loop as to copy two short
 * stretches. */
static bool has_short_passes(const traffic *t)
{
    const size_t most = is_exchange(t) ? 8 : 4;
    return t->pass && t->pass <= most && t->pass * t->stretch <= 32 * most;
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

/* With a datatype, both ranks wait for the last cache at the same time. */
static bool zen5_waits_one_way(const traffic *t)
{
    if (is_exchange(t) || t->stretch <= 32)
        return false;
    return cache_to_hold(t) >= KB(t->stretch < 192 ? 960 : 1536);
}

static bool zen5_reads_slowly(const traffic *t)
{
    return t->stretch < 192 && t->stride >= 768;
}

/* Between far cores, Open MPI fills its shared buffers far sooner from one block than from many,
 * but empties them into long stretches as fast. So the sender alone packs those. */
static bool zen5_packs_long_stretches(const traffic *t)
{
    const bool is_copied_twice =
        is_exchange(t) && !may_exchange_in_one_copy(t) && t->stretch < 1536;
    const size_t most = KB(is_copied_twice ? 768 : zen5_reads_slowly(t) ? 224 : 256);
    if (t->use != TO_READ || t->bytes > most || zen5_waits_one_way(t))
        return false;
    if (t->bytes < KB(7)) /* where the extra copy shows between near cores */
        return t->stretch < (is_listed(t) ? 512 : 128);
    return t->stretch < (is_listed(t) ? 1536 : KB(3));
}

/* The same from 256 KB. One way, it ends where near cores lose as much as far ones would without
 * it. In an exchange it nearly ties with packing at both ends, which takes twice as long if the
 * peer's data is contiguous. A halo's never is. */
bool zen5_packs_only_to_send(const traffic *t)
{
    if (t->bytes <= KB(256) || t->mode == COLLECTIVE || t->mode == AMONG_OTHERS ||
        zen5_reads_slowly(t) || roundness_of(t->stride) >= KB(16))
        return false;
    if (is_exchange(t))
        return t->stretch >= (is_listed(t) ? 384 : 48) && t->stretch < 1536 &&
               t->bytes <= KB(may_exchange_in_one_copy(t) ? 1536 : 768);
    const size_t least = t->is_shuffled ? 112 : is_listed(t) ? 80 : 32;
    if (t->stretch < least || zen5_waits_one_way(t) || has_short_passes(t))
        return false;
    return t->stretch < 1536 ? t->bytes <= KB(640)
                             : !is_listed(t) && t->stretch < KB(3) && t->bytes <= KB(384);
}

static bool zen5_packs_listed(const traffic *t)
{
    if (t->stretch >= 192)
        return zen5_packs_long_stretches(t);
    if (is_exchange(t) || t->stretch < (t->is_shuffled ? 56 : 32))
        return true;
    return t->bytes <= KB(t->stretch < 48 ? 3072 : t->stretch < 112 ? 1536 : 256);
}

/* Unpacking suffers more from crowded cache sets than packing does. */
static bool zen5_packs_in_a_crowd(const traffic *t)
{
    const bool shares_one_set = roundness_of(t->stride) >= KB(4);
    if (is_exchange(t) && t->stretches >= (t->cut ? 4096 : shares_one_set ? 16384 : 8192))
        return true;
    if (t->use != TO_READ || t->bytes > KB(64))
        return false;
    if (shares_one_set)
        return t->stretch < 4 ? t->bytes <= KB(16) : t->cut && t->stretch >= 32;
    return is_exchange(t) || t->stretch < 8 || t->stretch >= 16;
}

/* For a stride that is an odd multiple of 1 KB. */
static bool zen5_packs_in_a_small_crowd(const traffic *t)
{
    if (t->stretches < (is_exchange(t) ? 8192 : t->stretch <= 16 ? 12288 : 6144))
        return t->use == TO_READ;
    return is_exchange(t) || t->stretch < 8;
}

static bool zen5_packs_one_way(const traffic *t)
{
    if (t->stretch <= 4 && t->stride <= 16)
        return true; /* a datatype takes longer over each than memory does */
    if (t->mode == COLLECTIVE && (t->use == TO_READ || t->stretch <= 16))
        return true; /* as on Zen 3, at any size */
    if (t->stretch <= 16)
        return t->bytes < MB(3) && (t->stride > CACHE_LINE || t->stretches * t->stride < MB(8));
    if (zen5_waits_one_way(t))
        return false;
    return t->bytes < KB(t->stride >= 768 ? 224 : t->stretch < 40 ? 1280 : 384);
}

static bool zen5_packs_two_ways(const traffic *t)
{
    if (t->stretch >= 40)
        return t->bytes < KB(1536);
    return t->bytes < MB(t->stretch <= 16 || t->stride >= 192 ? 6 : 3);
}

/* A message that both ends pack is copied once. In an exchange, that about ties with a datatype
 * between near cores, and wins between far ones. */
static bool zen5_packs_for_one_copy(const traffic *t)
{
    if (t->bytes <= KB(256) || !may_exchange_in_one_copy(t))
        return false;
    if (!is_listed(t) && roundness_of(t->stride) >= KB(16))
        return false;
    return t->stretch < (t->bytes <= KB(1536) ? 1536 : is_listed(t) ? 448 : 56);
}

/* Open MPI's loop is about as quick as packing, and lets both ranks copy at the same time. But
 * between far cores it fills the shared buffers slowly, so a sender packs a modest column. */
static bool zen5_gains_by_open_mpis_loop(const traffic *t)
{
    if (!takes_open_mpis_loop(t) || is_exchange(t) || is_listed(t) || t->element > 8)
        return false;
    if (t->use == TO_READ && t->mode != COLLECTIVE && t->stretches <= 12288 && t->stride < KB(4))
        return false;
    return (!t->pass || t->pass > 16) && (t->stretches >= 4096 || t->stride >= KB(2));
}

static bool zen5_has_too_many_buffers(const traffic *t)
{
    if (is_listed(t) || t->stretch <= 16)
        return false;
    if (t->use == TO_READ)
        return t->stretch > 64 && bytes_in_bulk(t) >= MB(1);
    return bytes_in_bulk(t) >= (t->stretch <= 32 ? MB(3) : KB(384));
}

/* Whether a column's rows outgrow the cache sets that a round stride leaves them, or the TLB. */
static bool zen5_stalls_in_a_column(const traffic *t)
{
    if (roundness_of(t->stride) >= (t->stretch < 16 ? 256 : 128))
        return cache_to_hold(t) >= KB(960);
    return t->stride >= KB(2) && t->stretches * (t->stride < KB(4) ? t->stride : KB(4)) >= MB(32);
}

/* Near cores lose by packing these at both ends. Far ones lose little if the sender alone packs,
 * which its trials will find. */
static bool zen5_receives_in_place_for_trials(const traffic *t)
{
    if (!may_have_trials(t))
        return false;
    if (is_listed(t))
        return !is_exchange(t) && !t->is_shuffled && t->stretch >= 80;
    if (is_exchange(t))
        return t->stretch >= 24 && t->stride <= 4 * t->stretch && t->bytes > MB(2);
    return (t->stretch >= 24 && t->bytes > KB(512)) || zen5_stalls_in_a_column(t);
}

bool zen5_packs(const traffic *t)
{
    if (zen5_gains_by_open_mpis_loop(t) || zen5_has_too_many_buffers(t))
        return false;
    if (zen5_packs_only_to_send(t))
        return t->use == TO_READ;
    if (zen5_receives_in_place_for_trials(t) && !has_short_passes(t))
        return t->stretch >= 32 && zen5_packs_long_stretches(t);
    if (zen5_packs_for_one_copy(t))
        return true;
    if (is_listed(t))
        return zen5_packs_listed(t);
    if (t->stretch >= 80)
        return zen5_packs_long_stretches(t);
    if (roundness_of(t->stride) >= KB(2))
        return zen5_packs_in_a_crowd(t);
    if (roundness_of(t->stride) == KB(1) && t->stretch < 48)
        return zen5_packs_in_a_small_crowd(t);
    return has_short_passes(t) || (is_exchange(t) ? zen5_packs_two_ways(t) : zen5_packs_one_way(t));
}

/* Packing gains nothing over long stretches, and in a modest exchange it loses little even between
 * near cores. */
bool zen5_needs_trials(const traffic *t)
{
    return t->stretch < KB(4) && (!is_exchange(t) || t->bytes > KB(768) || !zen5_packs(t));
}

/* Between far cores each store counts, and memcpy rounds a short copy up by stores that overlap. */
bool zen5_leaves_small_block_in_place(size_t bytes, size_t stretch)
{
    const size_t unit = stretch <= 256 ? 128 : stretch <= 512 ? 256 : 1;
    return bytes <= 3328 && bytes / stretch * rounded_up(stretch, unit) <= 3840;
}
