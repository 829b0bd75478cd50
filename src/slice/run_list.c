#include "slice/run_list.h"

#include "slice/problem.h"

#include <string.h>

typedef uint64_t bounds __attribute__((vector_size(sizeof(mps_range))));

/* Running sums of three orders, as in Fletcher's checksum. A change to three runs or fewer always
 * shows in them. */
typedef struct {
    bounds first, second, third;
} sums;

ALWAYS_INLINE bounds load(const void *from)
{
    bounds loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

ALWAYS_INLINE void add_run(sums *s, bounds run)
{
    s->first += run;
    s->second += s->first;
    s->third += s->second;
}

ALWAYS_INLINE uint64_t fingerprint_of(sums s)
{
    return s.first[0] * UINT64_C(0x9e3779b97f4a7c15) + s.first[1] * UINT64_C(0x6a09e667f3bcc909) +
           s.second[0] * UINT64_C(0xbb67ae8584caa73b) + s.second[1] * UINT64_C(0x3c6ef372fe94f82b) +
           s.third[0] * UINT64_C(0xa54ff53a5f1d36f1) + s.third[1] * UINT64_C(0x510e527fade682d1);
}

uint64_t mps_fingerprint_(const mps_range *runs, size_t n)
{
    sums s = {{0, 0}, {0, 0}, {0, 0}};
    if (!runs || n > MOST_RUNS)
        return 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++)
        add_run(&s, load(&runs[i]));
    return fingerprint_of(s);
}

/* A list is sorted if no bound is less than the one before it. Steps that are all small cannot
 * wrap around, so only the first and the last bound need comparing with the limits. */
run_survey survey_runs(const mps_range *runs, size_t n, ptrdiff_t limit)
{
    sums s = {{0, 0}, {0, 0}, {0, 0}};
    bounds steps = {0, 0};
    if (n == 0)
        return (run_survey){fingerprint_of(s), true, 0};
#pragma GCC unroll 4
    for (size_t i = 0; i < n - 1; i++) {
        const bounds run = load(&runs[i]);
        add_run(&s, run);
        steps |= load((const char *)&runs[i] + sizeof runs->lo) - run;
    }
    const mps_range last = runs[n - 1];
    add_run(&s, load(&last));
    const uint64_t largest_step = steps[0] | steps[1] | ((uint64_t)last.hi - (uint64_t)last.lo);
    int64_t reach;
    const bool is_sorted = !__builtin_mul_overflow(largest_step, 2 * n, &reach) && runs->lo >= 0 &&
                           runs->lo <= last.hi && last.hi <= limit;
    return (run_survey){fingerprint_of(s), is_sorted, s.first[1] - s.first[0]};
}
