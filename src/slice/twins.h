/* Twins are layouts that differ only in their address, as the faces of a halo do. Where their
 * stretches share cache lines and pages, it is quicker to take a few from each in turn than to
 * fetch them all again for the second. */
#ifndef MPISLICE_SLICE_TWINS_H
#define MPISLICE_SLICE_TWINS_H

#include "slice/copy.h"

enum { TWINS = 2, STRETCHES_IN_A_TURN = 128 };

/* Whether a layout has more short stretches than one turn takes, and can be cut into turns. */
ALWAYS_INLINE bool can_take_turns(const layout *l)
{
    const size_t chunk = l->pattern.chunk;
    return l->bytes > STRETCHES_IN_A_TURN * chunk && chunk <= 128 && !has_holes(&l->element) &&
           (!l->pieces || (l->pattern.depth == 0 && l->index.offsets));
}

/* Each of these leaves the layouts spoilt. */
void move_twins(layout twins[TWINS], char *const flat[TWINS], direction way);
void copy_twins(layout from[TWINS], layout to[TWINS]);

#endif
