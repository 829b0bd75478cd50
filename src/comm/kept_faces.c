#include "comm/kept_faces.h"

#include "comm/kept_tables.h"
#include "slice/copy_round.h"

ALWAYS_INLINE bool may_have_a_plan(const halo *h)
{
    return h->width > 0 && h->width <= INT_MAX && !(h->padded->flags & MPS_HAS_RUNS_) &&
           !attached_tool.overruns;
}

/* The width stands in for the peer. */
ALWAYS_INLINE plan_key key_of_halo(const call *c, const halo *h)
{
    return key_of_slice(h->padded, OF_A_HALO, c->header.site.line, (int)h->width, c->comm->handle);
}

pending *recall_faces(const call *c, const halo *h)
{
    const mps_slice *s = h->padded;
    pending *plan =
        may_have_a_plan(h) ? take_idle_plan(key_of_halo(c, h), s, c->comm->handle) : NULL;
    if (!plan || LIKELY(!is_table(s)) || confirm_table(plan->kept.table, plan->kept.key, s))
        return plan;
    drop_plan(plan);
    return NULL;
}

static bool is_quicker_in_place(const layout *l, purpose use)
{
    const traffic t = traffic_of(l, use, AMONG_OTHERS, 1);
    return !is_quicker_packed(&t);
}

/* The route of short stretches depends on where they lie in their pages. A small face of structs
 * stays packed, so that MPI refuses an uncommitted datatype at every call. */
static bool always_go_in_place(const faces *f)
{
    const layout *l = &f->inner[BELOW];
    if (is_table(l->slice) || is_contiguous(l) || has_holes(&l->element))
        return false;
    if (l->bytes < SMALL_BYTES)
        return has_named_element(l->slice) && is_small_block_better_in_place(l);
    return l->pattern.chunk > LONGEST_CUT && is_quicker_in_place(l, TO_READ) &&
           is_quicker_in_place(l, TO_WRITE);
}

static bool plan_faces(call *c, const halo *h, int dim, faces *f)
{
    f->corner = corner_of(h->padded, MPS_MAX_DIMS);
    return lay_out_faces(c, h, dim, true, f) &&
           (is_own_neighbour(c->comm, dim) || !always_go_in_place(f) ||
            type_of_layout(c, &f->inner[BELOW], AS_IT_IS, 0, &f->type));
}

static bool plan_all_faces(call *c, const halo *h, pending *plan)
{
    faces *all = plan->kept.faces = take(c, (size_t)c->comm->grid_dims, sizeof *all);
    if (!all)
        return false;
    for (int dim = 0; dim < c->comm->grid_dims; dim++)
        if (has_neighbours(c->comm, dim) && !plan_faces(c, h, dim, &all[dim]))
            return false;
    return true;
}

static bool remember_array(call *c, const mps_slice *s, const layout *whole, pending *plan)
{
    layout *l = &plan->plan.layout;
    *l = (layout){.slice = s, .element = whole->element, .bytes = whole->bytes};
    plan->plan.wire = wire_for_proc_null(l);
    plan->slice = slice_to_keep(l);
    plan->kept.corner = corner_of(s, MPS_MAX_DIMS);
    plan->kept.has_few_runs = false;
    return (!is_table(s) || (plan->kept.table = remember_table(c, l))) &&
           (c->held.type_count > 0 || hold_the_element(c, l));
}

pending *keep_faces(const call *c, const halo *h, const layout *whole)
{
    const plan_key key = key_of_halo(c, h);
    if (!may_have_a_plan(h) || room_of(whole) == 0 || !is_running() || !is_repeat(key))
        return NULL;
    tick(1); /* or a table's pause might never end */
    call own;
    pending *plan =
        !is_table(h->padded) || is_table_keepable(key, h->padded) ? start_own_call(c, &own) : NULL;
    if (!plan)
        return NULL;
    const bool is_planned =
        plan_all_faces(&own, h, plan) && remember_array(&own, h->padded, whole, plan);
    plan->kept.bytes = weight_of_element(&whole->element) + scratch_capacity(&own.held.memory);
    if (is_planned && start_keeping(plan, key, 0))
        scratch_keep(&own.held.memory);
    return end_own_call(&own, plan, is_planned);
}
