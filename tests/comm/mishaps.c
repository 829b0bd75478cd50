/* Failures that need a whole program: its start, its end, or a peer that disagrees. 2 ranks. */
#include <mpislice/mpislice.h>

#include <string.h>

#define WORLD MPI_COMM_WORLD

enum { ROWS = 4, TEN = 10, MEGABYTE = 1 << 17 };

static double ten[TEN], many[TEN + MEGABYTE];

static void receive_wrong_length(int rank, int length, bool is_blocking)
{
    mps_request request;
    if (rank == 1) {
        MPI_Send(many, length, MPI_DOUBLE, 0, 3, WORLD);
    } else if (is_blocking) {
        mps_recv(MPS_ARRAY(ten), 1, 3, WORLD, MPI_STATUS_IGNORE); /* blocking */
    } else {
        mps_irecv(MPS_ARRAY(ten), 1, 3, WORLD, &request); /* posted */
        mps_wait(&request, MPI_STATUS_IGNORE);
    }
}

/* The sender's rows are five wide and the receiver's six. Plain MPI takes that in silence. */
static void row_width_differs(int rank)
{
    const int cols = rank == 0 ? 5 : 6;
    double a[ROWS][cols];
    memset(a, 0, sizeof a);
    if (rank == 0)
        mps_send(MPS_ARRAY(a), 1, 0, WORLD);
    else
        mps_recv(MPS_ARRAY(a), 0, 0, WORLD, MPI_STATUS_IGNORE); /* six wide */
}

/* With rows / ranks each, MPI_Scatter would leave out the last row. */
static void scatter_drops_rows(int size)
{
    static int grid[11][4];
    int part[11 / size][4];
    mps_scatter_rows(MPS_ARRAY(grid), MPS_ARRAY(part), 0, WORLD); /* drops a row */
}

int main(int argc, char **argv)
{
    const char *mishap = argv[argc - 1];
    int rank, size;
    mps_request forgotten;
    if (strcmp(mishap, "before_init") == 0)
        mps_send(MPS_ARRAY(ten), 0, 0, WORLD); /* too early */
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    mps_bcast(MPS_ARRAY(ten), 0, WORLD);
    if (strcmp(mishap, "too_long") == 0)
        receive_wrong_length(rank, TEN + MEGABYTE, true);
    if (strcmp(mishap, "too_short") == 0)
        receive_wrong_length(rank, 7, false);
    if (strcmp(mishap, "row_width_differs") == 0)
        row_width_differs(rank);
    if (strcmp(mishap, "scatter_drops_rows") == 0)
        scatter_drops_rows(size);
    if (strcmp(mishap, "forgotten_request") == 0 && rank == 0)
        mps_isend(MPS_ARRAY(ten), MPI_PROC_NULL, 0, WORLD, &forgotten); /* forgotten */
    MPI_Finalize();
    if (strcmp(mishap, "after_finalize") == 0)
        mps_bcast(MPS_ARRAY(ten), 0, WORLD); /* too late */
    return 0;
}
