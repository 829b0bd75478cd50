/* Walks a layout's stretches of adjacent bytes, in the order in which they travel. */
#ifndef MPISLICE_SLICE_CURSOR_H
#define MPISLICE_SLICE_CURSOR_H

#include "slice/layout.h"

typedef struct {
    char *at; /* the stretch is pattern.chunk bytes from here; NULL past the last one */
    pattern pattern;
    size_t index[MAX_LOOPS];
    const layout *layout;
    size_t next_piece, end_piece;
} cursor;

static inline void enter_next_piece(cursor *c)
{
    c->at = NULL;
    while (!c->at && c->next_piece < c->end_piece) {
        const piece rows = piece_of(c->layout, c->next_piece++);
        c->at = rows.rows ? rows.start : NULL;
        c->pattern = pattern_of_piece(c->layout, rows);
    }
}

/* A cursor over pieces [first, end) of a layout that has pieces. */
static inline cursor cursor_over_pieces(const layout *l, size_t first, size_t end)
{
    cursor c = {.layout = l, .next_piece = first, .end_piece = end};
    enter_next_piece(&c);
    return c;
}

static inline cursor cursor_over(const layout *l)
{
    if (l->pieces)
        return cursor_over_pieces(l, 0, l->piece_count);
    return (cursor){.at = l->count ? l->start : NULL, .pattern = l->pattern, .layout = l};
}

static inline void advance(cursor *c)
{
    for (int i = 0; i < c->pattern.depth; i++) {
        const loop step = c->pattern.loops[i];
        if (++c->index[i] < step.count) {
            c->at += step.stride;
            return;
        }
        c->index[i] = 0;
        c->at -= (step.count - 1) * step.stride;
    }
    enter_next_piece(c);
}

#endif
