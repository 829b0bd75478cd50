#include "comm/shortcut.h"
#include "comm/transfer.h"
#include "slice/overlap.h"

#include <mpislice/point_to_point.h>

/* A call that need not plan sets up no `call`, and makes one only here, for an error of MPI's. */
COLD static int report_failed_post(call_header header, int error)
{
    call c;
    c.header = header;
    describe_mpi_error(&c.problem, error);
    return report_problem(&c, NULL);
}

/* A slot with a plan, if one is to be had without a `call`. */
ALWAYS_INLINE pending *quick_plan(const mps_slice *s, errand task, int line, endpoint peer,
                                  MPI_Comm comm)
{
    pending *p = recall_transfer(s, task, line, peer, comm);
    return LIKELY(p) || !(task & RECEIVES) ? p : plan_passing_receive(s, task, line, peer, comm);
}

ALWAYS_INLINE bool prepare(call *c, const mps_slice *s, errand task, MPI_Comm comm, pending **p)
{
    *p = quick_plan(s, task, c->header.site.line, *peer_in(&c->header, task), comm);
    return LIKELY(*p) || (*p = plan_transfer(c, s, task, comm));
}

ALWAYS_INLINE int send_now(mps_site site, const wire *w, endpoint dest, MPI_Comm comm)
{
    library_call_depth++;
    const int error = MPI_Send(w->buffer, w->count, w->type, dest.rank, dest.tag, comm);
    leave_call();
    if (LIKELY(error == MPI_SUCCESS))
        return error;
    return report_failed_post(
        (call_header){.site = site, .name = "mps_send", .has = HAS_DEST, .dest = dest}, error);
}

NEVER_INLINE static int send_the_long_way(mps_site site, const mps_slice *s, endpoint dest,
                                          MPI_Comm comm)
{
    call c;
    pending *p = NULL;
    if (!enter_transfer(&c, site, "mps_send", &dest, NULL) ||
        !(p = plan_transfer(&c, s, SENDS, comm)))
        return end_call(&c, false);
    const wire *w = loaded_wire(p);
    const int error = MPI_Send(w->buffer, w->count, w->type, dest.rank, dest.tag, comm);
    return_slot(p);
    return end_call(&c, posted(&c, error));
}

int mps_send_at(mps_site site, const mps_slice *s, int dest, int tag, MPI_Comm comm)
{
    const endpoint to = {dest, tag};
    _Alignas(max_align_t) char room[SMALL_BYTES - 1];
    strip found;
    if (has_shortcut(s, to, comm, sizeof room, &found)) {
        const wire w = wire_of_strip(s, &found, room);
        return send_now(site, &w, to, comm);
    }
    pending *p = recall_transfer(s, SENDS, site.line, to, comm);
    if (UNLIKELY(!p))
        return send_the_long_way(site, s, to, comm);
    const int result = send_now(site, loaded_wire(p), to, comm);
    return_slot(p);
    finished_steps++;
    return result;
}

ALWAYS_INLINE int blocking_receive(mps_site site, const mps_slice *s, errand task, endpoint source,
                                   MPI_Comm comm, MPI_Status *status)
{
    const char *name = (task & MAY_FALL_SHORT) ? "mps_recv_upto" : "mps_recv";
    call c;
    pending *p = NULL;
    const bool ok = enter_transfer(&c, site, name, NULL, &source) &&
                    prepare(&c, s, task, comm, &p) &&
                    receive_now(&c, &p->plan, source, comm, status);
    if (LIKELY(p))
        return_slot(p);
    return end_call(&c, ok);
}

int mps_recv_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                MPI_Status *status)
{
    return blocking_receive(site, s, RECEIVES, (endpoint){source, tag}, comm, status);
}

int mps_recv_upto_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                     MPI_Status *status)
{
    return blocking_receive(site, s, RECEIVES | MAY_FALL_SHORT, (endpoint){source, tag}, comm,
                            status);
}

NEVER_INLINE static int post_receive_anew(pending *p)
{
    const wire *w = &p->plan.wire;
    const endpoint source = p->header.source;
    if (p->is_persistent)
        MPI_Request_free(&p->raw);
    p->is_persistent = false;
    return MPI_Irecv(w->buffer, w->count, w->type, source.rank, source.tag, p->comm, &p->raw);
}

ALWAYS_INLINE int post_receive(pending *p, int tag)
{
    if (LIKELY(p->is_persistent) && LIKELY(tag == p->header.source.tag))
        return MPI_Start(&p->raw);
    p->header.source.tag = tag;
    return post_receive_anew(p);
}

NEVER_INLINE static bool check_apart(call *c, const layout *out, const layout *in)
{
    const buffer_use uses[] = {{out, false, "out", -1}, {in, true, "in", -1}};
    return c->header.dest.rank == MPI_PROC_NULL || c->header.source.rank == MPI_PROC_NULL ||
           check_no_conflict(uses, 2, &c->held.memory, &c->problem);
}

ALWAYS_INLINE bool restart_and_wait(call *c, pending *p, MPI_Status *status)
{
    if (!posted(c, post_receive(p, c->header.source.tag)))
        return false;
    status = status_or(status, &p->status);
    expect_truncation(p->comm);
    return end_receive(c, &p->plan, c->header.source, MPI_Wait(&p->raw, status), status);
}

/* Not MPI_Sendrecv: it cannot probe, and on truncation it may leave the send pending. The send goes
 * first, so that one that fails takes no message with it. */
ALWAYS_INLINE bool exchange(call *c, const wire *w, pending *received, MPI_Status *status)
{
    const endpoint dest = c->header.dest;
    MPI_Comm comm = received->comm;
    MPI_Request sending;
    if (!posted(c, MPI_Isend(w->buffer, w->count, w->type, dest.rank, dest.tag, comm, &sending)))
        return false;
    const bool has_received = received->is_persistent
                                  ? restart_and_wait(c, received, status)
                                  : receive_now(c, &received->plan, c->header.source, comm, status);
    const int error = MPI_Wait(&sending, MPI_STATUS_IGNORE);
    return has_received && posted(c, error);
}

ALWAYS_INLINE bool lies_outside(const strip *rows, const layout *l)
{
    return (uintptr_t)rows->start >= l->end || (uintptr_t)rows->start + rows->bytes <= l->lowest;
}

int mps_sendrecv_at(mps_site site, const mps_slice *out, int dest, int out_tag, const mps_slice *in,
                    int source, int in_tag, MPI_Comm comm, MPI_Status *status)
{
    const endpoint to = {dest, out_tag}, from = {source, in_tag};
    call c;
    strip rows;
    pending *sent = NULL, *received = NULL;
    const bool sends_rows = has_shortcut_for_rows(out, to, comm, &rows);
    bool ok = enter_transfer(&c, site, "mps_sendrecv", &to, &from) &&
              (sends_rows || prepare(&c, out, SENDS | IN_A_PAIR, comm, &sent)) &&
              prepare(&c, in, RECEIVES | IN_A_PAIR, comm, &received);
    if (ok && sends_rows && UNLIKELY(!lies_outside(&rows, &received->plan.layout)))
        ok = (sent = plan_transfer(&c, out, SENDS | IN_A_PAIR, comm));
    if (ok && sent && hulls_meet(&sent->plan.layout, &received->plan.layout))
        ok = check_apart(&c, &sent->plan.layout, &received->plan.layout);
    if (LIKELY(ok)) {
        wire of_rows;
        if (!sent)
            of_rows = wire_of_rows(out, &rows);
        ok = exchange(&c, sent ? loaded_wire(sent) : &of_rows, received, status);
    }
    if (UNLIKELY(!ok) && received)
        forget_plan(received);
    if (LIKELY(received))
        return_slot(received);
    if (LIKELY(sent))
        return_slot(sent);
    return end_call(&c, ok);
}

ALWAYS_INLINE int post_send(pending *p, int tag)
{
    p->header.dest.tag = tag;
    const wire *w = loaded_wire(p);
    const endpoint dest = p->header.dest;
    return MPI_Isend(w->buffer, w->count, w->type, dest.rank, dest.tag, p->comm, &p->raw);
}

COLD static int drop_failed_post(pending *p, int error, mps_request *request)
{
    const call_header header = p->header;
    forget_plan(p);
    retire_request(p);
    empty_slot(p);
    *request = MPS_REQUEST_NULL;
    return report_failed_post(header, error);
}

/* Posts a slot that has a plan, and makes it a request. */
ALWAYS_INLINE int post(pending *p, mps_site site, errand task, int tag, mps_request *request)
{
    p->header.site = site;
    *request = start_request(p, (task & RECEIVES) ? p->planned_role : SENDING);
    library_call_depth++;
    const int error = (task & RECEIVES) ? post_receive(p, tag) : post_send(p, tag);
    leave_call();
    return LIKELY(error == MPI_SUCCESS) ? error : drop_failed_post(p, error, request);
}

NEVER_INLINE static int post_the_long_way(mps_site site, const mps_slice *s, int rank, int tag,
                                          MPI_Comm comm, mps_request *request, errand task)
{
    const bool is_send = !(task & RECEIVES);
    const endpoint peer = {rank, tag};
    call c;
    pending *p = NULL;
    if (enter_transfer(&c, site, name_of_request(task), is_send ? &peer : NULL,
                       is_send ? NULL : &peer) &&
        (p = plan_transfer(&c, s, task, comm)) &&
        check_pointer(&c, request, "the request's address")) {
        leave_call();
        return post(p, site, task, tag, request);
    }
    if (p)
        return_slot(p);
    if (request)
        *request = MPS_REQUEST_NULL;
    return end_call(&c, false);
}

ALWAYS_INLINE int nonblocking_call(mps_site site, const mps_slice *s, int rank, int tag,
                                   MPI_Comm comm, mps_request *request, errand task)
{
    const endpoint peer = {rank, tag};
    pending *p = LIKELY(request) ? quick_plan(s, task, site.line, peer, comm) : NULL;
    return LIKELY(p) ? post(p, site, task, tag, request)
                     : post_the_long_way(site, s, rank, tag, comm, request, task);
}

ALWAYS_INLINE int isend_rows(pending *p, mps_site site, const mps_slice *s, const strip *found,
                             endpoint dest, MPI_Comm comm, mps_request *request)
{
    start_header(&p->header, site, "mps_isend");
    name_endpoints(&p->header, &dest, NULL);
    *request = start_request(p, SENDING);
    const wire w = wire_of_rows(s, found);
    library_call_depth++;
    const int error = MPI_Isend(w.buffer, w.count, w.type, dest.rank, dest.tag, comm, &p->raw);
    leave_call();
    return LIKELY(error == MPI_SUCCESS) ? error : drop_failed_post(p, error, request);
}

int mps_isend_at(mps_site site, const mps_slice *s, int dest, int tag, MPI_Comm comm,
                 mps_request *request)
{
    const endpoint to = {dest, tag};
    strip found;
    pending *p;
    if (LIKELY(request) && has_shortcut_for_rows(s, to, comm, &found) && LIKELY(p = unused_slot()))
        return isend_rows(p, site, s, &found, to, comm, request);
    return nonblocking_call(site, s, dest, tag, comm, request, SENDS | COMPLETES_LATER);
}

int mps_irecv_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                 mps_request *request)
{
    return nonblocking_call(site, s, source, tag, comm, request, RECEIVES | COMPLETES_LATER);
}

int mps_irecv_upto_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                      mps_request *request)
{
    return nonblocking_call(site, s, source, tag, comm, request,
                            RECEIVES | COMPLETES_LATER | MAY_FALL_SHORT);
}
