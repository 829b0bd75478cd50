/* A large slice may travel one way at first and another once it repeats. 2 ranks. */
#include "mpi_suite.h"
#include "specimen.h"
#include "spy.h"

enum { REPEATS = 3 };

static void swap(specimen *out, specimen *in, uint64_t message, bool is_two_way)
{
    mps_request requests[2];
    fill_specimen(out, 2 * message + (uint64_t)rank);
    expect_message(in, 2 * message + (uint64_t)(1 - rank), in->count);
    if (is_two_way) {
        assert_ok(mps_irecv(in->slice, 1 - rank, 0, WORLD, &requests[0]));
        assert_ok(mps_isend(out->slice, 1 - rank, 0, WORLD, &requests[1]));
        assert_ok(mps_waitall(2, requests, MPI_STATUSES_IGNORE));
    }
    for (int sender = 0; sender < 2 && !is_two_way; sender++)
        assert_ok(sender == rank ? mps_send(out->slice, 1 - rank, 0, WORLD)
                                 : mps_recv(in->slice, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
    assert_memory_equal(in->memory, in->expected, in->bytes);
}

TEST(a_repeated_large_slice_arrives_whole_each_time)
{
    const int commits = spy.commits;
    for (uint64_t trial = 0; trial < 60; trial++) {
        dice shared = {trial};
        dice own = {trial * 2 + (uint64_t)rank};
        const element_kind kind = random_element(&shared);
        const ptrdiff_t width = (ptrdiff_t)1 << roll(&shared, 7);
        const ptrdiff_t count = (ptrdiff_t)1024 << roll(&shared, 7);
        const shape selected = {2, {count / width, width, 1, 1}};
        specimen out = make_specimen(&own, kind, selected);
        specimen in = make_specimen(&own, kind, selected);
        for (uint64_t repeat = 0; repeat < REPEATS; repeat++)
            swap(&out, &in, trial * REPEATS + repeat, trial % 2);
        verify_specimen(&out);
        verify_specimen(&in);
    }
    assert_true(spy.commits > commits);
}

TEST(runs_that_change_at_each_step_make_no_datatype)
{
    enum { RUNS = 1000, SLOT = 32, WARM_UP = 2 };
    static double cells[RUNS * SLOT];
    static mps_range runs[RUNS];
    int commits = 0;
    for (uint64_t step = 0; step < 20; step++) {
        dice d = {step};
        for (ptrdiff_t i = 0; i < RUNS; i++)
            runs[i] = (mps_range){i * SLOT, i * SLOT + 12 + (ptrdiff_t)roll(&d, 16)};
        const mps_slice s = mps_runs(MPS_ARRAY(cells), runs, RUNS);
        assert_ok(rank == 0 ? mps_send(s, 1, 0, WORLD)
                            : mps_recv(s, 0, 0, WORLD, MPI_STATUS_IGNORE));
        commits = step < WARM_UP ? spy.commits : commits;
    }
    assert_int_equal(spy.commits, commits);
}

/* A column that is packed on every processor. */
static void send_column_to_plain_mpi(int height, float first, bool is_posted)
{
    enum { MOST = 8192 };
    static float cells[MOST][2], flat[MOST + 1];
    MPI_Status status;
    int count;
    for (int i = 0; i < height; i++)
        cells[i][0] = first + (float)i;
    if (rank == 0) {
        const mps_slice column = mps_block(MPS_ARRAY(cells), 0, height, 0, 1);
        mps_request request = MPS_REQUEST_NULL;
        assert_ok(is_posted ? mps_isend(column, 1, 0, WORLD, &request)
                            : mps_send(column, 1, 0, WORLD));
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        return;
    }
    MPI_Recv(flat, MOST + 1, MPI_FLOAT, 0, 0, WORLD, &status);
    MPI_Get_count(&status, MPI_FLOAT, &count);
    assert_int_equal(count, height);
    for (int i = 0; i < height; i++)
        assert_true(flat[i] == cells[i][0]);
}

TEST(a_packed_message_is_the_same_once_it_repeats)
{
    for (int step = 0; step < 2 * REPEATS; step++)
        send_column_to_plain_mpi(2048, (float)step, false);
}

TEST(a_packed_message_of_a_new_length_makes_no_datatype)
{
    const int commits = spy.commits;
    for (int height = 1100; height < 1200; height++)
        send_column_to_plain_mpi(height, (float)height, false);
    assert_int_equal(spy.commits, commits);
}

/* With a datatype, its receiver would wait until this rank next called MPI. */
TEST(a_posted_column_stays_contiguous)
{
    const int commits = spy.commits;
    for (int step = 0; step < 2 * REPEATS; step++)
        send_column_to_plain_mpi(1500, (float)step, true);
    assert_int_equal(spy.commits, commits);
}

TEST(more_lengths_than_datatypes_are_cached_stop_making_them)
{
    enum { LEAST = 1024, LENGTHS = 5000 };
    int commits = 0;
    for (int step = 0; step < 2; step++) {
        commits = spy.commits;
        for (int i = 0; i < 2 * LENGTHS; i++)
            send_column_to_plain_mpi(LEAST + i / 2, (float)step, false);
    }
    assert_int_equal(spy.commits, commits);
}

/* Stretches of 256 bytes, in a message of this size, are packed on Zen 5 but not on Xeon. */
TEST(the_named_tuning_chooses_the_route)
{
    static char cells[257][600];
    const char *tuning = getenv("MPISLICE_TUNING");
    const mps_slice s = mps_cols(MPS_ARRAY(cells), 0, 256);
    const int commits = spy.commits;
    assert_ok(rank == 0 ? mps_send(s, 1, 0, WORLD) : mps_recv(s, 0, 0, WORLD, MPI_STATUS_IGNORE));
    if (rank == 0 && tuning && strcmp(tuning, "zen4") != 0)
        assert_int_equal(spy.commits - commits, strcmp(tuning, "xeon") == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_large_slice_arrives_whole_each_time),
        cmocka_unit_test(runs_that_change_at_each_step_make_no_datatype),
        cmocka_unit_test(a_packed_message_is_the_same_once_it_repeats),
        cmocka_unit_test(a_packed_message_of_a_new_length_makes_no_datatype),
        cmocka_unit_test(a_posted_column_stays_contiguous),
        cmocka_unit_test(the_named_tuning_chooses_the_route),
        cmocka_unit_test(more_lengths_than_datatypes_are_cached_stop_making_them),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
