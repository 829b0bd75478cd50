/* A datatype costs MPI a few nanoseconds for each stretch, where a copy loop costs far less. But
 * with a datatype the two ranks copy at the same time, and with packing one after the other. The
 * thresholds are measured crossovers. */
#include "comm/route.h"

enum { KB = 1 << 10, MB = 1 << 20, MOST_STAGED_BYTES = 16 * MB, CACHE_BYTES = 1280 * KB };

/* When a rank sends and receives at once, its peer is never idle, so copying at the same time gains
 * nothing. A receive is posted before that is known, so it goes by what its line did last time. */
static bool is_two_way(int line_number, purpose use)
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

/* What the choice goes by. */
typedef struct {
    size_t bytes, stretches;
    size_t stretch; /* the mean length of one */
    size_t stride;  /* from one to the next, unless the slice is listed */
    bool is_listed, is_two_way;
} traffic;

/* The largest power of two that divides a stride. */
static size_t roundness_of(size_t stride)
{
    return stride & -stride;
}

/* Whether packing waits for memory more than it copies. A stretch takes a cache line, and counts
 * for more where a long stride takes a TLB entry too, or a round one crowds few cache sets. */
static bool outgrows_the_cache(const traffic *t)
{
    enum { DEAREST = 768 };
    const size_t roundness = roundness_of(t->stride);
    size_t cost = t->stride / 8 > roundness ? t->stride / 8 : roundness;
    cost = cost < CACHE_LINE ? CACHE_LINE : cost > DEAREST ? DEAREST : cost;
    return t->stretches * (cost + 2 * t->stretch) > CACHE_BYTES;
}

/* Stretches that share cache lines are quick to pack, until the message itself is large. */
static bool packs_dense_stretches(const traffic *t)
{
    if (t->stretch < (t->is_two_way ? 12 : 8))
        return true;
    if (t->stretch > 16)
        return t->is_two_way && t->bytes < 192 * (size_t)KB;
    return t->bytes < (t->stretch < 16 || t->is_two_way ? 512 : 192) * (size_t)KB;
}

static bool packs_one_way(const traffic *t)
{
    if (t->is_listed && t->stretch < 48)
        return t->stretch < 16 || t->bytes < 384 * (size_t)KB;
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

static bool packs_two_ways(const traffic *t, purpose use)
{
    if (t->is_listed && t->stretch < 48)
        return true;
    if (t->stretch < 32) {
        if (t->stride < CACHE_LINE)
            return packs_dense_stretches(t);
        if (roundness_of(t->stride) >= 512)
            return t->stretch <= 16 || t->bytes >= 128 * (size_t)KB;
        return t->stride < KB || t->stretch < 4 || !outgrows_the_cache(t);
    }
    if (t->bytes < (t->is_listed ? 32 : 96) * (size_t)KB)
        return use == TO_READ && t->stretch <= 128;
    if (t->is_listed)
        return t->stretch <= 80 && t->bytes <= 512 * (size_t)KB;
    return t->stretch <= 64 && is_scattered(t) &&
           (t->stretch == 32 || t->bytes <= 512 * (size_t)KB || t->bytes >= 3 * (size_t)MB);
}

static bool mpich_packs(const traffic *t)
{
    return t->is_two_way ? t->stretch < KB || t->bytes < 512 * (size_t)KB
                         : t->stretch < 256 || t->bytes < 16 * (size_t)KB;
}

bool is_large_slice_better_packed(int line, const layout *l, purpose use)
{
    if (l->bytes > MOST_STAGED_BYTES)
        return false;
    const size_t stretches = stretch_count(l);
    const traffic t = {.bytes = l->bytes,
                       .stretches = stretches,
                       .stretch = l->bytes / stretches,
                       .stride = l->pieces ? 0 : l->pattern.loops[0].stride,
                       .is_listed = l->pieces,
                       .is_two_way = is_two_way(line, use)};
    const bool packs = !IS_OPEN_MPI   ? mpich_packs(&t)
                       : t.is_two_way ? packs_two_ways(&t, use)
                                      : packs_one_way(&t);
    return packs || !is_worth_a_datatype(l);
}
