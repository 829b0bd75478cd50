#include "slice/run_list.h"

#include "slice/wide.h"

#include <stdatomic.h>
#include <string.h>

enum { FEWEST_IN_VECTORS = 12, RUNS_TO_A_TURN = 4 };

/* The bounds of two runs. It is passed by address, as the convention for passing it by value
 * depends on the instruction set. */
typedef uint64_t words __attribute__((vector_size(LANES * sizeof(uint64_t))));

ALWAYS_INLINE void load_words(words *to, const void *from)
{
    memcpy(to, from, sizeof *to);
}

/* From each bound of two runs to the next. A third run must follow them. */
ALWAYS_INLINE void load_steps(words *steps, const mps_range *runs)
{
    words from;
    load_words(&from, runs);
    load_words(steps, &runs->hi);
    *steps -= from;
}

/* The runs that go two at a time, and a cache line to a turn. At least one is left over. */
static inline size_t paired_runs(size_t n)
{
    return n < FEWEST_IN_VECTORS ? 0 : (n - 1) / RUNS_TO_A_TURN * RUNS_TO_A_TURN;
}

typedef struct {
    uint64_t fingerprint;
    uint64_t step_bits; /* of all the steps from one bound to the next */
    size_t rows;
} tally;

ALWAYS_INLINE uint64_t mix(uint64_t fingerprint, uint64_t first, uint64_t second)
{
    return fingerprint * UINT64_C(0x9e3779b97f4a7c15) + first * UINT64_C(0x6a09e667f3bcc909) +
           second;
}

/* Running sums of three orders, as in Fletcher's checksum. A change to three runs or fewer always
 * shows in them. */
typedef struct {
    words first, second, third;
} sums;

ALWAYS_INLINE void add_pair(sums *s, const mps_range *runs, words *step_bits, bool wants_steps)
{
    words next;
    load_words(&next, runs);
    s->first += next;
    s->second += s->first;
    s->third += s->second;
    if (wants_steps) {
        load_steps(&next, runs);
        *step_bits |= next;
    }
}

/* Pairs are summed in two alternating series, since Zen 5 takes two cycles for each addition in
 * one. This gives exactly the sums of a single series. */
ALWAYS_INLINE void interleave(sums *all, const sums *even, const sums *odd)
{
    all->first = even->first + odd->first;
    all->second = 2 * (even->second + odd->second) - odd->first;
    all->third = 4 * (even->third + odd->third - odd->second) + odd->second - even->second;
}

/* The last two sums are doubled, so that a bound's whole weight is odd and loses no bit. */
ALWAYS_INLINE tally tally_pairs(const mps_range *runs, size_t n, bool wants_steps)
{
    sums even = {{0}, {0}, {0}}, odd = even, all;
    words step_bits = {0};
    const intptr_t lead = lead_for_list(n * sizeof *runs);
#pragma GCC unroll 2
    for (const mps_range *end = runs + n; runs != end; runs += RUNS_TO_A_TURN) {
        read_ahead(runs, lead);
        add_pair(&even, runs, &step_bits, wants_steps);
        add_pair(&odd, runs + 2, &step_bits, wants_steps);
    }
    interleave(&all, &even, &odd);
    tally t = {0, 0, 0};
#pragma GCC unroll 2
    for (int lo = 0; lo < LANES; lo += 2) {
        t.fingerprint = mix(t.fingerprint, all.first[lo], all.first[lo + 1]);
        t.fingerprint = mix(t.fingerprint, 2 * all.second[lo], 2 * all.second[lo + 1]);
        t.fingerprint = mix(t.fingerprint, 2 * all.third[lo], 2 * all.third[lo + 1]);
        t.step_bits |= step_bits[lo] | step_bits[lo + 1];
        t.rows += all.first[lo + 1] - all.first[lo];
    }
    return t;
}

ALWAYS_INLINE tally tally_runs(const mps_range *runs, size_t n, size_t paired, bool wants_steps)
{
    tally t = paired ? tally_pairs(runs, paired, wants_steps) : (tally){0, 0, 0};
    for (size_t i = paired; i < n; i++) {
        const uint64_t lo = (uint64_t)runs[i].lo, hi = (uint64_t)runs[i].hi;
        t.fingerprint = mix(t.fingerprint, lo, hi);
        t.step_bits |= (hi - lo) | (i + 1 < n ? (uint64_t)runs[i + 1].lo - hi : 0);
        t.rows += hi - lo;
    }
    return t;
}

NEVER_INLINE static uint64_t long_fingerprint(const mps_range *runs, size_t n)
{
    return tally_runs(runs, n, paired_runs(n), false).fingerprint;
}

WIDE static uint64_t wide_fingerprint(const mps_range *runs, size_t n)
{
    return tally_runs(runs, n, paired_runs(n), false).fingerprint;
}

uint64_t mps_fingerprint_(const mps_range *runs, size_t n)
{
    if (UNLIKELY(!runs))
        return 0;
    if (n < FEWEST_IN_VECTORS)
        return tally_runs(runs, n, 0, false).fingerprint;
    return n > MOST_RUNS ? 0 : HAS_WIDE ? wide_fingerprint(runs, n) : long_fingerprint(runs, n);
}

mps_seal_ mps_seal_runs_(const mps_range *runs, size_t n)
{
    static atomic_ptrdiff_t sealed;
    return (mps_seal_){mps_fingerprint_(runs, n),
                       atomic_fetch_add_explicit(&sealed, 1, memory_order_relaxed) + 1};
}

WIDE static tally wide_tally(const mps_range *runs, size_t n)
{
    return tally_runs(runs, n, paired_runs(n), true);
}

/* A list is sorted if no bound is less than the one before it. Steps that are all small cannot
 * wrap around, so only the first and the last bound need comparing with the limits. */
run_survey survey_runs(const mps_range *runs, size_t n, ptrdiff_t limit)
{
    if (n == 0)
        return (run_survey){0, true, 0};
    const tally t = HAS_WIDE ? wide_tally(runs, n) : tally_runs(runs, n, paired_runs(n), true);
    const ptrdiff_t end = runs[n - 1].hi;
    int64_t reach;
    const bool is_sorted = !__builtin_mul_overflow(t.step_bits, 2 * n, &reach) && runs->lo >= 0 &&
                           runs->lo <= end && end <= limit;
    return (run_survey){t.fingerprint, is_sorted, t.rows};
}

#ifdef __x86_64__
#include <immintrin.h>

/* AVX2 has a minimum and a maximum only of half words, so the bounds must fit in those. The last
 * turn may read runs for a second time. */
WIDE static mps_range wide_hull(const mps_range *runs, size_t n)
{
    __m256i least = _mm256_set1_epi32(INT_MAX), shortest = least, greatest = {0};
    for (size_t i = 0; i < n; i += RUNS_TO_A_TURN) {
        const mps_range *const turn = &runs[i + RUNS_TO_A_TURN <= n ? i : n - RUNS_TO_A_TURN];
        const __m256i a = _mm256_lddqu_si256((const void *)turn);
        const __m256i b = _mm256_lddqu_si256((const void *)(turn + 2));
        const __m256i starts = _mm256_unpacklo_epi64(a, b), ends = _mm256_unpackhi_epi64(a, b);
        least = _mm256_min_epu32(least, starts);
        greatest = _mm256_max_epu32(greatest, _mm256_max_epu32(starts, ends));
        shortest = _mm256_min_epi32(shortest, _mm256_sub_epi32(ends, starts));
    }
    mps_range hull = {INT_MAX, 0};
    for (int lane = 0; lane < LANES; lane++) {
        if ((uint64_t)greatest[lane] > INT_MAX || (int32_t)shortest[lane] <= 0)
            return (mps_range){0, 0};
        hull.lo = least[lane] < hull.lo ? least[lane] : hull.lo;
        hull.hi = greatest[lane] > hull.hi ? greatest[lane] : hull.hi;
    }
    return hull;
}
#else
#define wide_hull(runs, n) ((void)(runs), (mps_range){0, 0}) /* never reached without HAS_WIDE */
#endif

mps_range hull_of_runs(const mps_range *runs, size_t n, ptrdiff_t limit)
{
    const mps_range none = {0, 0};
    const mps_range hull = n >= FEWEST_IN_VECTORS && HAS_WIDE ? wide_hull(runs, n) : none;
    return hull.hi <= limit ? hull : none;
}
