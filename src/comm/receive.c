/* Where MPI overruns a contiguous buffer, it still stops at the end of a datatype with a gap. So a
 * contiguous receive gets one of three guards:
 *
 *   small               a staging buffer with a gap. Its datatype serves any address.
 *   large, blocking     MPI_Mprobe first, which keeps MPI's single-copy path.
 *   large, nonblocking  the buffer itself, then a gap, then one spare element. */
#include "comm/receive.h"

#include "comm/route.h"
#include "slice/wording.h"

enum { SMALL_BYTES = 4096, LEAST_CAPACITY = 16, GAP_BYTES = 64 };

/* Staging comes in powers of two, so that changing lengths share a few datatypes. */
static size_t capacity_for(size_t count)
{
    return count <= LEAST_CAPACITY ? LEAST_CAPACITY
                                   : (size_t)1 << (64 - __builtin_clzll(count - 1));
}

/* Two halves with a gap between them, of which the first holds the slice. Open MPI unpacks this
 * faster than a struct with a spare element. */
static bool plan_two_halves(call *c, const element_type *e, size_t count, wire *w)
{
    const size_t capacity = capacity_for(count);
    const size_t half = capacity * e->size + GAP_BYTES;
    w->count = 2;
    w->is_staged = true;
    return (w->buffer = take(c, 2, half)) &&
           type_of_elements(c, e, capacity, WITH_EXTENT, half, &w->type);
}

static bool plan_with_spare(call *c, const layout *l, wire *w)
{
    const size_t capacity = is_contiguous(l) ? l->count : capacity_for(l->count);
    w->count = 1;
    w->is_staged = !is_contiguous(l);
    w->buffer = w->is_staged ? take(c, capacity, l->element.size) : l->start;
    return w->buffer &&
           type_of_elements(c, &l->element, capacity, WITH_SPARE, (uintptr_t)w->buffer, &w->type);
}

bool plan_receive(call *c, receive *r, int source, call_mode mode)
{
    const layout *l = &r->layout;
    r->probes_first = false;
    if (source == MPI_PROC_NULL) {
        r->wire = (wire){.buffer = l->start, .count = 0, .type = l->element.datatype};
        return true;
    }
    /* Truncation is an MPI error, and the program may have made those fatal again. */
    mps_log_mpi_errors(c->comm->handle);
    if (!runtime.overruns_receives || (!is_contiguous(l) && !is_better_packed(l, TO_WRITE)))
        return plan(c, l, TO_WRITE, &r->wire);
    if (l->count == 0 || (l->bytes < SMALL_BYTES && !has_holes(&l->element)))
        return plan_two_halves(c, &l->element, l->count, &r->wire);
    if (mode == NONBLOCKING)
        return plan_with_spare(c, l, &r->wire);
    r->probes_first = true;
    return plan_plain(c, l, TO_WRITE, &r->wire);
}

static size_t bytes_in(const MPI_Status *status)
{
    MPI_Count bytes = 0;
    MPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return (size_t)bytes;
}

static size_t room_of(const layout *l)
{
    return l->count * l->element.wire_size;
}

static int probe_then_receive(call *c, const receive *r, endpoint source, MPI_Comm comm,
                              MPI_Status *status)
{
    MPI_Message message;
    const int error = MPI_Mprobe(source.rank, source.tag, comm, &message, status);
    if (error != MPI_SUCCESS)
        return error;
    wire w = r->wire;
    /* A message that is too long must still be taken, or its sender would wait for ever. */
    if (bytes_in(status) > room_of(&r->layout) && !plan_two_halves(c, &r->layout.element, 0, &w))
        return c->problem.error_class;
    return MPI_Mrecv(w.buffer, w.count, w.type, &message, status);
}

bool receive_now(call *c, const receive *r, endpoint source, MPI_Comm comm, MPI_Status *status)
{
    const wire *w = &r->wire;
    MPI_Status own;
    status = status_or(status, &own);
    const int error = r->probes_first ? probe_then_receive(c, r, source, comm, status)
                                      : MPI_Recv(w->buffer, w->count, w->type, source.rank,
                                                 source.tag, comm, status);
    return source.rank == MPI_PROC_NULL ? posted(c, error) : complete_receive(c, r, error, status);
}

COLD static void say_length(text *t, size_t bytes, const element_type *e, bool as_elements)
{
    say_count(t, as_elements ? bytes / e->wire_size : bytes, as_elements ? "element" : "byte");
}

COLD static void explain_length(problem *p, const layout *l, const MPI_Status *status,
                                bool was_truncated)
{
    const element_type *e = &l->element;
    const size_t bytes = bytes_in(status);
    const size_t room = room_of(l);
    const bool is_long = was_truncated || bytes > room;
    const bool is_whole = e->wire_size > 0 && bytes % e->wire_size == 0;
    const bool as_elements = is_whole && l->slice->element_size > 0;
    text *t = begin_problem(p, MPS_KIND_MISMATCH, is_long ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT);
    say(t, "the message from rank %d, tag %d, is too %s for ", status->MPI_SOURCE, status->MPI_TAG,
        is_long ? "long" : "short");
    say_slice(t, l->slice);
    if (is_long && bytes <= room) { /* MPICH does not tell the true length */
        say(t, ": it has more than the slice's ");
        say_count(t, l->count, "element");
        return;
    }
    say(t, ": it has ");
    say_length(t, bytes, e, as_elements);
    say(t, " and the slice has ");
    say_length(t, room, e, as_elements);
    say(t, ", so ");
    say_length(t, is_long ? bytes - room : room - bytes, e, as_elements);
    say(t, " too %s", is_long ? "many" : "few");
    if (!is_whole)
        say(t, "; that is not a whole number of %zu-byte elements, so the types may differ",
            e->wire_size);
}

COLD static bool is_truncation(int error)
{
    int error_class = MPI_ERR_UNKNOWN;
    MPI_Error_class(error, &error_class);
    return error_class == MPI_ERR_TRUNCATE;
}

bool complete_receive(call *c, const receive *r, int error, const MPI_Status *status)
{
    const layout *l = &r->layout;
    if (error != MPI_SUCCESS && !is_truncation(error))
        return posted(c, error);
    if (error == MPI_SUCCESS) {
        const size_t bytes = bytes_in(status);
        if (bytes == room_of(l))
            return deliver(c, &r->wire, l, l->count);
        if (r->rule == AT_MOST && bytes < room_of(l) && bytes % l->element.wire_size == 0)
            return deliver(c, &r->wire, l, bytes / l->element.wire_size);
    }
    explain_length(&c->problem, l, status, error != MPI_SUCCESS);
    return false;
}
