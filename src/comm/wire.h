/* Planning: turning a layout into the buffer, count and datatype that MPI is given. */
#ifndef MPISLICE_COMM_WIRE_H
#define MPISLICE_COMM_WIRE_H

#include "comm/call.h"
#include "comm/reclaim.h"
#include "comm/route.h"
#include "slice/rows.h"
#include "slice/strip.h"

#include <limits.h>

typedef struct {
    char *buffer;
    int count;
    MPI_Datatype type;
    bool is_staged; /* the buffer is a packed copy */
} wire;

ALWAYS_INLINE wire wire_for_proc_null(const layout *l)
{
    return (wire){.buffer = l->start, .count = 0, .type = l->element.datatype};
}

ALWAYS_INLINE wire wire_of_rows(const mps_slice *s, const strip *found)
{
    return (wire){found->start, (int)found->count, named_types[s->element].datatype, false};
}

/* The datatype of a layout that is not empty, from its `start`. The call holds it. */
bool type_of_layout(call *c, const layout *l, type_finish finish, uintptr_t distance,
                    MPI_Datatype *type);

/* The same for `count` adjacent elements. */
bool type_of_elements(call *c, const element_type *e, size_t count, type_finish finish,
                      uintptr_t distance, MPI_Datatype *type);

/* Adjacent elements, as themselves unless there are more than INT_MAX. */
ALWAYS_INLINE bool wire_of_elements(call *c, const element_type *e, size_t count, wire *w)
{
    w->type = e->datatype;
    w->count = LIKELY(count <= INT_MAX) ? (int)count : 1;
    return LIKELY(count <= INT_MAX) || type_of_elements(c, e, count, AS_IT_IS, 0, &w->type);
}

/* Whether a list that repeats gains more than a buffer of its own costs: by being sorted or
 * indexed, by not being searched for overlaps again, or by not being read from a table. A buffer
 * costs more if the list takes turns with others at its line. */
bool is_kept_for_its_runs(const layout *l, bool takes_turns);

/* A buffer that may be kept is padded to a huge page only if the kernel may copy it. */
ALWAYS_INLINE bool can_spare_a_huge_page(const layout *l)
{
    return l->bytes > 192 << 10 || !is_kept_for_its_runs(l, false);
}

/* Plans a staging buffer, and leaves it empty. */
ALWAYS_INLINE bool plan_buffer(call *c, const layout *l, wire *w)
{
    const bool gains_by_a_huge_page = l->bytes > 64 << 10 || ucx_has_the_kernel_copy(l->bytes);
    w->is_staged = true;
    w->buffer = LIKELY(!gains_by_a_huge_page) || !can_spare_a_huge_page(l)
                    ? take(c, 1, l->bytes)
                    : scratch_take_huge(&c->held.memory, l->bytes, &c->problem);
    return w->buffer && wire_of_elements(c, &l->element, l->count, w);
}

/* Plans a collective's staging buffer, and packs it if it is to be read. */
ALWAYS_INLINE bool plan_staged(call *c, const layout *l, purpose use, wire *w)
{
    if (!plan_buffer(c, l, w))
        return false;
    if (use == TO_READ) {
        reclaim(l, COLLECTIVE, w->buffer);
        pack(l, w->buffer);
    }
    return true;
}

/* Plans a layout that is not contiguous where it lies. */
bool plan_with_datatype(call *c, const layout *l, wire *w);

/* Has MPI refuse an element that was never committed. It would miss one inside a datatype of the
 * library's, and after a probe its refusal would lose the message. */
bool check_committed(call *c, const layout *l);

/* Plans adjacent elements, for collectives in which all ranks must give one count and datatype. */
ALWAYS_INLINE bool plan_plain(call *c, const layout *l, purpose use, wire *w)
{
    if (!is_contiguous(l))
        return plan_staged(c, l, use, w);
    w->buffer = l->start;
    w->is_staged = false;
    return wire_of_elements(c, &l->element, l->count, w);
}

/* After MPI has written `count` elements to the wire, brings them into the layout. */
bool deliver(call *c, const wire *w, const layout *l, size_t count);

/* The same for all of them. A wire that is not staged needs no layout. */
bool deliver_whole(call *c, const wire *w, const layout *l);

#endif
