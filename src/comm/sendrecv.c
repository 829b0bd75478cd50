#include "comm/send.h"
#include "comm/shortcut.h"
#include "slice/overlap.h"

#include <mpislice/point_to_point.h>

static inline uintptr_t distance_between(const pending *sent, const pending *received)
{
    return sent->plan.layout.lowest - received->plan.layout.lowest;
}

NEVER_INLINE static bool check_apart(call *c, const pending *sent, pending *received)
{
    const buffer_use uses[] = {{&sent->plan.layout, false, "out", -1},
                               {&received->plan.layout, true, "in", -1}};
    if (c->header.dest.rank == MPI_PROC_NULL || c->header.source.rank == MPI_PROC_NULL)
        return true;
    if (!check_no_conflict(uses, 2, &c->held.memory, &c->problem))
        return false;
    if (received->kept.serial) {
        received->kept.apart_from.serial = sent->kept.serial;
        received->kept.apart_from.distance = distance_between(sent, received);
    }
    return true;
}

/* Kept layouts change only by being shifted, so two that lie as they did before are still apart. */
ALWAYS_INLINE bool are_known_apart(const pending *sent, const pending *received)
{
    return !hulls_meet(&sent->plan.layout, &received->plan.layout) ||
           (sent->kept.serial && sent->kept.serial == received->kept.apart_from.serial &&
            distance_between(sent, received) == received->kept.apart_from.distance);
}

ALWAYS_INLINE bool restart_and_wait(call *c, pending *p, MPI_Status *status)
{
    if (!posted(c, post_receive(p, c->header.source.tag)))
        return false;
    status = status_or(status, &p->status);
    expect_truncation(p->comm);
    return end_receive(c, &p->plan, c->header.source, p->comm, MPI_Wait(&p->raw, status), status);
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
    const int error = wait_for_send(&sending);
    return has_received && posted(c, error);
}

COLD static bool withdraw_receive(call *c, pending *p, int error)
{
    MPI_Cancel(&p->raw);
    MPI_Wait(&p->raw, MPI_STATUS_IGNORE);
    return posted(c, error);
}

/* MPI has no reason to refuse built-in elements, so their send may go last. Work between it and the
 * wait would queue behind MPI's stores to the other rank's cache, and delay the first poll. */
ALWAYS_INLINE bool may_send_last(const mps_slice *out, const pending *received)
{
    return received->is_persistent && has_named_element(out) &&
           received->plan.layout.bytes < SMALL_BYTES;
}

ALWAYS_INLINE bool exchange_sending_last(call *c, const wire *w, pending *p, MPI_Status *status)
{
    const endpoint dest = c->header.dest;
    status = status_or(status, &p->status);
    expect_truncation(p->comm);
    if (!posted(c, post_receive(p, c->header.source.tag)))
        return false;
    const int error = MPI_Send(w->buffer, w->count, w->type, dest.rank, dest.tag, p->comm);
    if (UNLIKELY(error != MPI_SUCCESS))
        return withdraw_receive(c, p, error);
    return end_receive(c, &p->plan, c->header.source, p->comm, MPI_Wait(&p->raw, status), status);
}

ALWAYS_INLINE bool lies_outside(const strip *rows, const layout *l)
{
    const uintptr_t start = (uintptr_t)rows->start;
    return !spans_meet(start, start + rows->bytes, l->lowest, l->end);
}

int mps_sendrecv_at(mps_site site, const mps_slice *out, int dest, int out_tag, const mps_slice *in,
                    int source, int in_tag, MPI_Comm comm, MPI_Status *status)
{
    const endpoint to = {dest, out_tag}, from = {source, in_tag};
    call c;
    strip rows;
    pending *sent = NULL, *received = NULL;
    const bool sends_rows = has_shortcut_within(0, out, to, comm, &rows);
    bool ok = enter_transfer(&c, site, "mps_sendrecv", &to, &from) &&
              (sends_rows || prepare(&c, out, SENDS | IN_A_PAIR, to, comm, &sent)) &&
              prepare(&c, in, RECEIVES | IN_A_PAIR, from, comm, &received);
    if (ok && sends_rows && UNLIKELY(!lies_outside(&rows, &received->plan.layout)))
        ok = (sent = plan_transfer(&c, out, SENDS | IN_A_PAIR, comm));
    if (ok && sent && !are_known_apart(sent, received))
        ok = check_apart(&c, sent, received);
    if (LIKELY(ok)) {
        wire of_rows;
        if (!sent)
            of_rows = wire_of_rows(out, &rows);
        const wire *w = sent ? loaded_wire(sent) : &of_rows;
        ok = may_send_last(out, received) ? exchange_sending_last(&c, w, received, status)
                                          : exchange(&c, w, received, status);
    }
    if (LIKELY(received))
        return_slot_of_receive(received, ok);
    if (LIKELY(sent))
        return_slot(sent);
    return end_call(&c, ok);
}
