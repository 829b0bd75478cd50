/* Beyond the cache, the processor cannot guess where a layout's next pieces lie. So the loops that
 * copy them fetch later ones early. */
#ifndef MPISLICE_SLICE_LOOK_AHEAD_H
#define MPISLICE_SLICE_LOOK_AHEAD_H

#include "slice/layout.h"
#include "slice/processor.h"
#include "slice/wide.h"

enum { PIECES_AHEAD = 16 };

ALWAYS_INLINE bool lie_far_apart(const layout *l)
{
    return l->end - l->lowest >= 384 << 10;
}

typedef struct {
    size_t pieces;
    bool is_thorough; /* it takes in more of each than its ends */
} look_ahead;

/* For `n` pieces that lie far apart. Zen 5 can wait for several times as many cache lines at once
 * as the others. So it fetches more of a long piece, and short ones sooner if they are many. */
ALWAYS_INLINE look_ahead look_ahead_for(const layout *l, size_t n)
{
    if (tuned_for != ZEN5)
        return (look_ahead){PIECES_AHEAD, false};
    const bool are_long = l->bytes >= 112 * n;
    return (look_ahead){!are_long && n >= 24 << 10 ? 96 : PIECES_AHEAD, are_long};
}

/* The stretch may be empty, and then lie anywhere. */
ALWAYS_INLINE void fetch_byte(const char *start, size_t offset)
{
    __builtin_prefetch((const char *)((uintptr_t)start + offset));
}

/* A loop over its cache lines would be mispredicted. */
ALWAYS_INLINE void fetch_stretch(const char *start, size_t bytes, bool is_thorough)
{
    fetch_byte(start, 0);
    if (is_thorough) {
        fetch_byte(start, bytes / 4);
        fetch_byte(start, bytes / 2);
        fetch_byte(start, bytes - bytes / 4);
    }
    fetch_byte(start, bytes - 1);
}

/* A processor that is busy with scattered runs falls behind with the list and the packed bytes. */
ALWAYS_INLINE void fetch_ahead(const void *list, const char *flat)
{
    read_ahead(list, USUAL_LEAD);
    read_ahead(flat, USUAL_LEAD);
}

#endif
