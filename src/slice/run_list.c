#include "slice/run_list.h"

#include "slice/problem.h"

#include <string.h>

/* The bounds of two runs. It is passed by address, as the convention for passing it by value
 * depends on the instruction set. */
typedef uint64_t bounds __attribute__((vector_size(2 * sizeof(mps_range))));

enum { LANES = 4, FEWEST_IN_VECTORS = 12, READ_AHEAD = 2048 };

/* A pass is compiled twice, and the wider one runs where the processor has it. */
#ifdef __x86_64__
#define WIDE __attribute__((target("avx2")))
#define HAS_WIDE __builtin_cpu_supports("avx2")
#else
#define WIDE
#define HAS_WIDE false
#endif

ALWAYS_INLINE void load_bounds(bounds *to, const mps_range *runs, size_t offset)
{
    memcpy(to, (const char *)runs + offset, sizeof *to);
}

/* From each bound of two runs to the next. A third run must follow them. */
ALWAYS_INLINE void load_steps(bounds *steps, const mps_range *runs)
{
    bounds from;
    load_bounds(&from, runs, 0);
    load_bounds(steps, runs, sizeof runs->lo);
    *steps -= from;
}

/* The runs that go two at a time. At least one is left over. */
static inline size_t paired_runs(size_t n)
{
    return n < FEWEST_IN_VECTORS ? 0 : (n - 1) & ~(size_t)1;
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
ALWAYS_INLINE tally tally_pairs(const mps_range *runs, size_t n, bool wants_steps)
{
    bounds first = {0}, second = {0}, third = {0}, step_bits = {0};
#pragma GCC unroll 2
    for (size_t i = 0; i < n; i += 2) {
        bounds next;
        __builtin_prefetch((const char *)((uintptr_t)&runs[i] + READ_AHEAD));
        load_bounds(&next, &runs[i], 0);
        first += next;
        second += first;
        third += second;
        if (wants_steps) {
            load_steps(&next, &runs[i]);
            step_bits |= next;
        }
    }
    tally t = {0, 0, 0};
#pragma GCC unroll 2
    for (int lo = 0; lo < LANES; lo += 2) {
        t.fingerprint = mix(t.fingerprint, first[lo], first[lo + 1]);
        t.fingerprint = mix(t.fingerprint, second[lo], second[lo + 1]);
        t.fingerprint = mix(t.fingerprint, third[lo], third[lo + 1]);
        t.step_bits |= step_bits[lo] | step_bits[lo + 1];
        t.rows += first[lo + 1] - first[lo];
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

/* The 16 steps of a group of runs go into one vector, four to a lane. `step_bits` gathers the bits
 * of all, to show one that does not fit. */
enum { GROUP = 8, STEP_WIDTH = 16 };

ALWAYS_INLINE void abridge_group(const mps_range *runs, bounds *group, bounds *step_bits)
{
    *group = (bounds){0};
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i += 2) {
        bounds steps;
        load_steps(&steps, &runs[i]);
        *step_bits |= steps;
        *group = *group << STEP_WIDTH | steps;
    }
}

ALWAYS_INLINE uint64_t bits_of(const bounds *b)
{
    return (*b)[0] | (*b)[1] | (*b)[2] | (*b)[3];
}

static size_t grouped_runs(size_t n)
{
    return paired_runs(n) / GROUP * GROUP;
}

bool abridge_runs(const mps_range *runs, size_t n, abridged_run *abridged)
{
    bounds group, step_bits = {0};
    for (size_t i = 0; i < grouped_runs(n); i += GROUP) {
        abridge_group(&runs[i], &group, &step_bits);
        memcpy(&abridged[i], &group, sizeof group);
    }
    return bits_of(&step_bits) >> STEP_WIDTH == 0;
}

/* From the end, where a list that has just been read is still in the cache. */
WIDE static bool has_steps(const mps_range *runs, size_t n, const abridged_run *abridged)
{
    bounds found, expected, difference = {0}, step_bits = {0};
    for (size_t i = n; i > 0;) {
        i -= GROUP;
        __builtin_prefetch((const char *)((uintptr_t)&runs[i] - READ_AHEAD));
        __builtin_prefetch((const char *)((uintptr_t)&runs[i + GROUP / 2] - READ_AHEAD));
        __builtin_prefetch((const char *)((uintptr_t)&abridged[i] - READ_AHEAD));
        abridge_group(&runs[i], &found, &step_bits);
        memcpy(&expected, &abridged[i], sizeof expected);
        difference |= found ^ expected;
    }
    return (bits_of(&difference) | bits_of(&step_bits) >> STEP_WIDTH) == 0;
}

/* Equal steps that lead to an equal run start from equal runs. */
bool same_runs(const mps_range *runs, const mps_range *known, size_t n,
               const abridged_run *abridged)
{
    const size_t grouped = abridged && HAS_WIDE ? grouped_runs(n) : 0;
    return memcmp(runs + grouped, known + grouped, (n - grouped) * sizeof *runs) == 0 &&
           (!grouped || has_steps(runs, grouped, abridged));
}
