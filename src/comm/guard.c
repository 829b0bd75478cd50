#include "comm/guard.h"

_Atomic(MPI_Datatype) small_guards[MPS_BYTE + 1][SMALL_ORDER + 1];
static cached_type *entries[MPS_BYTE + 1][SMALL_ORDER + 1];

/* The table takes the datatype over from the call, unless another thread came first. To Open MPI
 * a datatype without any data has no gaps, however it is spread out, so bytes stand in for it. */
bool find_small_guard(call *c, const layout *l, int order, size_t half, MPI_Datatype *type)
{
    const element_type e = l->element.wire_size ? l->element : (element_type){MPI_BYTE, 1, 1};
    if (!type_of_elements(c, &e, (size_t)1 << order, WITH_EXTENT, half, type))
        return false;
    MPI_Datatype none = 0;
    if (has_named_element(l->slice) &&
        atomic_compare_exchange_strong(&small_guards[l->slice->element][order], &none, *type))
        entries[l->slice->element][order] = c->held.types[--c->held.type_count];
    return true;
}

bool plan_with_spare(call *c, const layout *l, bool is_staged, wire *w)
{
    *w = (wire){.buffer = l->start, .count = 1, .is_staged = is_staged};
    if (!is_staged)
        return type_of_layout(c, l, WITH_SPARE, (uintptr_t)l->start, &w->type);
    const size_t capacity = (size_t)1 << order_for(l->count);
    return (w->buffer = take(c, capacity, l->element.size)) &&
           type_of_elements(c, &l->element, capacity, WITH_SPARE, (uintptr_t)w->buffer, &w->type);
}

bool plan_with_one_more(call *c, const layout *l, wire *w)
{
    *w = (wire){.buffer = take(c, l->count + 1, l->element.size), .is_staged = true};
    return w->buffer && wire_of_elements(c, &l->element, l->count + 1, w);
}

void free_small_guards(void)
{
    for (int element = 0; element <= MPS_BYTE; element++)
        for (int order = 0; order <= SMALL_ORDER; order++)
            if (atomic_exchange(&small_guards[element][order], (MPI_Datatype)0))
                return_type(entries[element][order]);
}
