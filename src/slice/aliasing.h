/* On Zen 3, glibc 2.36 copies a long stretch 20 times as slowly if the target lies 1 to 31 bytes
 * further into its page than the source, and somewhat slowly up to 63. Such a pair is aliased. */
#ifndef MPISLICE_SLICE_ALIASING_H
#define MPISLICE_SLICE_ALIASING_H

#include <stdbool.h>
#include <stdint.h>

enum { ALIASING_SPAN = 4096, MOST_UNALIASED_BYTES = 2048 };

static inline bool are_aliased(const char *to, const char *from)
{
    return ((uintptr_t)to - (uintptr_t)from - 1) % ALIASING_SPAN < 63;
}

#endif
