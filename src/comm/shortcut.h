/* A message's latency counts the work before its send, so the commonest sends are posted without
 * setting up a call or a plan. Any send that is in doubt goes another way, which can refuse it. */
#ifndef MPISLICE_COMM_SHORTCUT_H
#define MPISLICE_COMM_SHORTCUT_H

#include "comm/wire.h"
#include "slice/strip.h"

/* A strip with gaps must fit in `room_bytes`. */
ALWAYS_INLINE bool has_shortcut(const mps_slice *s, endpoint dest, MPI_Comm comm, size_t room_bytes,
                                strip *found)
{
    if (!is_strip(s, TO_READ, found) || UNLIKELY(found->count > INT_MAX) ||
        (has_gaps(found) && found->bytes > room_bytes))
        return false;
    const communicator *known = known_communicator(comm);
    return LIKELY(known) && is_running() && has_peer(known, dest.rank) && is_tag(dest.tag);
}

/* A strip with gaps is packed into `room`. */
ALWAYS_INLINE wire wire_of_strip(const mps_slice *s, const strip *found, char *room)
{
    const wire w = {has_gaps(found) ? room : found->start, (int)found->count,
                    named_types[s->element].datatype, has_gaps(found)};
    if (w.is_staged)
        copy_chunks(room, found->width, found->start, found->stride, found->rows, found->width);
    return w;
}

#endif
