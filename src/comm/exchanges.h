/* How many messages are under way together, judged by what a line's last step did. */
#ifndef MPISLICE_COMM_EXCHANGES_H
#define MPISLICE_COMM_EXCHANGES_H

#include "slice/check.h"

/* How many sends, and as many receives, are under way with the call at this line; 0 if messages go
 * only one way. Above 1 it goes by count_request. */
uint8_t exchanges_at(int line_number, purpose use);

/* For a posted call of a large slice with gaps, once its route is chosen. A call that asked again
 * and counted twice could change the next step's routes, and so on for ever. */
void count_request(void);

/* Both in one, for a route that stands if there are as many as before. Only then does it count. */
bool has_as_many_exchanges(int line_number, purpose use, uint8_t before, bool is_request);

static inline bool is_two_way(int line_number, purpose use)
{
    return exchanges_at(line_number, use) > 0;
}

#endif
