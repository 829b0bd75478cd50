#include "comm/kept_parts.h"
#include "comm/plain_rows.h"
#include "slice/copy.h"

#include <mpislice/collective.h>

/* The parts that must not conflict, and the plan of each, or NULL. */
typedef struct {
    buffer_use *uses;
    pending **plans;
    size_t count;
} suspects;

static void add_suspect(suspects *s, const parts *p, int index)
{
    if (p->layouts[index].count == 0)
        return;
    s->plans[s->count] = p->plans ? p->plans[index] : NULL;
    s->uses[s->count++] = use_of_part(p, index);
}

/* A pair in place counts as its write alone, and what it sends is staged first. */
static bool check_all_apart(call *c, parts *out, const parts *in)
{
    const size_t most = 2 * (size_t)in->n;
    suspects s = {take(c, most, sizeof(buffer_use) + sizeof(pending *)), NULL, 0};
    if (!s.uses)
        return false;
    s.plans = (pending **)(s.uses + most);
    for (int i = 0; i < in->n; i++) {
        if (!same_elements(&out->layouts[i], &in->layouts[i]))
            add_suspect(&s, out, i);
        else if (i != out->left_out)
            out->must_stage = true;
        add_suspect(&s, in, i);
    }
    if (were_found_apart(s.plans, s.count))
        return true;
    if (!check_no_conflict(s.uses, s.count, &c->held.memory, &c->problem))
        return false;
    if (in->plans)
        note_as_apart(s.plans, s.count);
    return true;
}

static bool check_own_pair(call *c, const parts *out, const parts *in)
{
    if (c->comm->is_inter)
        return true;
    const buffer_use sent = use_of_part(out, c->comm->rank);
    const buffer_use received = use_of_part(in, c->comm->rank);
    return check_alike(c, &sent, &received);
}

static bool copy_own_pair(call *c, const parts *out, const parts *in)
{
    if (in->left_out == NO_PART)
        return true;
    const layout *from = &out->layouts[in->left_out];
    const layout *to = &in->layouts[in->left_out];
    return same_elements(from, to) || copy_elements(from, to, &c->held.memory, &c->problem);
}

static bool exchange_parts(call *c, parts *out, parts *in)
{
    out->left_out = in->left_out = own_part_to_leave_out(c);
    return check_own_pair(c, out, in) && check_all_apart(c, out, in) && plan_parts(c, out) &&
           plan_parts(c, in) &&
           posted(c,
                  MPI_Alltoallv(out->buffer, out->counts, out->displacements, out->unit, in->buffer,
                                in->counts, in->displacements, in->unit, c->comm->handle)) &&
           copy_own_pair(c, out, in) && deliver_parts(c, in, NO_PART);
}

static bool find_plain_pairs(call *c, const mps_slice *out, const mps_slice *in, size_t n,
                             plain_parts *sent, plain_parts *received)
{
    const int own = own_part_to_leave_out(c);
    return own != NO_PART && find_plain_parts(c, out, n, TO_READ, own, sent) &&
           find_plain_parts(c, in, n, TO_WRITE, own, received) && sent->type == received->type &&
           sent->own_bytes == received->own_bytes &&
           lies_outside_parts(sent->start, sent->end, received);
}

static int exchange_plain_pairs(const call *c, const plain_parts *out, const plain_parts *in)
{
    const int error =
        MPI_Alltoallv(out->start, out->counts, out->displacements, out->type, in->start, in->counts,
                      in->displacements, in->type, c->comm->handle);
    if (error == MPI_SUCCESS && in->own_bytes > 0)
        copy_whole(in->own, out->own, in->own_bytes);
    return error;
}

static bool exchange(call *c, const mps_slice *out, const mps_slice *in, size_t n)
{
    plain_parts plain_out, plain_in;
    if (find_plain_pairs(c, out, in, n, &plain_out, &plain_in))
        return posted(c, exchange_plain_pairs(c, &plain_out, &plain_in));
    parts sent, received;
    pending **plans = take_plans_of_parts(c, out, in, n);
    const bool ok = check_parts(c, &sent, "out", out, n, TO_READ, plans) &&
                    check_parts(c, &received, "in", in, n, TO_WRITE, plans ? plans + n : NULL) &&
                    exchange_parts(c, &sent, &received);
    return_plans_of_parts(plans, n);
    return ok;
}

int mps_alltoall_at(mps_site site, const mps_slice *out, const mps_slice *in, size_t n,
                    MPI_Comm comm)
{
    call c;
    return end_call(&c, begin_call(&c, site, "mps_alltoall", comm) && exchange(&c, out, in, n));
}
