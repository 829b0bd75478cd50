/* The process as `mpislice run` started it. */
#ifndef MPISLICE_SHIM_ENVIRONMENT_H
#define MPISLICE_SHIM_ENVIRONMENT_H

/* Exits, with a message, if the program brings an MPI library other than the shim's. */
void refuse_foreign_mpi(void);

/* Takes the shim out of LD_PRELOAD, so that the rank's children run as they always did. Until MPI
 * starts it stays, since this process may be only a script on the way to the rank. */
void restore_environment(void);

#endif
