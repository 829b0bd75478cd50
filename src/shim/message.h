/* Messages that a matched probe has taken and no receive has yet. */
#ifndef MPISLICE_SHIM_MESSAGE_H
#define MPISLICE_SHIM_MESSAGE_H

#include "shim/call.h"

void message_track(const struct call *probe);

/* Gives a matched receive its message's source, tag, notes and retained communicator.
 * Returns false if the message is unknown. */
bool message_take(struct call *receive);

#endif
