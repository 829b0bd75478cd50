/* Which all-to-alls get a plan, and how much memory those plans take. 1 rank; with an argument, the
 * 64 whose parts can outweigh the bound. */
#include "heap.h"
#include "mpi_suite.h"
#include "spy.h"

enum { MOST_RANKS = 64, ROWS = 40 };

static MPI_Datatype one_int;

/* A call that has a plan need not ask MPI about its datatype. */
static bool is_planned(mps_slice from, mps_slice to)
{
    const mps_slice out = mps_typed(from, one_int), in = mps_typed(to, one_int);
    spy.type_sizes = 0;
    assert_ok(mps_alltoall(&out, &in, 1, MPI_COMM_SELF));
    return spy.type_sizes == 0;
}

TEST(a_table_gets_a_plan_again_once_its_rows_have_settled)
{
    enum { TO_SETTLE = 3, PAUSE = 300 };
    int from[4][2] = {{0}}, *rows[] = {from[2], from[0], from[1]}, to[3];
    const mps_slice column = mps_cols(MPS_ROW_PTRS(rows, 3, 2), 0, 1);
    MPI_Type_dup(MPI_INT, &one_int);
    for (int step = 0; step < TO_SETTLE; step++)
        is_planned(column, MPS_ARRAY(to));
    assert_true(is_planned(column, MPS_ARRAY(to)));
    rows[2] = from[3];
    for (int step = 0; step < TO_SETTLE; step++)
        assert_false(is_planned(column, MPS_ARRAY(to)));
    for (int step = 0; step < PAUSE; step++)
        is_planned(column, MPS_ARRAY(to));
    assert_true(is_planned(column, MPS_ARRAY(to)));
    MPI_Type_free(&one_int);
}

TEST(calls_without_lists_do_not_crowd_out_one_with_a_list)
{
    const mps_range runs[] = {{4, 5}, {0, 2}};
    int from[4 * ROWS][2] = {{0}}, to[4 * ROWS];
    const mps_slice column = mps_cols(MPS_ARRAY(from), 0, 1);
    MPI_Type_dup(MPI_INT, &one_int);
    for (int step = 0; step < 3; step++) {
        assert_int_equal(is_planned(mps_runs(column, runs, 2), MPS_PTR(to, 3)), step == 2);
        for (int rows = 2 + step * ROWS; rows < 2 + (step + 1) * ROWS; rows++)
            assert_false(is_planned(mps_rows(column, 0, rows), MPS_PTR(to, rows)));
    }
    MPI_Type_free(&one_int);
}

/* Two plans of the first weight are kept at a time, and none of the second. */
enum { RUNS_OF_50_MB = 520000, RUNS_OF_135_MB = 1400000 };

static bool is_list_planned(ptrdiff_t n)
{
    static int from[2 * RUNS_OF_135_MB], to[RUNS_OF_135_MB];
    static mps_range runs[RUNS_OF_135_MB];
    for (ptrdiff_t i = 0; i < n; i++)
        runs[i] = (mps_range){2 * i, 2 * i + 1};
    return is_planned(mps_runs(MPS_ARRAY(from), runs, (size_t)n), MPS_PTR(to, n));
}

TEST(a_call_that_cannot_fit_displaces_no_plan)
{
    MPI_Type_dup(MPI_INT, &one_int);
    for (int step = 0; step < 3; step++)
        is_list_planned(ROWS);
    for (int step = 0; step < 4; step++)
        assert_false(is_list_planned(RUNS_OF_135_MB));
    assert_true(is_list_planned(ROWS));
    MPI_Type_free(&one_int);
}

TEST(a_heavy_call_that_keeps_coming_displaces_only_plans_that_lie_idle)
{
    enum { LISTS = 4, STEPS = 5 };
    int planned = 0;
    MPI_Type_dup(MPI_INT, &one_int);
    for (int step = 0; step < STEPS; step++) {
        planned = 0;
        for (int list = 0; list < LISTS; list++)
            planned |= is_list_planned(RUNS_OF_50_MB - list) << list;
    }
    assert_int_equal(planned, 1 << 0 | 1 << 1);
    for (int step = 0; step < STEPS; step++)
        is_list_planned(RUNS_OF_50_MB - LISTS);
    assert_true(is_list_planned(RUNS_OF_50_MB - LISTS));
    MPI_Type_free(&one_int);
}

/* Only rank 0 has lists, so that the job stays small. */
static void swap_by_list(ptrdiff_t last_row)
{
    enum { LENGTH_OF_PART = 1000 };
    static int cells[2][MOST_RANKS][LENGTH_OF_PART];
    const mps_range runs[] = {{0, 1}, {2, 4}, {last_row, last_row + 1}};
    mps_slice slices[2][MOST_RANKS];
    for (int way = 0; way < 2; way++)
        for (int peer = 0; peer < ranks; peer++)
            slices[way][peer] = rank == 0 ? mps_runs(MPS_ARRAY(cells[way][peer]), runs, 3)
                                          : MPS_PTR(cells[way][peer], peer == 0 ? 4 : 0);
    assert_ok(mps_alltoall(slices[0], slices[1], (size_t)ranks, WORLD));
}

TEST(plans_of_many_small_parts_keep_to_their_bound)
{
    enum { LISTS = 512, FIRST_ROW = 5, BOUND = 128 << 20, FOR_MPI = 16 << 20 };
    assert_int_equal(ranks, MOST_RANKS);
    const size_t before = heap_in_use();
    for (int step = 0; step < 2 * LISTS; step++)
        swap_by_list(FIRST_ROW + step / 2);
    if (rank == 0)
        assert_in_range(heap_in_use() - before, BOUND / 4, BOUND + FOR_MPI);
}

int main(int argc, __attribute__((unused)) char **argv)
{
    const struct CMUnitTest alone[] = {
        cmocka_unit_test(a_table_gets_a_plan_again_once_its_rows_have_settled),
        cmocka_unit_test(calls_without_lists_do_not_crowd_out_one_with_a_list),
        cmocka_unit_test(a_call_that_cannot_fit_displaces_no_plan),
        cmocka_unit_test(a_heavy_call_that_keeps_coming_displaces_only_plans_that_lie_idle),
    };
    const struct CMUnitTest among_many[] = {
        cmocka_unit_test(plans_of_many_small_parts_keep_to_their_bound),
    };
    return argc > 1 ? run_suite(among_many, LENGTH(among_many), MPI_THREAD_SINGLE)
                    : run_suite(alone, LENGTH(alone), MPI_THREAD_SINGLE);
}
