/* Heat spreading over a plate, on a 2D grid of ranks. The plate is scattered straight into the
 * interior of each rank's padded block. The 9-point stencil needs the halo's corners as well as its
 * edges. The result must equal the serial one exactly. */
#include "../common.h"

enum { ROOT = 0, HALO = 1 };

/* A block with a halo around it. Where there is no neighbour the halo stays at 0 degrees. */
typedef struct {
    ptrdiff_t rows, cols; /* without the halo */
    double *cells, *next;
} block;

static ptrdiff_t padded(ptrdiff_t length)
{
    return HALO + length + HALO;
}

static block new_block(ptrdiff_t rows, ptrdiff_t cols)
{
    return (block){rows, cols, allocate(padded(rows), padded(cols), sizeof(double)),
                   allocate(padded(rows), padded(cols), sizeof(double))};
}

static void free_block(block b)
{
    free(b.cells);
    free(b.next);
}

static mps_slice with_halo(block b)
{
    return MPS_PTR(b.cells, padded(b.rows), padded(b.cols));
}

static mps_slice interior(block b)
{
    return mps_block(with_halo(b), HALO, HALO + b.rows, HALO, HALO + b.cols);
}

static double *cell(block b, ptrdiff_t row, ptrdiff_t col)
{
    return &b.cells[(HALO + row) * padded(b.cols) + HALO + col];
}

static void step(block *b)
{
    const block after = {b->rows, b->cols, b->next, b->cells};
    for (ptrdiff_t i = 0; i < b->rows; i++) {
        for (ptrdiff_t j = 0; j < b->cols; j++) {
            double sum = 0;
            for (int down = -1; down <= 1; down++)
                for (int right = -1; right <= 1; right++)
                    sum += *cell(*b, i + down, j + right);
            *cell(after, i, j) = sum / 9;
        }
    }
    *b = after;
}

static block my_block(const int plate_size[2], MPI_Comm grid)
{
    int dims[2], periods[2], place[2];
    MPI_Cart_get(grid, 2, dims, periods, place);
    const mps_range rows = mps_share(plate_size[0], dims[0], place[0]);
    const mps_range cols = mps_share(plate_size[1], dims[1], place[1]);
    return new_block(rows.hi - rows.lo, cols.hi - cols.lo);
}

static bool are_equal(block a, block b)
{
    bool equal = true;
    for (ptrdiff_t i = 0; i < a.rows; i++)
        for (ptrdiff_t j = 0; j < a.cols; j++)
            equal &= *cell(a, i, j) == *cell(b, i, j);
    return equal;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    mps_watch_signals();
    int sizes[3] = {25, 31, 20};
    read_sizes(argc - 1, argv + 1, 3, sizes, "heat [ROWS COLUMNS STEPS]");
    const int steps = sizes[2];

    int rank, ranks, dims[2] = {0, 0};
    MPI_Comm grid;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, (int[]){false, false}, false, &grid);
    MPI_Comm_rank(grid, &rank);

    /* Only the root's plate counts, so the other ranks' is empty. */
    block plate = rank == ROOT ? new_block(sizes[0], sizes[1]) : new_block(0, 0);
    const block result = new_block(plate.rows, plate.cols);
    for (ptrdiff_t i = 0; i < plate.rows; i++)
        for (ptrdiff_t j = 0; j < plate.cols; j++)
            *cell(plate, i, j) = (double)((i * 37 + j * 11) % 100);

    block mine = my_block(sizes, grid);
    mps_scatter_grid(interior(plate), interior(mine), ROOT, grid);
    for (int i = 0; i < steps; i++) {
        mps_halo_exchange(with_halo(mine), HALO, grid);
        step(&mine);
    }
    mps_gather_grid(interior(mine), interior(result), ROOT, grid);

    for (int i = 0; i < steps; i++)
        step(&plate);
    const bool is_right = are_equal(result, plate);
    if (rank == ROOT)
        printf("%d steps on a %d x %d grid: the plate %s the serial one\n", steps, dims[0], dims[1],
               is_right ? "equals" : "DIFFERS from");

    free_block(plate);
    free_block(result);
    free_block(mine);
    MPI_Comm_free(&grid);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
