/* Each form of slice has a copy loop for each length of stretch. 1 rank. */
#include "mpi_suite.h"
#include "selection.h"
#include "specimen.h"

enum { PAGE = 4096 };

static const int widths[] = {1,  2,  3,  4,  5,  7,  8,   9,   15,  16,  17,  32,  33,
                             48, 49, 64, 65, 96, 97, 128, 129, 161, 224, 257, 384, 385};
static _Alignas(PAGE) unsigned char memory[1537 * PAGE];
static selection chosen;

/* The widest take the most time, and their loops are the same under every tuning. */
static size_t widths_to_try(void)
{
    enum { WIDEST = 5 };
    return LENGTH(widths) - (is_tuned_for("zen5") ? 0 : WIDEST);
}

static void start_selection(size_t bytes)
{
    assert_true(bytes <= sizeof memory);
    chosen.memory = memory;
    chosen.bytes = bytes;
    chosen.count = 0;
}

static void check_nest(int planes, int cells, int width)
{
    enum { ROWS = 3 };
    unsigned char(*grid)[ROWS + 1][cells + 1][width + 2] = (void *)memory;
    start_selection((size_t)planes * sizeof *grid);
    for (int i = 0; i < planes; i++)
        for (int j = 0; j < ROWS; j++)
            for (int k = 0; k < cells; k++)
                select_bytes(&chosen, &grid[i][j + 1][k][1], (size_t)width);
    const mps_slice rows = mps_cols(MPS_PTR(grid, planes), 1, ROWS + 1);
    assert_travels_repeatedly(mps_dim(mps_dim(rows, 2, 0, cells), 3, 1, width + 1), &chosen);
}

TEST(nests_of_two_and_three_loops_arrive_whatever_the_innermost_counts)
{
    for (size_t w = 0; w < widths_to_try(); w++)
        for (int cells = 2; cells <= 9; cells++)
            for (int planes = 1; planes <= 2; planes++)
                check_nest(planes, cells, widths[w]);
}

static void check_listed_nest(int rows, int cells, int width)
{
    static const mps_range runs[] = {{5, 6}, {2, 2}, {0, 3}, {7, 8}};
    unsigned char(*grid)[rows + 1][cells + 1][width + 2] = (void *)memory;
    start_selection(8 * sizeof *grid);
    for (size_t run = 0; run < LENGTH(runs); run++)
        for (ptrdiff_t i = runs[run].lo; i < runs[run].hi; i++)
            for (int j = 0; j < rows * cells; j++)
                select_bytes(&chosen, &grid[i][j / cells + 1][j % cells][1], (size_t)width);
    const mps_slice planes = mps_cols(mps_runs(MPS_PTR(grid, 8), runs, LENGTH(runs)), 1, rows + 1);
    assert_travels_repeatedly(mps_dim(mps_dim(planes, 2, 0, cells), 3, 1, width + 1), &chosen);
}

TEST(so_do_listed_rows_with_one_or_two_loops_of_their_own)
{
    for (size_t w = 0; w < widths_to_try(); w++)
        for (int cells = 2; cells <= 6; cells++)
            for (int rows = 1; rows <= 3; rows += 2)
                check_listed_nest(rows, cells, widths[w]);
}

/* The window slides over the end of a page, and its kept plan with it. */
static void check_page_end(int planes, int width)
{
    enum { ROWS = 6 };
    unsigned char(*grid)[ROWS + 1][2 * PAGE] = (void *)memory;
    for (int before = 1; before <= width + 1; before++) {
        start_selection((size_t)planes * sizeof *grid);
        for (int i = 0; i < planes; i++)
            for (int j = 0; j < ROWS; j++)
                select_bytes(&chosen, &grid[i][j][PAGE - before], (size_t)width);
        const mps_slice rows = mps_cols(MPS_PTR(grid, planes), 0, ROWS);
        assert_travels(mps_dim(rows, 2, PAGE - before, PAGE - before + width), &chosen);
    }
}

TEST(stretches_arrive_wherever_a_page_ends_in_them)
{
    for (size_t w = 0; widths[w] <= 129; w++)
        for (int planes = 1; planes <= 2; planes++)
            check_page_end(planes, widths[w]);
}

static void check_column(int rows, int stride, int width)
{
    enum { FIRST = 3 };
    unsigned char(*matrix)[stride] = (void *)memory;
    start_selection((size_t)rows * sizeof *matrix);
    for (int i = 0; i < rows; i++)
        select_bytes(&chosen, &matrix[i][FIRST], (size_t)width);
    assert_travels(mps_cols(MPS_PTR(matrix, rows), FIRST, FIRST + width), &chosen);
}

/* Each stride has a length from which its rows are spaced, if no page ends in them. */
TEST(columns_arrive_at_each_round_stride)
{
    static const int rows[] = {513, 97, 97, 33};
    for (size_t w = 0; w < LENGTH(widths) && widths[w] <= 65; w++)
        for (int order = 0; order < 4; order++)
            check_column(rows[order], 512 << order, widths[w]);
}

typedef enum {
    SINGLE_ROWS,
    A_FEW_OTHERS,
    TRIPLES,
    TRIPLES_BUT_ONE,
    UP_TO_5,
    UP_TO_19,
    LISTS
} list_kind;
enum { RUNS = 70 };

static ptrdiff_t length_of_run(list_kind kind, int i)
{
    if (kind >= UP_TO_5)
        return i * 7 % (kind == UP_TO_5 ? 6 : 20);
    if (kind == A_FEW_OTHERS && i % 23 >= 21)
        return i % 23 == 21 ? 0 : 2;
    if (kind == TRIPLES_BUT_ONE && i == RUNS - 1)
        return 2;
    return kind >= TRIPLES ? 3 : 1;
}

/* Rows are fetched ahead in a list that spans much memory. */
static void check_list(list_kind kind, int width, int gap, bool is_sparse)
{
    const int columns = width + gap;
    const ptrdiff_t slot = is_sparse ? 160 * PAGE / RUNS / columns : kind >= UP_TO_5 ? 22 : 6;
    mps_range runs[RUNS];
    dice d = {(uint64_t)width};
    start_selection((size_t)(RUNS * slot * columns));
    for (int i = 0; i < RUNS; i++) {
        const ptrdiff_t lo = (width % 2 ? RUNS - 1 - i : i) * slot + (ptrdiff_t)roll(&d, 3);
        runs[i] = (mps_range){lo, lo + length_of_run(kind, i)};
        for (ptrdiff_t row = lo; row < runs[i].hi; row++)
            select_bytes(&chosen, &memory[row * columns + gap], (size_t)width);
    }
    const mps_slice rows = mps_runs(MPS_PTR(&memory[0], RUNS * slot, columns), runs, RUNS);
    assert_travels_repeatedly(mps_cols(rows, gap, columns), &chosen);
}

TEST(lists_of_like_rows_arrive_before_and_after_they_are_indexed)
{
    for (size_t w = 0; w < widths_to_try(); w++)
        for (list_kind kind = SINGLE_ROWS; kind < LISTS; kind++)
            for (int form = 0; form < 4; form++)
                check_list(kind, widths[w], form % 2, form / 2);
}

static void check_uneven_runs(ptrdiff_t longest, ptrdiff_t first_length, ptrdiff_t end)
{
    enum { UNEVEN_RUNS = 200 };
    mps_range runs[UNEVEN_RUNS];
    dice d = {(uint64_t)(first_length + end)};
    for (ptrdiff_t i = UNEVEN_RUNS - 1, hi = end; i >= 0; hi = runs[i--].lo - 1)
        runs[i] = (mps_range){hi - (i ? (ptrdiff_t)roll(&d, longest) : first_length), hi};
    start_selection((size_t)end + PAGE);
    for (size_t i = 0; i < UNEVEN_RUNS; i++)
        select_bytes(&chosen, &memory[runs[i].lo], (size_t)(runs[i].hi - runs[i].lo));
    assert_travels(mps_runs(MPS_ARRAY(memory), runs, UNEVEN_RUNS), &chosen);
}

/* The length of the first run moves the end of the packed copy. */
TEST(uneven_runs_arrive_wherever_they_or_their_copy_end_in_a_page)
{
    enum { END = 8 * PAGE };
    for (ptrdiff_t longest = 16; longest <= 128; longest *= 8) {
        for (ptrdiff_t end = END - 70; end <= END + 70; end += 3)
            check_uneven_runs(longest, 1, end);
        for (ptrdiff_t first_length = 1; first_length <= PAGE; first_length += 29)
            check_uneven_runs(longest, first_length, END - PAGE / 2);
    }
}

/* The last of them go without fetching ahead, and the very last one at a time. */
TEST(the_shortest_rows_arrive_from_a_list_that_spans_megabytes)
{
    enum { MOST_RUNS = 120, SLOT = 32 << 10 };
    mps_range runs[MOST_RUNS];
    for (ptrdiff_t n = 98; n <= MOST_RUNS; n++) {
        const ptrdiff_t width = widths[n % 10];
        start_selection((size_t)n * SLOT);
        for (ptrdiff_t i = 0; i < n; i++) {
            runs[i] = (mps_range){i * SLOT + i % 5, i * SLOT + i % 5 + width};
            select_bytes(&chosen, &memory[runs[i].lo], (size_t)width);
        }
        assert_travels_repeatedly(mps_runs(MPS_ARRAY(memory), runs, (size_t)n), &chosen);
    }
}

enum { MANY = (24 << 10) + 5, VERY_MANY = (64 << 10) + 5 };

static void check_many_runs(ptrdiff_t n, int width, int gap, ptrdiff_t longest)
{
    static mps_range runs[VERY_MANY];
    const int columns = width + gap;
    const ptrdiff_t slot = longest + 2;
    dice d = {(uint64_t)longest};
    start_selection((size_t)(n * slot * columns));
    for (ptrdiff_t i = 0; i < n; i++) {
        const ptrdiff_t lo = i * slot + i % 2;
        runs[i] = (mps_range){lo, lo + 1 + (ptrdiff_t)roll(&d, longest)};
        for (ptrdiff_t row = lo; row < runs[i].hi; row++)
            select_bytes(&chosen, &memory[row * columns + gap], (size_t)width);
    }
    const mps_slice rows = mps_runs(MPS_PTR(&memory[0], n * slot, columns), runs, (size_t)n);
    for (int step = 0; step < 3; step++)
        assert_travels(mps_cols(rows, gap, columns), &chosen);
}

/* Zen 5 fetches them from further ahead. */
TEST(so_do_very_many_runs)
{
    if (!is_tuned_for("zen5"))
        return;
    check_many_runs(MANY, 17, 1, 1);
    check_many_runs(MANY, 1, 0, 36);
    check_many_runs(VERY_MANY, 2, 1, 2);
}

TEST(so_do_those_of_a_column_that_spans_megabytes)
{
    enum { COLUMNS = 70, CELLS = 1 << 16 };
    for (int planes = 1; planes <= 256; planes *= 16) {
        const int rows = CELLS / planes;
        unsigned char(*grid)[rows + 1][COLUMNS] = (void *)memory;
        start_selection((size_t)planes * sizeof *grid);
        for (int i = 0; i < planes; i++)
            for (int j = 0; j < rows; j++)
                select_bytes(&chosen, &grid[i][j + 1][3], 1);
        const mps_slice lower = mps_cols(MPS_PTR(grid, planes), 1, rows + 1);
        assert_travels_repeatedly(mps_dim(lower, 2, 3, 4), &chosen);
    }
}

/* Zen 5 fetches only for every other row of it. */
TEST(and_of_a_dense_one)
{
    enum { STRIDE = 48, ROWS = (6 << 20) / STRIDE + 3 };
    if (is_tuned_for("zen5"))
        check_column(ROWS, STRIDE, 2);
}

TEST(a_column_arrives_however_many_rows_follow_its_last_four)
{
    for (size_t w = 0; w < widths_to_try(); w++)
        for (int rows = 2; rows <= 9; rows++)
            check_column(rows, widths[w] + 4, widths[w]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_of_like_rows_arrive_before_and_after_they_are_indexed),
        cmocka_unit_test(uneven_runs_arrive_wherever_they_or_their_copy_end_in_a_page),
        cmocka_unit_test(the_shortest_rows_arrive_from_a_list_that_spans_megabytes),
        cmocka_unit_test(so_do_very_many_runs),
        cmocka_unit_test(so_do_those_of_a_column_that_spans_megabytes),
        cmocka_unit_test(and_of_a_dense_one),
        cmocka_unit_test(a_column_arrives_however_many_rows_follow_its_last_four),
        cmocka_unit_test(nests_of_two_and_three_loops_arrive_whatever_the_innermost_counts),
        cmocka_unit_test(so_do_listed_rows_with_one_or_two_loops_of_their_own),
        cmocka_unit_test(stretches_arrive_wherever_a_page_ends_in_them),
        cmocka_unit_test(columns_arrive_at_each_round_stride),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
