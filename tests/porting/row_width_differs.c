/* The sender's rows are five wide and the receiver's six. Plain MPI accepts the short message,
 * which lands skewed. With an argument, the two agree on the width first. 2 ranks. */
#include <mpislice/mpislice.h>

enum { ROWS = 4 };

static void transfer(int cols, double a[ROWS][cols], int rank)
{
    if (rank == 0)
        mps_send(MPS_PTR(a, ROWS), 1, 0, MPI_COMM_WORLD);
    else
        mps_recv(MPS_PTR(a, ROWS), 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* FAULT */
}

int main(int argc, char **argv)
{
    int rank, wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    int cols = rank == 0 ? 5 : 6;
    if (argc > 1)
        mps_bcast(MPS_VALUE(cols), 0, MPI_COMM_WORLD);
    double a[ROWS][cols];
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < cols; j++)
            a[i][j] = rank == 0 ? 10 * i + j + 1 : 0;
    transfer(cols, a, rank);
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < cols; j++)
            wrong += a[i][j] != 10 * i + j + 1;
    mps_allreduce(MPS_VALUE(wrong), MPS_VALUE(wrong), MPI_SUM, MPI_COMM_WORLD);

    MPI_Finalize();
    return wrong != 0;
}
