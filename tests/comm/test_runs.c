/* Lists of runs, which the library reads in one pass and uses where they lie. 2 ranks. */
#include "mpi_suite.h"
#include "specimen.h"

enum { CELLS = 4096, MEGABYTE = 1 << 17 };

static double cells[CELLS];

static int send_nowhere(mps_slice s)
{
    return mps_send(s, MPI_PROC_NULL, 0, WORLD);
}

static bool is_sound(const mps_range *runs, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (runs[i].lo < 0 || runs[i].hi < runs[i].lo || runs[i].hi > CELLS)
            return false;
    return true;
}

/* Among them are lists that ascend only by wrapping around. */
TEST(a_list_is_refused_exactly_when_a_run_is_out_of_bounds)
{
    const ptrdiff_t bounds[] = {0,           1,  2,  CELLS - 1,       CELLS,       CELLS + 1,
                                PTRDIFF_MAX, -1, -2, PTRDIFF_MAX / 2, PTRDIFF_MIN, PTRDIFF_MIN / 2};
    int accepted = 0;
    for (uint64_t trial = 0; trial < 200000; trial++) {
        dice d = {trial};
        mps_range runs[4];
        const size_t n = 1 + roll(&d, LENGTH(runs));
        const size_t choices = trial % 2 ? LENGTH(bounds) : 6;
        for (size_t i = 0; i < n; i++)
            runs[i] = (mps_range){bounds[roll(&d, choices)], bounds[roll(&d, choices)]};
        const bool is_accepted = send_nowhere(mps_runs(MPS_ARRAY(cells), runs, n)) == MPI_SUCCESS;
        assert_int_equal(is_accepted, is_sound(runs, n));
        accepted += is_accepted;
    }
    assert_true(accepted > 1000);
    const mps_range wrapping[] = {{0, PTRDIFF_MAX}, {-2, 5}};
    assert_refused(send_nowhere(mps_runs(MPS_ARRAY(cells), wrapping, 2)), MPI_ERR_COUNT,
                   "runs[0] of 2");
}

/* A long list is read two runs at a time, and its end one at a time. */
TEST(a_bad_bound_is_found_at_every_place_in_a_long_list)
{
    const ptrdiff_t bad_bounds[] = {-1, CELLS + 1, PTRDIFF_MIN, PTRDIFF_MAX};
    mps_range runs[20];
    for (size_t n = 10; n <= LENGTH(runs); n++) {
        for (size_t trial = 0; trial < 2 * n * LENGTH(bad_bounds); trial++) {
            for (ptrdiff_t i = 0; i < (ptrdiff_t)n; i++)
                runs[i] = (mps_range){20 * i + 4, 20 * i + 12};
            assert_ok(send_nowhere(mps_runs(MPS_ARRAY(cells), runs, n)));
            mps_range *run = &runs[trial / 2 % n];
            *(trial % 2 ? &run->lo : &run->hi) = bad_bounds[trial / 2 / n];
            assert_refused(send_nowhere(mps_runs(MPS_ARRAY(cells), runs, n)), MPI_ERR_COUNT,
                           "runs[");
        }
    }
}

/* The bounds of one that does not ascend are compared by their lower halves. */
TEST(so_is_one_in_a_list_that_descends)
{
    const ptrdiff_t high = (ptrdiff_t)1 << 32;
    const mps_range bad_runs[] = {{-1, 3},        {4090, CELLS + 1},     {9, 8},
                                  {CELLS + 1, 3}, {3, high + 5},         {high + 3, 5},
                                  {3 - high, 5},  {3, 5 - high},         {high / 2, high / 2 + 1},
                                  {high - 1, 1},  {CELLS + 1, CELLS + 1}};
    mps_range runs[20];
    for (size_t n = 10; n <= LENGTH(runs); n++) {
        for (size_t trial = 0; trial < n * LENGTH(bad_runs); trial++) {
            for (ptrdiff_t i = 0; i < (ptrdiff_t)n; i++)
                runs[i] = (mps_range){CELLS - 20 * i - 8, CELLS - 20 * i};
            assert_ok(send_nowhere(mps_runs(MPS_ARRAY(cells), runs, n)));
            runs[trial % n] = bad_runs[trial / n];
            assert_refused(send_nowhere(mps_runs(MPS_ARRAY(cells), runs, n)), MPI_ERR_COUNT,
                           "runs[");
        }
    }
}

TEST(any_change_to_three_runs_is_noticed)
{
    mps_range runs[40], before[40];
    for (uint64_t trial = 0; trial < 20000; trial++) {
        dice d = {trial};
        for (ptrdiff_t i = 0; i < 40; i++)
            before[i] = runs[i] = (mps_range){20 * i + 4, 20 * i + 12};
        const mps_slice s = mps_runs(MPS_ARRAY(cells), runs, LENGTH(runs));
        for (size_t first = roll(&d, 37), i = first; i < first + 3; i++) {
            const ptrdiff_t shift = (ptrdiff_t)roll(&d, 5) - 2;
            runs[i].lo += trial % 3 != 0 ? shift : 0;
            runs[i].hi += trial % 3 != 1 ? shift : 0;
        }
        if (memcmp(runs, before, sizeof runs) == 0)
            assert_ok(send_nowhere(s));
        else
            assert_refused(send_nowhere(s), MPI_ERR_ARG, "has changed");
    }
}

/* MPI would merge such runs into one buffer, which Open MPI overruns. */
TEST(runs_without_a_gap_are_guarded_as_one_buffer)
{
    static double many[MEGABYTE];
    const mps_range lists[][4] = {{{0, 1024}, {1024, 2048}, {2048, 2048}, {2048, 3072}},
                                  {{0, 0}, {1, 1024}, {1024, 3072}, {4000, 4000}},
                                  {{0, 1024}, {4000, 4000}, {1024, 3072}, {7, 7}}};
    for (size_t i = 0; i < 2 * LENGTH(lists); i++) {
        if (rank == 1) {
            memset(many, 1, sizeof many);
            MPI_Send(many, MEGABYTE, MPI_DOUBLE, 0, 0, WORLD);
            continue;
        }
        const mps_slice s = mps_runs(MPS_ARRAY(cells), lists[i / 2], 4);
        mps_request request;
        if (i % 2)
            assert_ok(mps_irecv(s, 1, 0, WORLD, &request));
        assert_refused(i % 2 ? mps_wait(&request, MPI_STATUS_IGNORE)
                             : mps_recv(s, 1, 0, WORLD, MPI_STATUS_IGNORE),
                       MPI_ERR_TRUNCATE, "too long");
        for (size_t cell = 3072; cell < CELLS; cell++)
            assert_true(cells[cell] == 0);
    }
}

TEST(so_are_single_rows_of_a_table_that_follow_each_other)
{
    enum { ROWS = 3, COLUMNS = 1024 };
    static double many[MEGABYTE];
    double *table[ROWS] = {&cells[0], &cells[COLUMNS], &cells[2L * COLUMNS]};
    const mps_range runs[ROWS] = {{0, 1}, {1, 2}, {2, 3}};
    memset(many, 1, sizeof many);
    for (int step = 0; step < 2; step++) { /* a list's datatype waits for its second use */
        if (rank == 1)
            MPI_Send(many, MEGABYTE, MPI_DOUBLE, 0, 0, WORLD);
        else
            assert_refused(mps_recv(mps_runs(MPS_ROW_PTRS(table, ROWS, COLUMNS), runs, ROWS), 1, 0,
                                    WORLD, MPI_STATUS_IGNORE),
                           MPI_ERR_TRUNCATE, "too long");
    }
    for (size_t cell = (size_t)ROWS * COLUMNS; cell < CELLS; cell++)
        assert_true(cells[cell] == 0);
}

static void broadcast_runs(size_t n, ptrdiff_t longest, ptrdiff_t slot)
{
    enum { MOST_RUNS = 140, WIDEST_SLOT = 3000 };
    static unsigned char from[MOST_RUNS * WIDEST_SLOT], to[MOST_RUNS * WIDEST_SLOT];
    mps_range runs[MOST_RUNS];
    for (ptrdiff_t i = 0; i < (ptrdiff_t)n; i++) { /* one in ten is longer than the rest */
        const ptrdiff_t length = i % 10 == 9 ? 60 + i : (i * 37 + 1) % longest;
        runs[i] = (mps_range){i * slot + 3, i * slot + 3 + length};
    }
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (unsigned char)(1 + i % 251);
    memset(to, 0, sizeof to);
    assert_ok(mps_bcast(mps_runs(rank == 0 ? MPS_ARRAY(from) : MPS_ARRAY(to), runs, n), 0, WORLD));
    for (ptrdiff_t i = 0; i < (ptrdiff_t)sizeof to && rank == 1; i++) {
        const size_t run = (size_t)(i / slot);
        const bool is_selected = run < n && i >= runs[run].lo && i < runs[run].hi;
        assert_int_equal(to[i], is_selected ? from[i] : 0);
    }
}

/* The copy loop depends on the number of runs, their mean length and how far apart they lie. */
TEST(short_runs_of_every_length_touch_only_their_own_bytes)
{
    for (ptrdiff_t longest = 35; longest <= 280; longest *= 2) {
        broadcast_runs(15, longest, 300);
        broadcast_runs(140, longest, 300);
        broadcast_runs(140, longest, 3000);
    }
}

enum { MOST_LISTED = 20000, ARRAY_BYTES = 3 << 20 };

/* Runs of 0 to `longest` bytes. Some lists have a far longer one, many empty ones, or no order. */
static size_t draw_runs(dice *d, mps_range *runs)
{
    const size_t n = roll(d, 4) ? 30 + roll(d, 200) : 1 + roll(d, MOST_LISTED);
    const size_t longest = (size_t)(n > 1000 ? 2 : 5) << roll(d, n > 1000 ? 6 : 7);
    const size_t widest_gap = roll(d, 2) ? 8 : (2 << 20) / n - longest;
    const size_t giant = roll(d, 2 * n), lull = roll(d, 4 * n);
    const bool is_shuffled = roll(d, 3) == 0;
    ptrdiff_t end = 0;
    for (size_t i = 0; i < n; i++) {
        const ptrdiff_t lo = end + (ptrdiff_t)roll(d, widest_gap);
        const size_t length = i == giant ? 65400 + roll(d, 300) : roll(d, longest + 1);
        end = lo + (i > lull && i < lull + 70 ? 0 : (ptrdiff_t)length);
        const size_t place = is_shuffled ? roll(d, i + 1) : i;
        runs[i] = runs[place];
        runs[place] = (mps_range){lo, end};
    }
    return n;
}

/* Plain MPI checks the packed order, since a slip made at both ends would cancel out. */
static void pass_runs_through_plain_mpi(const mps_range *runs, size_t n, size_t shift)
{
    static unsigned char from[ARRAY_BYTES], to[ARRAY_BYTES], expected[ARRAY_BYTES];
    static unsigned char flat[ARRAY_BYTES], echo[ARRAY_BYTES];
    size_t bytes = 0, reach = 0;
    for (size_t i = 0; i < n; i++) {
        for (size_t at = shift + (size_t)runs[i].lo; at < shift + (size_t)runs[i].hi; at++)
            flat[bytes++] = from[at] = expected[at] = (unsigned char)(1 + (at + shift) % 251);
        reach = shift + (size_t)runs[i].hi > reach ? shift + (size_t)runs[i].hi : reach;
    }
    mps_request requests[2];
    assert_ok(mps_irecv(mps_runs(MPS_PTR(to + shift, ARRAY_BYTES - 100), runs, n), 1 - rank, 1,
                        WORLD, &requests[0]));
    assert_ok(mps_isend(mps_runs(MPS_PTR(from + shift, ARRAY_BYTES - 100), runs, n), 1 - rank, 0,
                        WORLD, &requests[1]));
    MPI_Sendrecv(flat, (int)bytes, MPI_UNSIGNED_CHAR, 1 - rank, 1, echo, (int)bytes,
                 MPI_UNSIGNED_CHAR, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    assert_ok(mps_waitall(2, requests, MPI_STATUSES_IGNORE));
    assert_int_equal(memcmp(echo, flat, bytes), 0);
    assert_int_equal(memcmp(to, expected, reach + 200), 0);
    memset(to, 0, reach);
    memset(expected, 0, reach);
}

/* A list that repeats is copied in another order than its own. */
TEST(a_repeated_list_moves_its_own_bytes_in_its_own_order)
{
    static mps_range runs[MOST_LISTED];
    for (uint64_t trial = 0; trial < 120; trial++) {
        dice d = {trial};
        const size_t n = draw_runs(&d, runs);
        for (size_t shift = 0; shift < STEPS_TO_A_PLAN; shift++)
            pass_runs_through_plain_mpi(runs, n, shift);
    }
}

TEST(columns_of_every_width_and_height_touch_only_their_own_bytes)
{
    enum { ROWS = 4100, COLUMNS = 140 };
    static unsigned char from[ROWS][COLUMNS], to[ROWS][COLUMNS], expected[ROWS][COLUMNS];
    for (size_t i = 0; i < sizeof from; i++)
        from[i / COLUMNS][i % COLUMNS] = (unsigned char)(1 + i % 251);
    for (ptrdiff_t trial = 0; trial < 2 * (ptrdiff_t)(COLUMNS - 4); trial++) {
        const ptrdiff_t width = 1 + trial / 2, height = trial % 2 && width < 20 ? ROWS - 1 : 7;
        memset(to, 0, sizeof to);
        memset(expected, 0, sizeof expected);
        for (ptrdiff_t row = 0; row < height && rank == 1; row++)
            memcpy(&expected[row][2], &from[row][2], (size_t)width);
        const mps_slice whole = rank == 0 ? MPS_ARRAY(from) : MPS_ARRAY(to);
        assert_ok(mps_bcast(mps_block(whole, 0, height, 2, 2 + width), 0, WORLD));
        assert_int_equal(memcmp(to, expected, sizeof to), 0);
    }
}

/* Two of them are moved next to each other, or onto each other. */
TEST(hundreds_of_scattered_runs_are_refused_exactly_when_a_write_overlaps)
{
    enum { RUNS = 400, SLOT = 1 << 13, HALF = RUNS / 2 };
    static char array[RUNS * SLOT];
    int refusals = 0;
    for (uint64_t trial = 0; trial < 300; trial++) {
        dice d = {trial};
        mps_range runs[RUNS];
        for (ptrdiff_t i = 0; i < RUNS; i++) {
            runs[i].lo = i * 77 % RUNS * SLOT + 10 + (ptrdiff_t)roll(&d, SLOT - 30);
            runs[i].hi = runs[i].lo + 3;
        }
        const size_t moved = roll(&d, RUNS), met = (moved + 1 + roll(&d, RUNS - 1)) % RUNS;
        const ptrdiff_t shift = (ptrdiff_t)roll(&d, 9) - 4;
        runs[moved] = (mps_range){runs[met].lo + shift, runs[met].hi + shift};
        const bool conflicts = shift > -3 && shift < 3 && (moved >= HALF || met >= HALF);
        const int result = mps_sendrecv(mps_runs(MPS_ARRAY(array), runs, HALF), rank, 0,
                                        mps_runs(MPS_ARRAY(array), runs + HALF, HALF), rank, 0,
                                        WORLD, MPI_STATUS_IGNORE);
        assert_int_equal(result, conflicts ? MPI_ERR_BUFFER : MPI_SUCCESS);
        refusals += conflicts;
    }
    assert_in_range(refusals, 50, 250);
}

int main(void)
{
    /* The first needs room for its plans, which the others use up. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_list_moves_its_own_bytes_in_its_own_order),
        cmocka_unit_test(a_list_is_refused_exactly_when_a_run_is_out_of_bounds),
        cmocka_unit_test(a_bad_bound_is_found_at_every_place_in_a_long_list),
        cmocka_unit_test(so_is_one_in_a_list_that_descends),
        cmocka_unit_test(any_change_to_three_runs_is_noticed),
        cmocka_unit_test(runs_without_a_gap_are_guarded_as_one_buffer),
        cmocka_unit_test(so_are_single_rows_of_a_table_that_follow_each_other),
        cmocka_unit_test(columns_of_every_width_and_height_touch_only_their_own_bytes),
        cmocka_unit_test(short_runs_of_every_length_touch_only_their_own_bytes),
        cmocka_unit_test(hundreds_of_scattered_runs_are_refused_exactly_when_a_write_overlaps),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
