/* A checked slice, reduced to addresses. */
#ifndef MPISLICE_SLICE_LAYOUT_H
#define MPISLICE_SLICE_LAYOUT_H

#include "slice/element.h"

enum { MAX_LOOPS = MPS_MAX_DIMS - 1 };

typedef struct {
    size_t count, stride;
} loop;

/* `chunk` adjacent bytes, repeated by nested loops, innermost first. Dimensions that are adjacent
 * in memory are merged, so a pattern has as few loops as it can. */
typedef struct {
    size_t chunk;
    int depth;
    loop loops[MAX_LOOPS];
} pattern;

/* Rows that follow each other at the layout's row stride. */
typedef struct {
    char *start;
    size_t rows;
} piece;

/* A regular layout is one pattern at `start`. Runs and row pointers that do not reduce to that
 * have `pieces`, and their pattern is that of one row. Pieces are kept as ranges, so that a
 * caller's own list of runs can serve; some may be empty, but not the first or the last. */
typedef struct {
    const mps_slice *slice; /* as it was given */
    element_type element;
    size_t count, bytes;
    char *start;
    pattern pattern;
    uintptr_t lowest, end; /* every byte lies in [lowest, end) */
    bool ascends;          /* each element lies above the one before, so none repeats */
    size_t row_stride;
    const mps_range *pieces;
    size_t piece_count;
    uintptr_t origin; /* a piece starts at origin + lo * scale, and has hi - lo rows */
    size_t scale;
    uint64_t fingerprint;       /* of the list that the pieces come from */
    const struct batch *sorted; /* the pieces as sorted_runs.h arranges them, or NULL */
    struct {
        const uint32_t *offsets; /* from `lowest`, of stretches that make up the pieces; or NULL */
        size_t chunk;            /* the length of each */
    } index;
    const struct member_list *members; /* set only where structs with holes are to be unpacked */
} layout;

static inline piece piece_of(const layout *l, size_t index)
{
    const mps_range range = l->pieces[index];
    return (piece){(char *)(l->origin + (size_t)range.lo * l->scale),
                   (size_t)range.hi - (size_t)range.lo};
}

ALWAYS_INLINE bool is_contiguous(const layout *l)
{
    return !l->pieces && l->pattern.depth == 0;
}

/* Moves a layout by `shift` bytes, modulo the size of memory. */
ALWAYS_INLINE void shift_layout(layout *l, uintptr_t shift)
{
    l->start = (char *)((uintptr_t)l->start + shift);
    l->lowest += shift;
    l->end += shift;
    l->origin += shift;
}

/* Repeats the whole pattern `count` times. */
ALWAYS_INLINE void add_loop(pattern *p, size_t count, size_t stride)
{
    if (count == 1)
        return;
    if (p->depth == 0 && stride == p->chunk)
        p->chunk *= count;
    else if (p->depth > 0 && stride == p->loops[p->depth - 1].count * p->loops[p->depth - 1].stride)
        p->loops[p->depth - 1].count *= count;
    else
        p->loops[p->depth++] = (loop){count, stride};
}

/* The distance from a pattern's first byte to just past its last. */
ALWAYS_INLINE size_t span_of(const pattern *p)
{
    size_t span = p->chunk;
    for (int i = 0; i < p->depth; i++)
        span += (p->loops[i].count - 1) * p->loops[i].stride;
    return span;
}

static inline size_t bytes_in_inner_loops(const pattern *p, int depth)
{
    size_t bytes = p->chunk;
    for (int i = 0; i < depth; i++)
        bytes *= p->loops[i].count;
    return bytes;
}

/* Whether two patterns are equal, or equal but for their strides. */
static inline bool same_shape(const pattern *a, const pattern *b, bool and_strides)
{
    if (a->chunk != b->chunk || a->depth != b->depth)
        return false;
    for (int i = 0; i < a->depth; i++)
        if (a->loops[i].count != b->loops[i].count ||
            (and_strides && a->loops[i].stride != b->loops[i].stride))
            return false;
    return true;
}

static inline pattern pattern_of_piece(const layout *l, piece rows)
{
    pattern p = l->pattern;
    add_loop(&p, rows.rows, l->row_stride);
    return p;
}

/* For a layout that has pieces. */
static inline size_t bytes_in_row(const layout *l)
{
    return bytes_in_inner_loops(&l->pattern, l->pattern.depth);
}

/* Whether each piece is one stretch of adjacent bytes. */
static inline bool has_solid_pieces(const layout *l)
{
    return l->pieces && l->pattern.depth == 0 && l->pattern.chunk == l->row_stride;
}

/* Whether solid pieces are nearly all single rows, as in a list of indices. It goes by their mean.
 */
static inline bool has_lone_rows(const layout *l)
{
    const size_t n = l->piece_count;
    return l->bytes >= n * l->row_stride && l->bytes <= (n + n / 32) * l->row_stride;
}

/* The most stretches of adjacent bytes that a layout can have. It is not empty. */
static inline size_t stretch_count(const layout *l)
{
    return has_solid_pieces(l) ? l->piece_count : l->bytes / l->pattern.chunk;
}

#endif
