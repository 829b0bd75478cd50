/* Which slices are packed beyond the usual bound on staging. 2 ranks. */
#include "mpi_suite.h"
#include "spy.h"

enum { LARGE = 17 << 20 };

/* Passes rank 0's part of `array` to rank 1's, and returns whether this rank staged it. */
static bool is_staged_to_pass(mps_slice s, int *array, size_t cells)
{
    mps_request request;
    for (size_t i = 0; i < cells; i++)
        array[i] = rank == 0 ? (int)i : -1;
    assert_ok(rank == 0 ? mps_isend(s, 1, 0, WORLD, &request)
                        : mps_irecv(s, 0, 0, WORLD, &request));
    const bool is_staged = spy.posted_buffer != array;
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    size_t right = 0, untouched = 0;
    for (size_t i = 0; i < cells; i++) {
        right += array[i] == (int)i;
        untouched += array[i] == -1;
    }
    assert_int_equal(right, rank == 0 ? cells : mps_count(s));
    assert_int_equal(right + untouched, cells);
    return is_staged;
}

static bool is_large_column_staged(ptrdiff_t bytes, ptrdiff_t width)
{
    const ptrdiff_t rows = bytes / (ptrdiff_t)sizeof(int) / width;
    const size_t cells = (size_t)(rows * (width + 1));
    int *array = malloc(cells * sizeof *array);
    assert_non_null(array);
    const bool is_staged =
        is_staged_to_pass(mps_cols(MPS_PTR(array, rows, width + 1), 0, width), array, cells);
    free(array);
    return is_staged;
}

TEST(over_16_mb_only_the_narrowest_columns_are_packed_and_only_up_to_64_mb)
{
    const bool is_staged = is_large_column_staged(LARGE, 1);
#if OMPI_MAJOR_VERSION < 5 /* which has a quick loop of its own */
    assert_true(is_staged);
#else
    (void)is_staged;
#endif
    assert_false(is_large_column_staged(LARGE, 3));
    assert_false(is_large_column_staged(65 << 20, 2));
}

static bool is_large_list_staged(ptrdiff_t length)
{
    const ptrdiff_t n = LARGE / (ptrdiff_t)sizeof(int) / length, cells = n * (length + 2);
    int *array = malloc((size_t)cells * sizeof *array);
    mps_range *runs = malloc((size_t)n * sizeof *runs);
    assert_true(array && runs);
    for (ptrdiff_t i = 0; i < n; i++)
        runs[i] = (mps_range){i * (length + 2) + i % 2, i * (length + 2) + i % 2 + length};
    const bool is_staged =
        is_staged_to_pass(mps_runs(MPS_PTR(array, cells), runs, (size_t)n), array, (size_t)cells);
    free(runs);
    free(array);
    return is_staged;
}

TEST(a_list_over_16_mb_is_packed_if_its_datatype_would_be_larger)
{
    assert_true(is_large_list_staged(4));
    assert_false(is_large_list_staged(32));
}

static bool is_modest_column_staged(void)
{
    static int array[20000][3];
    return is_staged_to_pass(mps_cols(MPS_ARRAY(array), 0, 1), *array, sizeof array / sizeof(int));
}

/* It repeats meanwhile, and so keeps the plan of its datatype. */
TEST(a_column_that_found_no_room_is_packed_again_once_there_is_some)
{
    enum { ROWS = 3 << 20 };
    mps_request fillers[4];
    const bool is_usually_staged = is_modest_column_staged();
    int *array = malloc(sizeof(int[ROWS][5]));
    assert_non_null(array);
    for (int i = 0; i < 4; i++)
        assert_ok(
            mps_irecv(mps_cols(MPS_PTR(array, ROWS, 5), i, i + 1), rank, 1, WORLD, &fillers[i]));
    const bool is_pool_full = spy.posted_buffer != array + 3;
    for (int step = 0; step < 5 && is_pool_full; step++)
        assert_false(is_modest_column_staged());
    for (int i = 0; i < 4; i++)
        assert_ok(mps_cancel(&fillers[i]));
    assert_ok(mps_waitall(4, fillers, MPI_STATUSES_IGNORE));
#if OMPI_MAJOR_VERSION >= 5 /* where the column goes in place, and so has a trial */
    for (int step = 0; step < STEPS_TO_A_VERDICT && is_tuned_for("zen5"); step++)
        is_modest_column_staged();
#endif
    assert_int_equal(is_modest_column_staged(), is_usually_staged);
    free(array);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(over_16_mb_only_the_narrowest_columns_are_packed_and_only_up_to_64_mb),
        cmocka_unit_test(a_list_over_16_mb_is_packed_if_its_datatype_would_be_larger),
        cmocka_unit_test(a_column_that_found_no_room_is_packed_again_once_there_is_some),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
