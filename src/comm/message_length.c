/* Judging the length of a message that did not simply fill its slice. */
#include "comm/receive.h"
#include "slice/wording.h"

COLD static void say_length(text *t, size_t bytes, const element_type *e, bool as_elements)
{
    say_count(t, as_elements ? bytes / e->wire_size : bytes, as_elements ? "element" : "byte");
}

COLD static void explain_length(problem *p, const layout *l, const MPI_Status *status,
                                bool was_truncated, bool may_be_longer)
{
    const element_type *e = &l->element;
    const size_t bytes = bytes_in(status);
    const size_t room = room_of(l);
    const bool is_long = was_truncated || bytes > room;
    const bool is_whole = e->wire_size > 0 && bytes % e->wire_size == 0;
    const bool as_elements = is_whole && l->slice->element_size > 0;
    text *t = begin_problem(p, MPS_KIND_MISMATCH, is_long ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT);
    say(t, "the message ");
    if (status->MPI_SOURCE >= 0 && status->MPI_TAG >= 0) /* MPI_Waitany may have kept them */
        say(t, "from rank %d, tag %d, ", status->MPI_SOURCE, status->MPI_TAG);
    say(t, "is too %s for ", is_long ? "long" : "short");
    say_slice(t, l->slice);
    if (is_long && bytes <= room) { /* MPICH does not tell the true length */
        say(t, ": it has more than the slice's ");
        say_count(t, l->count, "element");
        return;
    }
    const char *bound = may_be_longer ? "at least " : "";
    say(t, ": it has %s", bound);
    say_length(t, bytes, e, as_elements);
    say(t, " and the slice has ");
    say_length(t, room, e, as_elements);
    say(t, ", so %s", bound);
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

/* For a message that MPI took without an error. It tells only the length that it kept. */
COLD static bool may_have_been_cut(const receive *r, MPI_Comm comm, const MPI_Status *status)
{
    const size_t bytes = bytes_in(status);
    if (bytes >= runtime.silent_cut_limit || bytes <= room_of(&r->layout))
        return false;
    lock_caches();
    const communicator *known = *link_to_communicator(comm);
    const bool may_be_own = !known || may_be_own_rank(known, status->MPI_SOURCE);
    unlock_caches();
    /* The program may have freed its own datatype. */
    const element_type *e = &r->layout.element;
    MPI_Count unit = (MPI_Count)e->wire_size;
    return may_be_own &&
           (r->wire.type == e->datatype || MPI_Type_size_x(r->wire.type, &unit) == MPI_SUCCESS) &&
           bytes == (size_t)unit * (size_t)r->wire.count;
}

/* The program may have freed the datatype since it posted the receive. */
static bool deliver_first(call *c, const receive *r, size_t count)
{
    if (!r->wire.is_staged || !has_holes(&r->layout.element))
        return deliver(c, &r->wire, &r->layout, count);
    unpack_first_members(&r->layout, r->wire.buffer, count);
    return true;
}

bool complete_receive(call *c, const receive *r, MPI_Comm comm, int error, const MPI_Status *status)
{
    const layout *l = &r->layout;
    if (error != MPI_SUCCESS && !is_truncation(error))
        return posted(c, error);
    if (error == MPI_SUCCESS) {
        const size_t bytes = bytes_in(status);
        if (bytes == room_of(l))
            return deliver_first(c, r, l->count);
        if (r->rule == AT_MOST && bytes < room_of(l) && bytes % l->element.wire_size == 0)
            return deliver_first(c, r, bytes / l->element.wire_size);
    }
    explain_length(&c->problem, l, status, error != MPI_SUCCESS,
                   error == MPI_SUCCESS && may_have_been_cut(r, comm, status));
    return false;
}
