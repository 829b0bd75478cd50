/* A lock that a signal handler may take, since no wait for it is endless. Async-signal-safe. */
#ifndef MPISLICE_LOG_TURN_H
#define MPISLICE_LOG_TURN_H

#include <stdatomic.h>
#include <stdbool.h>

struct turn {
    atomic_long thread; /* 0 while it is nobody's */
};

/* False if the turn is this thread's already, or if another has kept it for five seconds. */
bool take_turn(struct turn *turn);
bool has_turn(const struct turn *turn);
void end_turn(struct turn *turn);

#endif
