/* A root copies its own part itself and calls MPI in place, which saves staging that part. */
#include "comm/scatter_gather.h"

#include "comm/gap.h"
#include "comm/plain_rows.h"
#include "slice/copy.h"

#include <mpislice/collective.h>

/* Checks `mine` against the parts, and says whether it is the rank's own part itself. */
static bool check_mine(call *c, const parts *p, const layout *mine, bool *is_in_place)
{
    const buffer_use use = {mine, p->use == TO_READ, "mine", -1};
    *is_in_place = false;
    if (mine && !c->comm->is_inter) {
        const buffer_use own = use_of_part(p, c->comm->rank);
        if (!check_alike(c, &use, &own))
            return false;
        *is_in_place = same_elements(mine, own.layout);
    }
    if (!mine || *is_in_place)
        return p->use == TO_READ || check_parts_apart(c, p, NULL);
    return (!use.is_written || check_target(c, "mine", mine)) && check_parts_apart(c, p, &use);
}

static bool plan_as_root(call *c, parts *p, const layout *mine, bool *must_copy)
{
    bool is_in_place;
    p->left_out = own_part_to_leave_out(c);
    p->may_choose_datatype = !c->comm->is_inter;
    if (!check_mine(c, p, mine, &is_in_place))
        return false;
    *must_copy = mine && !is_in_place;
    return plan_parts(c, p);
}

bool scatter_as_root(call *c, parts *p, const layout *mine)
{
    bool must_copy;
    return plan_as_root(c, p, mine, &must_copy) &&
           posted(c, MPI_Scatterv(p->buffer, p->counts, p->displacements, p->unit,
                                  mine ? MPI_IN_PLACE : NULL, 0, p->element.datatype,
                                  c->header.root, c->comm->handle)) &&
           (!must_copy ||
            copy_elements(&p->layouts[c->comm->rank], mine, &c->held.memory, &c->problem));
}

bool gather_as_root(call *c, parts *p, const layout *mine)
{
    const int own = mine ? c->comm->rank : NO_PART;
    bool must_copy;
    if (!plan_as_root(c, p, mine, &must_copy) ||
        (must_copy && !copy_elements(mine, &p->layouts[own], &c->held.memory, &c->problem)))
        return false;
    if (mine)
        stage_part(p, own);
    return posted(c, MPI_Gatherv(mine ? MPI_IN_PLACE : NULL, 0, p->element.datatype, p->buffer,
                                 p->counts, p->displacements, p->unit, c->header.root,
                                 c->comm->handle)) &&
           deliver_parts(c, p, own);
}

/* Open MPI passes a whole group's data through its rank 0, in that rank's datatype and with the
 * other ranks' counts. So all of them give plain elements, and rank 0 must know their type. */
static bool plan_for_relay(call *c, const layout *mine, purpose use, wire *w)
{
    const mps_slice *s = mine->slice;
    /* An empty slice whose datatype does not fit it has been laid out as bytes. */
    const bool has_type = (s->flags & MPS_HAS_DATATYPE_) ? mine->element.datatype == s->datatype
                                                         : s->element != MPS_STRUCT;
    if (IS_OPEN_MPI && !has_type && c->comm->rank == 0 && c->comm->size > 1)
        return REFUSE(&c->problem, MPS_KIND_TYPE, MPI_ERR_TYPE,
                      "mine has no element type, but Open MPI relays an intercommunicator's data "
                      "through rank 0 of each group, in that rank's type; give an empty slice of "
                      "the right type, such as mps_rows(s, 0, 0)");
    if (IS_OPEN_MPI && mine->count > INT_MAX)
        return REFUSE(&c->problem, MPS_KIND_EXTENT, MPI_ERR_COUNT,
                      "mine has %zu elements, but on an intercommunicator one call of Open MPI "
                      "carries at most %d",
                      mine->count, INT_MAX);
    return plan_plain(c, mine, use, w);
}

/* The slice of a rank that is not the root. */
typedef struct {
    layout layout;
    wire wire;
    bool has_a_gap;
} share;

static bool plan_within_group(call *c, purpose use, share *s)
{
    const layout *l = &s->layout;
    if (is_contiguous(l))
        return plan_plain(c, l, use, &s->wire);
    if (!is_better_packed(c, l, use, COLLECTIVE))
        return plan_with_datatype(c, l, &s->wire);
    s->has_a_gap = is_better_with_a_gap(l, COLLECTIVE, false);
    if (!s->has_a_gap)
        return plan_staged(c, l, use, &s->wire);
    if (!plan_buffer_with_a_gap(c, l, &s->wire))
        return false;
    if (use == TO_READ)
        pack_with_a_gap(l, s->wire.buffer);
    return true;
}

static bool plan_as_other(call *c, const mps_slice *mine, purpose use, share *s)
{
    s->has_a_gap = false;
    if (role_of(c) == BYSTANDER) {
        s->wire = empty_wire(use);
        return true;
    }
    return find_plain_wire(mine, use, &s->wire) ||
           (check_argument(c, "mine", mine, use, &s->layout) &&
            (c->comm->is_inter ? plan_for_relay(c, &s->layout, use, &s->wire)
                               : plan_within_group(c, use, s)));
}

bool scatter_as_other(call *c, const mps_slice *mine)
{
    share s;
    const wire *w = &s.wire;
    if (!plan_as_other(c, mine, TO_WRITE, &s) ||
        !posted(c, MPI_Scatterv(NULL, NULL, NULL, w->type, w->buffer, w->count, w->type,
                                c->header.root, c->comm->handle)))
        return false;
    if (s.has_a_gap)
        close_gap(&s.layout, w->buffer);
    return deliver_whole(c, w, &s.layout);
}

bool gather_as_other(call *c, const mps_slice *mine)
{
    share s;
    const wire *w = &s.wire;
    return plan_as_other(c, mine, TO_READ, &s) &&
           posted(c, MPI_Gatherv(w->buffer, w->count, w->type, NULL, NULL, NULL, w->type,
                                 c->header.root, c->comm->handle));
}

/* Open MPI picks its algorithm by the size of the send datatype, so that is the parts' unit. */
static bool plan_contribution(call *c, const parts *p, const layout *mine, bool is_in_place,
                              wire *w)
{
    if (c->comm->is_inter)
        return plan_for_relay(c, mine, TO_READ, w);
    if (is_in_place) {
        stage_part(p, c->comm->rank);
        w->buffer = MPI_IN_PLACE;
    } else if (!plan_plain(c, mine, TO_READ, w)) {
        return false;
    }
    w->count = p->counts[c->comm->rank];
    w->type = p->unit;
    return true;
}

bool gather_to_all(call *c, parts *p, const layout *mine)
{
    bool is_in_place;
    wire w;
    return check_mine(c, p, mine, &is_in_place) && plan_parts(c, p) &&
           plan_contribution(c, p, mine, is_in_place, &w) &&
           posted(c, MPI_Allgatherv(w.buffer, w.count, w.type, p->buffer, p->counts,
                                    p->displacements, p->unit, c->comm->handle)) &&
           deliver_parts(c, p, is_in_place ? c->comm->rank : NO_PART);
}

static bool as_root(call *c, const mps_slice *slices, size_t n, purpose use, const mps_slice *mine)
{
    plain_shares plain;
    if (find_listed_shares(c, slices, n, use, mine, own_part_to_leave_out(c), &plain))
        return posted(c, use == TO_READ ? scatter_plain_shares(c, &plain)
                                        : gather_plain_shares(c, &plain));
    parts p;
    layout l;
    const layout *own = c->comm->is_inter ? NULL : &l;
    return check_parts(c, &p, "parts", slices, n, use) &&
           (!own || check_argument(c, "mine", mine, TO_READ, &l)) &&
           (use == TO_READ ? scatter_as_root(c, &p, own) : gather_as_root(c, &p, own));
}

static bool allgather(call *c, const mps_slice *mine, const mps_slice *slices, size_t n)
{
    plain_shares plain;
    if (find_listed_shares(c, slices, n, TO_WRITE, mine, NO_PART, &plain))
        return posted(c, allgather_plain_shares(c, &plain));
    parts p;
    layout l;
    return check_parts(c, &p, "parts", slices, n, TO_WRITE) &&
           check_argument(c, "mine", mine, TO_READ, &l) && gather_to_all(c, &p, &l);
}

int mps_scatter_at(mps_site site, const mps_slice *slices, size_t n, mps_slice mine, int root,
                   MPI_Comm comm)
{
    call c;
    return end_call(&c, begin_rooted(&c, site, "mps_scatter", root, comm) &&
                            (role_of(&c) == ROOT ? as_root(&c, slices, n, TO_READ, &mine)
                                                 : scatter_as_other(&c, &mine)));
}

int mps_gather_at(mps_site site, mps_slice mine, const mps_slice *slices, size_t n, int root,
                  MPI_Comm comm)
{
    call c;
    return end_call(&c, begin_rooted(&c, site, "mps_gather", root, comm) &&
                            (role_of(&c) == ROOT ? as_root(&c, slices, n, TO_WRITE, &mine)
                                                 : gather_as_other(&c, &mine)));
}

int mps_allgather_at(mps_site site, mps_slice mine, const mps_slice *slices, size_t n,
                     MPI_Comm comm)
{
    call c;
    return end_call(&c,
                    begin_call(&c, site, "mps_allgather", comm) && allgather(&c, &mine, slices, n));
}
