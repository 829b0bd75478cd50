#include "comm/shortcut.h"

#include <mpislice/point_to_point.h>

/* A call that need not plan sets up no `call`, and makes one only here, for an error of MPI's. */
COLD static int report_failed_post(call_header header, int error)
{
    call c;
    c.header = header;
    describe_mpi_error(&c.problem, error);
    return report_problem(&c, NULL);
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
    _Alignas(CACHE_LINE) char room[SMALL_BYTES - 1]; /* clear of the worst aliasing with MPI's */
    strip found;
    if (has_shortcut(s, to, comm, &found)) {
        const wire w = wire_of_strip(s, &found, room);
        return send_now(site, &w, to, comm);
    }
    pending *p = quick_plan(s, SENDS, site.line, to, comm);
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
                    prepare(&c, s, task, source, comm, &p) &&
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

ALWAYS_INLINE int isend_strip(pending *p, mps_site site, const mps_slice *s, const strip *found,
                              endpoint dest, MPI_Comm comm, mps_request *request)
{
    start_header(&p->header, site, "mps_isend");
    name_endpoints(&p->header, &dest, NULL);
    *request = start_request(p, SENDING);
    const wire w = wire_of_strip(s, found, p->area);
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
    if (LIKELY(request) && has_shortcut_within(SLOT_AREA, s, to, comm, &found) &&
        LIKELY(p = unused_slot()))
        return isend_strip(p, site, s, &found, to, comm, request);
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
