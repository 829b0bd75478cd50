/* Whole arrays, cut by mps_share, on intracommunicators. Only the root's `whole` counts, where
 * there is a root. Besides what collective.h lists, a rank that knows `whole` refuses a `mine`
 * whose shape is not that of its share. */
#ifndef MPISLICE_WHOLE_ARRAY_H
#define MPISLICE_WHOLE_ARRAY_H

#include <mpislice/failure.h>
#include <mpislice/slice.h>

/* Rank r's share is rows mps_share(rows, ranks, r). */
#define mps_scatter_rows(...) mps_scatter_rows_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_scatter_rows_at(mps_site site, mps_slice whole, mps_slice mine, int root,
                                MPI_Comm comm);

#define mps_gather_rows(...) mps_gather_rows_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_gather_rows_at(mps_site site, mps_slice mine, mps_slice whole, int root,
                               MPI_Comm comm);

#define mps_allgather_rows(...) mps_allgather_rows_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_allgather_rows_at(mps_site site, mps_slice mine, mps_slice whole, MPI_Comm comm);

/* Dimension d is cut by dimension d of an MPI_Cart_create grid; further ones stay whole. Refused:
 * a communicator without a grid, and a grid with more dimensions than the slice. */
#define mps_scatter_grid(...) mps_scatter_grid_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_scatter_grid_at(mps_site site, mps_slice whole, mps_slice mine, int root,
                                MPI_Comm cart);

#define mps_gather_grid(...) mps_gather_grid_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_gather_grid_at(mps_site site, mps_slice mine, mps_slice whole, int root,
                               MPI_Comm cart);

/* Fills the outer `width` layers of the grid's dimensions, edges and corners, from the neighbours'
 * interiors. Cells with no neighbour stay untouched. A width greater than the interior is refused.
 * Messages go over a private duplicate of `cart`, named MPS_HALO_COMM_NAME. Making it runs the
 * copy callbacks of `cart`'s attributes. */
#define mps_halo_exchange(...) mps_halo_exchange_at(MPS_HERE, __VA_ARGS__)
MPS_API int mps_halo_exchange_at(mps_site site, mps_slice padded, ptrdiff_t width, MPI_Comm cart);

#define MPS_HALO_COMM_NAME "mpislice halo"

#endif
