/* Copies and passes over long lists take four words at a time, in AVX2 where the processor has it.
 */
#ifndef MPISLICE_SLICE_WIDE_H
#define MPISLICE_SLICE_WIDE_H

#include "slice/problem.h"

#ifdef __x86_64__
#define WIDE __attribute__((target("avx2")))
#define HAS_WIDE __builtin_cpu_supports("avx2")
#define MAY_RUN_WIDE HAS_WIDE
#else
#define WIDE
#define HAS_WIDE false
#define MAY_RUN_WIDE true
#endif

enum { LANES = 4 };

/* A short list is mostly in the cache, and fetching beyond it may cost a walk to an absent page. */
ALWAYS_INLINE bool is_worth_reading_ahead(size_t runs)
{
    return runs >= 1024;
}

/* For a pass that goes up through memory, or down if `sign` is -1. 0 fetches nothing new. */
ALWAYS_INLINE void read_ahead(const void *at, intptr_t sign)
{
    enum { AHEAD = 2048 };
    __builtin_prefetch((const char *)((uintptr_t)at + (uintptr_t)(sign * AHEAD)));
}

#endif
