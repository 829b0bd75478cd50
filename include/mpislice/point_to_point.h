/* Sending and receiving slices. A slice travels as one plain MPI message of its elements in
 * row-major order, so the peer need not use this library.
 *
 * Each call returns MPI_SUCCESS or an MPI error class. Each refuses, before it posts anything: a
 * bad slice, rank, tag or communicator; a receive into const, or into elements that repeat; a call
 * before MPI_Init or after MPI_Finalize. A message of the wrong length fails at completion: the
 * slice's contents are then unspecified, and nothing outside it is written. */
#ifndef MPISLICE_POINT_TO_POINT_H
#define MPISLICE_POINT_TO_POINT_H

#include <mpislice/request.h>
#include <mpislice/slice.h>

#define mps_send(...) mps_send_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_send_at(mps_site site, mps_slice s, int dest, int tag, MPI_Comm comm);

/* The message must fill the slice exactly, unless the source is MPI_PROC_NULL. */
#define mps_recv(...) mps_recv_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_recv_at(mps_site site, mps_slice s, int source, int tag, MPI_Comm comm,
                        MPI_Status *status);

/* A shorter message fills the first elements and leaves the rest untouched. */
#define mps_recv_upto(...) mps_recv_upto_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_recv_upto_at(mps_site site, mps_slice s, int source, int tag, MPI_Comm comm,
                             MPI_Status *status);

/* Slices that share an element are refused, unless either peer is MPI_PROC_NULL. */
#define mps_sendrecv(...) mps_sendrecv_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_sendrecv_at(mps_site site, mps_slice out, int dest, int out_tag, mps_slice in,
                            int source, int in_tag, MPI_Comm comm, MPI_Status *status);

/* The nonblocking forms. A refused call sets the request to MPS_REQUEST_NULL. */
#define mps_isend(...) mps_isend_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_isend_at(mps_site site, mps_slice s, int dest, int tag, MPI_Comm comm,
                         mps_request *request);

#define mps_irecv(...) mps_irecv_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_irecv_at(mps_site site, mps_slice s, int source, int tag, MPI_Comm comm,
                         mps_request *request);

#define mps_irecv_upto(...) mps_irecv_upto_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_irecv_upto_at(mps_site site, mps_slice s, int source, int tag, MPI_Comm comm,
                              mps_request *request);

#endif
