/* Long, thin faces are copied in turns with the opposite one. A periodic ring of 3 ranks, cut in
 * the last dimension or the first. */
#include "mpi_suite.h"

enum { STEPS = 4, MOST_DIMS = 4, UNTOUCHED = -1 };

typedef struct {
    int dims, width;
    ptrdiff_t extents[MOST_DIMS];
    bool is_table;
} shape;

typedef struct {
    shape shape;
    int cut; /* the dimension in which the ranks lie side by side */
    ptrdiff_t row_length;
    int *memory, **rows;
    MPI_Comm grid;
} field;

static field make_field(shape s, int cut)
{
    field f = {.shape = s, .cut = cut, .row_length = 1};
    int parts[MOST_DIMS] = {1, 1, 1, 1};
    parts[cut] = ranks;
    MPI_Cart_create(WORLD, s.dims, parts, (int[]){1, 1, 1, 1}, false, &f.grid);
    for (int d = 1; d < s.dims; d++)
        f.row_length *= s.extents[d];
    const ptrdiff_t rows = s.extents[0];
    f.memory = calloc((size_t)(rows * f.row_length), sizeof(int));
    f.rows = calloc((size_t)rows, sizeof(int *));
    for (ptrdiff_t i = 0; i < rows; i++) /* no table has a multiple of 7 rows */
        f.rows[i] = f.memory + (s.is_table ? i * 7 % rows : i) * f.row_length;
    return f;
}

static void free_field(field *f)
{
    MPI_Comm_free(&f->grid);
    free(f->rows);
    free(f->memory);
}

static int exchange(const field *f)
{
    const shape *s = &f->shape;
    const size_t bytes =
        (size_t)s->extents[0] * (s->is_table ? sizeof(int *) : (size_t)f->row_length * sizeof(int));
    return mps_halo_exchange(
        mps_describe(s->is_table ? (void *)f->rows : (void *)f->memory, "field", MPS_INT,
                     sizeof(int), s->is_table ? MPS_ROW_TABLE : 0, s->dims, s->extents, bytes),
        s->width, f->grid);
}

/* What a cell holds after an exchange. It says too whether the cell is in the halo. */
static int value_at(const field *f, ptrdiff_t cell, bool *is_in_halo)
{
    const shape *s = &f->shape;
    int owner = rank;
    ptrdiff_t source = cell;
    for (ptrdiff_t d = s->dims - 1, stride = 1; d >= 0; stride *= s->extents[d--]) {
        const ptrdiff_t at = cell / stride % s->extents[d];
        const ptrdiff_t interior = s->extents[d] - 2 * (ptrdiff_t)s->width;
        const int side = at < s->width ? -1 : at >= s->width + interior;
        source -= side * interior * stride;
        if (d == f->cut)
            owner = (rank + side + ranks) % ranks;
    }
    *is_in_halo = source != cell;
    return (int)source * ranks + owner;
}

/* Tables get their index only once they repeat. */
static void exchange_and_verify(const field *f)
{
    const size_t row_bytes = (size_t)f->row_length * sizeof(int);
    const ptrdiff_t cells = f->shape.extents[0] * f->row_length;
    int *before = malloc((size_t)cells * sizeof(int)), *after = malloc((size_t)cells * sizeof(int));
    for (ptrdiff_t i = 0; i < cells; i++) {
        bool is_in_halo;
        after[i] = value_at(f, i, &is_in_halo);
        before[i] = is_in_halo ? UNTOUCHED : after[i];
    }
    for (int step = 0; step < STEPS; step++) {
        for (ptrdiff_t row = 0; row < f->shape.extents[0]; row++)
            memcpy(f->rows[row], before + row * f->row_length, row_bytes);
        assert_ok(exchange(f));
        for (ptrdiff_t row = 0; row < f->shape.extents[0]; row++)
            if (memcmp(f->rows[row], after + row * f->row_length, row_bytes) != 0)
                fail_msg("row %td of %td is wrong in step %d", row, f->shape.extents[0], step);
    }
    free(after);
    free(before);
}

static void exchange_each(const shape *shapes, size_t n, bool is_cut_last)
{
    for (size_t i = 0; i < n; i++) {
        field f = make_field(shapes[i], is_cut_last ? shapes[i].dims - 1 : 0);
        exchange_and_verify(&f);
        free_field(&f);
    }
}

/* A turn has 128 stretches, or as many whole planes as make that up. */
TEST(a_rank_that_is_its_own_neighbour_fills_both_faces_to_their_ends)
{
    static const shape shapes[] = {
        {2, 1, {129, 5}, false},    {2, 2, {256, 9}, false},     {2, 3, {257, 11}, false},
        {2, 1, {129, 5}, true},     {2, 2, {256, 9}, true},      {2, 3, {257, 11}, true},
        {3, 1, {50, 5, 6}, false},  {3, 2, {7, 150, 6}, false},  {3, 1, {50, 5, 6}, true},
        {3, 1, {131, 3, 3}, false}, {4, 1, {9, 5, 6, 4}, false}, {2, 32, {300, 97}, false}};
    exchange_each(shapes, LENGTH(shapes), false);
}

/* Each spans over 4 MB. One has a round stride, and the last two have messages of over 64 KB. */
TEST(neighbours_fill_both_faces_to_their_ends)
{
    static const shape shapes[] = {{2, 1, {1025, 1030}, false},
                                   {2, 3, {1152, 1001}, true},
                                   {2, 1, {4100, 256}, false},
                                   {3, 2, {111, 105, 95}, false},
                                   {2, 16, {4200, 260}, false}};
    exchange_each(shapes, LENGTH(shapes), true);
}

/* Only rank 0's faces differ, so each of the others gets one that fits. */
TEST(a_face_of_another_length_is_refused_and_the_opposite_one_arrives)
{
    enum { ROWS = 1100, COLUMNS = 1000 };
    static int cells[ROWS + 1][COLUMNS];
    MPI_Comm grid;
    MPI_Cart_create(WORLD, 2, (int[]){1, ranks}, (int[]){0, 1}, false, &grid);
    for (int extra = -1; extra <= 1; extra += 2) {
        const int rows = rank == 0 ? ROWS + extra : ROWS;
        for (int i = 0; i <= ROWS; i++) {
            cells[i][0] = cells[i][COLUMNS - 1] = UNTOUCHED;
            cells[i][1] = cells[i][COLUMNS - 2] = rank;
        }
        const bool is_long = (rank == 0) == (extra < 0);
        assert_refused(mps_halo_exchange(mps_rows(MPS_ARRAY(cells), 0, rows), 1, grid),
                       is_long ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
                       is_long ? "is too long for" : "is too short for");
        assert_true(cells[rows - 1][0] == UNTOUCHED && cells[rows - 1][COLUMNS - 1] == UNTOUCHED);
        if (rank != 0)
            assert_int_equal(cells[ROWS - 2][rank == 1 ? COLUMNS - 1 : 0], 3 - rank);
    }
    MPI_Comm_free(&grid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_that_is_its_own_neighbour_fills_both_faces_to_their_ends),
        cmocka_unit_test(neighbours_fill_both_faces_to_their_ends),
        cmocka_unit_test(a_face_of_another_length_is_refused_and_the_opposite_one_arrives),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
