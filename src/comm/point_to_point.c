#include "comm/request_table.h"
#include "comm/shortcut.h"
#include "slice/overlap.h"
#include "slice/rows.h"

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

ALWAYS_INLINE bool check_endpoint(call *c, endpoint peer, bool has_wildcards)
{
    const bool has_rank = has_peer(c->comm, peer.rank) || peer.rank == MPI_PROC_NULL ||
                          (has_wildcards && peer.rank == MPI_ANY_SOURCE);
    const bool has_tag = is_tag(peer.tag) || (has_wildcards && peer.tag == MPI_ANY_TAG);
    if (has_rank && has_tag)
        return true;
    explain_endpoint(c, peer, !has_rank);
    return false;
}

/* Either endpoint may be NULL. */
ALWAYS_INLINE bool begin_transfer(call *c, mps_site site, const char *name, MPI_Comm comm,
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

ALWAYS_INLINE bool plan_send(call *c, const layout *l, wire *w)
{
    if (LIKELY(c->header.dest.rank != MPI_PROC_NULL))
        return plan(c, l, TO_READ, w);
    *w = wire_for_proc_null(l);
    return true;
}

/* Ends a shortcut that MPI has failed. */
COLD static int report_send_error(mps_site site, const char *name, endpoint dest, int error)
{
    call c;
    c.header = (call_header){.site = site, .name = name, .has = HAS_DEST, .dest = dest};
    describe_mpi_error(&c.problem, error);
    return report_problem(&c, NULL);
}

NEVER_INLINE static int send_the_long_way(mps_site site, const mps_slice *s, endpoint dest,
                                          MPI_Comm comm)
{
    call c;
    layout l;
    wire w;
    return end_call(&c,
                    begin_transfer(&c, site, "mps_send", comm, &dest, NULL) &&
                        check(&c, s, TO_READ, &l) && plan_send(&c, &l, &w) &&
                        posted(&c, MPI_Send(w.buffer, w.count, w.type, dest.rank, dest.tag, comm)));
}

int mps_send_at(mps_site site, const mps_slice *s, int dest, int tag, MPI_Comm comm)
{
    const endpoint to = {dest, tag};
    _Alignas(max_align_t) char room[SMALL_BYTES - 1];
    wire w;
    if (!plan_shortcut(s, to, comm, room, sizeof room, &w))
        return send_the_long_way(site, s, to, comm);
    library_call_depth++;
    const int error = MPI_Send(w.buffer, w.count, w.type, dest, tag, comm);
    leave_call();
    return LIKELY(error == MPI_SUCCESS) ? error : report_send_error(site, "mps_send", to, error);
}

ALWAYS_INLINE int blocking_receive(mps_site site, const mps_slice *s, length_rule rule,
                                   endpoint source, MPI_Comm comm, MPI_Status *status)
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

int mps_recv_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                MPI_Status *status)
{
    return blocking_receive(site, s, EXACTLY, (endpoint){source, tag}, comm, status);
}

int mps_recv_upto_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                     MPI_Status *status)
{
    return blocking_receive(site, s, AT_MOST, (endpoint){source, tag}, comm, status);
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

int mps_sendrecv_at(mps_site site, const mps_slice *out, int dest, int out_tag, const mps_slice *in,
                    int source, int in_tag, MPI_Comm comm, MPI_Status *status)
{
    call c;
    layout sent;
    wire w;
    receive r;
    r.rule = EXACTLY;
    return end_call(&c, begin_transfer(&c, site, "mps_sendrecv", comm, &(endpoint){dest, out_tag},
                                       &(endpoint){source, in_tag}) &&
                            check_argument(&c, "out", out, TO_READ, &sent) &&
                            check_argument(&c, "in", in, TO_WRITE, &r.layout) &&
                            check_apart(&c, &sent, &r.layout) && plan_send(&c, &sent, &w) &&
                            plan_receive(&c, &r, source, BLOCKING) && exchange(&c, &w, &r, status));
}

/* From here on, the call's working memory is that of its request. */
ALWAYS_INLINE pending *start_request(call *c, request_role role, const mps_request *handle)
{
    if (UNLIKELY(!handle)) {
        say(begin_problem(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_ARG),
            "the request's address is a null pointer");
        return NULL;
    }
    pending *request = new_request(role, &c->problem);
    if (request)
        scratch_use_area(&c->held.memory, request->area, sizeof request->area);
    return request;
}

/* Ends a nonblocking call that has posted: its request takes over what it holds. */
ALWAYS_INLINE int hand_over(call *c, pending *request, mps_request *handle)
{
    *handle = request->handle;
    request->header = c->header;
    request->comm = c->comm->handle;
    move_holdings(&c->held, &request->held);
    leave_call();
    return MPI_SUCCESS;
}

COLD static int refuse_request(call *c, pending *request, mps_request *handle)
{
    if (handle)
        *handle = MPS_REQUEST_NULL;
    if (request)
        delete_request(request);
    return end_call(c, false);
}

NEVER_INLINE static int isend_the_long_way(mps_site site, const mps_slice *s, endpoint dest,
                                           MPI_Comm comm, mps_request *request)
{
    call c;
    layout l;
    wire w;
    pending *p = NULL;
    if (begin_transfer(&c, site, "mps_isend", comm, &dest, NULL) && check(&c, s, TO_READ, &l) &&
        (p = start_request(&c, SENDING, request)) && plan_send(&c, &l, &w) &&
        posted(&c, MPI_Isend(w.buffer, w.count, w.type, dest.rank, dest.tag, comm, &p->raw)))
        return hand_over(&c, p, request);
    return refuse_request(&c, p, request);
}

int mps_isend_at(mps_site site, const mps_slice *s, int dest, int tag, MPI_Comm comm,
                 mps_request *request)
{
    const endpoint to = {dest, tag};
    pending *p = LIKELY(request) ? unused_request(SENDING) : NULL;
    wire w;
    if (!p || !plan_shortcut(s, to, comm, p->area, sizeof p->area, &w)) {
        if (p)
            delete_request(p);
        return isend_the_long_way(site, s, to, comm, request);
    }
    library_call_depth++;
    const int error = MPI_Isend(w.buffer, w.count, w.type, dest, tag, comm, &p->raw);
    leave_call();
    if (UNLIKELY(error != MPI_SUCCESS)) {
        delete_request(p);
        *request = MPS_REQUEST_NULL;
        return report_send_error(site, "mps_isend", to, error);
    }
    p->header.site = site;
    p->header.name = "mps_isend";
    p->header.has = HAS_DEST;
    p->header.dest = to;
    *request = p->handle;
    return MPI_SUCCESS;
}

ALWAYS_INLINE bool post_receive(call *c, const mps_slice *s, length_rule rule, pending *p)
{
    const endpoint source = c->header.source;
    const wire *w = &p->receive.wire;
    layout *l = &p->receive.layout;
    p->receive.rule = rule;
    return check(c, s, TO_WRITE, l) && plan_receive(c, &p->receive, source.rank, NONBLOCKING) &&
           (LIKELY(!l->pieces) || !w->is_staged || keep_pieces(l, &c->held.memory, &c->problem)) &&
           posted(c, MPI_Irecv(w->buffer, w->count, w->type, source.rank, source.tag,
                               c->comm->handle, &p->raw));
}

ALWAYS_INLINE int nonblocking_receive(mps_site site, const mps_slice *s, length_rule rule,
                                      endpoint source, MPI_Comm comm, mps_request *request)
{
    const char *name = rule == EXACTLY ? "mps_irecv" : "mps_irecv_upto";
    const request_role role = source.rank == MPI_PROC_NULL ? SENDING : RECEIVING;
    call c;
    pending *p = NULL;
    if (!begin_transfer(&c, site, name, comm, NULL, &source) ||
        !(p = start_request(&c, role, request)) || !post_receive(&c, s, rule, p))
        return refuse_request(&c, p, request);
    p->slice = *s;
    p->receive.layout.slice = &p->slice;
    return hand_over(&c, p, request);
}

int mps_irecv_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                 mps_request *request)
{
    return nonblocking_receive(site, s, EXACTLY, (endpoint){source, tag}, comm, request);
}

int mps_irecv_upto_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                      mps_request *request)
{
    return nonblocking_receive(site, s, AT_MOST, (endpoint){source, tag}, comm, request);
}
