/* Tables of row pointers: how they are read, and that a kept plan follows them. 1 rank. */
#include "mpi_suite.h"
#include "selection.h"
#include "specimen.h"
#include "spy.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROWS = 50, COLUMNS = 24, WARM_UP = 5 };

static unsigned char memory[4 * ROWS][COLUMNS];
static selection chosen = {memory[0], sizeof memory, 0, {0}};

static void space_rows(unsigned char **table, int step)
{
    for (ptrdiff_t i = 0; i < ROWS; i++)
        table[i] = memory[i * step];
}

static void swap_rows(unsigned char **table, size_t a, size_t b)
{
    unsigned char *const held = table[a];
    table[a] = table[b];
    table[b] = held;
}

static mps_slice select_block(unsigned char **table, int row, int rows, int column, int columns)
{
    chosen.count = 0;
    for (int i = row; i < row + rows; i++)
        select_bytes(&chosen, table[i] + column, (size_t)columns);
    return mps_block(MPS_ROW_PTRS(table, ROWS, COLUMNS), row, row + rows, column, column + columns);
}

#ifdef OPEN_MPI
TEST(a_table_keeps_its_plan_unless_its_rows_keep_changing)
{
    enum { STEPS = 100 };
    unsigned char *table[ROWS], *twin[ROWS];
    space_rows(table, 2);
    swap_rows(table, 3, 40);
    memcpy(twin, table, sizeof twin);
    assert_travels_repeatedly(select_block(table, 0, ROWS, 1, 2), &chosen);
    assert_true(assert_travels(select_block(twin, 0, ROWS, 1, 2), &chosen));
    int restarts = 0;
    for (size_t step = 0; step < STEPS; step++) {
        swap_rows(table, 1, 2 + step % (ROWS - 2));
        restarts += assert_travels(select_block(table, 0, ROWS, 1, 2), &chosen);
    }
    assert_in_range(restarts, 0, STEPS / 10);
}

/* Its index has an entry for each block, and none for each row. */
TEST(so_does_a_table_of_adjacent_rows_in_blocks)
{
    enum { BLOCK = 16 };
    unsigned char *table[ROWS];
    for (int i = 0; i < ROWS; i++)
        table[i] = memory[i + i / BLOCK * 3];
    assert_travels_repeatedly(select_block(table, 0, 3 * BLOCK, 0, COLUMNS), &chosen);
    assert_true(assert_travels(select_block(table, 0, 3 * BLOCK, 0, COLUMNS), &chosen));
}

/* Receives a list of equal runs repeatedly, and expects its plan to be kept and not made again. */
static void assert_list_is_kept(ptrdiff_t n, ptrdiff_t run, bool ascends)
{
    enum { MOST_RUNS = 10000, MOST_VALUES = 15000 };
    static double spread[3 * MOST_VALUES], flat[MOST_VALUES];
    static mps_range runs[MOST_RUNS];
    for (ptrdiff_t i = 0; i < n; i++) {
        const ptrdiff_t lo = 3 * i * run + i % 2;
        runs[ascends ? i : n - 1 - i] = (mps_range){lo, lo + run};
    }
    for (int step = 0; step <= WARM_UP; step++) {
        mps_request request;
        flat[0] = step + 1;
        spy.kept_type = MPI_DATATYPE_NULL;
        assert_ok(
            mps_irecv(mps_runs(MPS_ARRAY(spread), runs, (size_t)n), rank, 0, WORLD, &request));
        if (step >= WARM_UP - 1)
            assert_string_equal(spy.last, "MPI_Start");
        if (step == WARM_UP)
            assert_true(spy.kept_type == MPI_DATATYPE_NULL);
        MPI_Send(flat, (int)(n * run), MPI_DOUBLE, rank, 0, WORLD);
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        assert_true(spread[runs[0].lo] == step + 1);
    }
}

/* Otherwise each call would search it for overlaps again. */
TEST(a_large_list_that_does_not_ascend_keeps_its_plan)
{
    if (is_tuned_for("zen4")) /* which packs such runs */
        assert_list_is_kept(1500, 10, false);
}

/* Only then is it copied by an index. */
TEST(so_does_a_large_list_of_single_values)
{
    assert_list_is_kept(10000, 1, true);
    assert_list_is_kept(9003, 1, false);
}

static void swap_with_self(mps_slice out, mps_slice in, MPI_Comm comm)
{
    assert_ok(mps_sendrecv(out, rank, 0, in, rank, 0, comm, MPI_STATUS_IGNORE));
}

/* The row's plan gets the slot of a list of like rows, whose index then goes to other uses. */
TEST(the_plan_of_one_row_does_not_go_by_the_index_of_the_last_plan)
{
    enum { RUNS = 150, LONGEST = 3000 };
    static unsigned char out[LONGEST][COLUMNS], in[LONGEST][COLUMNS];
    mps_range runs[RUNS];
    unsigned char *table[ROWS];
    MPI_Comm brief;
    space_rows(table, 1);
    for (ptrdiff_t i = 0; i < RUNS; i++)
        runs[i] = (mps_range){3 * i + i % 2, 3 * i + i % 2 + 1};
    MPI_Comm_dup(WORLD, &brief);
    for (size_t step = 0; step < 8UL * WARM_UP; step++)
        swap_with_self(mps_runs(MPS_ARRAY(out), runs, RUNS - step % 8),
                       mps_runs(MPS_ARRAY(in), runs, RUNS - step % 8), brief);
    MPI_Comm_free(&brief);
    assert_travels_repeatedly(select_block(table, 9, 1, 0, COLUMNS), &chosen);
    memset(out, 0x55, sizeof out);
    for (int rows = 100; rows < LONGEST; rows += 100)
        swap_with_self(mps_block(MPS_ARRAY(out), 0, rows, 0, 2),
                       mps_block(MPS_ARRAY(in), 0, rows, 0, 2), WORLD);
    assert_true(assert_travels(select_block(table, 9, 1, 0, COLUMNS), &chosen));
}
#endif

TEST(a_table_may_be_uneven_at_any_row)
{
    unsigned char *table[ROWS];
    for (int odd = 0; odd < ROWS; odd++) {
        for (int step = 1; step <= 2; step++) {
            space_rows(table, step);
            for (int i = odd; i < ROWS; i++)
                table[i] += 5;
            assert_travels(select_block(table, 0, ROWS, 0, COLUMNS), &chosen);
            table[odd] = memory[3L * ROWS];
            assert_travels(select_block(table, 0, ROWS, 3, 8), &chosen);
        }
    }
}

/* Each has its own first row, so that one's pause does not keep the next from being kept. */
TEST(a_kept_plan_sees_any_row_change)
{
    unsigned char *table[ROWS];
    for (int changed = 0; changed < ROWS; changed++) {
        space_rows(table, 1 + changed % 2);
        for (int i = 0; i < ROWS; i++)
            table[i] += changed;
        const int columns = changed % 4 < 2 ? COLUMNS : 4;
        assert_travels_repeatedly(select_block(table, 0, ROWS, 0, columns), &chosen);
        table[changed] = memory[3L * ROWS];
        assert_travels(select_block(table, 0, ROWS, 0, columns), &chosen);
    }
}

/* An uneven table is known by the index that its rows are copied by, which is read a page of the
 * table at a time. Each has its own first row. */
TEST(so_does_that_of_a_long_and_uneven_table)
{
    enum { PER_PAGE = 4096 / sizeof(char *), LONG = 2 * PER_PAGE + 30 };
    static _Alignas(4096) unsigned char *table[LONG];
    static unsigned char cells[LONG + 1][3];
    static selection column = {cells[0], sizeof cells, 0, {0}};
    const int edges[] = {PER_PAGE, 2 * PER_PAGE, LONG - 4};
    for (int first = 0; first < 8 * (int)LENGTH(edges); first++) {
        const mps_slice s = mps_block(MPS_ROW_PTRS(table, LONG, 3), first, LONG, 1, 2);
        for (int i = 0; i < LONG; i++)
            table[i] = cells[i ^ 1];
        for (int step = 0; step <= STEPS_TO_A_PLAN; step++) {
            if (step == STEPS_TO_A_PLAN)
                table[edges[first / 8] + first % 8 - 4] = cells[LONG];
            column.count = 0;
            for (int i = first; i < LONG; i++)
                select_bytes(&column, table[i] + 1, 1);
            assert_travels(s, &column);
        }
    }
}

/* So many windows share the buckets that plans are found in. */
TEST(a_window_may_slide_over_a_table_and_its_copy)
{
    unsigned char *tables[2][ROWS];
    dice d = {1};
    space_rows(tables[0], 3);
    swap_rows(tables[0], 2, 5);
    memcpy(tables[1], tables[0], sizeof tables[1]);
    for (int step = 0; step < 30000; step++) {
        const int row = (int)roll(&d, 3), column = (int)roll(&d, COLUMNS - 2);
        const int rows = 2 + step / 1000;
        assert_travels(select_block(tables[step % 2], row, rows, column, 2), &chosen);
    }
}

static int receive_nothing(mps_slice s)
{
    return mps_recv(s, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
}

static void warm_up(mps_slice s)
{
    for (int i = 0; i < STEPS_TO_A_PLAN; i++)
        assert_ok(receive_nothing(s));
}

TEST(a_row_that_becomes_null_or_the_same_as_another_is_refused)
{
    unsigned char *table[ROWS];
    char words[40];
    for (int bad = 0; bad < 2 * ROWS; bad++) {
        const int row = bad / 2;
        const mps_slice s = mps_cols(MPS_ROW_PTRS(table, ROWS, COLUMNS), 0, 1 + bad % COLUMNS);
        space_rows(table, 1 + bad / COLUMNS % 3);
        warm_up(s);
        table[row] = bad % 2 ? table[(row + 17) % ROWS] : NULL;
        snprintf(words, sizeof words, bad % 2 ? "its rows overlap" : "row %d of", row);
        assert_refused(receive_nothing(s), MPI_ERR_BUFFER, words);
    }
}

TEST(a_table_may_travel_row_by_row)
{
    unsigned char *table[ROWS];
    dice d = {1};
    space_rows(table, 3);
    for (int step = 0; step < 2000; step++) {
        const int row = step / (step < 1000 ? 1 : 50) % ROWS, column = step / 100 % 2 * 3;
        swap_rows(table, (size_t)row, roll(&d, 20) ? (size_t)row : roll(&d, ROWS));
        assert_travels(select_block(table, row, 1, column, COLUMNS - 2 * column), &chosen);
    }
}

TEST(one_row_is_refused_for_all_that_several_are)
{
    unsigned char *table[ROWS];
    const ptrdiff_t extents[] = {ROWS, COLUMNS}, vast[] = {ROWS, PTRDIFF_MAX / 2};
    const struct {
        mps_slice whole;
        const char *words;
    } faults[] = {
        {mps_describe(table, "t", MPS_CHAR, 1, MPS_ROW_TABLE | MPS_READ_ONLY, 2, extents,
                      sizeof table),
         "cannot be written to"},
        {mps_describe(table, "t", MPS_CHAR, 1, MPS_ROW_TABLE, 2, extents, sizeof table - 1),
         "the table of row pointers"},
        {mps_describe(NULL, "t", MPS_CHAR, 1, MPS_ROW_TABLE, 2, extents, sizeof table),
         "is a null pointer"},
        {mps_describe(table, "t", MPS_STRUCT, 1, MPS_ROW_TABLE, 2, extents, sizeof table),
         "has no MPI datatype"},
        {mps_describe(table, "t", MPS_CHAR, 1, MPS_ROW_TABLE, 2, vast, sizeof table), "overflows"},
        {mps_cols(mps_rows(MPS_ROW_PTRS(table, ROWS, COLUMNS), 7, 8), 0, COLUMNS + 1), "[0, 25)"},
        {mps_rows(MPS_ROW_PTRS(table, ROWS, COLUMNS), 8, ROWS), "row 8 of"}};
    space_rows(table, 1);
    table[8] = NULL;
    for (size_t i = 0; i < LENGTH(faults); i++) {
        assert_int_not_equal(receive_nothing(mps_rows(faults[i].whole, 0, 1)), MPI_SUCCESS);
        assert_non_null(strstr(mps_last_error(), faults[i].words));
    }
}

/* Its pointers are compared a page at a time. */
TEST(so_is_a_null_row_on_any_page_of_a_long_table)
{
    enum { PER_PAGE = 4096 / sizeof(char *), LONG = 3 * PER_PAGE, SKIPPED = 7 };
    static _Alignas(4096) char *table[LONG];
    static char cells[LONG][2];
    const int rows[] = {PER_PAGE - 1, PER_PAGE, 2 * PER_PAGE - 1, 2 * PER_PAGE, LONG - 1};
    for (int trial = 0; trial < (int)LENGTH(rows); trial++) {
        const mps_slice s = mps_block(MPS_ROW_PTRS(table, LONG, 2), SKIPPED + trial, LONG, 0, 1);
        for (int i = 0; i < LONG; i++)
            table[i] = cells[i ^ 1];
        warm_up(s);
        table[rows[trial]] = NULL;
        assert_refused(receive_nothing(s), MPI_ERR_BUFFER, "is a null pointer");
    }
}

TEST(a_table_shorter_than_claimed_is_refused_however_like_a_sound_one)
{
    unsigned char *table[ROWS];
    const ptrdiff_t extents[] = {ROWS, 1};
    space_rows(table, 1);
    for (size_t room = sizeof table; room >= sizeof table - 1; room--) {
        const mps_slice s = mps_describe(table, "table", MPS_UNSIGNED_CHAR, 1,
                                         MPS_ROW_TABLE | MPS_CLAIMED, 2, extents, room);
        if (room == sizeof table)
            warm_up(s);
        else
            assert_refused(receive_nothing(s), MPI_ERR_BUFFER, "table of row pointers");
    }
}

TEST(a_table_that_ends_in_null_is_read_no_further)
{
    unsigned char *whole[ROWS];
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ok(mprotect(pages + page, page, PROT_NONE));
    for (int rows = 0; rows < 20; rows++) {
        unsigned char **table = (unsigned char **)(pages + page) - (rows + 1);
        space_rows(whole, 1);
        warm_up(mps_cols(MPS_ROW_PTRS(whole, ROWS, COLUMNS), 0, 1 + rows));
        for (int i = 0; i < rows; i++)
            table[i] = memory[i];
        assert_refused(receive_nothing(mps_cols(MPS_ROW_PTRS(table, ROWS, COLUMNS), 0, 1 + rows)),
                       MPI_ERR_BUFFER, "is a null pointer");
    }
    munmap(pages, 2 * page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
#ifdef OPEN_MPI
        cmocka_unit_test(a_table_keeps_its_plan_unless_its_rows_keep_changing),
        cmocka_unit_test(so_does_a_table_of_adjacent_rows_in_blocks),
        cmocka_unit_test(a_large_list_that_does_not_ascend_keeps_its_plan),
        cmocka_unit_test(so_does_a_large_list_of_single_values),
        cmocka_unit_test(the_plan_of_one_row_does_not_go_by_the_index_of_the_last_plan),
#endif
        cmocka_unit_test(a_kept_plan_sees_any_row_change),
        cmocka_unit_test(so_does_that_of_a_long_and_uneven_table),
        cmocka_unit_test(a_row_that_becomes_null_or_the_same_as_another_is_refused),
        cmocka_unit_test(a_table_may_travel_row_by_row),
        cmocka_unit_test(one_row_is_refused_for_all_that_several_are),
        cmocka_unit_test(so_is_a_null_row_on_any_page_of_a_long_table),
        cmocka_unit_test(a_table_shorter_than_claimed_is_refused_however_like_a_sound_one),
        cmocka_unit_test(a_table_that_ends_in_null_is_read_no_further),
        cmocka_unit_test(a_table_may_be_uneven_at_any_row),
        cmocka_unit_test(a_window_may_slide_over_a_table_and_its_copy),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
