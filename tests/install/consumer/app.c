#include <mpislice/mpislice.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int a[2][2] = {{1, 2}, {3, 4}}, sums[2];
    mps_allreduce(mps_cols(MPS_ARRAY(a), 1, 2), MPS_ARRAY(sums), MPI_SUM, MPI_COMM_WORLD);
    printf("sums %d %d\n", sums[0], sums[1]);
    if (argc > 1)
        MPI_Bcast(sums, 3, MPI_INT, 0, MPI_COMM_WORLD); /* for `mpislice run` to find */
    return MPI_Finalize();
}
