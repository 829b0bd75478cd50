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

#define mps_send(...) mps_send_(MPS_HERE, __VA_ARGS__)
MPS_API int mps_send_at(mps_site site, const mps_slice *s, int dest, int tag, MPI_Comm comm);

/* The message must fill the slice exactly, unless the source is MPI_PROC_NULL. */
#define mps_recv(...) mps_recv_(mps_recv_at, MPS_HERE, __VA_ARGS__)
MPS_API int mps_recv_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                        MPI_Status *status);

/* A shorter message fills the first elements and leaves the rest untouched. */
#define mps_recv_upto(...) mps_recv_(mps_recv_upto_at, MPS_HERE, __VA_ARGS__)
MPS_API int mps_recv_upto_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                             MPI_Status *status);

/* Slices that share an element are refused, unless either peer is MPI_PROC_NULL. */
#define mps_sendrecv(...) mps_sendrecv_(MPS_HERE, __VA_ARGS__)
MPS_API int mps_sendrecv_at(mps_site site, const mps_slice *out, int dest, int out_tag,
                            const mps_slice *in, int source, int in_tag, MPI_Comm comm,
                            MPI_Status *status);

/* The nonblocking forms. A refused call sets the request to MPS_REQUEST_NULL. */
#define mps_isend(...) mps_post_(mps_isend_at, MPS_HERE, __VA_ARGS__)
MPS_API int mps_isend_at(mps_site site, const mps_slice *s, int dest, int tag, MPI_Comm comm,
                         mps_request *request);

#define mps_irecv(...) mps_post_(mps_irecv_at, MPS_HERE, __VA_ARGS__)
MPS_API int mps_irecv_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                         mps_request *request);

#define mps_irecv_upto(...) mps_post_(mps_irecv_upto_at, MPS_HERE, __VA_ARGS__)
MPS_API int mps_irecv_upto_at(mps_site site, const mps_slice *s, int source, int tag, MPI_Comm comm,
                              mps_request *request);

/* Private. The macros take a slice by value and pass its address, because copying a slice that has
 * just been built stalls the processor for a good part of a small message's latency. */
MPS_INLINE int mps_send_(mps_site site, mps_slice s, int dest, int tag, MPI_Comm comm)
{
    return mps_send_at(site, &s, dest, tag, comm);
}

MPS_INLINE int mps_recv_(__typeof__(mps_recv_at) *function, mps_site site, mps_slice s, int source,
                         int tag, MPI_Comm comm, MPI_Status *status)
{
    return function(site, &s, source, tag, comm, status);
}

MPS_INLINE int mps_sendrecv_(mps_site site, mps_slice out, int dest, int out_tag, mps_slice in,
                             int source, int in_tag, MPI_Comm comm, MPI_Status *status)
{
    return mps_sendrecv_at(site, &out, dest, out_tag, &in, source, in_tag, comm, status);
}

MPS_INLINE int mps_post_(__typeof__(mps_isend_at) *function, mps_site site, mps_slice s,
                         int other_rank, int tag, MPI_Comm comm, mps_request *request)
{
    return function(site, &s, other_rank, tag, comm, request);
}

#endif
