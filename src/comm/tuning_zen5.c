/* Open MPI on Zen 5, where trials may overrule a sender. */
#include "comm/tuning_zen.h"
#include "slice/copy_loops.h"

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

/* Between far cores each store counts, and memcpy rounds a copy up by stores that overlap. */
static size_t bytes_stored_by_memcpy(size_t stretch)
{
    return stretch <= 512 ? rounded_up(stretch, stretch <= 256 ? 128 : 256)
                          : rounded_up(stretch + 160, 256);
}

/* Packing such a block gains up to a quarter between far cores, but loses up to a fifth between
 * near ones. Its datatype loses in neither case. */
static bool zen5_leaves_modest_block_in_place(const traffic *t)
{
    return t->bytes < KB(8) && !is_listed(t) && t->stretch >= 128 &&
           3 * bytes_stored_by_memcpy(t->stretch) <= 4 * t->stretch;
}

static bool zen5_packs_sooner_than_memcpy(const traffic *t)
{
    return has_loops_of_its_own(t->stretch) &&
           (t->stretch < 128 || roundness_of(t->stride) < KB(2));
}

/* Between far cores, Open MPI fills its shared buffers far sooner from one block than from many,
 * but empties them into long stretches as fast. So the sender alone packs those. */
static bool zen5_packs_long_stretches(const traffic *t)
{
    const bool is_copied_twice =
        is_exchange(t) && !may_exchange_in_one_copy(t) && t->stretch < 1536;
    const size_t most = KB(is_copied_twice ? 768 : zen5_reads_slowly(t) ? 224 : 256);
    if (t->use != TO_READ || t->bytes > most || zen5_waits_one_way(t) ||
        zen5_leaves_modest_block_in_place(t))
        return false;
    if (t->bytes < KB(7)) /* where the extra copy shows between near cores */
        return is_listed(t) ? t->stretch < 512 : zen5_packs_sooner_than_memcpy(t);
    return t->stretch < KB(3);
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
    if (t->is_ragged && t->stretch < 80 && (t->is_shuffled || t->bytes < MB(7)))
        return true;
    return t->bytes <= KB(t->stretch < 48 ? 3072 : t->stretch < 112 ? 1536 : 256);
}

/* The loops of copy_round.c then unpack much sooner than a datatype does. */
static bool zen5_gains_by_spacing(const traffic *t, bool shares_one_set)
{
    if (t->cut || t->stretch > CACHE_LINE || (t->pass && t->pass < 32))
        return false;
    return is_exchange(t) ? shares_one_set || t->stretch <= 32
                          : shares_one_set && t->stretches <= 1536;
}

/* Unpacking suffers more from crowded cache sets than packing does. */
static bool zen5_packs_in_a_crowd(const traffic *t)
{
    const bool shares_one_set = roundness_of(t->stride) >= KB(4);
    if (zen5_gains_by_spacing(t, shares_one_set))
        return true;
    if (t->cut && shares_one_set && t->stretch >= 24 && (is_exchange(t) || t->stretches <= 1024))
        return true;
    if (is_exchange(t) && t->stretches >= (shares_one_set ? 16384 : t->cut ? 4096 : 8192))
        return true;
    if (t->use != TO_READ || t->bytes > KB(64))
        return false;
    if (shares_one_set)
        return t->stretch < 4 && t->bytes <= KB(16);
    return is_exchange(t) || t->stretch < 8 || t->stretch >= 16;
}

/* For a stride that is an odd multiple of 1 KB. */
static bool zen5_packs_in_a_small_crowd(const traffic *t)
{
    if (t->stretches < (is_exchange(t) ? 8192 : t->stretch <= 16 ? 12288 : 6144))
        return t->use == TO_READ;
    return is_exchange(t) || t->stretch < 8;
}

/* Whether a datatype takes longer over each stretch than memory does. The wider the stride, the
 * more of the array must be in the last cache for that. */
static bool zen5_outruns_a_datatype(const traffic *t)
{
    return t->stretch <= 8 && t->stride <= CACHE_LINE &&
           (t->stride <= 24 || t->stretches * t->stride < MB(700) / t->stride);
}

/* With a datatype, both ranks then wait for their page tables at the same time. */
static bool zen5_outgrows_the_tlb(const traffic *t)
{
    const size_t paged = t->stretches * (t->stride < KB(4) ? t->stride : KB(4));
    return t->stride >= KB(2) && paged >= MB(t->stretch < 16 ? 28 : t->stretch < 24 ? 14 : 7);
}

static bool zen5_packs_one_way(const traffic *t)
{
    if (zen5_outruns_a_datatype(t))
        return true;
    if (t->mode == COLLECTIVE && (t->use == TO_READ || t->stretch <= 16))
        return true; /* as on Zen 3, at any size */
    if (zen5_outgrows_the_tlb(t) || (t->stretch >= 16 && cache_to_hold(t) >= MB(2)))
        return false;
    if (t->stretch <= 16)
        return t->bytes < MB(3) &&
               (t->stride > 128 || t->stretches * t->stride < MB(t->stretch < 8 ? 14 : 8));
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
    return zen5_outgrows_the_tlb(t);
}

/* The shortest runs that an exchange receives in place. Beyond the last cache a datatype waits for
 * each scattered one. */
static size_t zen5_shortest_exchanged_in_place(const traffic *t)
{
    if (t->is_ragged)
        return 384;
    if (t->bytes <= MB(3))
        return 128;
    return !t->is_dense ? 256 : t->is_shuffled ? 160 : 80;
}

static bool is_wide_block(const traffic *t)
{
    return !is_listed(t) && t->stretch >= 96;
}

/* Near cores lose by packing these at both ends. Far ones lose little if the sender alone packs,
 * which its trials will find. */
static bool zen5_receives_in_place_for_trials(const traffic *t)
{
    if (!may_have_trials(t))
        return false;
    if (is_listed(t) && is_exchange(t))
        return t->bytes > KB(256) && t->stretch >= zen5_shortest_exchanged_in_place(t);
    if (is_listed(t))
        return t->stretch >= (t->is_ragged || t->is_shuffled ? 80 : 56);
    if (is_exchange(t))
        return is_wide_block(t) ||
               (t->stretch >= 24 && t->stride <= 4 * t->stretch && t->bytes > KB(1280));
    if (t->stretch >= 12 && t->stride > CACHE_LINE && t->bytes > KB(256))
        return true;
    return (t->stretch >= 24 && t->bytes > KB(512)) || zen5_stalls_in_a_column(t);
}

/* Unpacking these about ties with a datatype at most strides. At one that is nearly round, where
 * rows share cache sets in groups, it takes far longer. */
static bool zen5_unpacks_no_sooner_than_memcpy(const traffic *t)
{
    return t->stretch >= 48 && t->bytes >= KB(48) && t->bytes <= KB(256) && t->mode != COLLECTIVE &&
           !has_short_passes(t);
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
    if (zen5_unpacks_no_sooner_than_memcpy(t))
        return zen5_packs_long_stretches(t);
    return has_short_passes(t) || (is_exchange(t) ? zen5_packs_two_ways(t) : zen5_packs_one_way(t));
}

/* A trial adds up to 3% to 5 KB, and a packed message on trial up to 10% to 8 KB. */
static bool zen5_needs_trials_though_modest(const traffic *t)
{
    if (is_listed(t) || zen5_leaves_modest_block_in_place(t))
        return false;
    if (is_exchange(t))
        return t->stretches >= STRETCHES_OF_A_TRIED_EXCHANGE;
    return zen5_packs(t) ? t->stretches >= 1024 : t->stretch < 512 || t->bytes >= KB(7);
}

/* Packing gains nothing over long stretches, and in an exchange of a few hundred KB it loses little
 * even between near cores. */
bool zen5_needs_trials(const traffic *t)
{
    if (t->stretch >= KB(4))
        return false;
    if (t->bytes <= MOST_MODEST_BYTES)
        return zen5_needs_trials_though_modest(t);
    return !is_exchange(t) || is_wide_block(t) || t->bytes > KB(768) || !zen5_packs(t);
}

/* Near cores gain by a datatype until far ones lose about a fifth. Each row costs those its stores,
 * and about a cache line more. */
bool zen5_leaves_small_block_in_place(size_t bytes, size_t stretch, size_t stride)
{
    const size_t rows = bytes / stretch;
    const bool crowd_one_set = rows > 16 && roundness_of(stride) >= KB(4);
    return bytes < KB(4) && !crowd_one_set &&
           rows * (bytes_stored_by_memcpy(stretch) + CACHE_LINE) <= 4864;
}
