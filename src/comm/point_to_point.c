#include "comm/request_table.h"
#include "slice/overlap.h"

#include <mpislice/point_to_point.h>

COLD static void explain_endpoint(call *c, endpoint peer, bool is_rank)
{
    text *t = begin_problem(&c->problem, MPS_KIND_ARGUMENT, is_rank ? MPI_ERR_RANK : MPI_ERR_TAG);
    if (is_rank)
        say(t, "there is no rank %d: the %s has ranks 0 to %d (%d in all)", peer.rank,
            c->comm->is_inter ? "remote group" : "communicator", c->comm->peers - 1,
            c->comm->peers);
    else
        say(t, "tag %d is outside 0 to %d", peer.tag, runtime.largest_tag);
}

static inline bool check_endpoint(call *c, endpoint peer, bool has_wildcards)
{
    const bool has_rank = (peer.rank >= 0 && peer.rank < c->comm->peers) ||
                          peer.rank == MPI_PROC_NULL ||
                          (has_wildcards && peer.rank == MPI_ANY_SOURCE);
    const bool has_tag = (peer.tag >= 0 && peer.tag <= runtime.largest_tag) ||
                         (has_wildcards && peer.tag == MPI_ANY_TAG);
    if (has_rank && has_tag)
        return true;
    explain_endpoint(c, peer, !has_rank);
    return false;
}

/* Either endpoint may be NULL. */
static inline bool begin_transfer(call *c, mps_site site, const char *name, MPI_Comm comm,
                                  const endpoint *dest, const endpoint *source)
{
    const bool has_begun = begin_call(c, site, name, comm);
    c->header.has = (dest ? HAS_DEST : 0) | (source ? HAS_SOURCE : 0);
    if (dest)
        c->header.dest = *dest;
    if (source)
        c->header.source = *source;
    return has_begun && (!dest || check_endpoint(c, *dest, false)) &&
           (!source || check_endpoint(c, *source, true));
}

static inline bool plan_send(call *c, const layout *l, wire *w)
{
    if (c->header.dest.rank != MPI_PROC_NULL)
        return plan(c, l, TO_READ, w);
    *w = (wire){.buffer = l->start, .count = 0, .type = l->element.datatype};
    return true;
}

int mps_send_at(mps_site site, mps_slice s, int dest, int tag, MPI_Comm comm)
{
    call c;
    layout l;
    wire w;
    return end_call(&c, begin_transfer(&c, site, "mps_send", comm, &(endpoint){dest, tag}, NULL) &&
                            check(&c, &s, TO_READ, &l) && plan_send(&c, &l, &w) &&
                            posted(&c, MPI_Send(w.buffer, w.count, w.type, dest, tag, comm)));
}

static int blocking_receive(mps_site site, const mps_slice *s, length_rule rule, endpoint source,
                            MPI_Comm comm, MPI_Status *status)
{
    const char *name = rule == EXACTLY ? "mps_recv" : "mps_recv_upto";
    call c;
    receive r;
    r.rule = rule;
    return end_call(&c, begin_transfer(&c, site, name, comm, NULL, &source) &&
                            check(&c, s, TO_WRITE, &r.layout) &&
                            plan_receive(&c, &r, source.rank, BLOCKING) &&
                            receive_now(&c, &r, source, comm, status));
}

int mps_recv_at(mps_site site, mps_slice s, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return blocking_receive(site, &s, EXACTLY, (endpoint){source, tag}, comm, status);
}

int mps_recv_upto_at(mps_site site, mps_slice s, int source, int tag, MPI_Comm comm,
                     MPI_Status *status)
{
    return blocking_receive(site, &s, AT_MOST, (endpoint){source, tag}, comm, status);
}

static bool check_apart(call *c, const layout *out, const layout *in)
{
    const buffer_use uses[] = {{out, false, "out", -1}, {in, true, "in", -1}};
    return !hulls_meet(out, in) || c->header.dest.rank == MPI_PROC_NULL ||
           c->header.source.rank == MPI_PROC_NULL ||
           check_no_conflict(uses, 2, &c->held.memory, &c->problem);
}

static bool exchange(call *c, const wire *out, const receive *in, MPI_Status *status)
{
    const endpoint dest = c->header.dest;
    const endpoint source = c->header.source;
    MPI_Comm comm = c->comm->handle;
    MPI_Request sending;
    /* Not MPI_Sendrecv: it cannot probe, and on truncation it may leave the send pending. */
    if (!posted(c,
                MPI_Isend(out->buffer, out->count, out->type, dest.rank, dest.tag, comm, &sending)))
        return false;
    const bool has_received = receive_now(c, in, source, comm, status);
    const int error = MPI_Wait(&sending, MPI_STATUS_IGNORE);
    return has_received && posted(c, error);
}

int mps_sendrecv_at(mps_site site, mps_slice out, int dest, int out_tag, mps_slice in, int source,
                    int in_tag, MPI_Comm comm, MPI_Status *status)
{
    call c;
    layout sent;
    wire w;
    receive r;
    r.rule = EXACTLY;
    return end_call(&c, begin_transfer(&c, site, "mps_sendrecv", comm, &(endpoint){dest, out_tag},
                                       &(endpoint){source, in_tag}) &&
                            check_argument(&c, "out", &out, TO_READ, &sent) &&
                            check_argument(&c, "in", &in, TO_WRITE, &r.layout) &&
                            check_apart(&c, &sent, &r.layout) && plan_send(&c, &sent, &w) &&
                            plan_receive(&c, &r, source, BLOCKING) && exchange(&c, &w, &r, status));
}

static pending *start_request(call *c, request_role role, const mps_request *handle)
{
    if (handle)
        return new_request(role, &c->problem);
    say(begin_problem(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_ARG),
        "the request's address is a null pointer");
    return NULL;
}

/* Ends a nonblocking call. If it has posted, its request takes over what it holds. */
static int hand_over(call *c, bool has_posted, pending *request, mps_request *handle)
{
    if (handle)
        *handle = has_posted ? request->handle : MPS_REQUEST_NULL;
    if (has_posted) {
        request->header = c->header;
        request->held = c->held;
        c->held.memory.newest = NULL;
        c->held.type_count = 0;
    } else if (request) {
        delete_request(request);
    }
    return end_call(c, has_posted);
}

int mps_isend_at(mps_site site, mps_slice s, int dest, int tag, MPI_Comm comm, mps_request *request)
{
    call c;
    layout l;
    wire w;
    pending *p = NULL;
    const bool ok = begin_transfer(&c, site, "mps_isend", comm, &(endpoint){dest, tag}, NULL) &&
                    check(&c, &s, TO_READ, &l) && (p = start_request(&c, SENDING, request)) &&
                    plan_send(&c, &l, &w) &&
                    posted(&c, MPI_Isend(w.buffer, w.count, w.type, dest, tag, comm, &p->raw));
    return hand_over(&c, ok, p, request);
}

static bool post_receive(call *c, const mps_slice *s, length_rule rule, pending *p)
{
    const endpoint source = c->header.source;
    const wire *w = &p->receive.wire;
    p->slice = *s;
    p->receive.rule = rule;
    return check(c, &p->slice, TO_WRITE, &p->receive.layout) &&
           plan_receive(c, &p->receive, source.rank, NONBLOCKING) &&
           posted(c, MPI_Irecv(w->buffer, w->count, w->type, source.rank, source.tag,
                               c->comm->handle, &p->raw));
}

static int nonblocking_receive(mps_site site, const mps_slice *s, length_rule rule, endpoint source,
                               MPI_Comm comm, mps_request *request)
{
    const char *name = rule == EXACTLY ? "mps_irecv" : "mps_irecv_upto";
    const request_role role = source.rank == MPI_PROC_NULL ? SENDING : RECEIVING;
    call c;
    pending *p = NULL;
    const bool ok = begin_transfer(&c, site, name, comm, NULL, &source) &&
                    (p = start_request(&c, role, request)) && post_receive(&c, s, rule, p);
    return hand_over(&c, ok, p, request);
}

int mps_irecv_at(mps_site site, mps_slice s, int source, int tag, MPI_Comm comm,
                 mps_request *request)
{
    return nonblocking_receive(site, &s, EXACTLY, (endpoint){source, tag}, comm, request);
}

int mps_irecv_upto_at(mps_site site, mps_slice s, int source, int tag, MPI_Comm comm,
                      mps_request *request)
{
    return nonblocking_receive(site, &s, AT_MOST, (endpoint){source, tag}, comm, request);
}
