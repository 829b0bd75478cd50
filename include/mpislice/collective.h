/* Collectives over slices. Each is exactly one MPI collective: MPI_Bcast, MPI_Reduce,
 * MPI_Allreduce, MPI_Reduce_scatter, or the `v` form of a scatter, gather or all-to-all.
 *
 * Besides bad slices, roots and communicators, each refuses what one rank can see to be wrong:
 * element types or counts that differ, a list whose length `n` is not its group's, a write that
 * overlaps another slice of the call, and totals that one MPI call cannot carry. Selecting the
 * same elements twice, as `in` and `out` or as `mine` and one's own part, means in place.
 * Arguments that MPI ignores on a rank are ignored.
 *
 * `parts` has a slice for each rank; on an intercommunicator, for each rank of the remote group. */
#ifndef MPISLICE_COLLECTIVE_H
#define MPISLICE_COLLECTIVE_H

#include <mpislice/failure.h>
#include <mpislice/slice.h>

#define mps_bcast(...) mps_bcast_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_bcast_at(mps_site site, mps_slice s, int root, MPI_Comm comm);

/* The reductions refuse an operation that MPI does not define for the element type. */
#define mps_reduce(...) mps_reduce_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_reduce_at(mps_site site, mps_slice in, mps_slice out, MPI_Op op, int root,
                          MPI_Comm comm);

#define mps_allreduce(...) mps_allreduce_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_allreduce_at(mps_site site, mps_slice in, mps_slice out, MPI_Op op, MPI_Comm comm);

/* `counts` has an element count for each rank of the local group; they add up to `in`. In place,
 * `out` is this rank's own part of `in`, the start of `in`, or `in` itself; the last leaves the
 * result at the start, as MPI_IN_PLACE does. */
#define mps_reduce_scatter(...) mps_reduce_scatter_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_reduce_scatter_at(mps_site site, mps_slice in, mps_slice out, const size_t *counts,
                                  size_t n, MPI_Op op, MPI_Comm comm);

/* The parts may overlap: MPI is then given a copy, so it reads no location twice. */
#define mps_scatter(...) mps_scatter_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_scatter_at(mps_site site, const mps_slice *parts, size_t n, mps_slice mine,
                           int root, MPI_Comm comm);

#define mps_gather(...) mps_gather_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_gather_at(mps_site site, mps_slice mine, const mps_slice *parts, size_t n, int root,
                          MPI_Comm comm);

#define mps_allgather(...) mps_allgather_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_allgather_at(mps_site site, mps_slice mine, const mps_slice *parts, size_t n,
                             MPI_Comm comm);

/* out[r] goes to rank r and in[r] comes from it. The two may select the same elements. */
#define mps_alltoall(...) mps_alltoall_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_alltoall_at(mps_site site, const mps_slice *out, const mps_slice *in, size_t n,
                            MPI_Comm comm);

#endif
