/* C = A B. The root deals out rows of A with nonblocking sends, collects the rows of C and compares
 * them with a serial product. With --overrun it asks for rows past the end of A. */
#include "../common.h"

#include <string.h>

enum { ROOT = 0, ROWS_OF_A = 1, ROWS_OF_C = 2, OVERRUN_ROWS = 10 };

typedef struct {
    ptrdiff_t rows, inner, cols;
} shape;

static void multiply(shape n, ptrdiff_t rows, const double *A, const double *B, double *C)
{
    for (ptrdiff_t i = 0; i < rows; i++)
        for (ptrdiff_t k = 0; k < n.inner; k++)
            for (ptrdiff_t j = 0; j < n.cols; j++)
                C[i * n.cols + j] += A[i * n.inner + k] * B[k * n.cols + j];
}

/* Small integers, so that every sum is exact. */
static void fill(double *matrix, ptrdiff_t count, int period)
{
    for (ptrdiff_t i = 0; i < count; i++)
        matrix[i] = (double)(i % period - 3);
}

static void work(shape n, const double *B, int rank, int ranks)
{
    const mps_range mine = mps_share(n.rows, ranks, rank);
    const ptrdiff_t rows = mine.hi - mine.lo;
    double *my_A = allocate(rows, n.inner, sizeof(double));
    double *my_C = allocate(rows, n.cols, sizeof(double));

    mps_recv(MPS_PTR(my_A, rows, n.inner), ROOT, ROWS_OF_A, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    multiply(n, rows, my_A, B, my_C);
    mps_send(MPS_PTR(my_C, rows, n.cols), ROOT, ROWS_OF_C, MPI_COMM_WORLD);
    free(my_A);
    free(my_C);
}

static bool lead(shape n, const double *B, int ranks, bool overruns)
{
    double *A = allocate(n.rows, n.inner, sizeof(double));
    double *C = allocate(n.rows, n.cols, sizeof(double));
    double *serial = allocate(n.rows, n.cols, sizeof(double));
    mps_request *sends = allocate(ranks, 1, sizeof(mps_request));
    mps_request *receives = allocate(ranks, 1, sizeof(mps_request));
    fill(A, n.rows * n.inner, 7);

    const mps_slice all_A = MPS_PTR(A, n.rows, n.inner);
    const mps_slice all_C = MPS_PTR(C, n.rows, n.cols);
    for (int rank = 0; rank < ranks; rank++) {
        mps_range r = mps_share(n.rows, ranks, rank);
        if (overruns && rank == ranks - 1)
            r.hi += OVERRUN_ROWS;
        mps_isend(mps_rows(all_A, r.lo, r.hi), rank, ROWS_OF_A, MPI_COMM_WORLD, &sends[rank]);
        mps_irecv(mps_rows(all_C, r.lo, r.hi), rank, ROWS_OF_C, MPI_COMM_WORLD, &receives[rank]);
    }
    work(n, B, ROOT, ranks);
    mps_waitall(ranks, sends, MPI_STATUSES_IGNORE);
    mps_waitall(ranks, receives, MPI_STATUSES_IGNORE);

    multiply(n, n.rows, A, B, serial);
    bool is_right = true;
    for (ptrdiff_t i = 0; i < n.rows * n.cols; i++)
        is_right &= C[i] == serial[i];
    printf("%td x %td product on %d ranks: %s the serial one\n", n.rows, n.cols, ranks,
           is_right ? "equals" : "DIFFERS from");
    free(A);
    free(C);
    free(serial);
    free(sends);
    free(receives);
    return is_right;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    mps_watch_signals(); /* so that every rank logs where it was when the job ends early */
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    const bool overruns = argc > 1 && strcmp(argv[1], "--overrun") == 0;
    int sizes[3] = {100, 50, 30};
    read_sizes(argc - 1 - overruns, argv + 1 + overruns, 3, sizes,
               "matmul [--overrun] [ROWS INNER COLUMNS]");
    const shape n = {sizes[0], sizes[1], sizes[2]};

    double *B = allocate(n.inner, n.cols, sizeof(double));
    if (rank == ROOT)
        fill(B, n.inner * n.cols, 11);
    mps_bcast(MPS_PTR(B, n.inner, n.cols), ROOT, MPI_COMM_WORLD);

    bool is_right = true;
    if (rank == ROOT)
        is_right = lead(n, B, ranks, overruns);
    else
        work(n, B, rank, ranks);
    free(B);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
