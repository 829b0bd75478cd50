/* Where docs/porting.md starts: a matrix product in plain MPI, with a fault that it survives.
 * Rank 0 deals out the rows of A, and the other ranks return their rows of C. */
#include <mpi.h>
#include <stdio.h>

enum { A_ROWS = 48, A_COLUMNS = 48, B_ROWS = A_COLUMNS, B_COLUMNS = 40 };
enum { ROOT = 0, ROWS_OF_A = 1, ROWS_OF_C = 2, MOST_WORKERS = 64 };

static double A[B_ROWS][B_COLUMNS], B[B_ROWS][B_COLUMNS], C[A_ROWS][B_COLUMNS];
static double my_A[A_ROWS][A_COLUMNS], my_C[A_ROWS][B_COLUMNS];

static void fill(double *matrix, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *matrix; i++)
        matrix[i] = (double)(i % 7);
}

static int first_row(int worker, int workers)
{
    return worker * A_ROWS / workers;
}

static void lead(MPI_Comm world, int workers)
{
    MPI_Request sends[MOST_WORKERS];
    for (int w = 0; w < workers; w++) {
        const int lo = first_row(w, workers), hi = first_row(w + 1, workers);
        MPI_Isend(&A[lo][0], (hi - lo) * A_COLUMNS, MPI_DOUBLE, w + 1, ROWS_OF_A, world, &sends[w]);
    }
    for (int w = 0; w < workers; w++) {
        const int lo = first_row(w, workers), hi = first_row(w + 1, workers);
        MPI_Recv(&C[lo][0], (hi - lo) * B_COLUMNS, MPI_DOUBLE, w + 1, ROWS_OF_C, world,
                 MPI_STATUS_IGNORE);
    }
    MPI_Waitall(workers, sends, MPI_STATUSES_IGNORE);

    double sum = 0;
    for (int i = 0; i < A_ROWS; i++)
        for (int j = 0; j < B_COLUMNS; j++)
            sum += C[i][j];
    printf("the sum of C is %.0f\n", sum);
}

static void work(MPI_Comm world, int rows)
{
    MPI_Recv(my_A, rows * A_COLUMNS, MPI_DOUBLE, ROOT, ROWS_OF_A, world, MPI_STATUS_IGNORE);
    for (int i = 0; i < rows; i++)
        for (int k = 0; k < A_COLUMNS; k++)
            for (int j = 0; j < B_COLUMNS; j++)
                my_C[i][j] += my_A[i][k] * B[k][j];
    MPI_Send(my_C, rows * B_COLUMNS, MPI_DOUBLE, ROOT, ROWS_OF_C, world);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);

    const int workers = ranks - 1;
    if (workers < 1 || workers > MOST_WORKERS) {
        fprintf(stderr, "this needs 2 to %d ranks\n", MOST_WORKERS + 1);
        MPI_Abort(world, 2);
    }
    if (rank == ROOT) {
        fill(&A[0][0], sizeof A);
        fill(&B[0][0], sizeof B);
    }
    MPI_Bcast(B, B_ROWS * B_COLUMNS, MPI_DOUBLE, ROOT, world);
    if (rank == ROOT)
        lead(world, workers);
    else
        work(world, first_row(rank, workers) - first_row(rank - 1, workers));
    return MPI_Finalize();
}
