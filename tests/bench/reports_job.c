/* reports_job abort|crash: rank 1 fails while the others wait for it. */
#include <mpislice/mpislice.h>

#include <string.h>

static double *volatile nowhere;

int main(int argc, char **argv)
{
    static double A[100][50];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    mps_watch_signals();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1 && strcmp(argv[1], "crash") == 0)
        *nowhere = 1; // fails: crash
    if (rank == 1)
        mps_send(mps_rows(MPS_ARRAY(A), 90, 110), 0, 7, MPI_COMM_WORLD); // fails: abort
    mps_recv(MPS_ARRAY(A), 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
