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

enum { USUAL_LEAD = 2048, LONGEST_LEAD = 16384 };

/* How many bytes ahead a pass over a list fetches. A short list is mostly in the cache, and
 * fetching beyond it may cost a walk to an absent page. A long one comes from memory, at a pace
 * that grows with the lead. */
ALWAYS_INLINE intptr_t lead_for_list(size_t bytes)
{
    return bytes < 16 << 10    ? 0
           : bytes < 512 << 10 ? USUAL_LEAD
           : bytes < 2 << 20   ? LONGEST_LEAD / 2
                               : LONGEST_LEAD;
}

/* The lead is negative for a pass that goes down through memory. 0 fetches nothing new. */
ALWAYS_INLINE void read_ahead(const void *at, intptr_t lead)
{
    __builtin_prefetch((const char *)((uintptr_t)at + (uintptr_t)lead));
}

#endif
