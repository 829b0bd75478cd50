#include "comm/plain_rows.h"
#include "slice/copy.h"

#include <mpislice/collective.h>

/* A pair in place counts as its write alone, and what it sends is staged first. */
static bool check_all_apart(call *c, parts *out, const parts *in)
{
    buffer_use *uses = take(c, (size_t)in->n, 2 * sizeof *uses);
    if (!uses)
        return false;
    size_t n = 0;
    for (int i = 0; i < in->n; i++) {
        if (!same_elements(&out->layouts[i], &in->layouts[i]))
            uses[n++] = use_of_part(out, i);
        else if (i != out->left_out)
            out->must_stage = true;
        uses[n++] = use_of_part(in, i);
    }
    return check_no_conflict(uses, n, &c->held.memory, &c->problem);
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
           sent->own_bytes == received->own_bytes && lie_apart(&sent->hull, &received->hull);
}

static int exchange_plain_pairs(const call *c, const plain_parts *out, const plain_parts *in)
{
    const int error =
        MPI_Alltoallv(out->hull.start, out->counts, out->displacements, out->type, in->hull.start,
                      in->counts, in->displacements, in->type, c->comm->handle);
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
    return check_parts(c, &sent, "out", out, n, TO_READ) &&
           check_parts(c, &received, "in", in, n, TO_WRITE) && exchange_parts(c, &sent, &received);
}

int mps_alltoall_at(mps_site site, const mps_slice *out, const mps_slice *in, size_t n,
                    MPI_Comm comm)
{
    call c;
    return end_call(&c, begin_call(&c, site, "mps_alltoall", comm) && exchange(&c, out, in, n));
}
