/* A message's latency counts the work before its send, so the commonest sends are posted without
 * setting up a call. Any send that is in doubt takes the long way, which alone can refuse it. */
#ifndef MPISLICE_COMM_SHORTCUT_H
#define MPISLICE_COMM_SHORTCUT_H

#include "comm/wire.h"
#include "slice/strip.h"

/* A strip with gaps is packed into `room`, if it fits. */
ALWAYS_INLINE bool plan_shortcut(const mps_slice *s, endpoint dest, MPI_Comm comm, char *room,
                                 size_t room_bytes, wire *w)
{
    const communicator *known = known_communicator(comm);
    strip found;
    if (UNLIKELY(!known || !is_running() || !has_peer(known, dest.rank) || !is_tag(dest.tag)) ||
        !is_strip(s, TO_READ, &found) || UNLIKELY(found.count > INT_MAX))
        return false;
    *w = (wire){found.start, (int)found.count, named_types[s->element].datatype, false};
    if (!has_gaps(&found))
        return true;
    if (found.bytes > room_bytes)
        return false;
    w->buffer = room;
    copy_chunks(room, found.width, found.start, found.stride, found.rows, found.width);
    return true;
}

#endif
