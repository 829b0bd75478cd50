/* Lets rank 1 fail while the others are sure to be inside one MPI call, which never returns. */
#ifndef MPISLICE_TESTS_LOG_WAITING_H
#define MPISLICE_TESTS_LOG_WAITING_H

#include <mpi.h>

static inline void hold_all_but_rank_1(void)
{
    int rank, size, answer;
    MPI_Status status;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    if (rank != 1)
        MPI_Sendrecv(&rank, 1, MPI_INT, 1, 0, &answer, 1, MPI_INT, 1, 0, world, &status); // waits
    for (int others = 1; others < size; others++)
        MPI_Recv(&answer, 1, MPI_INT, MPI_ANY_SOURCE, 0, world, &status);
}

#endif
