#include "comm/operation.h"
#include "comm/plain_rows.h"
#include "slice/wording.h"

#include <mpislice/collective.h>

/* A side that this rank does not use is MPS_NONE. */
typedef struct {
    MPI_Op op;
    layout in, out;
    wire sent, received;
    bool is_in_place;
} reduction;

static bool check_sides(call *c, reduction *r, const mps_slice *in, const mps_slice *out)
{
    return check_argument(c, "in", in, TO_READ, &r->in) &&
           check_argument(c, "out", out, TO_WRITE, &r->out) &&
           check_operation(r->op, r->in.count ? &r->in : &r->out, &c->problem);
}

static bool check_sides_apart(call *c, const reduction *r)
{
    const buffer_use uses[] = {{&r->in, false, "in", -1}, {&r->out, true, "out", -1}};
    return r->is_in_place || !hulls_meet(&r->in, &r->out) ||
           check_no_conflict(uses, 2, &c->held.memory, &c->problem);
}

/* An operation is defined on elements, so no larger datatype can stand in for many of them. */
static bool check_fits(call *c, const layout *l)
{
    if (l->count <= INT_MAX)
        return true;
    text *t = begin_problem(&c->problem, MPS_KIND_EXTENT, MPI_ERR_COUNT);
    say_slice(t, l->slice);
    say(t, ", has %zu elements, but one MPI reduction carries at most %d", l->count, INT_MAX);
    return false;
}

static bool plan_side(call *c, const layout *l, purpose use, wire *w)
{
    *w = empty_wire(use);
    return l->count == 0 || plan_plain(c, l, use, w);
}

/* Plans two separate buffers. In place, the result is staged. */
static bool plan_sides(call *c, reduction *r)
{
    if (!plan_side(c, &r->in, TO_READ, &r->sent))
        return false;
    return r->is_in_place ? plan_staged(c, &r->out, TO_WRITE, &r->received)
                          : plan_side(c, &r->out, TO_WRITE, &r->received);
}

/* MPICH 4.0 crashes on a long MPI_Reduce in place, unless the root is rank 0. */
static bool may_call_in_place(const call *c)
{
    return !c->comm->is_inter &&
           (IS_OPEN_MPI || !(c->header.has & HAS_ROOT) || c->header.root == 0);
}

ALWAYS_INLINE bool find_plain_sides(const call *c, reduction *r, const mps_slice *in,
                                    const mps_slice *out)
{
    strip from, to;
    if (!in || !are_plain_rows(in, TO_READ, &from) ||
        !is_operation_for(r->op, named_types[in->element].family))
        return false;
    r->sent = wire_of_rows(in, &from);
    if (!out) {
        r->received = empty_wire(TO_WRITE);
        return true;
    }
    if (out->element != in->element || !are_plain_rows(out, TO_WRITE, &to) ||
        to.count != from.count)
        return false;
    r->received = (wire){.buffer = to.start};
    if (to.start != from.start)
        return lie_apart(&from, &to);
    r->sent.buffer = MPI_IN_PLACE;
    return may_call_in_place(c);
}

static bool plan_any_reduction(call *c, reduction *r, const mps_slice *in, const mps_slice *out)
{
    static const mps_slice none;
    const buffer_use sides[] = {{&r->in, false, "in", -1}, {&r->out, true, "out", -1}};
    if (!check_sides(c, r, in ? in : &none, out ? out : &none) ||
        (in && out && !check_alike(c, &sides[0], &sides[1])) ||
        !check_fits(c, in ? &r->in : &r->out))
        return false;
    r->is_in_place = same_elements(&r->in, &r->out);
    if (!check_sides_apart(c, r))
        return false;
    if (r->is_in_place && may_call_in_place(c)) {
        if (!plan_plain(c, &r->in, TO_READ, &r->received))
            return false;
        r->sent = r->received;
        r->sent.buffer = MPI_IN_PLACE;
        return true;
    }
    if (!plan_sides(c, r))
        return false;
    if (r->sent.count == 0) {
        r->sent.count = r->received.count;
        r->sent.type = r->received.count ? r->received.type : any_type_for(r->op);
    }
    return true;
}

/* For a reduce or an allreduce. Afterwards `sent` has the count and datatype for MPI. */
ALWAYS_INLINE bool plan_reduction(call *c, reduction *r, const mps_slice *in, const mps_slice *out)
{
    if (!find_plain_sides(c, r, in, out) && !plan_any_reduction(c, r, in, out))
        return false;
    r->sent.type = type_to_reduce(r->sent.type, r->op);
    return true;
}

static bool reduce(call *c, const mps_slice *in, const mps_slice *out, MPI_Op op)
{
    const rooted_role role = role_of(c);
    const bool contributes = role == MEMBER || !c->comm->is_inter;
    reduction r;
    /* MPI checks even a bystander's operation. */
    r.op = role == BYSTANDER && op == MPI_OP_NULL ? MPI_SUM : op;
    return plan_reduction(c, &r, contributes ? in : NULL, role == ROOT ? out : NULL) &&
           posted(c, MPI_Reduce(r.sent.buffer, r.received.buffer, r.sent.count, r.sent.type, r.op,
                                c->header.root, c->comm->handle)) &&
           deliver_whole(c, &r.received, &r.out);
}

int mps_reduce_at(mps_site site, mps_slice in, mps_slice out, MPI_Op op, int root, MPI_Comm comm)
{
    call c;
    return end_call(&c,
                    begin_rooted(&c, site, "mps_reduce", root, comm) && reduce(&c, &in, &out, op));
}

int mps_allreduce_at(mps_site site, mps_slice in, mps_slice out, MPI_Op op, MPI_Comm comm)
{
    call c;
    reduction r;
    r.op = op;
    return end_call(&c, begin_call(&c, site, "mps_allreduce", comm) &&
                            plan_reduction(&c, &r, &in, &out) &&
                            posted(&c, MPI_Allreduce(r.sent.buffer, r.received.buffer, r.sent.count,
                                                     r.sent.type, op, comm)) &&
                            deliver_whole(&c, &r.received, &r.out));
}

/* Narrows the counts, and gives the sum of those before this rank's. */
static int *check_counts(call *c, const size_t *counts, const layout *in, size_t *before)
{
    int *narrow = take(c, (size_t)c->comm->size, sizeof *narrow);
    size_t total = 0;
    for (int i = 0; narrow && i < c->comm->size; i++) {
        if (counts[i] > INT_MAX) {
            say(begin_problem(&c->problem, MPS_KIND_EXTENT, MPI_ERR_COUNT),
                "counts[%d] is %zu, but one MPI reduction carries at most %d", i, counts[i],
                INT_MAX);
            return NULL;
        }
        if (i == c->comm->rank)
            *before = total;
        narrow[i] = (int)counts[i];
        total += counts[i];
    }
    if (!narrow || total == in->count)
        return narrow;
    text *t = begin_problem(&c->problem, MPS_KIND_MISMATCH, MPI_ERR_COUNT);
    say(t, "counts add up to %zu, but in (", total);
    say_slice(t, in->slice);
    say(t, ") has ");
    say_count(t, in->count, "element");
    return NULL;
}

static bool check_own_count(call *c, const reduction *r, size_t count)
{
    const layout *out = &r->out;
    if (out->count == count || same_elements(&r->in, out))
        return out->count == 0 || check_same_element(r->in.slice, &r->in.element, out->slice,
                                                     &out->element, &c->held.memory, &c->problem);
    text *t = begin_problem(&c->problem, MPS_KIND_MISMATCH, MPI_ERR_COUNT);
    say(t, "counts[%d] is %zu, but out (", c->comm->rank, count);
    say_slice(t, out->slice);
    say(t, ") has ");
    say_count(t, out->count, "element");
    return false;
}

static bool reduce_scatter(call *c, reduction *r, const size_t *counts)
{
    size_t before = 0;
    const size_t own = counts[c->comm->rank];
    const int *narrow = check_counts(c, counts, &r->in, &before);
    if (!narrow || !check_fits(c, &r->in) || !check_own_count(c, r, own))
        return false;
    r->is_in_place = hulls_meet(&r->in, &r->out) &&
                     (is_part_of(&r->out, &r->in, 0) || is_part_of(&r->out, &r->in, before));
    return check_sides_apart(c, r) && plan_sides(c, r) &&
           posted(c, MPI_Reduce_scatter(r->sent.buffer, r->received.buffer, narrow,
                                        r->in.count ? type_to_reduce(r->sent.type, r->op)
                                                    : any_type_for(r->op),
                                        r->op, c->comm->handle)) &&
           deliver(c, &r->received, &r->out, own);
}

int mps_reduce_scatter_at(mps_site site, mps_slice in, mps_slice out, const size_t *counts,
                          size_t n, MPI_Op op, MPI_Comm comm)
{
    call c;
    reduction r;
    r.op = op;
    return end_call(&c, begin_call(&c, site, "mps_reduce_scatter", comm) &&
                            check_list(&c, "counts", counts, n, false) &&
                            check_sides(&c, &r, &in, &out) && reduce_scatter(&c, &r, counts));
}
