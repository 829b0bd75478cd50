/* Prints, for each of two ranks, how many kilobytes a strided slice of 1 GB adds to its peak. */
#include "race.h"

#include <mpislice/mpislice.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { ROWS = 1 << 25, COLUMNS = 5 };

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(void)
{
    start_races("", 1);
    double *array = allocate((size_t)ROWS * COLUMNS * sizeof *array);
    const mps_slice strided = mps_cols(MPS_PTR(array, ROWS, COLUMNS), 1, COLUMNS);
    const long before = peak_kilobytes();
    mps_request request;
    if (rank == 0) {
        mps_send(strided, peer, 0, MPI_COMM_WORLD);
        mps_irecv(strided, peer, 0, MPI_COMM_WORLD, &request);
    } else {
        mps_recv(strided, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        mps_isend(strided, peer, 0, MPI_COMM_WORLD, &request);
    }
    mps_wait(&request, MPI_STATUS_IGNORE);
    printf("%ld\n", peak_kilobytes() - before);
    free(array);
    MPI_Finalize();
    return 0;
}
