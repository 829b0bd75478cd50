#include "slice/fresh_runs.h"

#include "slice/scramble.h"

#include <stdatomic.h>

/* The last list of some length at some address. Threads may mix their writes, and so guess wrong.
 */
typedef struct {
    _Atomic(uint64_t) owner; /* a digest of the two, with a count of repeats in its lowest bits */
    _Atomic(uint64_t) fingerprint;
} recent_list;

enum { PLACE_BITS = 8, CONVINCING = 7 };

static recent_list recent_lists[1 << PLACE_BITS];

static uint64_t digest_of(const mps_range *runs, size_t n)
{
    return scrambled(scrambled(n) + (uintptr_t)runs) & ~(uint64_t)CONVINCING;
}

static recent_list *place_of(uint64_t digest)
{
    return &recent_lists[digest >> (64 - PLACE_BITS)];
}

const unsigned char *mps_witness_(const mps_range *runs)
{
    static const unsigned char zero = 0;
    (void)runs;
    return &zero;
}

uint64_t mps_guess_fingerprint_(const mps_range *runs, size_t n)
{
    const uint64_t digest = digest_of(runs, n);
    recent_list *last = place_of(digest);
    const uint64_t repeats = atomic_load_explicit(&last->owner, memory_order_relaxed) ^ digest;
    const uint64_t before = atomic_load_explicit(&last->fingerprint, memory_order_relaxed);
    if (LIKELY(repeats == CONVINCING))
        return before;
    const uint64_t now = mps_fingerprint_(runs, n);
    const bool is_repeat = repeats < CONVINCING && now == before;
    atomic_store_explicit(&last->fingerprint, now, memory_order_relaxed);
    atomic_store_explicit(&last->owner, digest | (is_repeat ? repeats + 1 : 0),
                          memory_order_relaxed);
    return now;
}

bool has_list_changed(const mps_slice *s, uint64_t fingerprint)
{
    if (LIKELY(fingerprint == s->runs_fingerprint))
        return false;
    if (!(s->flags & MPS_FRESH_RUNS_))
        return true;
    atomic_store_explicit(&place_of(digest_of(s->runs, s->run_count))->owner, 0,
                          memory_order_relaxed);
    return false;
}
