/* A checked slice, reduced to addresses. It refers to none of the lists that the slice borrowed. */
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
 * have `pieces`, and their pattern is that of one row. */
typedef struct {
    const mps_slice *slice; /* for messages */
    element_type element;
    size_t count, bytes;
    char *start;
    pattern pattern;
    const piece *pieces;
    size_t piece_count, row_stride;
    uintptr_t lowest, end; /* every byte lies in [lowest, end) */
    bool ascends;          /* each element lies above the one before, so none repeats */
} layout;

static inline bool is_contiguous(const layout *l)
{
    return !l->pieces && l->pattern.depth == 0;
}

/* Repeats the whole pattern `count` times. */
static inline void add_loop(pattern *p, size_t count, size_t stride)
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
static inline size_t span_of(const pattern *p)
{
    size_t span = p->chunk;
    for (int i = 0; i < p->depth; i++)
        span += (p->loops[i].count - 1) * p->loops[i].stride;
    return span;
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

static inline pattern pattern_of_piece(const layout *l, const piece *rows)
{
    pattern p = l->pattern;
    add_loop(&p, rows->rows, l->row_stride);
    return p;
}

/* Whether each piece is one stretch of adjacent bytes. */
static inline bool has_solid_pieces(const layout *l)
{
    return l->pieces && l->pattern.depth == 0 && l->pattern.chunk == l->row_stride;
}

/* The number of stretches of adjacent bytes in a layout that is not empty. */
static inline size_t stretch_count(const layout *l)
{
    return has_solid_pieces(l) ? l->piece_count : l->bytes / l->pattern.chunk;
}

#endif
