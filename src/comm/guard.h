/* Where MPI overruns a contiguous buffer, it still stops at the end of a datatype with a gap. So a
 * receive that would be contiguous gets one of these guards:
 *
 *   small             a staging buffer with a gap. Its datatype serves any address.
 *   small, frequent   a fence, where small_fence.h has one.
 *   large, blocking   MPI_Mprobe first, which keeps MPI's single-copy path.
 *   large, posted     a fence, which keeps it too, where fence.h allows.
 *   any other         the buffer, or one to stage in, then a gap, then one spare element.
 *
 * A hole between two members of the slice's structs is such a gap too. Where MPI may cut a long
 * message in silence, even a slice with gaps gets the spare element, which then shows it. */
#ifndef MPISLICE_COMM_GUARD_H
#define MPISLICE_COMM_GUARD_H

#include "comm/wire.h"

enum { LEAST_CAPACITY = 8 };

/* The small guard's datatypes for built-in elements, by the logarithm of their capacity. */
INTERNAL _Atomic(MPI_Datatype) small_guards[MPS_BYTE + 1][SMALL_ORDER + 1];

/* Staging comes in powers of two, so that changing lengths share a few datatypes. */
ALWAYS_INLINE int order_for(size_t count)
{
    return 64 - __builtin_clzll((count - (count > 0)) | (LEAST_CAPACITY - 1));
}

ALWAYS_INLINE size_t half_of_small_guard(size_t element_size, int order)
{
    return (element_size << order) + CACHE_LINE;
}

/* For a built-in element. 0 if no call has needed it yet. */
ALWAYS_INLINE MPI_Datatype known_small_guard(const mps_slice *s, int order)
{
    return atomic_load_explicit(&small_guards[s->element][order], memory_order_acquire);
}

bool find_small_guard(call *c, const layout *l, int order, size_t half, MPI_Datatype *type);

/* Two halves with a gap between them, of which the first holds `count` elements. Open MPI unpacks
 * this faster than a struct with a spare element. */
ALWAYS_INLINE bool plan_small_guard(call *c, const layout *l, size_t count, wire *w)
{
    const int order = order_for(count);
    const size_t half = half_of_small_guard(l->element.size, order);
    w->count = 2;
    w->is_staged = true;
    if (UNLIKELY(!(w->buffer = take(c, 2, half))))
        return false;
    if (has_named_element(l->slice) && LIKELY(w->type = known_small_guard(l->slice, order)))
        return true;
    return find_small_guard(c, l, order, half, &w->type);
}

/* The slice, or its staging buffer, and then a spare element. */
bool plan_with_spare(call *c, const layout *l, bool is_staged, wire *w);

/* For structs with holes, which give a staging buffer its gaps. It has room for one more. */
bool plan_with_one_more(call *c, const layout *l, wire *w);

void free_small_guards(void);

#endif
