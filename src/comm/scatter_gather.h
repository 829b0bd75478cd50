/* Scatters and gathers, from the point where their parts and `mine` are checked for reading. */
#ifndef MPISLICE_COMM_SCATTER_GATHER_H
#define MPISLICE_COMM_SCATTER_GATHER_H

#include "comm/parts.h"

/* The root of an intercommunicator has no `mine`, and passes NULL. */
bool scatter_as_root(call *c, parts *p, const layout *mine);
bool gather_as_root(call *c, parts *p, const layout *mine);

bool gather_to_all(call *c, parts *p, const layout *mine);

/* These check `mine` themselves. */
bool scatter_as_other(call *c, const mps_slice *mine);
bool gather_as_other(call *c, const mps_slice *mine);

#endif
