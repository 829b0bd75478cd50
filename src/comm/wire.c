#include "comm/wire.h"

#include "comm/route.h"
#include "slice/copy.h"

static bool hold_type(call *c, const type_recipe *recipe, const row_block *blocks,
                      MPI_Datatype *type)
{
    cached_type *entry = borrow_type(recipe, blocks, type, &c->held.memory, &c->problem);
    if (entry)
        c->held.types[c->held.type_count++] = entry;
    return entry != NULL;
}

static type_recipe recipe_of(const element_type *e, size_t chunk, type_finish finish,
                             uintptr_t distance)
{
    return (type_recipe){.element = (uintptr_t)e->datatype,
                         .element_size = e->size,
                         .chunk = chunk,
                         .finish = finish,
                         .distance = distance};
}

bool type_of_elements(call *c, const element_type *e, size_t count, type_finish finish,
                      uintptr_t distance, MPI_Datatype *type)
{
    const type_recipe recipe = recipe_of(e, count * e->size, finish, distance);
    return hold_type(c, &recipe, NULL, type);
}

bool type_of_layout(call *c, const layout *l, type_finish finish, uintptr_t distance,
                    MPI_Datatype *type)
{
    type_recipe recipe = recipe_of(&l->element, l->pattern.chunk, finish, distance);
    for (int i = 0; i < l->pattern.depth; i++)
        recipe.loops[i] = l->pattern.loops[i];
    if (!l->pieces)
        return hold_type(c, &recipe, NULL, type);

    row_block *blocks = take(c, l->piece_count, sizeof *blocks);
    if (!blocks)
        return false;
    for (size_t i = 0; i < l->piece_count; i++)
        blocks[i] = (row_block){(MPI_Aint)((uintptr_t)l->pieces[i].start - (uintptr_t)l->start),
                                l->pieces[i].rows};
    recipe.row_stride = l->row_stride;
    recipe.block_count = l->piece_count;
    return hold_type(c, &recipe, blocks, type);
}

bool plan_staged(call *c, const layout *l, purpose use, wire *w)
{
    w->is_staged = true;
    if (!(w->buffer = take(c, 1, l->bytes)) || !wire_of_elements(c, &l->element, l->count, w))
        return false;
    if (use == TO_READ)
        pack(l, w->buffer);
    return true;
}

bool plan_scattered(call *c, const layout *l, purpose use, wire *w)
{
    if (is_better_packed(l, use))
        return plan_staged(c, l, use, w);
    *w = (wire){.buffer = l->start, .count = 1};
    return type_of_layout(c, l, AS_IT_IS, 0, &w->type);
}

bool deliver(call *c, const wire *w, const layout *l, size_t count)
{
    return !w->is_staged || unpack(w->buffer, l, count, &c->held.memory, &c->problem);
}
