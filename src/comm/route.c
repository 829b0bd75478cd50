#include "comm/route.h"

#include "comm/patience.h"
#include "slice/copy_round.h"
#include "slice/members.h"
#include "slice/row_index.h"

/* The datatype of a list costs more to build than it saves once, unless the message is large and
 * its pieces are long, so it waits for a second use. For the shortest pieces it pays only while its
 * description stays in the processor's cache. */
static bool is_worth_a_datatype(int line, const layout *l)
{
    enum { REMEMBERED = 64, STILL_CACHED = 4 };
    static _Atomic(uint64_t) recent[REMEMBERED];
    static atomic_uint newest;
    if (!l->pieces || l->bytes >= (128 << 10) + 512 * l->piece_count)
        return true;
    const unsigned ages = l->bytes < 128 * l->piece_count ? STILL_CACHED : REMEMBERED;
    const unsigned last = atomic_load_explicit(&newest, memory_order_relaxed);
    for (unsigned age = 0; age < ages; age++)
        if (atomic_load_explicit(&recent[(last - age) % REMEMBERED], memory_order_relaxed) ==
            l->fingerprint)
            return l->piece_count <= MOST_BLOCKS &&
                   is_likely_to_pay(FOR_A_DATATYPE, line, l->fingerprint);
    atomic_store_explicit(&recent[(last + 1) % REMEMBERED], l->fingerprint, memory_order_relaxed);
    atomic_store_explicit(&newest, last + 1, memory_order_relaxed);
    return false;
}

static bool is_dense(const layout *l)
{
    return l->pieces ? (l->end - l->lowest) / 2 < l->bytes
                     : l->pattern.loops[0].stride / 2 < l->pattern.chunk;
}

/* The rows of a piece may go on at the stride of their own loop. */
static size_t pass_of(const layout *l, size_t stretches)
{
    if (l->pattern.depth < (l->pieces ? 1 : 2))
        return 0;
    const loop inner = l->pattern.loops[0];
    const bool goes_on = l->pieces && inner.count * inner.stride == l->row_stride;
    return goes_on ? stretches / l->piece_count : inner.count;
}

static bool is_only_padded(const element_type *e)
{
    return has_holes(e) && 2 * only_member_of(e).bytes >= e->size;
}

/* Open MPI copies them one by one even from a buffer. That gains only over a list, or over rows of
 * a few, for each of which it would start a loop. */
routing routing_with_holes(const layout *l)
{
    const size_t size = l->element.size, row = l->pattern.chunk;
    const bool has_short_rows = row > size && row <= 4 * size && row <= 128 && l->bytes >= 1024;
    if (l->element.wire_size == 0 || (IS_OPEN_MPI && !l->pieces && !has_short_rows))
        return NEVER_PACKED;
    const bool may_suit_a_datatype = IS_OPEN_MPI && l->pieces && !is_only_padded(&l->element);
    return l->bytes < SMALL_BYTES && !may_suit_a_datatype ? ALWAYS_PACKED : BY_THE_RULE;
}

NEVER_INLINE traffic traffic_of(const layout *l, purpose use, call_mode mode, uint8_t exchanges)
{
    const size_t stretches = stretch_count(l);
    MPI_Datatype element = l->element.datatype;
    return (traffic){.bytes = l->bytes,
                     .stretches = stretches,
                     .stretch = l->bytes / stretches,
                     .element = l->element.size,
                     .stride = l->pattern.depth > 0 ? l->pattern.loops[0].stride : 0,
                     .pass = pass_of(l, stretches),
                     .cut = cut_at_page_ends(l),
                     .exchanges = exchanges,
                     .use = use,
                     .mode = mode,
                     .is_shuffled = !l->ascends,
                     .is_ragged = seems_ragged(l),
                     .is_dense = is_dense(l),
                     .has_holes = has_holes(&l->element),
                     .is_only_padded = is_only_padded(&l->element),
                     .has_long_doubles =
                         element == MPI_LONG_DOUBLE || element == MPI_C_LONG_DOUBLE_COMPLEX};
}

/* The datatype of a list of short pieces would take more memory than its buffer, at any size. Over
 * the shortest regular stretches MPI takes several times as long, so they may fill the pool. */
bool is_too_large_to_stage(const layout *l)
{
    if (LIKELY(l->bytes <= MOST_STAGED_BYTES))
        return false;
    return l->pieces ? l->bytes / l->piece_count >= BYTES_OF_A_RUN : l->pattern.chunk > 8;
}

static bool rule_packs(const traffic *t, bool is_own)
{
    return is_own ? is_own_message_quicker_packed(t) : is_quicker_packed(t);
}

/* A like slice that goes the other way must not need to hear of the exchange either, for its route
 * or for a trial. */
bool has_lasting_route(const layout *l, purpose use, call_mode mode, bool is_own, bool is_staged)
{
    static const uint8_t exchanges[] = {0, 1, UINT8_MAX};
    if (l->pieces || l->bytes > 16 << 10)
        return false;
    const traffic alone = traffic_of(l, use, mode, 0),
                  opposite = traffic_of(l, use == TO_READ ? TO_WRITE : TO_READ, mode, 0);
    for (size_t i = 0; i < sizeof exchanges; i++) {
        traffic t = alone, other = opposite;
        t.exchanges = other.exchanges = exchanges[i];
        if (rule_packs(&t, is_own) != is_staged ||
            rule_packs(&other, is_own) != rule_packs(&opposite, is_own) ||
            (!is_own && needs_trials(use == TO_READ ? &t : &other)))
            return false;
    }
    return true;
}

bool is_large_slice_better_packed(int line, const layout *l, purpose use, call_mode mode,
                                  ruling *last)
{
    const uint8_t exchanges = exchanges_at(line, use);
    if (is_too_large_to_stage(l))
        return false;
    if (!last->is_made || last->exchanges != exchanges) {
        last->is_made = true;
        last->exchanges = exchanges;
        const traffic t = traffic_of(l, use, mode, exchanges);
        last->packs = rule_packs(&t, last->is_own);
    }
    return (last->packs && (last->has_buffer || scratch_pool_can_lend(l->bytes))) ||
           !(last->has_datatype || is_worth_a_datatype(line, l));
}
