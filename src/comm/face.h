/* The faces of a padded array: the layers that a halo exchange sends, and those that it fills. */
#ifndef MPISLICE_COMM_FACE_H
#define MPISLICE_COMM_FACE_H

#include "comm/receive.h"

enum { BELOW, ABOVE, SIDES };

/* The array has been checked for writing, and so has its claim. */
typedef struct {
    const mps_slice *padded;
    ptrdiff_t width;
} halo;

/* Those of one dimension, which have one shape. Only those that go to another rank have movers.
 * Their layouts share one slice, whose name and address may be left from an earlier call: use
 * select_outer_face before a problem describes it. */
typedef struct faces {
    const halo *of;
    int dim;
    bool are_of_listed_rows; /* their layers are rows of a table */
    MPI_Datatype type;       /* if they are kept and go in place; or else MPI_DATATYPE_NULL */
    uintptr_t corner;        /* of the array, if they are kept */
    mover *pack[SIDES];
    layout inner[SIDES];
    receive outer[SIDES];
    mps_slice slice;
} faces;

ALWAYS_INLINE bool has_neighbours(const communicator *comm, int dim)
{
    return comm->neighbours[dim][BELOW] != MPI_PROC_NULL ||
           comm->neighbours[dim][ABOVE] != MPI_PROC_NULL;
}

ALWAYS_INLINE bool is_own_neighbour(const communicator *comm, int dim)
{
    return comm->neighbours[dim][BELOW] == comm->rank;
}

/* Faces that are to be kept, and that cross a table's rows, are indexed too. */
bool lay_out_faces(call *c, const halo *h, int dim, bool are_kept, faces *f);

/* Makes the slice that of an outer face, for a problem to describe. */
void select_outer_face(const communicator *comm, faces *f, int which);

#endif
