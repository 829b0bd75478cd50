/* When a list of runs gets a plan or a datatype, seen in what MPI is given. 2 ranks. */
#include "ring.h"
#include "specimen.h"
#include "spy.h"

enum { MOST_RUNS = 150000, CELLS = 8 << 20, TRUSTED = 32 };

typedef struct {
    size_t runs, bytes_in_run;
    bool is_shuffled;
    int variant; /* lists of two variants differ */
} list;

typedef struct {
    bool is_packed, is_kept, is_sent_packed;
} route;

static _Alignas(int) char out[CELLS], in[CELLS];
static mps_range runs[MOST_RUNS];

static bool are_ragged; /* then pairs of runs share their bytes unevenly */

static void draw(list l)
{
    const ptrdiff_t length = (ptrdiff_t)l.bytes_in_run;
    dice d = {1};
    for (ptrdiff_t i = 0; i < (ptrdiff_t)l.runs; i++) {
        const ptrdiff_t lo = l.variant + i * (length + 3) + i % 2;
        runs[i] = (mps_range){lo, lo + length + (!are_ragged ? 0 : i % 2 ? -1 : 1)};
    }
    if (l.is_shuffled)
        shuffle(&d, runs, l.runs, sizeof *runs);
}

/* Returns the receive's route. A packed receive leaves its array alone until the wait, and only a
 * kept one is restarted. Unless `is_exchange`, rank 0 only sends. */
static route take_step(list l, int line, bool is_exchange)
{
    static char stamp;
    const mps_site site = mps_site_at(__FILE__, line, MPS_RETURN);
    route taken = {false, false, false};
    mps_request requests[2];
    int posted = 0;
    draw(l);
    const mps_slice sent = mps_runs(MPS_ARRAY(out), runs, l.runs);
    const mps_slice received = mps_runs(MPS_ARRAY(in), runs, l.runs);
    const ptrdiff_t last = runs[l.runs - 1].hi - 1;
    out[last] = stamp = (char)(stamp % 100 + 1);
    in[last] = 0;
    if (is_exchange || rank == 1) {
        assert_ok(mps_irecv_at(site, &received, PREVIOUS, 0, WORLD, &requests[posted++]));
        const char *const buffer = spy.posted_buffer;
        taken.is_kept = strcmp(spy.last, "MPI_Start") == 0;
        taken.is_packed = taken.is_kept || (uintptr_t)buffer - (uintptr_t)in >= sizeof in;
    }
    if (is_exchange || rank == 0) {
        assert_ok(mps_isend_at(site, &sent, NEXT, 0, WORLD, &requests[posted++]));
        taken.is_sent_packed = (uintptr_t)spy.posted_buffer - (uintptr_t)out >= sizeof out;
    }
    assert_ok(mps_waitall(posted, requests, MPI_STATUSES_IGNORE));
    assert_int_equal(in[last], is_exchange || rank == 1 ? stamp : 0);
    return taken;
}

static route after_steps(int steps, list l, int line, bool is_exchange)
{
    for (int step = 1; step < steps; step++)
        take_step(l, line, is_exchange);
    return take_step(l, line, is_exchange);
}

static void assert_at_receiver(bool holds)
{
    assert_true(holds || rank == 0 || !UNDER_OPEN_MPI);
}

static list single_values(int variant)
{
    return (list){700, 8, true, variant};
}

TEST(lists_that_take_turns_at_a_line_keep_their_plans)
{
    for (int step = 0; step < 4; step++)
        for (int variant = 0; variant < 3; variant++)
            assert_at_receiver(take_step(single_values(variant), __LINE__, false).is_kept ==
                               (step > 0));
}

static void assert_stops_keeping_plans(list l, int line)
{
    for (; l.variant < 2 * TRUSTED; l.variant++)
        assert_at_receiver(after_steps(4, l, line, false).is_kept == (l.variant < TRUSTED));
    assert_at_receiver(after_steps(2, l, line + 1, false).is_kept);
    l.variant++;
    assert_at_receiver(after_steps(9, l, line, false).is_kept);
    l.variant++;
    assert_at_receiver(after_steps(2, l, line, false).is_kept);
}

TEST(a_line_stops_keeping_plans_for_brief_lists_until_one_lasts)
{
    assert_stops_keeping_plans(single_values(0), 700);
    assert_stops_keeping_plans((list){20, 8, true, 0}, 710);
}

/* The receiver's route, since a sender may pack for other reasons. */
TEST(a_new_list_of_long_runs_takes_a_datatype_at_once_only_if_it_is_large)
{
    const list modest = {36, 4000, false, 0}, large = {38, 4000, false, 0};
    assert_at_receiver(take_step(modest, __LINE__, false).is_packed);
    assert_at_receiver(!take_step(modest, __LINE__, false).is_packed);
    assert_at_receiver(!take_step(large, __LINE__, false).is_packed);
}

TEST(lists_that_last_keep_their_plans_at_once_however_many_there_are)
{
    for (int variant = 0; variant < 2 * TRUSTED; variant++) {
        const int line = __LINE__;
        assert_at_receiver(after_steps(2, single_values(variant), line, false).is_kept);
        after_steps(7, single_values(variant), line, false);
    }
}

/* Every tuning gives the receiver of such a list a datatype. */
static list short_runs(int variant)
{
    return (list){300, 400, false, variant};
}

TEST(a_line_stops_building_datatypes_for_brief_lists_until_one_lasts)
{
    const int line = __LINE__;
    int variant = 0;
    for (; variant < 2 * TRUSTED; variant++)
        assert_at_receiver(after_steps(4, short_runs(variant), line, false).is_packed ==
                           (variant >= TRUSTED));
    assert_at_receiver(after_steps(30, short_runs(variant), line, false).is_packed);
    assert_at_receiver(!after_steps(4, short_runs(variant), line, false).is_packed);
    assert_at_receiver(!after_steps(2, short_runs(++variant), line, false).is_packed);
}

/* These are few enough to be compared where their plan is found. */
static list few_runs(int variant)
{
    return (list){8, 4000, false, variant};
}

TEST(a_few_runs_that_last_also_tell_their_line_so)
{
    for (int variant = 0; variant < 2 * TRUSTED; variant++) {
        const int line = __LINE__;
        assert_at_receiver(!after_steps(2, few_runs(variant), line, false).is_packed);
        after_steps(33, few_runs(variant), line, false);
    }
}

TEST(a_list_that_has_lasted_is_still_refused_once_it_changes)
{
    for (size_t n = 7; n <= 10; n++) {
        const int line = __LINE__;
        after_steps(40, (list){n, 2000, false, 0}, line, true);
        const mps_slice sent = mps_runs(MPS_ARRAY(out), runs, n);
        mps_request request;
        runs[n - 1].lo++;
        assert_refused(
            mps_isend_at(mps_site_at(__FILE__, line, MPS_RETURN), &sent, NEXT, 0, WORLD, &request),
            MPI_ERR_ARG, "has changed");
    }
}

TEST(a_list_that_has_lasted_still_follows_its_line_into_an_exchange)
{
    const list l = {1500, 120, false, 0};
    const int line = __LINE__;
    if (!is_tuned_for("zen5") || !has_fences())
        return;
    assert_at_receiver(!after_steps(40, l, line, false).is_packed);
    assert_at_receiver(after_steps(3, l, line, true).is_packed);
}

/* Only a check asks MPI about a datatype that the slice is given. */
static bool is_checked_anew(list l, int line)
{
    const mps_site site = mps_site_at(__FILE__, line, MPS_RETURN);
    draw(l);
    const mps_slice s = mps_typed(mps_runs(MPS_ARRAY(in), runs, l.runs), MPI_CHAR);
    spy.type_sizes = 0;
    assert_ok(rank == 0 ? mps_send_at(site, &s, NEXT, 0, WORLD)
                        : mps_recv_at(site, &s, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE));
    return spy.type_sizes > 0;
}

TEST(short_runs_keep_the_plan_of_their_datatype_among_lists_that_come_once)
{
    const list lasting = {6000, 120, false, 0};
    list brief = lasting;
    const int line = __LINE__;
    if (!is_tuned_for("zen5") || !has_fences())
        return;
    for (int step = 0; step < 3; step++)
        is_checked_anew(lasting, line);
    for (int step = 0; step < 3; step++) {
        for (int others = 0; others < 5; others++) {
            brief.variant++;
            assert_true(is_checked_anew(brief, line + 1));
        }
        assert_false(is_checked_anew(lasting, line));
    }
}

static void assert_packed_on(const char *tuning, bool is_packed, int kilobytes, size_t bytes_in_run,
                             bool is_shuffled, bool is_exchange)
{
    static int variant;
    const list l = {((size_t)kilobytes << 10) / bytes_in_run, bytes_in_run, is_shuffled, ++variant};
    if (is_tuned_for(tuning) && has_fences())
        assert_at_receiver(after_steps(4, l, 500 + variant, is_exchange).is_packed == is_packed);
}

TEST(an_exchange_on_zen3_packs_longer_runs_if_they_are_shuffled)
{
    assert_packed_on("zen3", true, 100, 96, true, true);
    assert_packed_on("zen3", false, 100, 96, false, true);
    assert_packed_on("zen3", true, 200, 96, false, true);
    assert_packed_on("zen3", false, 300, 200, false, true);
    assert_packed_on("zen3", true, 400, 200, false, true);
    assert_packed_on("zen3", false, 1400, 300, true, true);
    assert_packed_on("zen3", true, 1600, 300, true, true);
    assert_packed_on("zen3", false, 3200, 300, false, true);
}

TEST(so_does_a_large_message_one_way)
{
    assert_packed_on("zen3", true, 2400, 40, true, false);
    assert_packed_on("zen3", false, 2400, 40, false, false);
    assert_packed_on("zen3", false, 2400, 64, true, false);
    assert_packed_on("zen3", true, 3200, 64, true, false);
}

TEST(short_runs_that_go_one_way_on_zen5_are_packed_at_any_size)
{
    assert_packed_on("zen5", true, 3200, 24, false, false);
    assert_packed_on("zen5", false, 3200, 48, false, false);
    assert_packed_on("zen5", true, 3200, 48, true, false);
    assert_packed_on("zen5", false, 3200, 64, true, false);
    are_ragged = true;
    assert_packed_on("zen5", true, 3200, 79, false, false);
    assert_packed_on("zen5", false, 7200, 79, false, false);
    assert_packed_on("zen5", false, 129, 80, false, false);
    are_ragged = false;
}

TEST(longer_ones_are_received_in_place_from_128_kb)
{
    assert_packed_on("zen5", true, 128, 80, true, false);
    assert_packed_on("zen5", false, 129, 80, true, false);
    assert_packed_on("zen5", true, 129, 79, true, false);
    assert_packed_on("zen5", true, 128, 56, false, false);
    assert_packed_on("zen5", false, 129, 56, false, false);
    assert_packed_on("zen5", true, 129, 55, false, false);
}

TEST(so_are_long_runs_in_an_exchange_of_over_256_kb)
{
    assert_packed_on("zen5", true, 256, 128, false, true);
    assert_packed_on("zen5", false, 257, 128, true, true);
    assert_packed_on("zen5", true, 257, 127, false, true);
    assert_packed_on("zen5", false, 3100, 80, false, true);
    assert_packed_on("zen5", true, 3100, 79, false, true);
    assert_packed_on("zen5", true, 3100, 159, true, true);
    are_ragged = true;
    assert_packed_on("zen5", false, 1600, 384, false, true);
    assert_packed_on("zen5", true, 1600, 383, false, true);
    are_ragged = false;
}

/* Runs of one length gain by an index, and shuffled ones by not being searched for overlaps. */
TEST(over_4_mb_an_ascending_list_keeps_its_plan_only_if_its_runs_have_one_length)
{
    const int line = __LINE__;
    if (!is_tuned_for("zen5"))
        return;
    assert_at_receiver(after_steps(3, (list){MOST_RUNS, 28, false, 0}, line, false).is_kept);
    are_ragged = true;
    assert_at_receiver(after_steps(3, (list){MOST_RUNS, 28, true, 0}, line + 1, false).is_kept);
    assert_at_receiver(!after_steps(3, (list){MOST_RUNS, 28, false, 0}, line + 2, false).is_kept);
    are_ragged = false;
}

static bool are_ints_kept(size_t n)
{
    const mps_slice s = mps_runs(MPS_PTR((int *)in, CELLS / sizeof(int)), runs, n);
    mps_request request;
    assert_ok(mps_irecv(s, rank, 0, WORLD, &request));
    const bool is_kept = strcmp(spy.last, "MPI_Start") == 0;
    MPI_Send(out, (int)mps_count(s), MPI_INT, rank, 0, WORLD);
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    return is_kept;
}

TEST(a_modest_one_keeps_it_on_any_processor_if_its_runs_have_one_length_or_few_rows)
{
    assert_at_receiver(after_steps(3, (list){9000, 10, false, 0}, __LINE__, false).is_kept);
    are_ragged = true;
    const list few_ints = {6000, 3, false, 0};
    draw(few_ints);
    are_ragged = false;
    for (int step = 0; step < 2; step++)
        are_ints_kept(few_ints.runs);
    assert_at_receiver(are_ints_kept(few_ints.runs));
}

/* They share a buffer instead. */
TEST(it_does_not_if_its_runs_are_longer_and_it_takes_turns)
{
    const int line = __LINE__;
    if (!is_tuned_for("zen5"))
        return;
    for (int step = 0; step < 8; step++)
        assert_at_receiver(!take_step((list){900, 100, false, step % 2}, line, false).is_kept);
    assert_at_receiver(after_steps(3, (list){900, 100, false, 0}, line, false).is_kept);
}

static void assert_only_sender_packs(bool is_so, int kilobytes, size_t bytes_in_run,
                                     bool is_exchange)
{
    static int variant;
    const list l = {((size_t)kilobytes << 10) / bytes_in_run, bytes_in_run, false, ++variant};
    const route taken = after_steps(STEPS_TO_A_VERDICT, l, 700 + variant, is_exchange);
    int halves = rank == 0 ? taken.is_sent_packed : !taken.is_packed;
    MPI_Allreduce(MPI_IN_PLACE, &halves, 1, MPI_INT, MPI_SUM, WORLD);
    assert_int_equal(halves == 2, is_so);
}

TEST(lists_of_long_runs_on_zen5_are_packed_by_their_sender_alone)
{
    if (!is_tuned_for("zen5") || !has_fences())
        return;
    assert_only_sender_packs(true, 30, 3071, false);
    assert_only_sender_packs(false, 30, 3072, false);
    assert_only_sender_packs(true, 640, 80, false);
    assert_only_sender_packs(false, 641, 80, false);
    assert_only_sender_packs(false, 640, 79, false);
    assert_only_sender_packs(true, 129, 80, false);
    assert_only_sender_packs(false, 300, 1536, false);
    assert_only_sender_packs(true, 1536, 384, true);
    assert_only_sender_packs(false, 1536, 383, true);
}

/* Among so many, some have digests that begin alike. They fill the kept plans, after which
 * has_fences could not tell. */
TEST(sixty_lists_that_take_turns_all_come_to_have_a_datatype)
{
    enum { LISTS = 60, SETS = 10, STEPS = 60 };
    for (int set = 0; set < SETS && is_tuned_for("zen5"); set++) {
        for (int turn = 0; turn < STEPS * LISTS; turn++) {
            dice d = {(uint64_t)(set * LISTS + turn % LISTS)};
            const list l = {12, 400, false, (int)roll(&d, CELLS / 2)};
            const route taken = take_step(l, 800 + set, false);
            assert_at_receiver(turn < (STEPS - 1) * LISTS || !taken.is_packed);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_that_take_turns_at_a_line_keep_their_plans),
        cmocka_unit_test(a_line_stops_keeping_plans_for_brief_lists_until_one_lasts),
        cmocka_unit_test(a_new_list_of_long_runs_takes_a_datatype_at_once_only_if_it_is_large),
        cmocka_unit_test(lists_that_last_keep_their_plans_at_once_however_many_there_are),
        cmocka_unit_test(a_line_stops_building_datatypes_for_brief_lists_until_one_lasts),
        cmocka_unit_test(a_few_runs_that_last_also_tell_their_line_so),
        cmocka_unit_test(a_list_that_has_lasted_is_still_refused_once_it_changes),
        cmocka_unit_test(a_list_that_has_lasted_still_follows_its_line_into_an_exchange),
        cmocka_unit_test(short_runs_keep_the_plan_of_their_datatype_among_lists_that_come_once),
        cmocka_unit_test(an_exchange_on_zen3_packs_longer_runs_if_they_are_shuffled),
        cmocka_unit_test(so_does_a_large_message_one_way),
        cmocka_unit_test(short_runs_that_go_one_way_on_zen5_are_packed_at_any_size),
        cmocka_unit_test(longer_ones_are_received_in_place_from_128_kb),
        cmocka_unit_test(so_are_long_runs_in_an_exchange_of_over_256_kb),
        cmocka_unit_test(
            over_4_mb_an_ascending_list_keeps_its_plan_only_if_its_runs_have_one_length),
        cmocka_unit_test(
            a_modest_one_keeps_it_on_any_processor_if_its_runs_have_one_length_or_few_rows),
        cmocka_unit_test(it_does_not_if_its_runs_are_longer_and_it_takes_turns),
        cmocka_unit_test(lists_of_long_runs_on_zen5_are_packed_by_their_sender_alone),
        cmocka_unit_test(sixty_lists_that_take_turns_all_come_to_have_a_datatype),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
