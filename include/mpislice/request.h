/* Completing nonblocking calls. Each function mirrors its MPI namesake, and also unpacks and
 * checks what was received. A message of the wrong length is reported against the line that
 * posted the receive. A request that is completed already, or was never started, is refused. */
#ifndef MPISLICE_REQUEST_H
#define MPISLICE_REQUEST_H

#include <mpislice/failure.h>

typedef struct mps_request_handle *mps_request;

#define MPS_REQUEST_NULL MPS_CAST_(mps_request, NULL)

/* Takes over a plain request, so that one mps_waitall serves half-ported code. A persistent
 * request stays the caller's to start again and to free, unless it fails and Open MPI frees it.
 * Start it before you adopt it: mps_testall may end it even when the others are not done, and
 * mps_waitany does not choose one that is inactive. */
MPS_API mps_request mps_adopt(MPI_Request raw);

#define mps_wait(...) mps_wait_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_wait_at(mps_site site, mps_request *request, MPI_Status *status);

#define mps_test(...) mps_test_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_test_at(mps_site site, mps_request *request, int *flag, MPI_Status *status);

/* If a request fails under MPS_RETURN, the others still complete. The result is then
 * MPI_ERR_IN_STATUS or, with MPI_STATUSES_IGNORE, the first failure's own class. */
#define mps_waitall(...) mps_waitall_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_waitall_at(mps_site site, int count, mps_request *requests, MPI_Status *statuses);

#define mps_testall(...) mps_testall_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_testall_at(mps_site site, int count, mps_request *requests, int *flag,
                           MPI_Status *statuses);

#define mps_waitany(...) mps_waitany_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_waitany_at(mps_site site, int count, mps_request *requests, int *index,
                           MPI_Status *status);

/* The request must still be completed. A cancelled receive leaves its slice untouched. */
#define mps_cancel(...) mps_cancel_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_cancel_at(mps_site site, mps_request *request);

/* For a binding's destructor: gives up a pending request and logs nothing. A receive is
 * cancelled, and writes nothing afterwards. A send goes on, and may still read its slice. */
MPS_API void mps_abandon(mps_request *request);

#endif
