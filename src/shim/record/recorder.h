/* The observer behind `mpislice run --record` and `--timeout`. */
#ifndef MPISLICE_RECORD_RECORDER_H
#define MPISLICE_RECORD_RECORDER_H

#include "shim/observer.h"

/* Once MPI is up. Returns NULL if the options ask for neither. */
const struct observer *recorder_start(void);

#endif
