/* Collectives take shortcuts for adjacent rows and small blocks of built-in elements. They must do
 * just what the long way does, which a slice takes once it is given a datatype. */
#include "mpi_suite.h"
#include "specimen.h"
#include "spy.h"

#include <sys/mman.h>

enum { TRIALS = 80000, LIST_TRIALS = 600, CELLS = 128, MOST_RANKS = 4 };

typedef enum {
    BCAST,
    REDUCE,
    ALLREDUCE,
    SCATTER,
    GATHER,
    ALLGATHER,
    SCATTER_GRID,
    GATHER_GRID,
    SCATTER_LIST,
    GATHER_LIST,
    ALLGATHER_LIST,
    ALLTOALL,
    CALLS
} collective;

/* `whole` is a list of `n` for the calls that take one, and for an all-to-all so is `mine`. */
typedef struct {
    collective which;
    mps_slice whole[MOST_RANKS], mine[MOST_RANKS];
    size_t n;
    MPI_Op op;
    int root;
    MPI_Comm comm;
} arguments;

static int cells[CELLS];

static int call(const arguments *a)
{
    const mps_slice whole = a->whole[0], mine = a->mine[0];
    switch (a->which) {
    case BCAST:
        return mps_bcast(whole, a->root, a->comm);
    case REDUCE:
        return mps_reduce(mine, whole, a->op, a->root, a->comm);
    case ALLREDUCE:
        return mps_allreduce(mine, whole, a->op, a->comm);
    case SCATTER:
        return mps_scatter_rows(whole, mine, a->root, a->comm);
    case GATHER:
        return mps_gather_rows(mine, whole, a->root, a->comm);
    case ALLGATHER:
        return mps_allgather_rows(mine, whole, a->comm);
    case SCATTER_GRID:
        return mps_scatter_grid(whole, mine, a->root, a->comm);
    case GATHER_GRID:
        return mps_gather_grid(mine, whole, a->root, a->comm);
    case SCATTER_LIST:
        return mps_scatter(a->whole, a->n, mine, a->root, a->comm);
    case GATHER_LIST:
        return mps_gather(mine, a->whole, a->n, a->root, a->comm);
    case ALLGATHER_LIST:
        return mps_allgather(mine, a->whole, a->n, a->comm);
    default:
        return mps_alltoall(a->mine, a->whole, a->n, a->comm);
    }
}

static arguments with_datatypes(const arguments *given)
{
    arguments a = *given;
    for (mps_slice *s = a.whole; s < a.whole + MOST_RANKS; s++)
        if (s->element_size)
            *s = mps_typed(*s, s->element == MPS_INT ? MPI_INT : MPI_FLOAT);
    return a;
}

static void reset_cells(void)
{
    for (int i = 0; i < CELLS; i++)
        cells[i] = 100 * rank + i;
}

static int assert_both_ways_agree(const arguments *a)
{
    const arguments typed = with_datatypes(a);
    int expected[CELLS];
    reset_cells();
    const int posts = spy.posts, twice_read = spy.twice_read;
    const int result = call(&typed);
    memcpy(expected, cells, sizeof cells);
    reset_cells();
    assert_int_equal(call(a), result);
    assert_memory_equal(cells, expected, sizeof cells);
    assert_int_equal(spy.posts - posts, result == MPI_SUCCESS ? 2 : 0);
    assert_int_equal(spy.twice_read, twice_read);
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
    MPI_Comm grids[4];
    for (int dims = 0; dims < 4; dims++)
        MPI_Cart_create(MPI_COMM_SELF, dims, (int[]){1, 1, 1}, (int[3]){0}, false, &grids[dims]);
    int accepted = 0;
    for (uint64_t trial = (uint64_t)rank; trial < TRIALS; trial += (uint64_t)ranks) {
        dice d = {trial};
        arguments a = {.which = (collective)roll(&d, CALLS)};
        a.whole[0] = draw_slice(&d);
        a.mine[0] = draw_slice(&d);
        a.n = roll(&d, 20) ? 1 : 2 * roll(&d, 2);
        a.op = operations[roll(&d, LENGTH(operations))];
        a.comm = grids[roll(&d, LENGTH(grids))];
        accepted += assert_both_ways_agree(&a) == MPI_SUCCESS;
    }
    assert_in_range(accepted * ranks, TRIALS / 10, TRIALS / 2);
    for (int dims = 0; dims < 4; dims++)
        MPI_Comm_free(&grids[dims]);
}

TEST(several_ranks_get_the_same_shares_even_or_not_and_in_place_or_not)
{
    for (int trial = 0; trial < 8 * 3 * 2 * 3; trial++) {
        const int rows = trial % 8, columns = 1 + trial / 8 % 3;
        const mps_range own = mps_share(rows, ranks, rank);
        arguments a = {.which = SCATTER + trial / 48, .root = trial % ranks, .comm = WORLD};
        a.whole[0] = MPS_PTR(cells, rows, columns);
        a.mine[0] = trial / 24 % 2 ? mps_rows(a.whole[0], own.lo, own.hi)
                                   : MPS_PTR(&cells[CELLS / 2], own.hi - own.lo, columns);
        assert_ok(assert_both_ways_agree(&a));
    }
}

TEST(several_ranks_get_the_same_blocks_even_where_some_are_empty)
{
    for (int down = 1; down <= ranks; down++) {
        if (ranks % down != 0)
            continue;
        const int across = ranks / down;
        arguments a = {.which = SCATTER_GRID};
        MPI_Cart_create(WORLD, 2, (int[]){down, across}, (int[2]){0}, false, &a.comm);
        for (int trial = 0; trial < 5 * 5 * 2 * ranks; trial++) {
            const int rows = 1 + trial % 5, columns = 1 + trial / 5 % 5;
            const mps_range tall = mps_share(rows, down, rank / across);
            const mps_range wide = mps_share(columns, across, rank % across);
            a.which = SCATTER_GRID + trial / 25 % 2;
            a.root = trial / 50;
            a.whole[0] = mps_block(MPS_PTR(cells, 6, 7), 1, 1 + rows, 2, 2 + columns);
            a.mine[0] = mps_block(MPS_PTR(&cells[CELLS / 2], 6, 6), 1, 1 + tall.hi - tall.lo, 1,
                                  1 + wide.hi - wide.lo);
            assert_ok(assert_both_ways_agree(&a));
        }
        MPI_Comm_free(&a.comm);
    }
}

TEST(a_block_is_refused_if_it_is_const_or_does_not_suit_the_grid)
{
    const int *constant = &cells[CELLS / 2];
    for (int dims = 0; dims < 4; dims++) {
        arguments a = {.whole = {mps_cols(MPS_PTR(cells, 4, 4), 0, 2)}};
        MPI_Cart_create(MPI_COMM_SELF, dims, (int[]){1, 1, 1}, (int[3]){0}, false, &a.comm);
        a.mine[0] = MPS_PTR(constant, 4, 2);
        a.which = GATHER_GRID;
        assert_int_equal(assert_both_ways_agree(&a), dims < 3 ? MPI_SUCCESS : MPI_ERR_DIMS);
        a.which = SCATTER_GRID;
        assert_int_equal(assert_both_ways_agree(&a), dims < 3 ? MPI_ERR_BUFFER : MPI_ERR_DIMS);
        MPI_Comm_free(&a.comm);
    }
}

/* Mostly each follows the last, as the shortcut needs. */
static void draw_list(dice *d, const ptrdiff_t *counts, int first_cell, mps_slice *list)
{
    const char *at = (const char *)&cells[first_cell];
    for (int i = 0; i < ranks; i++) {
        const size_t luck = roll(d, 40);
        at += luck == 0 ? -4 : luck == 1 ? -16 : luck == 2 ? 2 : luck < 10 ? 4 : 0;
        list[i] = counts[i] == 0 && luck % 2
                      ? MPS_NONE
                      : mps_describe(at, "cells", luck == 11 ? MPS_FLOAT : MPS_INT, sizeof(int),
                                     luck == 12 ? MPS_READ_ONLY : 0, 1, &counts[i], 64);
        if (luck == 13)
            list[i] = mps_rows(list[i], 5, 5);
        at += counts[i] * (ptrdiff_t)sizeof(int);
    }
}

/* All ranks draw the same list, so all refuse it or none does. */
TEST(several_ranks_accept_and_refuse_the_same_lists)
{
    int accepted = 0;
    for (uint64_t trial = 0; trial < LIST_TRIALS; trial++) {
        dice d = {trial};
        ptrdiff_t counts[MOST_RANKS];
        arguments a = {.which = ALLGATHER_LIST, .n = (size_t)ranks, .comm = WORLD};
        for (int i = 0; i < ranks; i++)
            counts[i] = (ptrdiff_t)roll(&d, 4);
        draw_list(&d, counts, 16, a.whole);
        a.mine[0] = a.whole[rank];
        if (roll(&d, 2))
            a.mine[0].base = &cells[CELLS / 2];
        a.root = (int)roll(&d, (size_t)ranks);
        if (assert_both_ways_agree(&a) != MPI_SUCCESS)
            continue;
        accepted++;
        for (a.which = SCATTER_LIST; a.which <= GATHER_LIST; a.which++)
            assert_ok(assert_both_ways_agree(&a));
    }
    assert_in_range(accepted, LIST_TRIALS / 2, LIST_TRIALS * 9 / 10);
}

TEST(several_ranks_accept_and_refuse_the_same_all_to_alls)
{
    int accepted = 0;
    for (uint64_t trial = 0; trial < LIST_TRIALS; trial++) {
        dice d = {trial};
        const ptrdiff_t counts[MOST_RANKS] = {2, 2, 2, 2};
        arguments a = {.which = ALLTOALL, .n = (size_t)ranks, .comm = WORLD};
        draw_list(&d, counts, 32, a.whole);
        draw_list(&d, counts, 16 + (int)roll(&d, 33), a.mine);
        accepted += assert_both_ways_agree(&a) == MPI_SUCCESS;
    }
    assert_in_range(accepted, LIST_TRIALS / 10, LIST_TRIALS / 2);
}

TEST(an_all_to_all_may_leave_out_any_pairs)
{
    for (int pairs = 0; pairs < 1 << ranks; pairs++) {
        arguments a = {.which = ALLTOALL, .n = (size_t)ranks, .comm = WORLD};
        for (ptrdiff_t peer = 0; peer < ranks; peer++) {
            if (pairs >> (peer + ranks - rank) % ranks & 1)
                a.mine[peer] = MPS_PTR(&cells[5 * peer], 1 + peer);
            if (pairs >> (rank + ranks - peer) % ranks & 1)
                a.whole[peer] = MPS_PTR(&cells[CELLS / 2 + 5 * peer], 1 + rank);
        }
        assert_ok(assert_both_ways_agree(&a));
    }
}

TEST(a_list_needs_a_part_for_each_rank)
{
    arguments a = {.whole = {MPS_PTR(&cells[0], 1)}, .mine = {MPS_PTR(&cells[9], 1)}, .n = 1};
    a.comm = WORLD;
    for (a.which = SCATTER_LIST; a.which <= ALLTOALL && rank == 0; a.which++)
        assert_refused(call(&a), MPI_ERR_COUNT, "has length 1, but needs");
}

TEST(a_root_of_one_group_has_no_part_of_its_own)
{
    MPI_Comm group;
    arguments a = {.whole = {MPS_PTR(&cells[0], 1), MPS_PTR(&cells[1], 1)}, .n = 2};
    MPI_Comm_split(WORLD, rank / 2, rank, &group);
    MPI_Intercomm_create(group, 0, WORLD, rank < 2 ? 2 : 0, 0, &a.comm);
    a.mine[0] = MPS_PTR(&cells[9], 1);
    a.root = rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0;
    for (a.which = SCATTER_LIST; a.which <= ALLGATHER_LIST; a.which++)
        assert_ok(assert_both_ways_agree(&a));
    MPI_Comm_free(&a.comm);
    MPI_Comm_free(&group);
}

TEST(parts_may_lie_further_apart_than_a_displacement_reaches)
{
    const size_t spacing = (size_t)1 << 30, bytes = spacing * (size_t)ranks;
    char *far = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(far, MAP_FAILED);
    const char mine = (char)('a' + rank);
    mps_slice parts[MOST_RANKS];
    for (int i = 0; i < ranks; i++)
        parts[i] = MPS_PTR(&far[spacing * (size_t)i], 1);
    assert_ok(mps_allgather(MPS_VALUE(mine), parts, (size_t)ranks, WORLD));
    for (int i = 0; i < ranks; i++)
        assert_int_equal(far[spacing * (size_t)i], 'a' + i);
    munmap(far, bytes);
}

TEST(a_root_refuses_a_share_that_is_another_ranks)
{
    arguments a = {.whole = {MPS_PTR(cells, 2 * (ptrdiff_t)ranks + 1, 2)}, .comm = WORLD};
    for (a.which = SCATTER; a.which <= ALLGATHER && rank == 0; a.which++) {
        a.mine[0] = MPS_PTR(&cells[CELLS / 2], 2, 2);
        assert_refused(call(&a), MPI_ERR_COUNT, "is 2x2, but rank 0's share");
        a.mine[0] = mps_rows(a.whole[0], 2, 5);
        assert_refused(call(&a), MPI_ERR_BUFFER, "overlap");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_rank_accepts_and_refuses_the_same_calls),
        cmocka_unit_test(several_ranks_get_the_same_shares_even_or_not_and_in_place_or_not),
        cmocka_unit_test(several_ranks_get_the_same_blocks_even_where_some_are_empty),
        cmocka_unit_test(several_ranks_accept_and_refuse_the_same_lists),
        cmocka_unit_test(several_ranks_accept_and_refuse_the_same_all_to_alls),
        cmocka_unit_test(an_all_to_all_may_leave_out_any_pairs),
        cmocka_unit_test(a_block_is_refused_if_it_is_const_or_does_not_suit_the_grid),
        cmocka_unit_test(a_list_needs_a_part_for_each_rank),
        cmocka_unit_test(a_root_of_one_group_has_no_part_of_its_own),
        cmocka_unit_test(parts_may_lie_further_apart_than_a_displacement_reaches),
        cmocka_unit_test(a_root_refuses_a_share_that_is_another_ranks),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
