/* A datatype costs MPI a few nanoseconds for each stretch, where a copy loop costs far less. But
 * with a datatype the two ranks copy at the same time, and with packing one after the other. The
 * thresholds are measured crossovers. */
#include "comm/route.h"

enum { KB = 1 << 10, MB = 1 << 20, MOST_STAGED_BYTES = 16 * MB, CACHE_BYTES = 1280 * KB };

/* When a rank sends and receives at once, its peer is never idle, so copying at the same time gains
 * nothing. A receive is posted before that is known, so it goes by what its line did last time. */
static bool is_two_way(const call *c, purpose use)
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
    const uint64_t line = UINT64_C(1) << (unsigned)c->header.site.line % 64;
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
    const size_t piece_bytes = l->pieces ? l->bytes / l->piece_count : SIZE_MAX;
    if (piece_bytes >= 512)
        return true;
    const unsigned last = atomic_load_explicit(&newest, memory_order_relaxed);
    for (unsigned age = 0; age < (piece_bytes < 128 ? STILL_CACHED : REMEMBERED); age++)
        if (atomic_load_explicit(&recent[(last - age) % REMEMBERED], memory_order_relaxed) ==
            l->fingerprint)
            return l->piece_count <= MOST_BLOCKS;
    atomic_store_explicit(&recent[(last + 1) % REMEMBERED], l->fingerprint, memory_order_relaxed);
    atomic_store_explicit(&newest, last + 1, memory_order_relaxed);
    return false;
}

/* The largest power of two that divides a stride. */
static size_t roundness_of(size_t stride)
{
    return stride & -stride;
}

/* Whether packing waits for memory more than it copies. A stretch takes a cache line, and counts
 * for more where a long stride takes a TLB entry too, or a round one crowds few cache sets. */
static bool outgrows_the_cache(size_t stretches, size_t stretch, size_t stride)
{
    enum { DEAREST = 768 };
    if (stride < CACHE_LINE)
        return stretch >= 16 && stretches * stretch >= 512 * (size_t)KB;
    size_t cost = stride / 8 > roundness_of(stride) ? stride / 8 : roundness_of(stride);
    cost = cost < CACHE_LINE ? CACHE_LINE : cost > DEAREST ? DEAREST : cost;
    return stretches * (cost + 2 * stretch) > CACHE_BYTES;
}

static bool open_mpi_prefers_packing(const layout *l, purpose use, size_t stretches, size_t stretch,
                                     bool two_way)
{
    if (l->pieces && stretch < 48)
        return stretch < 16 || l->bytes < (two_way ? 4 * (size_t)MB : 384 * (size_t)KB);
    if (stretch >= 32)
        return two_way && use == TO_READ && stretch <= 128 && l->bytes <= 64 * (size_t)KB;
    const size_t stride = l->pattern.loops[0].stride;
    if (two_way && stride >= CACHE_LINE && (stride < KB || roundness_of(stride) >= 512))
        return true;
    return stretch < 4 ||
           ((two_way || stretch <= 16) && !outgrows_the_cache(stretches, stretch, stride));
}

static bool mpich_prefers_packing(const layout *l, size_t stretch, bool two_way)
{
    return two_way ? stretch < KB || l->bytes < 512 * (size_t)KB
                   : stretch < 256 || l->bytes < 16 * (size_t)KB;
}

bool is_large_slice_better_packed(const call *c, const layout *l, purpose use)
{
    if (l->bytes > MOST_STAGED_BYTES)
        return false;
    const size_t stretches = stretch_count(l);
    const size_t stretch = l->bytes / stretches;
    const bool two_way = is_two_way(c, use);
    const bool packs = IS_OPEN_MPI ? open_mpi_prefers_packing(l, use, stretches, stretch, two_way)
                                   : mpich_prefers_packing(l, stretch, two_way);
    return packs || !is_worth_a_datatype(l);
}
