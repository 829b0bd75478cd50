/* The bytes that some parts touch, and whether two such sets meet. */
#ifndef MPISLICE_SHIM_CHECK_REGION_H
#define MPISLICE_SHIM_CHECK_REGION_H

#include "shim/call.h"

/* Addresses. They are signed, since a wild displacement may lead below zero. */
struct span {
    int64_t lo, hi;
};

static inline bool is_empty(const struct part *part)
{
    return part->count == 0 || part->type->size == 0;
}

/* From the first byte of a part that is not empty to its last. */
static inline struct span span_of(const struct part *part)
{
    const int64_t beyond_memory = INT64_C(1) << 61;
    const struct datatype *type = part->type;
    int64_t reach;
    if (__builtin_mul_overflow(part->count - 1, type->extent, &reach) || reach > beyond_memory ||
        reach < -beyond_memory)
        reach = type->extent < 0 ? -beyond_memory : beyond_memory;
    uintptr_t lo = part->address + (uintptr_t)type->true_lo + (uintptr_t)(reach < 0 ? reach : 0);
    uintptr_t hi = part->address + (uintptr_t)type->true_hi + (uintptr_t)(reach > 0 ? reach : 0);
    return (struct span){(int64_t)lo, (int64_t)hi};
}

struct region {
    const struct part *parts;
    int count;
    int skipped; /* a part that does not count, or -1 */
    struct span bounds;
};

static inline struct region region_of(const struct part *parts, int count, int skipped)
{
    struct region region = {parts, count, skipped, {INT64_MAX, INT64_MIN}};
    for (int i = 0; i < count; i++) {
        if (i == skipped || is_empty(&parts[i]))
            continue;
        struct span span = span_of(&parts[i]);
        region.bounds.lo = span.lo < region.bounds.lo ? span.lo : region.bounds.lo;
        region.bounds.hi = span.hi > region.bounds.hi ? span.hi : region.bounds.hi;
    }
    return region;
}

static inline bool has_bytes(const struct region *region)
{
    return region->bounds.lo < region->bounds.hi;
}

/* What MPI only reads in a call, and what it may write. */
struct region region_read(const struct call *call);
struct region region_written(const struct call *call);

/* The first bytes that are touched twice, and the index of the part on each side. */
struct clash {
    struct span bytes;
    int first, second;
};

/* These judge byte by byte, so interleaved datatypes pass. They answer false if a layout is
 * unknown, or has millions of pieces. */
bool regions_meet(const struct region *first, const struct region *second, struct clash *clash);
bool region_meets_itself(const struct region *region, struct clash *clash);

#endif
