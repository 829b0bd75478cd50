#include "comm/route.h"

#include "comm/runtime.h"

enum { MOST_STAGED_BYTES = 16 << 20 };

bool is_better_packed(const layout *l, purpose use)
{
    (void)use;
    if (l->bytes > MOST_STAGED_BYTES || has_holes(&l->element))
        return false;
    return l->bytes < 4096 || l->bytes / stretch_count(l) < 64;
}
