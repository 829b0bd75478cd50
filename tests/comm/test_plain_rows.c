/* Collectives take a shortcut for adjacent rows of built-in elements. It must do just what the long
 * way does, which a slice takes once it is given a datatype. */
#include "mpi_suite.h"
#include "specimen.h"
#include "spy.h"

enum { TRIALS = 40000, CELLS = 64 };

typedef enum { BCAST, REDUCE, ALLREDUCE, SCATTER, GATHER, ALLGATHER, CALLS } collective;

static int cells[CELLS];

static int call(collective which, mps_slice whole, mps_slice mine, MPI_Op op, int root,
                MPI_Comm comm)
{
    return which == BCAST       ? mps_bcast(whole, root, comm)
           : which == REDUCE    ? mps_reduce(mine, whole, op, root, comm)
           : which == ALLREDUCE ? mps_allreduce(mine, whole, op, comm)
           : which == SCATTER   ? mps_scatter_rows(whole, mine, root, comm)
           : which == GATHER    ? mps_gather_rows(mine, whole, root, comm)
                                : mps_allgather_rows(mine, whole, comm);
}

static mps_slice with_a_datatype(mps_slice s)
{
    return mps_typed(s, s.element == MPS_INT ? MPI_INT : MPI_FLOAT);
}

static void reset_cells(void)
{
    for (int i = 0; i < CELLS; i++)
        cells[i] = 100 * rank + i;
}

static int assert_both_ways_agree(collective which, mps_slice whole, mps_slice mine, MPI_Op op,
                                  int root, MPI_Comm comm)
{
    int expected[CELLS];
    reset_cells();
    const int posts = spy.posts;
    const int result = call(which, with_a_datatype(whole), mine, op, root, comm);
    memcpy(expected, cells, sizeof cells);
    reset_cells();
    assert_int_equal(call(which, whole, mine, op, root, comm), result);
    assert_memory_equal(cells, expected, sizeof cells);
    assert_int_equal(spy.posts - posts, result == MPI_SUCCESS ? 2 : 0);
    return result;
}

/* So small that two are often alike, and lie apart, in place or across each other. */
static mps_slice draw_slice(dice *d)
{
    const ptrdiff_t extents[MPS_MAX_DIMS] = {1 + (ptrdiff_t)roll(d, 2), 1 + (ptrdiff_t)roll(d, 2)};
    const int dims = (int)roll(d, 3);
    const mps_slice s =
        mps_describe(&cells[roll(d, 6)], "cells", roll(d, 10) ? MPS_INT : MPS_FLOAT, sizeof(int),
                     roll(d, 10) ? 0 : MPS_READ_ONLY, dims, extents, roll(d, 20) ? 64 : 4);
    return dims && roll(d, 3) == 0 ? mps_dim(s, dims - 1, (ptrdiff_t)roll(d, 2), 2) : s;
}

TEST(one_rank_accepts_and_refuses_the_same_calls)
{
    const MPI_Op operations[] = {MPI_MAX, MPI_MAX, MPI_MAX, MPI_BOR, MPI_MAXLOC, MPI_OP_NULL};
    int accepted = 0;
    for (uint64_t trial = (uint64_t)rank; trial < TRIALS; trial += (uint64_t)ranks) {
        dice d = {trial};
        const collective which = (collective)roll(&d, CALLS);
        const mps_slice whole = draw_slice(&d), mine = draw_slice(&d);
        accepted +=
            assert_both_ways_agree(which, whole, mine, operations[roll(&d, LENGTH(operations))], 0,
                                   MPI_COMM_SELF) == MPI_SUCCESS;
    }
    assert_in_range(accepted * ranks, TRIALS / 10, TRIALS / 2);
}

TEST(several_ranks_get_the_same_shares_even_or_not_and_in_place_or_not)
{
    for (int trial = 0; trial < 8 * 3 * 2 * 3; trial++) {
        const int rows = trial % 8, columns = 1 + trial / 8 % 3;
        const mps_range own = mps_share(rows, ranks, rank);
        const mps_slice whole = MPS_PTR(cells, rows, columns);
        const mps_slice mine = trial / 24 % 2 ? mps_rows(whole, own.lo, own.hi)
                                              : MPS_PTR(&cells[32], own.hi - own.lo, columns);
        assert_ok(assert_both_ways_agree(SCATTER + trial / 48, whole, mine, MPI_OP_NULL,
                                         trial % ranks, WORLD));
    }
}

TEST(a_root_refuses_a_share_that_is_another_ranks)
{
    const mps_slice whole = MPS_PTR(cells, 2 * (ptrdiff_t)ranks + 1, 2);
    for (collective which = SCATTER; which <= ALLGATHER && rank == 0; which++) {
        assert_refused(call(which, whole, MPS_PTR(&cells[32], 2, 2), MPI_OP_NULL, 0, WORLD),
                       MPI_ERR_COUNT, "is 2x2, but rank 0's share");
        assert_refused(call(which, whole, mps_rows(whole, 2, 5), MPI_OP_NULL, 0, WORLD),
                       MPI_ERR_BUFFER, "overlap");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_rank_accepts_and_refuses_the_same_calls),
        cmocka_unit_test(several_ranks_get_the_same_shares_even_or_not_and_in_place_or_not),
        cmocka_unit_test(a_root_refuses_a_share_that_is_another_ranks),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
