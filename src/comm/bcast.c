#include "comm/plain_rows.h"

#include <mpislice/collective.h>

/* Always plain elements: Open MPI cuts a broadcast into segments by count and datatype, so these
 * must be the same on every rank. */
static bool broadcast(call *c, const mps_slice *s)
{
    const purpose use = role_of(c) == MEMBER ? TO_WRITE : TO_READ;
    layout l;
    wire w;
    if (role_of(c) == BYSTANDER)
        w = empty_wire(use);
    else if (!find_plain_wire(s, use, &w) && !(check(c, s, use, &l) && plan_plain(c, &l, use, &w)))
        return false;
    return posted(c, MPI_Bcast(w.buffer, w.count, w.type, c->header.root, c->comm->handle)) &&
           (use == TO_READ || deliver_whole(c, &w, &l));
}

int mps_bcast_at(mps_site site, mps_slice s, int root, MPI_Comm comm)
{
    call c;
    return end_call(&c, begin_rooted(&c, site, "mps_bcast", root, comm) && broadcast(&c, &s));
}
