/* An all-to-all of lists that repeats keeps its plans, and what it found of their overlaps. That
 * must hide no fault. 2 or 3 ranks, which all give the same slices. */
#include "mpi_suite.h"
#include "specimen.h"

enum { MOST_RANKS = 3, LISTS = 3, RUNS = 12, LANES = 10, ROWS = 16, STEPS = 3000 };
enum { CELLS = (ROWS + 2) * LANES, OUT = 0, IN = 1 };

static MPI_Comm comm = WORLD;
static int cells[CELLS];
static mps_range lists[LISTS][RUNS];

/* Parts in different lanes are interleaved and apart. */
typedef struct {
    int list, lane;
} part;

typedef struct {
    part parts[2][MOST_RANKS];
    int first_row;
} pattern;

/* The second does not ascend, and the third is evenly spaced. */
static void make_lists(void)
{
    for (int i = 0; i < RUNS; i++) {
        const ptrdiff_t rows[LISTS] = {i + i / 4, i * 5 % ROWS, i};
        for (int list = 0; list < LISTS; list++)
            lists[list][i] = (mps_range){rows[list] * LANES, rows[list] * LANES + 1};
    }
}

static ptrdiff_t cell_of(const pattern *p, int way, int peer, int run)
{
    const part chosen = p->parts[way][peer];
    return p->first_row * LANES + chosen.lane + lists[chosen.list][run].lo;
}

static bool has_a_conflict(const pattern *p)
{
    int reads[CELLS] = {0}, writes[CELLS] = {0};
    for (int peer = 0; peer < ranks; peer++) {
        const bool is_in_place =
            memcmp(&p->parts[OUT][peer], &p->parts[IN][peer], sizeof(part)) == 0;
        for (int run = 0; run < RUNS; run++) {
            reads[cell_of(p, OUT, peer, run)] += !is_in_place;
            writes[cell_of(p, IN, peer, run)]++;
        }
    }
    for (int i = 0; i < CELLS; i++)
        if (writes[i] > 0 && writes[i] + reads[i] > 1)
            return true;
    return false;
}

static int value_of(int owner, ptrdiff_t cell)
{
    return owner * CELLS + (int)cell;
}

static void describe(const pattern *p, ptrdiff_t length, mps_slice slices[2][MOST_RANKS])
{
    for (int way = OUT; way <= IN; way++) {
        for (int peer = 0; peer < ranks; peer++) {
            const part chosen = p->parts[way][peer];
            int *first = &cells[p->first_row * LANES + chosen.lane];
            slices[way][peer] = mps_runs(MPS_PTR(first, length), lists[chosen.list], RUNS);
        }
    }
}

static int exchange(mps_slice slices[2][MOST_RANKS])
{
    for (int i = 0; i < CELLS; i++)
        cells[i] = value_of(rank, i);
    return mps_alltoall(slices[OUT], slices[IN], (size_t)ranks, comm);
}

/* Returns whether it was accepted. */
static bool assert_as_expected(const pattern *p)
{
    const bool is_sound = !has_a_conflict(p);
    mps_slice slices[2][MOST_RANKS];
    int expected[CELLS];
    for (int i = 0; i < CELLS; i++)
        expected[i] = value_of(rank, i);
    for (int peer = 0; peer < ranks && is_sound; peer++)
        for (int run = 0; run < RUNS; run++)
            expected[cell_of(p, IN, peer, run)] = value_of(peer, cell_of(p, OUT, rank, run));
    describe(p, (ptrdiff_t)ROWS * LANES, slices);
    assert_int_equal(exchange(slices), is_sound ? MPI_SUCCESS : MPI_ERR_BUFFER);
    assert_memory_equal(cells, expected, sizeof cells);
    return is_sound;
}

static pattern settled_pattern(void)
{
    const pattern p = {{{{0, 0}, {1, 1}, {2, 2}}, {{1, 3}, {0, 4}, {0, 5}}}, 0};
    make_lists();
    for (int step = 0; step < 5; step++)
        assert_true(assert_as_expected(&p));
    return p;
}

/* It runs first, so that no slot has been used. */
TEST(parts_that_overlap_from_the_start_are_refused_each_time)
{
    make_lists();
    for (int step = 0; step < 5; step++)
        assert_false(assert_as_expected(&(pattern){.first_row = 0}));
}

/* The second lists start where the first did, but one run strays into the next lane. */
TEST(new_plans_inherit_no_search_from_the_last_in_their_slots)
{
    dice d = {2};
    for (int round = 0; round < 400; round++) {
        const bool strays = round % 2;
        pattern p = {.first_row = 0};
        int lanes[2 * MOST_RANKS] = {0, 1, 2, 3, 4, 5};
        shuffle(&d, lanes, 2 * (size_t)ranks, sizeof *lanes);
        for (int i = 0; i < 2 * ranks; i++)
            p.parts[i / ranks][i % ranks].lane = lanes[i];
        make_lists();
        if (strays)
            lists[0][3] = (mps_range){lists[0][2].lo + 1, lists[0][2].lo + 2};
        MPI_Comm_dup(WORLD, &comm);
        for (size_t times = 2 + roll(&d, 3); times > 0; times--)
            assert_int_equal(assert_as_expected(&p), !strays);
        MPI_Comm_free(&comm);
    }
    comm = WORLD;
}

TEST(parts_that_move_are_refused_exactly_when_they_come_to_overlap)
{
    dice d = {1};
    pattern p = settled_pattern();
    int refusals = 0;
    for (int step = 0; step < STEPS; step++) {
        pattern next = p;
        part *changed = &next.parts[roll(&d, 2)][roll(&d, (size_t)ranks)];
        changed->lane = (int)roll(&d, LANES);
        changed->list = roll(&d, 10) ? changed->list : (int)roll(&d, LISTS);
        next.first_row = (int)roll(&d, 2);
        bool is_sound = true;
        for (size_t times = 1 + roll(&d, 3); times > 0; times--)
            is_sound = assert_as_expected(&next);
        refusals += !is_sound;
        p = is_sound ? next : p;
    }
    assert_in_range(refusals, STEPS / 20, STEPS / 2);
}

/* Each of two parts has been found apart from the rest, where it lies, but never from the other. */
TEST(parts_that_passed_different_searches_are_searched_again)
{
    pattern p = settled_pattern();
    for (int step = 0; step < 10; step++) {
        p.parts[OUT][0] = step % 2 ? (part){0, 0} : (part){2, 9};
        p.parts[IN][0] = step % 2 ? (part){2, 9} : (part){1, 3};
        assert_true(assert_as_expected(&p));
    }
    for (int step = 0; step < 3; step++) {
        p.parts[OUT][0] = (part){0, 0};
        p.parts[IN][0] = (part){2, 0};
        assert_false(assert_as_expected(&p));
    }
}

TEST(a_list_that_is_rewritten_is_followed)
{
    const pattern p = settled_pattern();
    lists[0][RUNS - 1] = (mps_range){(ptrdiff_t)(ROWS - 1) * LANES, (ROWS - 1) * LANES + 1};
    for (int step = 0; step < 5; step++)
        assert_true(assert_as_expected(&p));
}

TEST(a_list_that_changes_behind_its_slice_or_outgrows_its_array_is_refused)
{
    const pattern p = settled_pattern();
    mps_slice slices[2][MOST_RANKS];
    describe(&p, (ptrdiff_t)ROWS * LANES, slices);
    lists[0][5].hi++;
    assert_refused(exchange(slices), MPI_ERR_ARG, "has changed since mps_runs");
    make_lists();
    describe(&p, (ptrdiff_t)RUNS * LANES, slices);
    for (int step = 0; step < 3; step++)
        assert_refused(exchange(slices), MPI_ERR_COUNT, "out[0]: runs[10] of 12");
}

TEST(a_constant_part_is_refused_however_often_it_comes)
{
    const pattern p = settled_pattern();
    const int *constant = &cells[p.parts[IN][1].lane];
    mps_slice slices[2][MOST_RANKS];
    describe(&p, (ptrdiff_t)ROWS * LANES, slices);
    slices[IN][1] = mps_runs(MPS_PTR(constant, (ptrdiff_t)ROWS * LANES), lists[0], RUNS);
    for (int step = 0; step < 5; step++)
        assert_refused(exchange(slices), MPI_ERR_BUFFER, "cannot be written to");
}

int main(int argc, __attribute__((unused)) char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_that_overlap_from_the_start_are_refused_each_time),
        cmocka_unit_test(new_plans_inherit_no_search_from_the_last_in_their_slots),
        cmocka_unit_test(parts_that_move_are_refused_exactly_when_they_come_to_overlap),
        cmocka_unit_test(parts_that_passed_different_searches_are_searched_again),
        cmocka_unit_test(a_list_that_is_rewritten_is_followed),
        cmocka_unit_test(a_list_that_changes_behind_its_slice_or_outgrows_its_array_is_refused),
        cmocka_unit_test(a_constant_part_is_refused_however_often_it_comes),
    };
    return run_suite(tests, LENGTH(tests), argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
