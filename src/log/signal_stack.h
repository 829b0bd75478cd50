/* A spare stack, on which a handler can run after the thread's own has overflowed. */
#ifndef MPISLICE_LOG_SIGNAL_STACK_H
#define MPISLICE_LOG_SIGNAL_STACK_H

/* Gives the calling thread one, until it exits, unless it has one that is large enough. */
void provide_signal_stack(void);

#endif
