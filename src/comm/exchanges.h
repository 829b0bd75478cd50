/* How many messages are under way together, judged by what a line's last step did. */
#ifndef MPISLICE_COMM_EXCHANGES_H
#define MPISLICE_COMM_EXCHANGES_H

#include "slice/check.h"

/* How many sends, and as many receives, are under way with the call at this line; 0 if messages go
 * only one way. Above 1 it counts only new requests, which are for large slices with gaps. */
uint8_t note_call(int line_number, purpose use, bool is_new_request);

static inline size_t exchanges_at(int line_number, purpose use)
{
    return note_call(line_number, use, false);
}

static inline bool is_two_way(int line_number, purpose use)
{
    return exchanges_at(line_number, use) > 0;
}

#endif
