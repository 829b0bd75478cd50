/* y = A x, for a sparse A in compressed rows (CSR). A rank with rows [lo, hi) needs the offsets
 * [lo, hi + 1), so neighbours share one: with 9 rows on 3 ranks the parts are [0, 4), [3, 7) and
 * [6, 10). MPI_Scatterv should not read a location twice; mps_scatter takes such parts. */
#include "../common.h"

enum { ROOT = 0, MOST_PER_ROW = 4 };

typedef struct {
    ptrdiff_t rows;
    int *offsets; /* rows + 1 of them; the first need not be 0 */
    int *columns;
    double *values;
} csr;

static ptrdiff_t entries(csr A)
{
    return A.offsets[A.rows] - A.offsets[0];
}

static void free_csr(csr A)
{
    free(A.offsets);
    free(A.columns);
    free(A.values);
}

/* Rows of 0 to 4 small integers, so that every sum is exact. */
static csr sample_matrix(int rows)
{
    const csr A = {rows, allocate(rows + 1, 1, sizeof(int)),
                   allocate(rows, MOST_PER_ROW, sizeof(int)),
                   allocate(rows, MOST_PER_ROW, sizeof(double))};
    int at = 0;
    for (int row = 0; row < rows; row++) {
        for (int k = 0; k < (row * 3 + 1) % (MOST_PER_ROW + 1); k++, at++) {
            A.columns[at] = (row + k * k) % rows;
            A.values[at] = 1 + at % 9;
        }
        A.offsets[row + 1] = at;
    }
    return A;
}

static double *multiply(csr A, const double *x)
{
    double *y = allocate(A.rows, 1, sizeof(double));
    for (ptrdiff_t row = 0; row < A.rows; row++)
        for (int at = A.offsets[row]; at < A.offsets[row + 1]; at++)
            y[row] += A.values[at - A.offsets[0]] * x[A.columns[at - A.offsets[0]]];
    return y;
}

/* Only the root's A counts. */
static csr scatter_matrix(csr A, int rows, int rank, int ranks)
{
    mps_slice *offsets = allocate(ranks, 1, sizeof(mps_slice));
    mps_slice *columns = allocate(ranks, 1, sizeof(mps_slice));
    mps_slice *values = allocate(ranks, 1, sizeof(mps_slice));
    for (int peer = 0; rank == ROOT && peer < ranks; peer++) {
        const mps_range r = mps_share(rows, ranks, peer);
        offsets[peer] = mps_rows(MPS_PTR(A.offsets, rows + 1), r.lo, r.hi + 1);
        columns[peer] = mps_rows(MPS_PTR(A.columns, entries(A)), A.offsets[r.lo], A.offsets[r.hi]);
        values[peer] = mps_rows(MPS_PTR(A.values, entries(A)), A.offsets[r.lo], A.offsets[r.hi]);
    }

    const mps_range share = mps_share(rows, ranks, rank);
    csr mine = {.rows = share.hi - share.lo};
    mine.offsets = allocate(mine.rows + 1, 1, sizeof(int));
    mps_scatter(offsets, ranks, MPS_PTR(mine.offsets, mine.rows + 1), ROOT, MPI_COMM_WORLD);

    mine.columns = allocate(entries(mine), 1, sizeof(int));
    mine.values = allocate(entries(mine), 1, sizeof(double));
    mps_scatter(columns, ranks, MPS_PTR(mine.columns, entries(mine)), ROOT, MPI_COMM_WORLD);
    mps_scatter(values, ranks, MPS_PTR(mine.values, entries(mine)), ROOT, MPI_COMM_WORLD);
    free(offsets);
    free(columns);
    free(values);
    return mine;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    mps_watch_signals();
    int rank, ranks, rows = 9;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    read_sizes(argc - 1, argv + 1, 1, &rows, "spmv [ROWS]");

    const csr A = sample_matrix(rank == ROOT ? rows : 0);
    double *x = allocate(rows, 1, sizeof(double));
    double *y = allocate(A.rows, 1, sizeof(double));
    for (int i = 0; i < A.rows; i++)
        x[i] = i + 1;

    const csr mine = scatter_matrix(A, rows, rank, ranks);
    mps_bcast(MPS_PTR(x, rows), ROOT, MPI_COMM_WORLD);
    double *my_y = multiply(mine, x);
    mps_gather_rows(MPS_PTR(my_y, mine.rows), MPS_PTR(y, A.rows), ROOT, MPI_COMM_WORLD);

    double *serial = multiply(A, x);
    bool is_right = true;
    for (int i = 0; i < A.rows; i++)
        is_right &= y[i] == serial[i];
    if (rank == ROOT)
        printf("%d sparse rows on %d ranks: the product %s the serial one\n", rows, ranks,
               is_right ? "equals" : "DIFFERS from");

    free_csr(A);
    free_csr(mine);
    free(x);
    free(y);
    free(my_y);
    free(serial);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
