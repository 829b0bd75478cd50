/* A datatype costs MPI a few nanoseconds for each stretch, where a copy loop costs far less. But
 * with a datatype the two ranks copy at the same time, and with packing one after the other. */
#include "comm/tuning.h"

#include "comm/runtime.h"
#include "comm/tuning_rules.h"
#include "slice/processor.h"

#include <float.h>

static bool packs_structs_with_holes(const traffic *t)
{
    if (!is_listed(t))
        return t->bytes <= KB(256);
    const bool are_mostly_alone = 2 * t->stretch < 3 * t->element;
    return t->is_only_padded && t->stretch <= 72 &&
           (are_mostly_alone || is_exchange(t) || t->bytes < KB(64));
}

/* Sapphire and Zen gain by packing longer stretches only where a gap spares the kernel's copy. */
bool is_quicker_packed(const traffic *t)
{
    if (!IS_OPEN_MPI)
        return mpich_packs(t);
    if (t->has_holes)
        return packs_structs_with_holes(t);
    if (t->has_long_doubles && LDBL_MANT_DIG == 64 && takes_open_mpis_loop(t))
        return true; /* that loop takes them through the x87 unit */
    if (tuned_for == XEON || !runtime.overruns_receives)
        return xeon_packs(t);
    if (tuned_for == SAPPHIRE)
        return sapphire_packs(t);
    if (tuned_for == ZEN3)
        return zen3_packs(t);
    return tuned_for == ZEN4 ? zen4_packs(t) : zen5_packs(t);
}

/* With a datatype at the receiver alone, Open MPI unpacks straight from the sender's buffer. */
bool is_own_message_quicker_packed(const traffic *t)
{
    if (t->has_holes)
        return packs_structs_with_holes(t);
    const size_t stretch = t->is_ragged ? t->stretch / 2 : t->stretch;
    if (t->use == TO_READ)
        return stretch < 256 || t->bytes < KB(32);
    if (takes_open_mpis_loop(t) && !is_listed(t) && !t->pass)
        return t->has_long_doubles || t->bytes < KB(64);
    return stretch < (t->bytes < KB(256) ? 128 : 64);
}

/* Not where ranks may share memory through XPMEM, which cuts a long message in silence. */
bool is_small_block_quicker_in_place(size_t bytes, size_t stretch, size_t stride)
{
    return tuned_for == ZEN5 && kernel_copies_messages() && bytes > MOST_BYTES_COPIED_BY_A_LOOP &&
           zen5_leaves_small_block_in_place(bytes, stretch, stride);
}

/* Packing it takes far longer than any copy of the result. */
static bool is_sparse(const layout *l)
{
    const pattern *p = &l->pattern;
    return !l->pieces && p->depth > 0 && p->chunk <= 32 &&
           stretch_count(l) * p->loops[0].stride >= MB(2);
}

/* The copies do not overlap in a message of one fragment, which on Xeon tells from 8 KB on. */
bool is_quick_to_copy_twice(const layout *l, call_mode mode)
{
    const size_t bytes = l->bytes;
    if ((tuned_for == ZEN3 || tuned_for == ZEN4) && mode != BLOCKING && mode != COLLECTIVE &&
        bytes > KB(64) && is_sparse(l))
        return false;
    if (tuned_for == ZEN5 || (mode == AMONG_OTHERS && tuned_for != ZEN4))
        return bytes <= KB(256);
    if (tuned_for == XEON)
        return bytes <= KB(8) || (bytes > KB(32) && bytes <= KB(256));
    return bytes <= KB(tuned_for == SAPPHIRE && mode != BLOCKING ? 96 : 192);
}

bool is_quicker_with_a_gap(const layout *l, call_mode mode)
{
    if (ucx_has_the_kernel_copy(l->bytes))
        return tuned_for == ZEN5 && l->bytes <= KB(128) && mode != COLLECTIVE;
    return runtime.overruns_receives && is_quick_to_copy_twice(l, mode);
}

bool stands_in_for_a_datatype(const traffic *t)
{
    return runtime.overruns_receives && tuned_for == ZEN5 && zen5_packs_only_to_send(t);
}

bool has_trials(void)
{
    return tuned_for == ZEN5;
}

static bool exchanges_have_trials(void)
{
    return has_trials() && runtime.overruns_receives;
}

/* Only the sender's route is tried, so a like receiver must take a datatype. */
bool needs_trials(const traffic *t)
{
    traffic receive = *t;
    receive.use = TO_WRITE;
    const bool may_gain =
        IS_OPEN_MPI ? exchanges_have_trials() && zen5_needs_trials(t)
                    : has_trials() && t->bytes > MOST_MODEST_BYTES && mpich_on_zen5_needs_trials(t);
    return may_gain && !t->has_holes && !is_quicker_packed(&receive);
}

bool may_end_a_trial(const layout *l, bool is_staged)
{
    return exchanges_have_trials() &&
           (l->bytes > MOST_MODEST_BYTES ||
            (!is_staged && !l->pieces && stretch_count(l) >= STRETCHES_OF_A_TRIED_EXCHANGE));
}

/* A second copy is quick only while the cache holds all that is pending. */
bool is_quicker_fenced(const layout *l, size_t exchanges)
{
    const size_t pending = exchanges * l->bytes;
    const bool outgrows_the_cache =
        tuned_for == ZEN3 ? pending >= KB(768) : tuned_for == ZEN5 && pending >= MB(4);
    return l->bytes > KB(64) && (outgrows_the_cache || !is_quick_to_copy_twice(l, NONBLOCKING));
}

bool is_worth_staging_for_a_fence(const layout *l)
{
    return tuned_for == ZEN4 && is_quicker_fenced(l, 1);
}

/* Its buffer then leaves the peer's cache anyway, and would leave this one before it is full. */
static bool sweeps_the_cache(const layout *l)
{
    return l->bytes > MB(4) || (l->end - l->lowest > MB(8) && stretch_count(l) > 65536);
}

/* A buffer that is too small to be sampled must be likely to be fetched, as in a collective, which
 * has no guard. */
bool may_gain_by_clearing(const layout *l, call_mode mode)
{
    if (tuned_for != ZEN5 || sweeps_the_cache(l))
        return false;
    return l->bytes >= SOONER_SAMPLED_THAN_CLEARED || ucx_has_the_kernel_copy(l->bytes) ||
           (mode == COLLECTIVE && runtime.single_copy_is_immediate);
}

bool is_worth_touching(size_t bytes)
{
    return bytes > KB(192) && bytes <= KB(2304) && tuned_for == ZEN4 && kernel_copies_messages();
}

/* Beyond this size, data that the receiver's cache still holds is far quicker copied once.
 * Intel gains only from a sender with gaps, and the two ends of a halo are alike. */
bool is_quicker_unprobed(size_t bytes, call_mode mode)
{
    if (mode != AMONG_OTHERS)
        return mode == WITH_A_SEND && bytes <= KB(16);
    return tuned_for != XEON && tuned_for != SAPPHIRE && bytes <= KB(tuned_for == ZEN4 ? 8 : 16);
}

bool may_post_with_a_gap(size_t stretch, bool is_two_way)
{
    if (tuned_for == ZEN3 && is_two_way)
        return false;
    return tuned_for != XEON && (IS_OPEN_MPI ? stretch > 16 : stretch >= 384);
}
