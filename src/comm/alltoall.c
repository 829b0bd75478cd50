#include "comm/kept_parts.h"
#include "comm/plain_rows.h"
#include "slice/copy.h"

#include <mpislice/collective.h>

/* A pair in place counts as its write alone, and what it sends is staged first. */
static bool check_all_apart(call *c, parts *out, const parts *in)
{
    buffer_use *uses = take(c, (size_t)in->n, 2 * sizeof *uses);
    size_t count = 0;
    out->must_stage = false;
    for (int i = 0; uses && i < in->n; i++) {
        if (same_elements(&out->layouts[i], &in->layouts[i]))
            out->must_stage |= i != out->left_out;
        else if (out->layouts[i].count > 0)
            uses[count++] = use_of_part(out, i);
        if (in->layouts[i].count > 0)
            uses[count++] = use_of_part(in, i);
    }
    return uses && check_no_conflict(uses, count, &c->held.memory, &c->problem);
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
    if (in->left_out == NO_PART || in->layouts[in->left_out].count == 0)
        return true;
    const layout *from = &out->layouts[in->left_out];
    const layout *to = &in->layouts[in->left_out];
    return same_elements(from, to) || copy_elements(from, to, &c->held.memory, &c->problem);
}

/* Parts that keep changing never get a datatype. Nor do any under MPICH, which is seldom quicker
 * with one here, and often several times slower. */
static void prepare_list(const call *c, parts *p, bool repeats)
{
    p->left_out = own_part_to_leave_out(c);
    p->mode = WITH_A_SEND;
    p->are_known_to_repeat = repeats;
    p->may_choose_datatype = repeats && IS_OPEN_MPI && !c->comm->is_inter;
    if (p->may_choose_datatype) /* even a contiguous list makes it an exchange */
        (void)is_two_way(c->header.site.line, p->use);
}

static bool arrange_both(call *c, parts *out, parts *in, bool repeats)
{
    prepare_list(c, out, repeats);
    prepare_list(c, in, repeats);
    return check_own_pair(c, out, in) && check_all_apart(c, out, in) && arrange_parts(c, out) &&
           arrange_parts(c, in);
}

static bool exchange_parts(call *c, all_parts *all, bool repeats)
{
    parts *out = &all->sent, *in = &all->received;
    if (!all->is_arranged && !arrange_both(c, out, in, repeats))
        return false;
    all->is_arranged = true;
    return load_parts(c, out) && load_parts(c, in) &&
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
    pending *plan = plan_for_all_parts(c, out, in, n);
    if (!plan) {
        all_parts all;
        return check_all_parts(c, &all, out, in, n) && exchange_parts(c, &all, false);
    }
    const bool ok = exchange_parts(c, plan->kept.parts, true);
    return_slot(plan);
    return ok;
}

int mps_alltoall_at(mps_site site, const mps_slice *out, const mps_slice *in, size_t n,
                    MPI_Comm comm)
{
    call c;
    return end_call(&c, begin_call(&c, site, "mps_alltoall", comm) && exchange(&c, out, in, n));
}
