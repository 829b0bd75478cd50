/* From a call's arguments to its communicator and the parts of its buffers. */
#ifndef MPISLICE_SHIM_DESCRIBE_H
#define MPISLICE_SHIM_DESCRIBE_H

#include "shim/call.h"

/* Reports any invalid argument and returns false. Otherwise the description holds references to
 * its communicator and datatypes, which another thread may free while the call runs. */
bool describe(struct call *call);

void description_release(struct call *call);

/* Moves a description, with its references. */
void description_move(struct call *to, struct call *from);

#endif
