#include "comm/small_fence.h"

#include "comm/fence.h"
#include "comm/kept_plans.h"
#include "slice/aliasing.h"

#include <sys/mman.h>
#include <unistd.h>

/* The first are for kept plans, and the rest for open ones. */
enum { FENCES = 64, ALL_FENCES = FENCES + MOST_OPEN_PLANS };

typedef struct {
    pending *slot;
    uint64_t serial; /* of the plan that it had */
    wire with_a_gap; /* which that plan goes back to */
} tenant;

/* There are none among threads, so these need no lock. */
static char *mapping;
static tenant tenants[FENCES];

static size_t spacing(void)
{
    const size_t page = (size_t)getpagesize();
    return rounded_up(SMALL_FENCE_ROOM, page) + page;
}

void map_small_fences(void)
{
    if (calls_are_concurrent || !kernel_copies_messages())
        return;
    char *first = mmap(NULL, ALL_FENCES * spacing(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapping = first == MAP_FAILED ? NULL : first;
    for (size_t i = 0; i < ALL_FENCES && mapping; i++)
        if (mprotect(mapping + i * spacing(), SMALL_FENCE_ROOM, PROT_READ | PROT_WRITE) != 0)
            unmap_small_fences();
}

void unmap_small_fences(void)
{
    if (mapping)
        munmap(mapping, ALL_FENCES * spacing());
    mapping = NULL;
}

char *fence_of_open_plan(size_t index)
{
    return mapping ? mapping + (FENCES + index) * spacing() : NULL;
}

/* One that is free, or else the least recently used of those with no request; or FENCES. */
static size_t vacate_a_fence(void)
{
    const tenant *stalest = NULL;
    for (size_t i = 0; i < FENCES; i++) {
        const pending *slot = tenants[i].slot;
        if (!slot || slot->kept.serial != tenants[i].serial)
            return i;
        if (slot->role == NO_REQUEST &&
            (!stalest || slot->kept.last_use < stalest->slot->kept.last_use))
            stalest = &tenants[i];
    }
    return stalest && rewire_if_idle(stalest->slot, stalest->with_a_gap)
               ? (size_t)(stalest - tenants)
               : FENCES;
}

/* The user's own datatype is wrapped, as the gap did, so that MPI judges each call alike. */
static bool find_unit(call *c, const pending *p, MPI_Datatype *unit)
{
    const element_type *element = &p->plan.layout.element;
    *unit = element->datatype;
    return !(p->slice.flags & MPS_HAS_DATATYPE_) ||
           type_of_elements(c, element, 1, AS_IT_IS, 0, unit);
}

/* Each starts on another line, or all would compete for one set of the cache. A long one fills half
 * of the sets anyway, and further into its page it could be aliased with Open MPI's buffers. */
static size_t offset_in_fence(size_t index, size_t bytes)
{
    const size_t lines = bytes > MOST_UNALIASED_BYTES ? 1 : (SMALL_BYTES - bytes) / CACHE_LINE + 1;
    return 9 * index % lines * CACHE_LINE;
}

void fence_small_receive(call *c, pending *p, int source)
{
    MPI_Datatype unit;
    const size_t index = mapping && would_fence_hold(c->comm, source) ? vacate_a_fence() : FENCES;
    if (index == FENCES || !find_unit(c, p, &unit))
        return;
    tenants[index] = (tenant){p, p->kept.serial, p->plan.wire};
    const layout *l = &p->plan.layout;
    p->plan.wire = wire_in_fence(mapping + index * spacing(), offset_in_fence(index, l->bytes),
                                 l->element.size, unit);
}
