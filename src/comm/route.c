#include "comm/route.h"

#include "slice/copy_round.h"

/* When a rank sends and receives at once, its peer is never idle, so copying at the same time gains
 * nothing. A receive is posted before that is known, so it goes by what its line did last time. */
bool is_two_way(int line_number, purpose use)
{
    enum { BOTH = 1 << TO_READ | 1 << TO_WRITE };
    static _Thread_local struct {
        unsigned step, directions;
        uint64_t lines, two_way_lines;
    } seen __attribute__((tls_model("initial-exec")));
    if (seen.step != finished_steps) {
        seen.two_way_lines &= ~seen.lines;
        seen.two_way_lines |= seen.directions == BOTH ? seen.lines : 0;
        seen.lines = seen.directions = 0;
        seen.step = finished_steps;
    }
    const uint64_t line = UINT64_C(1) << (unsigned)line_number % 64;
    seen.lines |= line;
    seen.directions |= 1U << use;
    return seen.directions == BOTH || (seen.two_way_lines & line);
}

/* The datatype of a list of short pieces costs more to build than it saves once, so it waits for a
 * second use. For the shortest it pays only while its description stays in the processor's cache.
 */
static bool is_worth_a_datatype(const layout *l)
{
    enum { REMEMBERED = 64, STILL_CACHED = 4 };
    static _Atomic(uint64_t) recent[REMEMBERED];
    static atomic_uint newest;
    if (!l->pieces || l->bytes >= 512 * l->piece_count)
        return true;
    const unsigned ages = l->bytes < 128 * l->piece_count ? STILL_CACHED : REMEMBERED;
    const unsigned last = atomic_load_explicit(&newest, memory_order_relaxed);
    for (unsigned age = 0; age < ages; age++)
        if (atomic_load_explicit(&recent[(last - age) % REMEMBERED], memory_order_relaxed) ==
            l->fingerprint)
            return l->piece_count <= MOST_BLOCKS;
    atomic_store_explicit(&recent[(last + 1) % REMEMBERED], l->fingerprint, memory_order_relaxed);
    atomic_store_explicit(&newest, last + 1, memory_order_relaxed);
    return false;
}

NEVER_INLINE static bool is_packed_by_rule(const layout *l, purpose use, call_mode mode,
                                           bool two_way)
{
    const size_t stretches = stretch_count(l);
    MPI_Datatype element = l->element.datatype;
    const bool is_nested = !l->pieces && l->pattern.depth > 1;
    return is_quicker_packed(&(traffic){.bytes = l->bytes,
                                        .stretches = stretches,
                                        .stretch = l->bytes / stretches,
                                        .element = l->element.size,
                                        .stride = l->pieces ? 0 : l->pattern.loops[0].stride,
                                        .pass = is_nested ? l->pattern.loops[0].count : 0,
                                        .cut = cut_at_page_ends(l),
                                        .use = use,
                                        .mode = mode,
                                        .is_two_way = two_way,
                                        .has_long_doubles = element == MPI_LONG_DOUBLE ||
                                                            element == MPI_C_LONG_DOUBLE_COMPLEX});
}

bool is_large_slice_better_packed(int line, const layout *l, purpose use, call_mode mode,
                                  ruling *last)
{
    if (l->bytes > MOST_STAGED_BYTES)
        return false;
    const bool two_way = is_two_way(line, use);
    if (!last->is_made || last->is_two_way != two_way)
        *last = (ruling){true, two_way, is_packed_by_rule(l, use, mode, two_way), last->has_buffer};
    return (last->packs && (last->has_buffer || scratch_pool_can_lend(l->bytes))) ||
           !is_worth_a_datatype(l);
}
