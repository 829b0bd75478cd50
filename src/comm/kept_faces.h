/* A halo exchange that repeats keeps its faces: their layouts, and the datatype of those that go in
 * place. An array that differs only in its address needs no second check, nor does a table that
 * has the same rows. Nothing here refuses a call. */
#ifndef MPISLICE_COMM_KEPT_FACES_H
#define MPISLICE_COMM_KEPT_FACES_H

#include "comm/face.h"
#include "comm/request_table.h"

/* A slot with a plan, which the caller gives to return_slot; or NULL. */
pending *recall_faces(const call *c, const halo *h);

/* The same, for a halo that has been checked instead. Where there is no room to keep the plan, it
 * serves this call alone. */
pending *keep_faces(const call *c, const halo *h, const layout *whole);

/* For a dimension that has neighbours. It moves them to the halo's array. */
ALWAYS_INLINE faces *kept_faces(const pending *plan, const halo *h, int dim)
{
    faces *f = &plan->kept.faces[dim];
    const uintptr_t shift = plan->kept.corner - f->corner;
    f->of = h;
    f->corner += shift;
    for (int which = BELOW; which <= ABOVE && shift; which++) {
        shift_layout(&f->inner[which], shift);
        shift_layout(&f->outer[which].layout, shift);
    }
    return f;
}

#endif
