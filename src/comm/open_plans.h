/* A line may receive a small strip of another shape at each call, and a halo any small face. An
 * open plan keeps all that does not depend on the shape: a fence, which has room for any, and the
 * request that receives into it. Each slice is still checked and laid out. There are none among
 * threads. */
#ifndef MPISLICE_COMM_OPEN_PLANS_H
#define MPISLICE_COMM_OPEN_PLANS_H

#include "comm/transfer.h"

ALWAYS_INLINE plan_key open_key_of(const mps_slice *s, errand task, int line, int source,
                                   MPI_Comm comm)
{
    const uint64_t caller = caller_of(task | OF_ANY_SHAPE, line, source);
    return (plan_key){caller, scrambled((uintptr_t)comm + s->element + caller)};
}

/* Where an idle one is listed, or NULL. */
ALWAYS_INLINE pending **link_to_open_plan(const mps_slice *s, errand task, int line, int source,
                                          MPI_Comm comm)
{
    const plan_key key = open_key_of(s, task, line, source, comm);
    if (!IS_OPEN_MPI_4_1 || !*census_of(key))
        return NULL;
    for (pending **link = bucket_of(key); *link; link = &(*link)->next)
        if (LIKELY((*link)->kept.key.caller == key.caller && (*link)->comm == comm &&
                   (*link)->slice.element == s->element))
            return link;
    return NULL;
}

/* A shape that has settled is better off with a plan of its own, but looking takes time. */
ALWAYS_INLINE bool is_due_to_look_for_a_repeat(pending *p)
{
    enum { EVERY = 8 };
    return ++p->kept.uses % EVERY == 0;
}

ALWAYS_INLINE pending *take_open_plan(pending **link)
{
    pending *p = *link;
    *link = p->next;
    p->kept.last_use = tick(1);
    p->kept.apart_from.serial = 0; /* that was another shape */
    return p;
}

/* For a small receive of built-in elements that has found no plan. It may make one for the next
 * call. `channel` is the communicator's handle, or that of its halos. */
void consider_an_open_plan(const mps_slice *s, errand task, int line, endpoint source,
                           const communicator *comm, MPI_Comm channel);

#endif
