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

/* Only the sender can tell. */
static bool gets_a_gap(int height)
{
    for (int step = 0; step < 2; step++)
        send_column_to_plain_mpi(height, (float)step, false);
    return rank == 0 && spy.sent_type != MPI_FLOAT;
}

static void make_other_calls(int count)
{
    int nothing;
    for (int i = 0; i < count; i++)
        assert_ok(mps_recv(MPS_VALUE(nothing), MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE));
}

/* As when a mesh is refined again and again. */
TEST(lengths_leave_their_gaps_to_new_ones_only_once_they_are_long_out_of_use)
{
    enum { LEAST = 1024, LENGTHS = 1500, SETTLED = 3 };
    bool had_a_gap[LENGTHS];
    if (!UNDER_OPEN_MPI || is_tuned_for("xeon")) /* these lengths mostly have none there */
        return;
    for (int step = 0; step < SETTLED + 2; step++) {
        make_other_calls(40000);
        for (int i = 0; i < LENGTHS; i++) {
            const bool has_a_gap = gets_a_gap(LEAST + i);
            assert_true(step < SETTLED || has_a_gap == had_a_gap[i]);
            had_a_gap[i] = has_a_gap;
        }
    }
    assert_false(gets_a_gap(7000));
    make_other_calls(70000);
    for (int height = 7001; height < 7100; height++)
        assert_int_equal(gets_a_gap(height), rank == 0);
}

/* Each row is at a new address, and some are followed by more than was expected. */
TEST(sendrecv_fills_a_modest_row_and_stops_at_its_end)
{
    enum { WIDTH = 1500, ROWS = 40, WARM_UP = 4 };
    static double out[ROWS][WIDTH], in[ROWS][WIDTH];
    static const double zeros[WIDTH];
    int commits = 0;
    for (int row = 0; row < ROWS / 2; row++) {
        for (int i = 0; i < WIDTH; i++)
            out[row][i] = 2 * (row * WIDTH + i) + rank;
        assert_ok(mps_sendrecv(MPS_ARRAY(out[row]), 1 - rank, 0, MPS_ARRAY(in[row]), 1 - rank, 0,
                               WORLD, MPI_STATUS_IGNORE));
        for (int i = 0; i < WIDTH; i++)
            assert_true(in[row][i] == 2 * (row * WIDTH + i) + 1 - rank);
        commits = row < WARM_UP ? spy.commits : commits;
    }
    assert_int_equal(spy.commits, commits);
#ifdef OPEN_MPI
    assert_string_equal(spy.last, "MPI_Start");
#endif
    for (int sent = WIDTH + 1; sent <= ROWS * WIDTH; sent *= 3) {
        assert_refused(mps_sendrecv(MPS_PTR(&out[0][0], sent), 1 - rank, 0, MPS_ARRAY(in[ROWS - 2]),
                                    1 - rank, 0, WORLD, MPI_STATUS_IGNORE),
                       MPI_ERR_TRUNCATE, "too long");
        assert_memory_equal(in[ROWS - 1], zeros, sizeof zeros);
    }
}

/* Some tunings give such a block a datatype once it repeats, at both ends. */
TEST(a_small_wide_block_that_repeats_arrives_whole_and_stops_a_long_message)
{
    enum { ROWS = 12, WIDTH = 25, STRIDE = 40, MOST = 4 * ROWS * WIDTH, FITTING = 300 };
    static double cells[2 * ROWS][STRIDE], expected[2 * ROWS][STRIDE], flat[MOST];
    const mps_slice block = mps_block(MPS_ARRAY(cells), 0, ROWS, 0, WIDTH);
    for (int step = 0; step < FITTING + 3; step++) {
        for (int i = 0; i < MOST; i++)
            flat[i] = i + step;
        for (int i = 0; i < ROWS * WIDTH; i++)
            expected[i / WIDTH][i % WIDTH] = flat[i];
        const int count = step < FITTING ? ROWS * WIDTH : ROWS * WIDTH + 1 + 400 * (step - FITTING);
        if (rank == 0) {
            memcpy(cells, expected, sizeof cells);
            assert_ok(step < FITTING ? mps_send(block, 1, 0, WORLD)
                                     : MPI_Send(flat, count, MPI_DOUBLE, 1, 0, WORLD));
            continue;
        }
        assert_int_equal(mps_recv(block, 0, 0, WORLD, MPI_STATUS_IGNORE),
                         step < FITTING ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
        for (int row = 0; row < ROWS && step >= FITTING; row++)
            memcpy(expected[row], cells[row], WIDTH * sizeof(double));
        assert_memory_equal(cells, expected, sizeof cells);
    }
}

TEST(such_a_block_is_refused_each_time_if_its_datatype_is_not_committed)
{
    static double cells[11][40];
    MPI_Datatype uncommitted;
    MPI_Type_contiguous(1, MPI_DOUBLE, &uncommitted);
    const mps_slice block = mps_typed(mps_cols(MPS_ARRAY(cells), 0, 25), uncommitted);
    for (int step = 0; step < REPEATS; step++)
        assert_int_equal(mps_send(block, 1 - rank, 0, WORLD), MPI_ERR_TYPE);
    MPI_Type_free(&uncommitted);
}

/* A probe would take the message before MPI looked at the datatype. */
TEST(a_large_receive_that_is_refused_for_its_datatype_leaves_the_message)
{
    enum { COUNT = 40000 };
    static double cells[COUNT];
    MPI_Datatype type;
    int is_there;
    cells[COUNT - 1] = rank + 1;
    if (rank == 0) {
        MPI_Send(cells, COUNT, MPI_DOUBLE, 1, 0, WORLD);
        return;
    }
    MPI_Type_contiguous(1, MPI_DOUBLE, &type);
    const mps_slice typed = mps_typed(MPS_ARRAY(cells), type);
    MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
    assert_int_equal(mps_recv(typed, 0, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
    MPI_Iprobe(0, 0, WORLD, &is_there, MPI_STATUS_IGNORE);
    assert_true(is_there);
    MPI_Type_commit(&type);
    assert_ok(mps_recv(typed, 0, 0, WORLD, MPI_STATUS_IGNORE));
    assert_true(cells[COUNT - 1] == 1);
    MPI_Type_free(&type);
}

enum { BLOCK_ROWS = 128, BLOCK_WIDTH = 64, BLOCK_CELLS = BLOCK_ROWS * BLOCK_WIDTH };
static double landing[3 * BLOCK_CELLS];

/* Plain MPI on rank 0 sends `rows` rows, with gaps or without. Returns the receive's result. */
static int pass_block_to(size_t first, int source, int rows, bool has_gaps, int tag,
                         MPI_Status *status)
{
    static double cells[3 * BLOCK_ROWS * (BLOCK_WIDTH + 1)];
    const int stride = BLOCK_WIDTH + has_gaps;
    if (rank == 1)
        return mps_recv_upto(mps_rows(MPS_ARRAY(landing), first, first + BLOCK_CELLS), source,
                             MPI_ANY_TAG, WORLD, status);
    MPI_Datatype block;
    for (int i = 0; i < rows * BLOCK_WIDTH; i++)
        cells[i / BLOCK_WIDTH * stride + i % BLOCK_WIDTH] = tag + i;
    MPI_Type_vector(rows, BLOCK_WIDTH, stride, MPI_DOUBLE, &block);
    MPI_Type_commit(&block);
    MPI_Send(cells, 1, block, 1, tag, WORLD);
    return MPI_Type_free(&block);
}

static int pass_block(int rows, bool has_gaps, int tag, MPI_Status *status)
{
    return pass_block_to(0, 0, rows, has_gaps, tag, status);
}

static int count_probes(int rows, int steps, int buffers, int source, int contiguous_every)
{
    int probes = 0;
    for (int step = 1; step <= steps; step++) {
        assert_ok(pass_block_to((size_t)(step % buffers), source, rows,
                                step % contiguous_every != 0, 0, MPI_STATUS_IGNORE));
        probes += strcmp(spy.last, "MPI_Mprobe") == 0;
    }
    return probes;
}

TEST(a_receive_keeps_probing_unless_gaps_are_the_rule)
{
    enum { STEPS = 60, NEVER = STEPS + 1, ROWS_OF_4_KB = 4096 / BLOCK_WIDTH / sizeof(double) };
#ifdef OPEN_MPI
    const int all = rank == 1 ? STEPS : 0;
#else
    const int all = 0;
#endif
    for (int rows = ROWS_OF_4_KB; rows <= BLOCK_ROWS; rows *= 2) {
        const int commits = spy.commits;
        assert_int_equal(count_probes(rows, STEPS, STEPS, 0, NEVER), all);
        assert_int_equal(count_probes(rows, STEPS, 1, MPI_ANY_SOURCE, NEVER), all);
        assert_int_equal(count_probes(rows, STEPS, 1, 0, 6), all);
        if (rank == 1)
            assert_int_equal(spy.commits, commits);
        assert_in_range(count_probes(rows, STEPS, 2, 0, NEVER), 0, all / 4);
        /* A third buffer ends the streak. */
        assert_ok(pass_block_to(2, 0, rows, true, 0, MPI_STATUS_IGNORE));
    }
}

/* The sender then has time to deliver the rest before the receiver looks. */
TEST(a_receiver_that_stalls_still_learns_that_its_sender_has_gaps)
{
    enum { STEPS = 60, NEVER = STEPS + 1, ROWS = 16, CONVINCING = 8 };
    assert_ok(pass_block_to(3, 0, ROWS, true, 0, MPI_STATUS_IGNORE)); /* ends any streak */
    spy.stalls_once_matched = true;
    const int probes = count_probes(ROWS, STEPS, 1, 0, NEVER);
    spy.stalls_once_matched = false;
    assert_int_equal(probes, UNDER_OPEN_MPI && rank == 1 ? CONVINCING : 0);
}

TEST(a_receive_seldom_probes_for_a_sender_with_gaps_and_stays_guarded)
{
    enum { STEPS = 200 };
    int probes = 0;
    MPI_Status status = {0};
    for (int step = 0; step < STEPS; step++) {
        const int rows = step % 3 ? BLOCK_ROWS : BLOCK_ROWS - 1;
        int count;
        memset(landing, 0, sizeof landing);
        assert_ok(pass_block(rows, true, step, &status));
        if (rank == 0)
            continue;
        probes += strcmp(spy.last, "MPI_Mprobe") == 0;
        MPI_Get_count(&status, MPI_DOUBLE, &count);
        assert_int_equal(count, rows * BLOCK_WIDTH);
        assert_int_equal(status.MPI_TAG, step);
        for (int i = 0; i <= BLOCK_CELLS; i++)
            assert_true(landing[i] == (i < count ? step + i : 0));
    }
#ifdef OPEN_MPI
    assert_in_range(probes, rank == 1 ? 3 : 0, STEPS / 10);
#else
    assert_int_equal(probes, 0);
#endif
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    assert_int_equal(pass_block(3 * BLOCK_ROWS, false, 1, &status),
                     rank == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    for (size_t i = BLOCK_CELLS; i < LENGTH(landing); i++)
        assert_true(landing[i] == 0);
}

TEST(a_halo_of_modest_rows_arrives_whole)
{
    enum { ROWS = 6, WIDTH = 1500 };
    static double cells[ROWS][WIDTH];
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){1}, 0, &ring);
    for (int step = 0; step < REPEATS; step++) {
        for (int row = 1; row < ROWS - 1; row++)
            for (int i = 0; i < WIDTH; i++)
                cells[row][i] = 2 * (row * WIDTH + i + step) + rank;
        assert_ok(mps_halo_exchange(MPS_ARRAY(cells), 1, ring));
        for (int i = 0; i < WIDTH; i++) {
            assert_true(cells[0][i] == 2 * ((ROWS - 2) * WIDTH + i + step) + 1 - rank);
            assert_true(cells[ROWS - 1][i] == 2 * (WIDTH + i + step) + 1 - rank);
        }
    }
    MPI_Comm_free(&ring);
}

/* Such columns have a copy loop of their own on some processors. */
TEST(columns_a_kilobyte_apart_arrive_whole)
{
    enum { PLANES = 2, ROWS = 24, STRIDE = 1024, FIRST = 5 };
    static unsigned char out[PLANES][ROWS][STRIDE], in[PLANES][ROWS][STRIDE];
    static unsigned char expected[PLANES][ROWS][STRIDE];
    dice d = {0};
    for (size_t i = 0; i < sizeof out; i++)
        ((unsigned char *)out)[i] = (unsigned char)(1 + roll(&d, 255));
    for (int width = 1; width <= 65; width++) {
        const int planes = 1 + width % 2;
        memset(in, 0, sizeof in);
        memset(expected, 0, sizeof expected);
        for (int plane = 0; plane < planes; plane++)
            for (int row = 0; row < ROWS - 1; row++)
                memcpy(&expected[plane][row + 1][FIRST], out[plane][row], (size_t)width);
        assert_ok(mps_sendrecv(
            mps_dim(mps_block(MPS_ARRAY(out), 0, planes, 0, ROWS - 1), 2, 0, width), 1 - rank, 0,
            mps_dim(mps_block(MPS_ARRAY(in), 0, planes, 1, ROWS), 2, FIRST, FIRST + width),
            1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
        assert_memory_equal(in, expected, sizeof in);
    }
}

TEST(a_staged_row_arrives_whole_wherever_it_lies_in_its_page)
{
    enum { PAGE = 4096, LONGEST = 16001 };
    static char out[LONGEST + PAGE], in[LONGEST + PAGE + 1], expected[sizeof in];
    for (size_t i = 0; i < sizeof out; i++)
        out[i] = (char)(1 + i % 251);
    for (int length = 2049; length <= LONGEST; length += (LONGEST - 2049) / 2) {
        for (int at = 0; at < PAGE; at += 15) {
            memset(in, 0, sizeof in);
            memset(expected, 0, sizeof expected);
            memcpy(&expected[at], &out[at], (size_t)length);
            assert_ok(mps_sendrecv(MPS_PTR(&out[at], length), 1 - rank, 0, MPS_PTR(&in[at], length),
                                   1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
            assert_memory_equal(in, expected, sizeof in);
        }
    }
}

/* Open MPI's shared buffers lie below and above this part of a page. */
TEST(a_packed_column_starts_where_it_is_not_aliased)
{
    enum { PAGE = 4096, MOST_ROWS = 1 << 15, WIDTH = 3 };
    static float cells[MOST_ROWS][WIDTH], flat[MOST_ROWS];
    for (int rows = 1024; rows <= MOST_ROWS; rows *= 2) {
        MPI_Request request;
        MPI_Irecv(flat, rows, MPI_FLOAT, 1 - rank, 0, WORLD, &request);
        assert_ok(mps_send(mps_block(MPS_ARRAY(cells), 0, rows, 0, 1), 1 - rank, 0, WORLD));
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (rows == 1024 ||
            spy.sent_from != cells) /* Open MPI 5 may get the longer ones in place */
            assert_in_range((uintptr_t)spy.sent_from % PAGE, 2240, 2880);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_large_slice_arrives_whole_each_time),
        cmocka_unit_test(runs_that_change_at_each_step_make_no_datatype),
        cmocka_unit_test(a_packed_message_is_the_same_once_it_repeats),
        cmocka_unit_test(a_packed_message_of_a_new_length_makes_no_datatype),
        cmocka_unit_test(a_posted_column_stays_contiguous),
        cmocka_unit_test(sendrecv_fills_a_modest_row_and_stops_at_its_end),
        cmocka_unit_test(a_small_wide_block_that_repeats_arrives_whole_and_stops_a_long_message),
        cmocka_unit_test(such_a_block_is_refused_each_time_if_its_datatype_is_not_committed),
        cmocka_unit_test(a_large_receive_that_is_refused_for_its_datatype_leaves_the_message),
        cmocka_unit_test(a_receive_keeps_probing_unless_gaps_are_the_rule),
        cmocka_unit_test(a_receiver_that_stalls_still_learns_that_its_sender_has_gaps),
        cmocka_unit_test(a_receive_seldom_probes_for_a_sender_with_gaps_and_stays_guarded),
        cmocka_unit_test(a_halo_of_modest_rows_arrives_whole),
        cmocka_unit_test(columns_a_kilobyte_apart_arrive_whole),
        cmocka_unit_test(a_staged_row_arrives_whole_wherever_it_lies_in_its_page),
        cmocka_unit_test(a_packed_column_starts_where_it_is_not_aliased),
        cmocka_unit_test(more_lengths_than_datatypes_are_cached_stop_making_them),
        cmocka_unit_test(lengths_leave_their_gaps_to_new_ones_only_once_they_are_long_out_of_use),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
