#include "comm/wire.h"

#include "slice/row_index.h"
#include "slice/sorted_runs.h"

static bool hold_type(call *c, const type_recipe *recipe, const mps_range *blocks,
                      MPI_Datatype *type)
{
    cached_type *entry = borrow_type(recipe, blocks, type, &c->held.memory, &c->problem);
    if (entry)
        c->held.types[c->held.type_count++] = entry;
    return entry != NULL;
}

/* Member by member: zeroing the whole struct first compiles to a slow `rep stos`. */
ALWAYS_INLINE void start_recipe(type_recipe *recipe, const element_type *e, size_t chunk,
                                type_finish finish, uintptr_t distance)
{
    recipe->element = (uintptr_t)e->datatype;
    recipe->element_size = e->size;
    recipe->chunk = chunk;
    recipe->loops[0] = recipe->loops[1] = recipe->loops[2] = (loop){0, 0};
    recipe->row_stride = recipe->scale = recipe->block_count = recipe->fingerprint = 0;
    recipe->finish = finish;
    recipe->distance = distance;
}

bool type_of_elements(call *c, const element_type *e, size_t count, type_finish finish,
                      uintptr_t distance, MPI_Datatype *type)
{
    type_recipe recipe;
    start_recipe(&recipe, e, count * e->size, finish, distance);
    return hold_type(c, &recipe, NULL, type);
}

bool type_of_layout(call *c, const layout *l, type_finish finish, uintptr_t distance,
                    MPI_Datatype *type)
{
    type_recipe recipe;
    start_recipe(&recipe, &l->element, l->pattern.chunk, finish, distance);
    for (int i = 0; i < MAX_LOOPS; i++) {
        if (i < l->pattern.depth) {
            recipe.loops[i].count = l->pattern.loops[i].count;
            recipe.loops[i].stride = l->pattern.loops[i].stride;
        }
    }
    if (l->pieces) {
        recipe.row_stride = l->row_stride;
        recipe.scale = l->scale;
        recipe.block_count = l->piece_count;
        recipe.fingerprint = l->fingerprint;
    }
    return hold_type(c, &recipe, l->pieces, type);
}

bool is_kept_for_its_runs(const layout *l, bool takes_turns)
{
    if (!l->pieces || l->bytes >= MOST_STAGED_BYTES)
        return false;
    const bool is_dear = !l->ascends || (is_table(l->slice) && l->slice->run_count > 0);
    if (!takes_turns && seems_to_suit_an_index(l))
        return l->bytes < (is_dear ? 256 : 128) * stretch_count(l);
    if (l->bytes >= (is_dear ? 256 : 56) * l->piece_count)
        return false;
    return !l->ascends ||
           (l->bytes < 4 << 20 && (is_worth_sorting(l) || has_lone_rows(l) || is_table(l->slice)));
}

bool plan_with_datatype(call *c, const layout *l, wire *w)
{
    *w = (wire){.buffer = l->start, .count = 1};
    return type_of_layout(c, l, AS_IT_IS, 0, &w->type);
}

bool check_committed(call *c, const layout *l)
{
    char from = 0, to;
    int position = 0;
    return has_named_element(l->slice) ||
           posted(c, MPI_Pack(&from, 0, l->element.datatype, &to, 1, &position, c->comm->handle));
}

bool deliver(call *c, const wire *w, const layout *l, size_t count)
{
    return !w->is_staged || unpack(w->buffer, l, count, &c->held.memory, &c->problem);
}

bool deliver_whole(call *c, const wire *w, const layout *l)
{
    return !w->is_staged || deliver(c, w, l, l->count);
}
