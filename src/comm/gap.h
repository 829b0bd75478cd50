/* Open MPI and UCX have the kernel copy a contiguous message, which for a modest one takes up to
 * three times as long as their own two copies. A staging buffer prevents that with a gap: its last
 * element lies one place further on. */
#ifndef MPISLICE_COMM_GAP_H
#define MPISLICE_COMM_GAP_H

#include "comm/wire.h"

/* Both are for a layout that is packed. It must be known to repeat, or have been asked about
 * before. */
bool may_have_a_gap(const layout *l, bool is_known_to_repeat);
bool is_better_with_a_gap(const layout *l, call_mode mode, bool is_known_to_repeat);

/* Its extent is that of one element more than the layout has. The call holds it. */
bool type_with_a_gap(call *c, const layout *l, MPI_Datatype *type);

/* Leaves the buffer empty. */
bool plan_buffer_with_a_gap(call *c, const layout *l, wire *w);

void pack_with_a_gap(const layout *l, char *flat);

/* Makes what MPI has written adjacent. */
void close_gap(const layout *l, char *flat);

#endif
