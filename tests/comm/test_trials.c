/* A large send that repeats takes the route that it has timed as quicker. The messages are real,
 * but the test sets how long each seems to take. Pairs of ranks, tuned for Zen 5. */
#include "mpi_suite.h"
#include "specimen.h"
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

/* The block moves at each step. */
static bool packs_next(exchange *form, int rows)
{
    static int step;
    const int first = ++step % 7, checked[] = {0, rows / 2, rows - 1};
    const mps_slice both = mps_rows(MPS_ARRAY(cells), first, first + rows);
    const mps_slice out = mps_cols(both, 0, WIDTH), in = mps_cols(both, WIDTH + 1, STRIDE);
    for (size_t i = 0; i < LENGTH(checked); i++)
        cells[first + checked[i]][WIDTH - 1] = 2 * step + rank;
    form(&out, &in);
    for (size_t i = 0; i < LENGTH(checked); i++)
        assert_true(cells[first + checked[i]][STRIDE - 1] == 2 * step + PEER);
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

TEST(an_exchange_packs_only_for_a_clear_gain)
{
    const pace close = {100, 90};
    assert_verdict(send_posted, ROWS, close, true);
    assert_verdict(swap_blocking, ROWS, close, false);
}

TEST(a_posted_exchange_is_timed_until_its_receive_ends)
{
    after_sends = (pace){150, 10};
    assert_verdict(swap_posted, ROWS, between_near_cores, true);
    after_sends = (pace){0, 0};
}

/* More of them than the pool could lend at once. */
TEST(a_send_that_fails_or_is_refused_gives_its_buffer_back)
{
    const mps_slice s = mps_cols(MPS_ARRAY(cells), 0, WIDTH);
    for (int i = 0; i < 40; i++) {
        line_of_case++;
        for (int repeat = 0; repeat < 2; repeat++) {
            spy.loses_a_send = true;
            assert_int_equal(mps_send_at(site(), &s, PEER, 0, WORLD), MPI_ERR_OTHER);
            assert_refused(mps_isend_at(site(), &s, PEER, 0, WORLD, NULL), MPI_ERR_ARG,
                           "null pointer");
        }
    }
    assert_verdict(send_blocking, ROWS, between_far_cores, true);
}

TEST(lists_and_tables_arrive_whole_by_both_routes)
{
    for (uint64_t trial = 0; trial < 12; trial++) {
        dice shared = {trial}, own = {trial * 2 + (uint64_t)rank};
        const element_kind kind = random_element(&shared);
        const shape selected = {2, {500, (ptrdiff_t)(320 / kind.size), 1, 1}};
        specimen out = make_specimen(&own, kind, selected);
        specimen in = make_specimen(&own, kind, selected);
        line_of_case++;
        for (uint64_t step = 0; step < TIMED_TURNS + 3; step++) {
            fill_specimen(&out, 2 * step + (uint64_t)rank);
            expect_message(&in, 2 * step + (uint64_t)PEER, in.count);
            forms[trial % 2](&out.slice, &in.slice);
            assert_memory_equal(in.memory, in.expected, in.bytes);
        }
        verify_specimen(&out);
        verify_specimen(&in);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_send_keeps_to_the_quicker_route),
        cmocka_unit_test(it_reads_no_clock_until_the_next_trial_which_starts_afresh),
        cmocka_unit_test(a_send_that_mostly_waits_goes_by_the_rule),
        cmocka_unit_test(an_exchange_packs_only_for_a_clear_gain),
        cmocka_unit_test(a_posted_exchange_is_timed_until_its_receive_ends),
        cmocka_unit_test(a_send_that_fails_or_is_refused_gives_its_buffer_back),
        cmocka_unit_test(lists_and_tables_arrive_whole_by_both_routes),
    };
    spy.clock = paced_clock;
    setenv("MPISLICE_TUNING", "zen5", 1);
    const bool has_threads = argc > 1 && strcmp(argv[1], "threads") == 0;
    return run_suite(tests, LENGTH(tests), has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
