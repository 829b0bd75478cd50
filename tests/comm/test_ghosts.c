/* An all-to-all of lists that repeats keeps its plan, and what it found of their overlaps. That
 * must hide no fault. 2 or 3 ranks. */
#include "mpi_suite.h"
#include "specimen.h"

enum { MOST_RANKS = 3, LISTS = 3, RUNS = 12, LANES = 10, ROWS = 16, STEPS = 3000 };
enum { CELLS = (ROWS + 2) * LANES, OUT = 0, IN = 1 };

static MPI_Comm comm = WORLD;
static int cells[CELLS];
static mps_range lists[LISTS][RUNS];

/* Parts in different lanes are interleaved and apart. All ranks have the same. */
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

enum { TWINS = 2, REPEATS = 8 };

static uint64_t message_of(int step, int sender, int receiver)
{
    return ((uint64_t)step * MOST_RANKS + (uint64_t)sender) * MOST_RANKS + (uint64_t)receiver;
}

/* Like slices at two addresses, as long as the peer's. */
static void make_twins(uint64_t trial, int way, int peer, specimen twins[TWINS])
{
    const uint64_t pair = way == OUT ? message_of(1, rank, peer) : message_of(1, peer, rank);
    dice of_trial = {trial}, of_pair = {trial * 100 + pair};
    const element_kind kind = random_element(&of_trial);
    const size_t count = roll(&of_pair, 4) ? count_of_shape(random_shape(&of_pair)) : 0;
    for (int twin = 0; twin < TWINS; twin++) {
        dice d = {of_pair.state + (uint64_t)way};
        twins[twin] = make_specimen(&d, kind, shape_with_count(&d, count));
    }
}

static void exchange_twins(dice *d, int step, specimen twins[2][MOST_RANKS][TWINS])
{
    const int peers = ranks;
    mps_slice slices[2][MOST_RANKS];
    specimen *filled[MOST_RANKS];
    for (int peer = 0; peer < peers; peer++) {
        specimen *sent = &twins[OUT][peer][roll(d, 8) == 0];
        filled[peer] = &twins[IN][peer][roll(d, 8) == 0];
        fill_specimen(sent, message_of(step, rank, peer));
        expect_message(filled[peer], message_of(step, peer, rank), filled[peer]->count);
        slices[OUT][peer] = sent->slice;
        slices[IN][peer] = filled[peer]->slice;
    }
    assert_ok(mps_alltoall(slices[OUT], slices[IN], (size_t)peers, WORLD));
    for (int peer = 0; peer < peers; peer++)
        assert_true(memcmp(filled[peer]->memory, filled[peer]->expected, filled[peer]->bytes) == 0);
}

TEST(parts_of_any_kind_repeat_and_change_places_with_their_twins)
{
    dice d = {(uint64_t)rank};
    for (uint64_t trial = 0; trial < 150; trial++) {
        specimen twins[2][MOST_RANKS][TWINS];
        for (int i = 0; i < 2 * ranks; i++)
            make_twins(trial, i % 2, i / 2, twins[i % 2][i / 2]);
        for (int step = 0; step < REPEATS; step++)
            exchange_twins(&d, step, twins);
        for (int i = 0; i < TWINS * 2 * ranks; i++)
            verify_specimen(&twins[i % 2][i / 2 / TWINS][i / 2 % TWINS]);
    }
}

/* MPI is given such parts where they lie, by their distances. */
TEST(contiguous_parts_in_any_order_move_together_or_alone)
{
    enum { PARTS = 2 * MOST_RANKS, MOST_SHIFT = 3 };
    int rows[PARTS + MOST_SHIFT][2], order[PARTS] = {5, 4, 3, 2, 1, 0};
    dice d = {(uint64_t)rank};
    for (int step = 0; step < 300; step++) {
        mps_slice slices[2][MOST_RANKS];
        int(*const first)[2] = &rows[roll(&d, MOST_SHIFT)];
        if (roll(&d, 4) == 0)
            shuffle(&d, order, PARTS, sizeof *order);
        memset(rows, -1, sizeof rows);
        for (int peer = 0; peer < MOST_RANKS; peer++) {
            first[order[peer]][1] = (int)message_of(step, rank, peer);
            slices[OUT][peer] = MPS_ARRAY(first[order[peer]]);
            slices[IN][peer] = MPS_ARRAY(first[order[MOST_RANKS + peer]]);
        }
        assert_ok(mps_alltoall(slices[OUT], slices[IN], (size_t)ranks, WORLD));
        for (int peer = 0; peer < MOST_RANKS; peer++)
            assert_int_equal(first[order[MOST_RANKS + peer]][1],
                             peer < ranks ? (int)message_of(step, peer, rank) : -1);
    }
}

/* Only this rank's own pair is not empty. */
static int copy_to_self(mps_slice from, mps_slice to, mps_slice empty)
{
    mps_slice slices[2][MOST_RANKS];
    for (int peer = 0; peer < ranks; peer++) {
        slices[OUT][peer] = peer == rank ? from : empty;
        slices[IN][peer] = peer == rank ? to : MPS_NONE;
    }
    return mps_alltoall(slices[OUT], slices[IN], (size_t)ranks, WORLD);
}

/* A bad selection leaves the lengths as they were. */
TEST(a_part_that_is_badly_selected_is_refused_even_if_it_is_empty)
{
    int from[4][2] = {{0}}, to[4];
    const mps_slice column = mps_cols(MPS_ARRAY(from), 0, 1), none = mps_rows(column, 4, 4);
    for (int is_empty = 0; is_empty < 2; is_empty++) {
        for (int step = 0; step < REPEATS; step++)
            assert_ok(copy_to_self(column, MPS_ARRAY(to), none));
        assert_refused(is_empty ? copy_to_self(column, MPS_ARRAY(to), mps_cols(none, 1, 3))
                                : copy_to_self(mps_cols(column, 1, 3), MPS_ARRAY(to), none),
                       MPI_ERR_COUNT, "end 2 columns past");
    }
}

TEST(a_new_datatype_is_not_mistaken_for_a_freed_one)
{
    struct {
        int first, second;
    } from[2] = {{0}}, to[2];
    for (int trial = 0; trial < 8; trial++) {
        MPI_Datatype type;
        MPI_Type_contiguous(trial % 2 ? 3 : 2, MPI_INT, &type);
        MPI_Type_commit(&type);
        for (int step = 0; step < REPEATS; step++)
            assert_int_equal(copy_to_self(mps_typed(MPS_ARRAY(from), type),
                                          mps_typed(MPS_ARRAY(to), type), MPS_NONE),
                             trial % 2 ? MPI_ERR_TYPE : MPI_SUCCESS);
        MPI_Type_free(&type);
    }
}

TEST(a_table_whose_rows_change_is_followed)
{
    int from[4][2] = {{1}, {2}, {3}, {4}}, *rows[] = {from[2], from[0], from[1]}, to[3] = {0};
    const mps_slice column = mps_cols(MPS_ROW_PTRS(rows, 3, 2), 0, 1);
    for (int step = 0; step < 2 * REPEATS; step++) {
        rows[2] = from[step < REPEATS ? 1 : 3];
        assert_ok(copy_to_self(column, MPS_ARRAY(to), MPS_NONE));
        assert_int_equal(to[2], *rows[2]);
    }
}

TEST(so_are_the_rows_and_the_runs_of_a_table_with_runs)
{
    int from[5][2] = {{1}, {2}, {3}, {4}, {5}}, *rows[] = {from[2], from[0], from[1], from[3]};
    int to[3] = {0};
    mps_range runs[] = {{3, 4}, {0, 2}};
    const mps_slice column = mps_cols(mps_runs(MPS_ROW_PTRS(rows, 4, 2), runs, 2), 0, 1);
    for (int step = 0; step < REPEATS; step++)
        assert_ok(copy_to_self(column, MPS_ARRAY(to), MPS_NONE));
    runs[1] = (mps_range){1, 3};
    assert_refused(copy_to_self(column, MPS_ARRAY(to), MPS_NONE), MPI_ERR_ARG, "has changed");
    runs[1] = (mps_range){0, 2};
    for (int step = 0; step < 2 * REPEATS; step++) {
        rows[1] = from[step < REPEATS ? 0 : 4];
        assert_ok(copy_to_self(column, MPS_ARRAY(to), MPS_NONE));
        assert_memory_equal(to, ((int[]){4, 3, *rows[1]}), sizeof to);
    }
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
        cmocka_unit_test(parts_of_any_kind_repeat_and_change_places_with_their_twins),
        cmocka_unit_test(contiguous_parts_in_any_order_move_together_or_alone),
        cmocka_unit_test(a_part_that_is_badly_selected_is_refused_even_if_it_is_empty),
        cmocka_unit_test(a_new_datatype_is_not_mistaken_for_a_freed_one),
        cmocka_unit_test(a_table_whose_rows_change_is_followed),
        cmocka_unit_test(so_are_the_rows_and_the_runs_of_a_table_with_runs),
    };
    return run_suite(tests, LENGTH(tests), argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
