/* A send that repeats takes the route that it has timed as quicker. The messages are real,
 * but the test sets how long each seems to take. Pairs of ranks, tuned for Zen 5. */
#include "mpi_suite.h"
#include "spy.h"

#define PEER (rank ^ 1)

enum { PACKED_TURNS = 3, TIMED_TURNS = 6, PERIOD = 256 };
enum { ROWS = 1100, WIDTH = 100, FEW_ROWS = 400, STRIDE = 2 * WIDTH + 1 };

typedef struct {
    double in_place, packed; /* microseconds */
} pace;

static const pace between_far_cores = {200, 100}, between_near_cores = {50, 70};

static double cells[2 * ROWS][STRIDE];
static pace of_sends, after_sends;
static const pace *current_pace = &of_sends;
static const void *_Atomic *last_buffer = &spy.sent_from;
static int line_of_case, readings;

static bool was_packed(void)
{
    return (uintptr_t)*last_buffer - (uintptr_t)cells >= sizeof cells;
}

static double paced_clock(void)
{
    static double now;
    readings++;
    return now += 1e-6 * (was_packed() ? current_pace->packed : current_pace->in_place);
}

static mps_site site(void)
{
    return mps_site_at(__FILE__, line_of_case, MPS_RETURN);
}

typedef void exchange(const mps_slice *out, const mps_slice *in);

static void send_blocking(const mps_slice *out, const mps_slice *in)
{
    last_buffer = &spy.sent_from;
    for (int sender = 0; sender < 2; sender++)
        assert_ok(sender == rank % 2 ? mps_send_at(site(), out, PEER, 0, WORLD)
                                     : mps_recv(*in, PEER, 0, WORLD, MPI_STATUS_IGNORE));
}

static void send_posted(const mps_slice *out, const mps_slice *in)
{
    mps_request request = MPS_REQUEST_NULL;
    last_buffer = &spy.posted_buffer;
    for (int sender = 0; sender < 2; sender++) {
        assert_ok(sender == rank % 2 ? mps_isend_at(site(), out, PEER, 0, WORLD, &request)
                                     : mps_recv(*in, PEER, 0, WORLD, MPI_STATUS_IGNORE));
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    }
}

static void swap_blocking(const mps_slice *out, const mps_slice *in)
{
    last_buffer = &spy.posted_buffer;
    assert_ok(mps_sendrecv_at(site(), out, PEER, 0, in, PEER, 0, WORLD, MPI_STATUS_IGNORE));
}

static void swap_posted(const mps_slice *out, const mps_slice *in)
{
    mps_request receive, send;
    last_buffer = &spy.posted_buffer;
    assert_ok(mps_irecv_at(site(), in, PEER, 0, WORLD, &receive));
    assert_ok(mps_isend_at(site(), out, PEER, 0, WORLD, &send));
    assert_ok(mps_wait(&send, MPI_STATUS_IGNORE));
    current_pace = &after_sends;
    assert_ok(mps_wait(&receive, MPI_STATUS_IGNORE));
    current_pace = &of_sends;
}

static exchange *const forms[] = {send_blocking, send_posted, swap_blocking, swap_posted};

static mps_slice adjacent_rows(int rows)
{
    static int moves;
    const int first = ++moves % 7;
    return mps_rows(MPS_ARRAY(cells), first, first + rows);
}

static mps_slice listed_rows(int rows)
{
    static mps_range runs[ROWS];
    for (ptrdiff_t i = 0; i < rows; i++)
        runs[i] = (mps_range){2 * i + i % 3 / 2, 2 * i + i % 3 / 2 + 1};
    return mps_runs(MPS_ARRAY(cells), runs, (size_t)rows);
}

static double *table[ROWS];

static mps_slice shuffled_rows(int rows)
{
    for (int i = 0; i < rows; i++)
        table[i] = cells[13 * i % rows];
    return MPS_ROW_PTRS(table, rows, STRIDE);
}

static mps_slice (*select_rows)(int rows) = adjacent_rows;
static int width = WIDTH;

/* Both ranks select the same rows, whose first columns go to the other's last. */
static bool packs_next(exchange *form, int rows)
{
    static int step;
    const mps_slice both = select_rows(rows);
    const mps_slice out = mps_cols(both, 0, width), in = mps_cols(both, STRIDE - width, STRIDE);
    int arrived = 0;
    step++;
    for (int row = 0; row < 2 * ROWS; row++)
        cells[row][0] = cells[row][width - 1] = 4.0 * (step * 2 * ROWS + row) + rank;
    form(&out, &in);
    for (int row = 0; row < 2 * ROWS; row++)
        arrived += cells[row][STRIDE - width] == cells[row][0] - rank + PEER &&
                   cells[row][STRIDE - 1] == cells[row][STRIDE - width];
    assert_int_equal(arrived, rows);
    return was_packed();
}

/* MPICH packs such a block in any exchange. */
static bool always_packs(exchange *form)
{
    return !UNDER_OPEN_MPI && (form == swap_blocking || form == swap_posted);
}

static void pass_trial(exchange *form, int rows)
{
    for (int turn = 0; turn < TIMED_TURNS; turn++)
        assert_int_equal(packs_next(form, rows), turn < PACKED_TURNS || always_packs(form));
}

static void assert_verdict(exchange *form, int rows, pace given, bool packs)
{
    line_of_case++;
    of_sends = given;
    packs_next(form, rows); /* it has yet to repeat */
    pass_trial(form, rows);
    assert_int_equal(packs_next(form, rows), packs || always_packs(form));
}

TEST(a_send_keeps_to_the_quicker_route)
{
    for (size_t i = 0; i < LENGTH(forms); i++) {
        assert_verdict(forms[i], ROWS, between_far_cores, true);
        assert_verdict(forms[i], ROWS, between_near_cores, false);
    }
    assert_verdict(send_blocking, FEW_ROWS, between_near_cores, false);
}

TEST(so_does_a_modest_one_that_goes_one_way_under_open_mpi)
{
    width = 11;
    for (size_t i = 0; i < 2 && UNDER_OPEN_MPI; i++) {
        assert_verdict(forms[i], 1024, (pace){4, 3}, true);
        assert_verdict(forms[i], 1024, (pace){1, 2}, false);
    }
    width = WIDTH;
}

static bool is_timed(exchange *form, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride)
{
    static _Alignas(64) char sent[2 << 20], received[2 << 20];
    const mps_slice out = mps_cols(MPS_PTR(&sent[0], rows, stride), 0, columns);
    const mps_slice in = mps_cols(MPS_PTR(&received[0], rows, stride), 0, columns);
    const int readings_before = readings;
    line_of_case++;
    for (int repeat = 0; repeat < 4; repeat++)
        form(&out, &in);
    return readings > readings_before;
}

TEST(a_modest_send_is_timed_only_where_that_is_worth_its_cost)
{
    assert_false(is_timed(swap_blocking, 255, 160, 300));
    assert_int_equal(is_timed(swap_blocking, 256, 160, 300), UNDER_OPEN_MPI);
    assert_false(is_timed(send_blocking, 10, 520, 700));
    assert_false(is_timed(send_blocking, 10, 511, 700));
    assert_int_equal(is_timed(send_blocking, 20, 260, 2048), UNDER_OPEN_MPI);
    assert_false(is_timed(send_blocking, 2, 3500, 4000));
    assert_int_equal(is_timed(send_blocking, 3, 3500, 4000), UNDER_OPEN_MPI);
    assert_false(is_timed(send_blocking, 1023, 16, 1024));
    assert_int_equal(is_timed(send_blocking, 1024, 16, 1024), UNDER_OPEN_MPI);
}

TEST(an_exchange_of_a_few_hundred_kb_is_timed_only_if_its_block_is_wide)
{
    assert_int_equal(is_timed(swap_blocking, 4000, 96, 300), UNDER_OPEN_MPI);
    assert_false(is_timed(swap_blocking, 4000, 95, 300));
}

TEST(it_reads_no_clock_until_the_next_trial_which_starts_afresh)
{
    assert_verdict(send_blocking, FEW_ROWS, between_near_cores, false);
    of_sends = between_far_cores;
    const int readings_before = readings, commits = spy.commits;
    for (int turn = TIMED_TURNS + 1; turn < PERIOD; turn++)
        assert_false(packs_next(send_blocking, FEW_ROWS));
    assert_int_equal(readings, readings_before);
    pass_trial(send_blocking, FEW_ROWS);
    assert_true(packs_next(send_blocking, FEW_ROWS));
    assert_int_equal(spy.commits, commits);
}

TEST(a_send_that_mostly_waits_goes_by_the_rule)
{
    assert_verdict(send_blocking, ROWS, (pace){9000, 2000}, !UNDER_OPEN_MPI);
    assert_verdict(send_blocking, FEW_ROWS, (pace){2000, 9000}, true);
    assert_verdict(send_blocking, ROWS, (pace){9000, 200}, true);
}

TEST(it_packs_only_for_a_clear_gain)
{
    assert_verdict(send_posted, ROWS, (pace){100, 94}, true);
    assert_verdict(send_posted, ROWS, (pace){100, 96}, false);
}

TEST(a_posted_exchange_is_timed_until_its_receive_ends)
{
    after_sends = (pace){150, 10};
    assert_verdict(swap_posted, ROWS, between_near_cores, true);
    width = 20;
    after_sends = (pace){30, 1};
    assert_verdict(swap_posted, 256, (pace){5, 7}, true);
    width = WIDTH;
    after_sends = (pace){0, 0};
}

/* More of them than the pool could lend at once. */
TEST(a_send_that_fails_or_is_refused_gives_its_buffer_back)
{
    const mps_slice s = mps_cols(MPS_ARRAY(cells), 0, WIDTH);
    mps_request request;
    for (int i = 0; i < 40; i++) {
        line_of_case++;
        for (int repeat = 0; repeat < 2; repeat++) {
            spy.loses_an_isend = true;
            assert_int_equal(mps_isend_at(site(), &s, PEER, 0, WORLD, &request), MPI_ERR_OTHER);
            spy.loses_a_send = true;
            assert_int_equal(mps_send_at(site(), &s, PEER, 0, WORLD), MPI_ERR_OTHER);
            assert_refused(mps_isend_at(site(), &s, PEER, 0, WORLD, NULL), MPI_ERR_ARG,
                           "null pointer");
        }
    }
    assert_verdict(send_blocking, ROWS, between_far_cores, true);
}

/* MPICH packs them at both ends. */
TEST(lists_and_tables_have_trials_too)
{
    for (int i = 0; i < 2 && UNDER_OPEN_MPI; i++) {
        select_rows = i == 0 ? listed_rows : shuffled_rows;
        assert_verdict(send_posted, ROWS, between_far_cores, true);
        assert_verdict(send_blocking, ROWS, between_near_cores, false);
        if (select_rows == listed_rows)
            assert_verdict(send_blocking, FEW_ROWS, between_near_cores, false);
    }
    select_rows = adjacent_rows;
}

static mps_slice ascending_rows(int rows)
{
    for (int i = 0; i < rows; i++)
        table[i] = cells[2 * i + i % 3 / 2];
    return MPS_ROW_PTRS(table, rows, STRIDE);
}

static void assert_has_trials_once_it_has_lasted(int rows)
{
    enum { LASTED = 32 };
    line_of_case++;
    for (int step = 0; step < LASTED; step++)
        assert_true(packs_next(send_blocking, rows));
    pass_trial(send_blocking, rows);
    assert_false(packs_next(send_blocking, rows));
}

/* The shuffled one would otherwise keep its packed plan. */
TEST(a_table_that_the_rule_packs_has_them_once_it_has_lasted)
{
    if (!UNDER_OPEN_MPI)
        return;
    of_sends = between_near_cores;
    select_rows = ascending_rows;
    assert_has_trials_once_it_has_lasted(FEW_ROWS - 1);
    select_rows = shuffled_rows;
    width = 20;
    assert_has_trials_once_it_has_lasted(ROWS);
    width = WIDTH;
    select_rows = adjacent_rows;
}

/* The rule wants datatypes for them, but so many of these would not stay in the cache. Only a check
 * asks MPI about a datatype that the slice is given. */
TEST(tables_that_are_packed_because_they_take_turns_keep_their_plans)
{
    enum { TABLES = 6, LONG_TABLE = 3000, COLUMNS = 12, STEPS = 6 };
    static double pool[LONG_TABLE][COLUMNS + TABLES], *rows[LONG_TABLE], flat[LONG_TABLE * COLUMNS];
    for (int i = 0; i < LONG_TABLE; i++)
        rows[i] = pool[i ^ 1];
    const mps_slice whole = mps_typed(MPS_ROW_PTRS(rows, LONG_TABLE, COLUMNS + TABLES), MPI_DOUBLE);
    line_of_case++;
    for (int step = 0; step < STEPS; step++) {
        spy.type_sizes = 0;
        for (int first = 0; first < TABLES; first++) {
            const mps_slice out = mps_cols(whole, first, first + COLUMNS);
            assert_ok(rank % 2 == 0 ? mps_send_at(site(), &out, PEER, 0, WORLD)
                                    : MPI_Recv(flat, LENGTH(flat), MPI_DOUBLE, PEER, 0, WORLD,
                                               MPI_STATUS_IGNORE));
        }
    }
    assert_int_equal(spy.type_sizes, 0);
}

TEST(so_does_one_that_a_rank_sends_itself_and_so_never_tries)
{
    static double flat[FEW_ROWS * WIDTH];
    const mps_slice out = mps_typed(mps_cols(shuffled_rows(ROWS - 5), 0, 20), MPI_DOUBLE);
    line_of_case++;
    for (int step = 0; step < STEPS_TO_A_PLAN && UNDER_OPEN_MPI; step++) {
        MPI_Request request;
        spy.type_sizes = 0;
        MPI_Irecv(flat, LENGTH(flat), MPI_DOUBLE, rank, 0, WORLD, &request);
        assert_ok(mps_send_at(site(), &out, rank, 0, WORLD));
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        assert_true(step < STEPS_TO_A_PLAN - 1 || spy.type_sizes == 0);
    }
}

/* Each comes twice. The receiver's datatypes would count too, so it has none. */
static int datatypes_made_for_brief_rows(bool is_table)
{
    enum { VARIANTS = 80 };
    static double flat[FEW_ROWS * WIDTH];
    static mps_range runs[FEW_ROWS];
    const int commits = spy.commits;
    line_of_case++;
    for (int turn = 0; turn < 2 * VARIANTS; turn++) {
        for (ptrdiff_t i = 0; i < FEW_ROWS; i++) {
            const ptrdiff_t row = 2 * i + (i == 1 + turn / 2);
            table[i] = cells[row];
            runs[i] = (mps_range){row, row + 1};
        }
        const mps_slice out = mps_cols(is_table ? MPS_ROW_PTRS(table, FEW_ROWS, STRIDE)
                                                : mps_runs(MPS_ARRAY(cells), runs, FEW_ROWS),
                                       0, WIDTH);
        assert_ok(rank % 2 == 0 ? mps_send_at(site(), &out, PEER, 0, WORLD)
                                : MPI_Recv(flat, LENGTH(flat), MPI_DOUBLE, PEER, 0, WORLD,
                                           MPI_STATUS_IGNORE));
    }
    return spy.commits - commits;
}

TEST(packed_rows_that_keep_changing_get_few_datatypes_to_try)
{
    enum { WITH_A_GAP = 1, ON_TRUST = 32 };
    assert_in_range(datatypes_made_for_brief_rows(true), 0, WITH_A_GAP);
    assert_in_range(datatypes_made_for_brief_rows(false), 0, WITH_A_GAP + ON_TRUST);
}

/* Structs with holes need no guard, so their slot has nothing else to give back. */
TEST(a_slot_that_has_noted_an_arrival_reads_no_clock_afterwards)
{
    enum { STRUCTS = 20000 };
    static struct {
        double value;
        int index;
    } out[STRUCTS], in[STRUCTS];
    mps_request request;
    assert_ok(mps_irecv(mps_typed(MPS_ARRAY(in), MPI_DOUBLE_INT), PEER, 0, WORLD, &request));
    MPI_Send(out, STRUCTS, MPI_DOUBLE_INT, PEER, 0, WORLD);
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    const int readings_before = readings;
    assert_ok(mps_isend(MPS_VALUE(out[0].value), PEER, 0, WORLD, &request));
    MPI_Recv(&in[0].value, 1, MPI_DOUBLE, PEER, 0, WORLD, MPI_STATUS_IGNORE);
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    assert_int_equal(readings, readings_before);
}

/* More than are kept, each still in use. */
static void fill_the_kept_plans(MPI_Comm comm)
{
    enum { FIRST_LINE = 1000, LINES = 600 };
    const mps_slice s = mps_block(MPS_ARRAY(cells), 0, 2, 0, 1);
    for (int turn = 0; turn < 40 * LINES; turn++)
        assert_ok(mps_send_at(mps_site_at(__FILE__, FIRST_LINE + turn % LINES, MPS_RETURN), &s,
                              MPI_PROC_NULL, 0, comm));
}

TEST(a_send_whose_plan_finds_no_room_goes_by_the_rule)
{
    MPI_Comm other;
    MPI_Comm_dup(WORLD, &other);
    fill_the_kept_plans(other);
    line_of_case++;
    const int readings_before = readings;
    for (int repeat = 0; repeat < 2; repeat++)
        assert_int_equal(packs_next(send_blocking, ROWS), !UNDER_OPEN_MPI);
    assert_int_equal(readings, readings_before);
    MPI_Comm_free(&other);
}

/* Each would leave its buffer on loan for good. */
TEST(all_trials_end_once_one_has_been_abandoned)
{
    static double flat[ROWS * WIDTH];
    const mps_slice s = mps_block(MPS_ARRAY(cells), 0, ROWS, 0, WIDTH);
    const int line_on_trial = ++line_of_case;
    for (int repeat = 0; repeat < 2; repeat++)
        packs_next(send_blocking, ROWS);
    const int readings_before = readings;
    line_of_case++;
    for (int repeat = 0; repeat < 12; repeat++) {
        mps_request request;
        assert_ok(mps_isend_at(site(), &s, PEER, 0, WORLD, &request));
        mps_abandon(&request);
        MPI_Barrier(WORLD);
        MPI_Recv(flat, LENGTH(flat), MPI_DOUBLE, PEER, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
    }
    line_of_case = line_on_trial;
    packs_next(send_blocking, ROWS);
    assert_int_equal(readings - readings_before, 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_send_keeps_to_the_quicker_route),
        cmocka_unit_test(so_does_a_modest_one_that_goes_one_way_under_open_mpi),
        cmocka_unit_test(a_modest_send_is_timed_only_where_that_is_worth_its_cost),
        cmocka_unit_test(an_exchange_of_a_few_hundred_kb_is_timed_only_if_its_block_is_wide),
        cmocka_unit_test(it_reads_no_clock_until_the_next_trial_which_starts_afresh),
        cmocka_unit_test(a_send_that_mostly_waits_goes_by_the_rule),
        cmocka_unit_test(it_packs_only_for_a_clear_gain),
        cmocka_unit_test(a_posted_exchange_is_timed_until_its_receive_ends),
        cmocka_unit_test(a_send_that_fails_or_is_refused_gives_its_buffer_back),
        cmocka_unit_test(lists_and_tables_have_trials_too),
        cmocka_unit_test(tables_that_are_packed_because_they_take_turns_keep_their_plans),
        cmocka_unit_test(so_does_one_that_a_rank_sends_itself_and_so_never_tries),
        cmocka_unit_test(a_table_that_the_rule_packs_has_them_once_it_has_lasted),
        cmocka_unit_test(packed_rows_that_keep_changing_get_few_datatypes_to_try),
        cmocka_unit_test(a_slot_that_has_noted_an_arrival_reads_no_clock_afterwards),
        cmocka_unit_test(a_send_whose_plan_finds_no_room_goes_by_the_rule),
        cmocka_unit_test(all_trials_end_once_one_has_been_abandoned),
    };
    spy.clock = paced_clock;
    setenv("MPISLICE_TUNING", "zen5", 1);
    const bool has_threads = argc > 1 && strcmp(argv[1], "threads") == 0;
    return run_suite(tests, LENGTH(tests), has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
