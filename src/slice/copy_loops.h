/* Copy loops for stretches that are all of one length, each compiled for a range of lengths. */
#ifndef MPISLICE_SLICE_COPY_LOOPS_H
#define MPISLICE_SLICE_COPY_LOOPS_H

#include "slice/copy.h"
#include "slice/processor.h"
#include "slice/wide.h"

enum { MOST_OF_THE_SHORTEST = 16 };

/* The movers are indexed by direction. */
typedef struct {
    __typeof__(copy_chunks) *copy;
    void (*copy_indexed)(const layout *from, const layout *to); /* which share an `index` */
    mover *move_column[2];                                      /* for one loop */
    mover *move_plane[2];                                       /* for two */
    mover *move_ahead[2];        /* for either, if they have stretches_to_look_ahead */
    mover *move_nest[2];         /* for two or three, of which the innermost may be short */
    mover *move_listed[2];       /* for pieces whose rows are one stretch each */
    mover *move_indexed[2];      /* for those, if they have an `index` */
    mover *move_listed_nests[2]; /* for pieces whose rows have gaps of their own */
} copy_loops;

INTERNAL const copy_loops loops_by_length[];

/* memcpy rounds a stretch up to 256 or 512 bytes, and is as quick only for one that is near those.
 */
ALWAYS_INLINE bool has_loops_of_its_own(size_t chunk)
{
    return chunk <= 32 || (chunk <= 384 && (chunk <= 224 || chunk > 256) && MAY_RUN_WIDE);
}

/* `chunk` is not 0. */
ALWAYS_INLINE const copy_loops *loops_for(size_t chunk)
{
    enum { OF_ANY_LENGTH = 13 };
    static const unsigned char up_to_16[] = {0, 1, 2, 3, 4, 4, 4, 5, 6, 6, 6, 6, 6, 6, 6, 7};
    if (chunk <= 16)
        return &loops_by_length[up_to_16[chunk - 1]];
    if (!has_loops_of_its_own(chunk))
        return &loops_by_length[OF_ANY_LENGTH];
    return &loops_by_length[8 + (chunk > 32) + (chunk > 64) + (chunk > 96) + (chunk > 128)];
}

/* For one or two loops; 0 where fetching ahead would not gain. The processor follows the stride of
 * loads, but not that of short stores. Zen 3 falls behind with both once their lines come to
 * several megabytes. So does Zen 5 with a long, dense row that comes from memory. */
ALWAYS_INLINE size_t stretches_to_look_ahead(const pattern *p, direction way)
{
    const loop inner = p->loops[0];
    if (LIKELY(inner.count < 64) || p->chunk > MOST_OF_THE_SHORTEST || inner.stride > 1024)
        return 0;
    const size_t stretches = inner.count * (p->depth > 1 ? p->loops[1].count : 1);
    if (inner.stride < CACHE_LINE) {
        const bool is_streamed =
            inner.count * inner.stride >= 128 << 10 && stretches * inner.stride >= 6 << 20;
        return is_streamed && tuned_for == ZEN5 ? LONGEST_LEAD / inner.stride : 0;
    }
    if (inner.count >= 256 && stretches >= 65536 && tuned_for == ZEN3)
        return 64;
    const bool is_long = inner.count >= 4096 || (stretches >= 4096 && tuned_for == SAPPHIRE);
    return way == UNPACKING && is_long ? 16 : 0;
}

#endif
