/* Receiving one message into a slice, so that a message too long writes nothing outside it. */
#ifndef MPISLICE_COMM_RECEIVE_H
#define MPISLICE_COMM_RECEIVE_H

#include "comm/guard.h"
#include "slice/copy_members.h"

typedef enum { EXACTLY, AT_MOST } length_rule;

typedef struct {
    const void *buffers[2]; /* the last that were received into */
    unsigned streak;        /* of messages into those, whose sender is taken to have gaps */
} gap_history;

typedef struct {
    layout layout;
    wire wire;
    mover *move; /* between a staged wire and the layout */
    length_rule rule;
    bool probes_first;       /* the wire is unguarded, so the length must be read before the data */
    bool serves_one_address; /* the wire has the distance from the slice to a spare element */
    gap_history gaps;        /* of a plan that probes first */
} receive;

bool plan_any_receive(call *c, receive *r, int source, call_mode mode);

/* Plans a receive whose layout and rule are set. */
ALWAYS_INLINE bool plan_receive(call *c, receive *r, int source, call_mode mode)
{
    const layout *l = &r->layout;
    r->probes_first = false;
    const bool is_small = runtime.overruns_receives && source != MPI_PROC_NULL &&
                          l->bytes < SMALL_BYTES && !has_holes(&l->element);
    if (LIKELY(is_small) ? !plan_small_guard(c, l, l->count, &r->wire)
                         : !plan_any_receive(c, r, source, mode))
        return false;
    if (!r->wire.is_staged)
        return true;
    if (UNLIKELY(has_holes(&l->element))) {
        r->move = unpack_members;
        return l->count == 0 ||
               (r->layout.members = find_members(&l->element, &c->held.memory, &c->problem));
    }
    r->move = mover_for(l, UNPACKING);
    return true;
}

/* The fields are part of each ABI. The call would add 4 to 8% to a small message. */
ALWAYS_INLINE size_t bytes_in(const MPI_Status *status)
{
#if OMPI_MAJOR_VERSION == 4 || OMPI_MAJOR_VERSION == 5
    return status->_ucount;
#elif MPICH_NUMVERSION / 10000000 == 4
    return (uint64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 |
           (unsigned)status->count_lo;
#else
    MPI_Count bytes = 0;
    MPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return (size_t)bytes;
#endif
}

ALWAYS_INLINE size_t room_of(const layout *l)
{
    return l->count * l->element.wire_size;
}

ALWAYS_INLINE bool fills_exactly(const receive *r, int error, const MPI_Status *status)
{
    return error == MPI_SUCCESS && bytes_in(status) == room_of(&r->layout);
}

/* Delivers a message that fills the slice exactly. Otherwise it does nothing, and says so. */
ALWAYS_INLINE bool deliver_if_exact(const receive *r, int error, const MPI_Status *status)
{
    const layout *l = &r->layout;
    if (!LIKELY(fills_exactly(r, error, status)))
        return false;
    if (r->wire.is_staged && LIKELY(room_of(l) > 0))
        r->move(l, r->wire.buffer);
    return true;
}

/* Checks the length of a message that MPI has completed with `error`, and delivers it. */
bool complete_receive(call *c, const receive *r, MPI_Comm comm, int error,
                      const MPI_Status *status);

/* The same, for a source that may be MPI_PROC_NULL. */
ALWAYS_INLINE bool end_receive(call *c, const receive *r, endpoint source, MPI_Comm comm, int error,
                               const MPI_Status *status)
{
    if (source.rank == MPI_PROC_NULL)
        return posted(c, error);
    return deliver_if_exact(r, error, status) || complete_receive(c, r, comm, error, status);
}

/* For a plan that probes first. Returns MPI's result. */
int probe_or_post(call *c, receive *r, endpoint source, MPI_Comm comm, MPI_Status *status);

/* Where MPI may write a status that the library needs too. */
static inline MPI_Status *status_or(MPI_Status *given, MPI_Status *own)
{
    return given && given != MPI_STATUS_IGNORE ? given : own;
}

/* Truncation is an MPI error, and the program may have made those fatal again. */
ALWAYS_INLINE void expect_truncation(MPI_Comm comm)
{
    const size_t word = IS_OPEN_MPI ? runtime.handler_word : 0;
    if (UNLIKELY(LIKELY(word) ? handler_in_word(comm, word) == MPI_ERRORS_ARE_FATAL
                              : has_fatal_errors(comm)))
        mps_log_mpi_errors(comm);
}

/* Posts a blocking receive and completes it. */
ALWAYS_INLINE bool receive_now(call *c, receive *r, endpoint source, MPI_Comm comm,
                               MPI_Status *status)
{
    const wire *w = &r->wire;
    MPI_Status own;
    status = status_or(status, &own);
    if (!r->probes_first)
        expect_truncation(comm);
    const int error = r->probes_first ? probe_or_post(c, r, source, comm, status)
                                      : MPI_Recv(w->buffer, w->count, w->type, source.rank,
                                                 source.tag, comm, status);
    return end_receive(c, r, source, comm, error, status);
}

#endif
