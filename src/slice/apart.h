/* Cheap tests, each of which can only prove that slices share no written element. */
#ifndef MPISLICE_SLICE_APART_H
#define MPISLICE_SLICE_APART_H

#include "slice/overlap.h"

typedef struct {
    const buffer_use *uses;
    size_t n;
    uintptr_t lowest, end; /* the hull of the writes; a read outside it does not matter */
} search;

static inline bool matters(const search *s, const buffer_use *use)
{
    return spans_meet(use->layout->lowest, use->layout->end, s->lowest, s->end);
}

/* Sets the hull of the writes. False proves nothing. */
bool are_proved_apart(search *s, scratch *memory, problem *p);

#endif
