#include "slice/rows.h"

mps_range mps_share(ptrdiff_t n, int parts, int index)
{
    if (n < 0 || index < 0 || index >= parts)
        return (mps_range){-1, -1};
    const ptrdiff_t each = n / parts;
    const ptrdiff_t longer = n % parts;
    const ptrdiff_t lo = index * each + (index < longer ? index : longer);
    return (mps_range){lo, lo + each + (index < longer)};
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
