/* How a length is divided among ranks: evenly, but for one more in each of the first shares. */
#ifndef MPISLICE_SLICE_SHARE_H
#define MPISLICE_SLICE_SHARE_H

#include "slice/problem.h"

typedef struct {
    size_t least, longer; /* the length of a share, and how many have one more */
} sharing;

ALWAYS_INLINE sharing sharing_of(size_t n, int shares)
{
    return (sharing){n / (size_t)shares, n % (size_t)shares};
}

ALWAYS_INLINE size_t start_of_share(sharing s, size_t index)
{
    return index * s.least + (index < s.longer ? index : s.longer);
}

ALWAYS_INLINE size_t length_of_share(sharing s, size_t index)
{
    return s.least + (index < s.longer);
}

#endif
