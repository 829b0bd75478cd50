#include "comm/open_plans.h"

#include "comm/fence.h"
#include "comm/small_fence.h"

typedef struct {
    pending *slot;
    uint64_t serial; /* of the plan that it had */
} holder;

static bool vacate(const holder *h)
{
    return !h->slot || h->slot->kept.serial != h->serial || drop_if_stale(h->slot);
}

/* The first few receives keep the gap. They would gain nothing, and a message that reaches a fence
 * puts a line of Open MPI's ahead of the report. Each call tries one fence, so that having too few
 * costs little. */
void consider_an_open_plan(const mps_slice *s, errand task, int line, endpoint source,
                           const communicator *comm, MPI_Comm channel)
{
    enum { FIRST_RECEIVES = 256 };
    static holder holders[MOST_OPEN_PLANS];
    static size_t receives, hand;
    const plan_key key = open_key_of(s, task, line, source.rank, channel);
    if (++receives <= FIRST_RECEIVES || !would_fence_hold(comm, source.rank) ||
        !has_come_lately(key))
        return;
    tick(1); /* so that idle plans grow stale even if no other call has a plan */
    const size_t index = hand++ % MOST_OPEN_PLANS;
    char *fence = fence_of_open_plan(index);
    problem ignored;
    pending *p = fence && vacate(&holders[index]) ? new_slot(&ignored) : NULL;
    if (!p)
        return;
    address_receive(p, task, source, channel);
    p->slice.element = s->element;
    p->plan.wire = wire_in_fence(fence, 0, s->element_size, named_types[s->element].datatype);
    keep_open_plan(p, key, task);
    holders[index] = (holder){p, p->kept.serial};
    return_slot(p);
}
