/* Keeps the log's signal handlers out of the program's sight, since programs call the handler that
 * they replace, or install theirs only where there is none. */
#ifndef MPISLICE_SHIM_SIGNAL_HANDLERS_H
#define MPISLICE_SHIM_SIGNAL_HANDLERS_H

/* As mps_watch_signals, once MPI is up. */
void watch_signals_unseen(void);

#endif
