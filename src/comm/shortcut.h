/* A small message's latency counts all the work around it, so the commonest sends and receives are
 * posted without setting up a call. One that is in doubt goes another way, which can refuse it. */
#ifndef MPISLICE_COMM_SHORTCUT_H
#define MPISLICE_COMM_SHORTCUT_H

#include "comm/transfer.h"
#include "slice/strip.h"

/* NULL unless the library is sure that it has met the communicator, and that has this peer. */
ALWAYS_INLINE const communicator *known_with_peer(MPI_Comm comm, int rank)
{
    const communicator *known = known_communicator(comm);
    return LIKELY(known) && LIKELY(!known->checks_left) && is_running() && has_peer(known, rank)
               ? known
               : NULL;
}

ALWAYS_INLINE bool may_send(const strip *found, endpoint dest, MPI_Comm comm)
{
    return LIKELY(found->count <= INT_MAX) && known_with_peer(comm, dest.rank) && is_tag(dest.tag);
}

ALWAYS_INLINE bool is_packed_at_once(const strip *found)
{
    return LIKELY(found->bytes <= MOST_BYTES_COPIED_BY_A_LOOP) ||
           (found->bytes <= MOST_EAGER_BYTES &&
            !is_small_block_quicker_in_place(found->bytes, found->width, found->stride));
}

/* A strip with gaps then has at most MOST_EAGER_BYTES. */
ALWAYS_INLINE bool has_shortcut(const mps_slice *s, endpoint dest, MPI_Comm comm, strip *found)
{
    return is_strip(s, TO_READ, found) && (!has_gaps(found) || is_packed_at_once(found)) &&
           may_send(found, dest, comm);
}

/* For a call that has only `room` bytes to pack in. The first tests spare larger slices with gaps
 * the rest; the size is exact for any that is a strip. */
ALWAYS_INLINE bool has_shortcut_within(size_t room, const mps_slice *s, endpoint dest,
                                       MPI_Comm comm, strip *found)
{
    return (s->length[1] == s->extent[1] ||
            (room > 0 && (size_t)s->length[0] * (size_t)s->length[1] * s->element_size <= room)) &&
           is_strip(s, TO_READ, found) && may_send(found, dest, comm);
}

/* A strip with gaps is packed into `room`. */
ALWAYS_INLINE wire wire_of_strip(const mps_slice *s, const strip *found, char *room)
{
    wire w = wire_of_rows(s, found);
    if (has_gaps(found)) {
        w.buffer = room;
        copy_chunks(room, found->width, found->start, found->stride, found->rows, found->width);
    }
    return w;
}

/* These plan a small slice that has no kept plan and is not listed. NULL for any other; for a
 * repeat, whose plan is to be kept; among threads, where a kept plan has not been looked for yet;
 * and for structs with holes, unless they are adjacent and sent. */
pending *plan_passing_receive(const mps_slice *s, errand task, int line, endpoint source,
                              MPI_Comm comm);
pending *plan_passing_send(const mps_slice *s, errand task, int line, endpoint dest, MPI_Comm comm);

/* A slot with a plan, if one is to be had without a `call`. */
ALWAYS_INLINE pending *quick_plan(const mps_slice *s, errand task, int line, endpoint peer,
                                  MPI_Comm comm)
{
    pending *p = recall_transfer(s, task, line, peer, comm);
    return LIKELY(p)           ? p
           : (task & RECEIVES) ? plan_passing_receive(s, task, line, peer, comm)
                               : plan_passing_send(s, task, line, peer, comm);
}

ALWAYS_INLINE bool prepare(call *c, const mps_slice *s, errand task, endpoint peer, MPI_Comm comm,
                           pending **p)
{
    *p = quick_plan(s, task, c->header.site.line, peer, comm);
    return LIKELY(*p) || (*p = plan_transfer(c, s, task, comm));
}

#endif
