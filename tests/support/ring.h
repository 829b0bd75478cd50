/* Passing a slice to the next rank, in each way that it can be done. */
#ifndef MPISLICE_TESTS_RING_H
#define MPISLICE_TESTS_RING_H

#include "mpi_suite.h"

typedef enum { BY_WAITALL, BY_TEST, BY_WAITANY, BY_RECV, BY_SEND, BY_SENDRECV, WAYS } way;

#define NEXT ((rank + 1) % ranks)
#define PREVIOUS ((rank + ranks - 1) % ranks)

/* Sends round the ring, always from the same lines. Returns the receive's result. */
int pass_on(way how, mps_slice out, mps_slice in, int tag, MPI_Comm comm);

/* Whether the kernel copies messages, so that receives can be fenced. The first call is
 * collective. */
bool has_fences(void);

#endif
