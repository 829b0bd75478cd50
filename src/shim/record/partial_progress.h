/* MPI_Waitall tells nothing until every request is complete, yet each one is progress. */
#ifndef MPISLICE_RECORD_PARTIAL_PROGRESS_H
#define MPISLICE_RECORD_PARTIAL_PROGRESS_H

#include <mpi.h>

/* Tells the watchdog of each request that completes, and frees none. It returns when all are
 * complete, when MPI shows a failure, or at once if it does not know them all. */
void watch_requests_complete(int count, const MPI_Request *handles);

#endif
