/* Ten rows go to three ranks that each expect ROWS / ranks, so plain MPI sends the last row
 * nowhere. With an argument, each rank asks for its share instead. 3 ranks. */
#include <mpislice/mpislice.h>

enum { ROWS = 10, COLS = 4 };

static int grid[ROWS][COLS];

int main(int argc, char **argv)
{
    int rank, ranks, sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; rank == 0 && i < ROWS * COLS; i++)
        grid[i / COLS][i % COLS] = i + 1;

    const mps_range share = mps_share(ROWS, ranks, rank);
    const ptrdiff_t rows = argc > 1 ? share.hi - share.lo : ROWS / ranks;
    int part[rows][COLS];
    mps_scatter_rows(MPS_ARRAY(grid), MPS_ARRAY(part), 0, MPI_COMM_WORLD); /* FAULT */
    for (int i = 0; i < rows * COLS; i++)
        sum += part[i / COLS][i % COLS];
    mps_allreduce(MPS_VALUE(sum), MPS_VALUE(sum), MPI_SUM, MPI_COMM_WORLD);

    MPI_Finalize();
    return sum != ROWS * COLS * (ROWS * COLS + 1) / 2;
}
