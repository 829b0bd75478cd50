/* Empty slices that repeat, and so have their plans kept. */
#include "ring.h"
#include "spy.h"

enum { WARM_UP = 5, LONG = 20000 };

static int grid[4][4], many[LONG];

static mps_slice no_rows_of(int *base)
{
    return mps_rows(MPS_PTR(base, 4, 4), 2, 2);
}

static void warm_up(way how, mps_slice s)
{
    for (int step = 0; step < WARM_UP; step++)
        assert_ok(pass_on(how, s, s, 0, WORLD));
}

TEST(they_may_lie_anywhere_or_nowhere)
{
    const mps_slice slices[] = {no_rows_of(grid[0]), no_rows_of(NULL), no_rows_of(many), MPS_NONE};
    for (size_t i = 0; i < WAYS * LENGTH(slices); i++)
        warm_up((way)(i / LENGTH(slices)), slices[i % LENGTH(slices)]);
}

TEST(they_may_have_a_datatype_of_no_size)
{
    MPI_Datatype nothing;
    MPI_Type_contiguous(0, MPI_INT, &nothing);
    MPI_Type_commit(&nothing);
    for (way how = 0; how < WAYS; how++)
        warm_up(how, mps_typed(MPS_NONE, nothing));
    MPI_Type_free(&nothing);
}

TEST(any_message_is_too_long_for_one)
{
    const mps_slice slices[] = {no_rows_of(grid[0]), MPS_NONE};
    many[0] = many[8] = 1;
    for (int i = 0; i < 4 * WAYS; i++) {
        const way how = (way)(i / 4);
        warm_up(how, slices[i % 2]);
        assert_refused(pass_on(how, MPS_PTR(many, i % 4 < 2 ? 1 : LONG), slices[i % 2], 0, WORLD),
                       MPI_ERR_TRUNCATE, "too long");
        assert_memory_equal(grid, (int[4][4]){{0}}, sizeof grid);
    }
}

static mps_slice listed(const mps_range *runs, size_t n)
{
    return mps_runs(mps_typed(MPS_ARRAY(grid), MPI_INT), runs, n);
}

/* Only a check asks MPI about a datatype that the slice is given. */
TEST(a_list_of_no_runs_keeps_a_plan_that_serves_no_other_list)
{
    const mps_range first_row[] = {{0, 1}};
    for (way how = 0; how < WAYS; how++) {
        warm_up(how, listed(first_row, 0));
        spy.type_sizes = 0;
        warm_up(how, listed(NULL, 0));
        assert_int_equal(spy.type_sizes, 0);
        assert_refused(pass_on(how, listed(first_row, 1), listed(NULL, 0), 0, WORLD),
                       MPI_ERR_TRUNCATE, "too long for 0 runs");
    }
    for (int step = 0; step <= WARM_UP; step++) {
        const int result = mps_send(listed(NULL, step == WARM_UP), MPI_PROC_NULL, 0, WORLD);
        assert_int_equal(result == MPI_SUCCESS, step < WARM_UP);
    }
}

static int send_to_nobody(mps_slice s)
{
    return mps_send(s, MPI_PROC_NULL, 0, WORLD);
}

TEST(one_on_a_null_pointer_vouches_for_no_other_slice)
{
    int *const none = NULL;
    for (int step = 0; step < WARM_UP; step++) {
        assert_ok(send_to_nobody(no_rows_of(none)));
        assert_ok(send_to_nobody(MPS_NONE));
    }
    assert_refused(send_to_nobody(mps_rows(MPS_PTR(none, 4, 4), 2, 3)), MPI_ERR_BUFFER, "null");
    assert_refused(send_to_nobody(mps_rows(no_rows_of(none), 1, 1)), MPI_ERR_COUNT, "past");
    assert_refused(send_to_nobody(mps_rows(MPS_NONE, 0, 1)), MPI_ERR_COUNT, "past");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_may_lie_anywhere_or_nowhere),
        cmocka_unit_test(they_may_have_a_datatype_of_no_size),
        cmocka_unit_test(any_message_is_too_long_for_one),
        cmocka_unit_test(a_list_of_no_runs_keeps_a_plan_that_serves_no_other_list),
        cmocka_unit_test(one_on_a_null_pointer_vouches_for_no_other_slice),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
