/* A repeated mps_irecv_upto, given a message of every length that fits. */
#include "mpi_suite.h"

enum { ROWS = 400, MOST = 4000 };

static short cells[ROWS][4][3][5];
static short *chosen[MOST];
static int chosen_count;

static void choose(short *first, int n)
{
    for (int i = 0; i < n; i++)
        chosen[chosen_count++] = first + i;
}

static void assert_each_length_fills_the_start(mps_slice s)
{
    static short sent[MOST];
    assert_int_equal(mps_count(s), chosen_count);
    for (int length = chosen_count; length >= 0; length--) {
        static const short zeros[sizeof cells / sizeof(short)];
        mps_request request;
        for (int i = 0; i < length; i++)
            sent[i] = (short)(length + i);
        assert_ok(mps_irecv_upto(s, rank, 0, WORLD, &request));
        MPI_Send(sent, length, MPI_SHORT, rank, 0, WORLD);
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        for (int i = 0; i < length; i++) {
            assert_int_equal(*chosen[i], length + i);
            *chosen[i] = 0;
        }
        assert_true(memcmp(cells, zeros, sizeof cells) == 0);
    }
    chosen_count = 0;
}

/* Each bit of `narrowed` drops the first layer of one of the last three dimensions. */
static mps_slice narrow(mps_slice s, unsigned narrowed)
{
    return mps_dim(mps_dim(mps_dim(s, 1, narrowed & 1, 4), 2, narrowed >> 1 & 1, 3), 3,
                   narrowed >> 2, 5);
}

static void choose_in_row(ptrdiff_t row, unsigned narrowed)
{
    for (unsigned j = narrowed & 1; j < 4; j++)
        for (unsigned k = narrowed >> 1 & 1; k < 3; k++)
            choose(&cells[row][j][k][narrowed >> 2], 5 - (int)(narrowed >> 2));
}

TEST(in_a_window_of_any_depth)
{
    for (unsigned narrowed = 0; narrowed < 8; narrowed++) {
        for (int row = 2; row < 6; row++)
            choose_in_row(row, narrowed);
        assert_each_length_fills_the_start(narrow(mps_rows(MPS_ARRAY(cells), 2, 6), narrowed));
    }
}

TEST(in_runs_of_rows_with_gaps_of_their_own)
{
    const mps_range runs[] = {{7, 9}, {3, 3}, {0, 1}, {20, 23}, {5, 5}};
    for (unsigned narrowed = 0; narrowed < 8; narrowed++) {
        for (size_t i = 0; i < LENGTH(runs); i++)
            for (ptrdiff_t row = runs[i].lo; row < runs[i].hi; row++)
                choose_in_row(row, narrowed);
        assert_each_length_fills_the_start(
            mps_runs(narrow(MPS_ARRAY(cells), narrowed), runs, LENGTH(runs)));
    }
}

/* A kept list is copied by an index or in sorted batches, depending on its runs' lengths. */
TEST(in_a_long_list_of_like_or_unlike_runs)
{
    enum { RUNS = 150, SLOT = 20 };
    static const int shortest[] = {1, 3, 1, 0}, spread[] = {1, 1, 2, 13};
    short *const flat = &cells[0][0][0][0];
    mps_range runs[RUNS];
    for (size_t form = 0; form < LENGTH(spread); form++) {
        for (int i = 0; i < RUNS; i++) {
            const int lo = i * 7 % RUNS * SLOT + i % 3, n = shortest[form] + i * 5 % spread[form];
            runs[i] = (mps_range){lo, lo + n};
            choose(flat + lo, n);
        }
        assert_each_length_fills_the_start(
            mps_runs(MPS_PTR(flat, (ptrdiff_t)RUNS * SLOT), runs, RUNS));
    }
}

TEST(in_a_table_of_rows)
{
    static short *table[ROWS];
    for (int row = 0; row < ROWS; row++) {
        table[row] = cells[row * 3 % ROWS][row % 4][0];
        choose(table[row] + 1, 2);
    }
    assert_each_length_fills_the_start(mps_cols(MPS_ROW_PTRS(table, ROWS, 5), 1, 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_a_window_of_any_depth),
        cmocka_unit_test(in_runs_of_rows_with_gaps_of_their_own),
        cmocka_unit_test(in_a_long_list_of_like_or_unlike_runs),
        cmocka_unit_test(in_a_table_of_rows),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
