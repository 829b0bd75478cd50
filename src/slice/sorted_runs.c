#include "slice/sorted_runs.h"

#include "slice/copy_runs.h"
#include "slice/look_ahead.h"

/* Group k has runs of 2^k to 2^(k+1) bytes, and the last has all longer ones. A larger batch would
 * stray so far from the order of memory that the processor stopped fetching ahead. */
enum { GROUPS = 8, BATCH = 32, RUNS_AHEAD = 48 };

typedef struct {
    uint32_t offset;       /* from the layout's lowest byte */
    uint32_t later_offset; /* of a run to come, by the list's own order */
    uint16_t place;        /* among the batch's packed bytes */
    uint16_t bytes;
} sorted_run;

typedef struct batch {
    uint32_t bytes; /* 0 ends the list */
    uint8_t counts[GROUPS];
    sorted_run runs[BATCH];
} batch;

bool is_worth_sorting(const layout *l)
{
    return has_solid_pieces(l) && l->piece_count >= BATCH && l->bytes < 192 * l->piece_count &&
           l->end - l->lowest <= UINT32_MAX && !has_masked_moves();
}

static int group_of(size_t bytes)
{
    const int order = 63 - __builtin_clzll((bytes - 1) | 1);
    return bytes == 1 ? 0 : order < 1 ? 1 : order < GROUPS ? order : GROUPS - 1;
}

/* An empty piece may lie anywhere, and so have any offset. */
static uint32_t offset_of(const layout *l, size_t index)
{
    return (uint32_t)((uintptr_t)piece_of(l, index).start - l->lowest);
}

/* Takes runs that are not empty, from piece `next` on. False if their places do not fit. */
static bool sort_batch(const layout *l, size_t *next, batch *b)
{
    sorted_run groups[GROUPS][BATCH];
    uint32_t later_offsets[BATCH];
    size_t taken = 0;
    *b = (batch){0};
    for (; taken < BATCH && *next < l->piece_count; ++*next) {
        const size_t bytes = piece_of(l, *next).rows * l->row_stride;
        if (bytes == 0)
            continue;
        if (bytes > UINT16_MAX - b->bytes)
            return false;
        const int group = group_of(bytes);
        groups[group][b->counts[group]++] = (sorted_run){
            .offset = offset_of(l, *next), .place = (uint16_t)b->bytes, .bytes = (uint16_t)bytes};
        b->bytes += (uint32_t)bytes;
        const size_t later = *next + RUNS_AHEAD;
        later_offsets[taken++] = offset_of(l, later < l->piece_count ? later : *next);
    }
    sorted_run *run = b->runs;
    for (int group = 0; group < GROUPS; group++) {
        memcpy(run, groups[group], b->counts[group] * sizeof *run);
        run += b->counts[group];
    }
    for (size_t i = 0; i < taken; i++)
        b->runs[i].later_offset = later_offsets[i];
    return true;
}

void sort_runs(layout *l, scratch *memory, problem *p)
{
    batch *const first = scratch_take(memory, l->piece_count / BATCH + 2, sizeof *first, p);
    size_t next = 0;
    for (batch *b = first; b && sort_batch(l, &next, b); b++) {
        if (b->bytes == 0) {
            l->sorted = first;
            return;
        }
    }
}

ALWAYS_INLINE void copy_in_group(char *to, const char *from, size_t bytes, int group)
{
    if (group == 0)
        *to = *from;
    else if (group < GROUPS - 1)
        copy_ends(to, from, bytes, (size_t)1 << group);
    else
        memcpy(to, from, bytes);
}

ALWAYS_INLINE void move_sorted(const layout *l, char *flat, direction way, bool looks_ahead)
{
    const uintptr_t lowest = l->lowest;
    const size_t reach = looks_ahead ? 3 * l->bytes / (2 * l->piece_count) : 0;
    for (const batch *b = l->sorted; b->bytes > 0; flat += b++->bytes) {
        const sorted_run *run = b->runs;
#pragma GCC unroll 8
        for (int group = 0; group < GROUPS; group++) {
            for (const sorted_run *const end = run + b->counts[group]; run != end; run++) {
                char *const spread = (char *)(lowest + run->offset);
                char *const packed = flat + run->place;
                if (looks_ahead) {
                    __builtin_prefetch((char *)(lowest + run->later_offset));
                    __builtin_prefetch((char *)(lowest + run->later_offset + reach));
                    fetch_ahead(run, packed);
                }
                copy_in_group(way == PACKING ? packed : spread, way == PACKING ? spread : packed,
                              run->bytes, group);
            }
        }
    }
}

static void pack_close(const layout *l, char *flat)
{
    move_sorted(l, flat, PACKING, false);
}

static void unpack_close(const layout *l, char *flat)
{
    move_sorted(l, flat, UNPACKING, false);
}

static void pack_far_apart(const layout *l, char *flat)
{
    move_sorted(l, flat, PACKING, true);
}

static void unpack_far_apart(const layout *l, char *flat)
{
    move_sorted(l, flat, UNPACKING, true);
}

mover *mover_of_sorted_runs(const layout *l, direction way)
{
    if (lie_far_apart(l))
        return way == PACKING ? pack_far_apart : unpack_far_apart;
    return way == PACKING ? pack_close : unpack_close;
}
