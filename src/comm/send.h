/* Planning one send of a slice. */
#ifndef MPISLICE_COMM_SEND_H
#define MPISLICE_COMM_SEND_H

#include "comm/wire.h"

/* Packs nothing. If the wire is staged, `load` is the function that fills it. */
bool plan_send(call *c, const layout *l, int dest, call_mode mode, wire *w, mover **load);

#endif
