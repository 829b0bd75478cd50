/* What calls need to know of a communicator. It is asked once and kept as an attribute. */
#ifndef MPISLICE_COMM_COMMUNICATOR_H
#define MPISLICE_COMM_COMMUNICATOR_H

#include "slice/problem.h"

enum { NO_GRID = -1 };

typedef struct communicator {
    MPI_Comm handle;
    int rank, size;
    int peers; /* the size of the remote group, if there is one; otherwise `size` */
    bool is_inter;
    int grid_dims; /* or NO_GRID; the arrays are filled if it is at most MPS_MAX_DIMS */
    int grid[MPS_MAX_DIMS];
    int neighbours[MPS_MAX_DIMS][2]; /* below and above */
    MPI_Comm halo;                   /* MPI_COMM_NULL until the first halo exchange */
    struct communicator *next;
} communicator;

/* NULL if the handle is refused. The result lives until the communicator is freed. */
communicator *find_communicator(MPI_Comm handle, problem *p);

void forget_communicators(void);

#endif
