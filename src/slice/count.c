#include "slice/rows.h"
#include "slice/share.h"

mps_range mps_share(ptrdiff_t n, int parts, int index)
{
    if (n < 0 || index < 0 || index >= parts)
        return (mps_range){-1, -1};
    const sharing shares = sharing_of((size_t)n, parts);
    const size_t lo = start_of_share(shares, (size_t)index);
    return (mps_range){(ptrdiff_t)lo, (ptrdiff_t)(lo + length_of_share(shares, (size_t)index))};
}

size_t mps_count(mps_slice s)
{
    size_t count;
    if (s.flaw != MPS_SOUND_ || s.length[0] < 0 || !count_rows(&s, &count))
        return 0;
    for (int d = 1; d < MPS_MAX_DIMS; d++)
        if (s.length[d] < 0 || __builtin_mul_overflow(count, s.length[d], &count))
            return 0;
    return count;
}
