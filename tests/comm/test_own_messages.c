/* A rank's messages to itself. Open MPI cuts a short one to fit a posted receive, and reports no
 * error. Longer ones have routes of their own. */
#include "ring.h"
#include "spy.h"

#include <pthread.h>
#include <unistd.h>

enum { ROWS = 12, REPEATS = 6, UNTOUCHED = -1 };

/* With a smaller hole, a list of these would always be packed. */
typedef struct {
    int left_out, sent, also_left_out;
} record;

static MPI_Datatype sent_member;
static record grid[ROWS][2];
static int out[100];

static int send_to_posted_receive(int length, mps_slice in, int source)
{
    mps_request request;
    assert_ok(mps_irecv(in, source, 0, WORLD, &request));
    assert_ok(MPI_Send(out, length, MPI_INT, rank, 0, WORLD));
    return mps_wait(&request, MPI_STATUS_IGNORE);
}

/* The first records of three rows. Where they move, a plan that is kept must not serve them. */
static void check_receives(mps_slice (*from_row)(int first), int gap, bool moves, int source)
{
    for (int step = 0; step <= REPEATS; step++) {
        const int first = moves ? step : 0, length = step < REPEATS ? 3 : 4;
        memset(grid, UNTOUCHED, sizeof grid);
        assert_int_equal(send_to_posted_receive(length, from_row(first), source),
                         step < REPEATS ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
        for (int row = 0; row < ROWS; row++) {
            const int distance = row - first, place = distance / gap;
            const bool is_selected = distance >= 0 && distance % gap == 0 && place < 3;
            if (!is_selected || step < REPEATS)
                assert_int_equal(grid[row][0].sent, is_selected ? out[place] : UNTOUCHED);
            assert_int_equal(grid[row][0].left_out, UNTOUCHED);
            assert_int_equal(grid[row][1].sent, UNTOUCHED);
        }
    }
}

static mps_slice column_from(int first)
{
    return mps_block(mps_typed(MPS_ARRAY(grid), sent_member), first, first + 3, 0, 1);
}

static mps_slice runs_from(int first)
{
    static const mps_range alternate[] = {{0, 1}, {2, 3}, {4, 5}};
    return mps_runs(mps_cols(mps_typed(MPS_PTR(&grid[first][0], 5, 2), sent_member), 0, 1),
                    alternate, LENGTH(alternate));
}

static mps_slice table_from(int first)
{
    static record *rows[ROWS];
    for (int row = 0; row < 3; row++)
        rows[row] = grid[first + 2 * row];
    return mps_cols(mps_typed(MPS_ROW_PTRS(rows, 3, 2), sent_member), 0, 1);
}

TEST(one_struct_too_many_is_refused_by_a_slice_with_gaps)
{
    for (int i = 0; i < 4; i++) {
        const int source = i / 2 ? MPI_ANY_SOURCE : rank;
        check_receives(column_from, 1, i % 2, source);
        check_receives(runs_from, 2, i % 2, source);
        check_receives(table_from, 2, i % 2, source);
    }
}

/* A plan that moved with the slice would look for its spare element as far away. */
TEST(and_by_one_that_has_moved_far_since_its_plan_was_kept)
{
    record on_the_stack[2], *const places[] = {grid[0], on_the_stack};
    for (int moves = 1; moves <= 2; moves++) {
        for (int step = -REPEATS; step <= moves; step++) {
            const mps_slice in = mps_typed(MPS_PTR(places[step == 1], 2), sent_member);
            assert_int_equal(send_to_posted_receive(step < moves ? 2 : 3, in, rank),
                             step < moves ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
        }
    }
}

/* AddressSanitizer tells if a plan goes on reading its list from a datatype that is gone. */
TEST(runs_may_move_to_more_addresses_than_datatypes_are_cached)
{
    enum { ADDRESSES = 4200 };
    static record records[ADDRESSES + 4];
    static const mps_range runs[] = {{0, 2}, {3, 4}};
    for (int first = 0; first < ADDRESSES; first++) {
        const mps_slice four = mps_typed(MPS_PTR(records + first, 4), sent_member);
        assert_ok(send_to_posted_receive(3, mps_runs(four, runs, LENGTH(runs)), rank));
        assert_int_equal(records[first + 3].sent, out[2]);
    }
}

TEST(the_struct_too_many_does_not_spoil_the_cached_list_of_runs)
{
    assert_ok(send_to_posted_receive(3, runs_from(0), rank));
    assert_int_equal(send_to_posted_receive(4, runs_from(0), rank), MPI_ERR_TRUNCATE);
    const int commits = spy.commits;
    assert_ok(send_to_posted_receive(3, runs_from(0), rank));
    assert_int_equal(spy.commits, commits);
}

static void *send_later(void *unused)
{
    usleep(50 * 1000);
    MPI_Send(out, 4, MPI_INT, rank, 0, WORLD);
    return unused;
}

TEST(so_is_one_that_another_thread_sends_to_a_blocking_receive)
{
    pthread_t thread;
    pthread_create(&thread, NULL, send_later, NULL);
    assert_refused(mps_recv(column_from(0), rank, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE,
                   "too long");
    pthread_join(thread, NULL);
}

#ifdef OPEN_MPI
TEST(a_length_that_may_have_been_cut_is_given_as_the_least)
{
    int in[2];
    assert_refused(send_to_posted_receive(100, MPS_ARRAY(in), rank), MPI_ERR_TRUNCATE,
                   "it has at least 16 elements and the slice has 2 elements, so at least 14");
    assert_refused(send_to_posted_receive(15, MPS_ARRAY(in), rank), MPI_ERR_TRUNCATE,
                   "it has 15 elements and the slice has 2 elements, so 13 elements too many");
}

TEST(so_it_is_without_asking_about_a_datatype_that_has_been_freed)
{
    MPI_Datatype type;
    mps_request request;
    MPI_Type_dup(sent_member, &type);
    assert_ok(mps_irecv(mps_typed(MPS_VALUE(grid[0][0]), type), rank, 0, WORLD, &request));
    MPI_Type_free(&type);
    assert_ok(MPI_Send(out, 5, MPI_INT, rank, 0, WORLD));
    spy.type_sizes = 0;
    assert_refused(mps_wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "at least 2 elements");
    assert_int_equal(spy.type_sizes, 0);
}

TEST(but_not_that_of_a_large_message_or_of_one_from_another_rank)
{
    static int large[2001], in[2000];
    mps_request request;
    assert_ok(mps_irecv(MPS_ARRAY(in), rank, 0, WORLD, &request));
    assert_ok(mps_send(MPS_ARRAY(large), rank, 0, WORLD));
    assert_refused(mps_wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "it has 2001 elements");
    assert_refused(pass_on(BY_SEND, mps_rows(MPS_ARRAY(out), 0, 16), MPS_VALUE(in[0]), 1, WORLD),
                   MPI_ERR_TRUNCATE, "it has 16 elements");
}

enum { BLOCK_ROWS = 1100, BLOCK_COLUMNS = 70 };
static double block_out[BLOCK_ROWS][BLOCK_COLUMNS], block_in[BLOCK_ROWS][BLOCK_COLUMNS];

/* One that is sent packed has no gap. */
static void assert_own_routes(int rows, int width, bool is_sent_packed, bool is_received_packed)
{
    for (int step = 0; step <= STEPS_TO_A_VERDICT; step++) {
        mps_request requests[2];
        block_out[rows - 1][width - 1] = step + 1;
        spy.posted_buffer = NULL; /* a restarted receive leaves it so */
        assert_ok(mps_irecv(mps_block(MPS_ARRAY(block_in), 0, rows, 0, width), rank, 0, WORLD,
                            &requests[0]));
        assert_int_equal(spy.posted_buffer != block_in, is_received_packed);
        assert_ok(mps_isend(mps_block(MPS_ARRAY(block_out), 0, rows, 0, width), rank, 0, WORLD,
                            &requests[1]));
        assert_true(is_sent_packed ? spy.posted_type == MPI_DOUBLE
                                   : spy.posted_buffer == block_out);
        assert_ok(mps_waitall(2, requests, MPI_STATUSES_IGNORE));
        assert_true(block_in[rows - 1][width - 1] == step + 1);
    }
}

TEST(wide_blocks_stay_in_place_sooner_at_the_receiver)
{
    assert_own_routes(24, 16, true, true);
    assert_own_routes(400, 12, true, true);
    assert_own_routes(100, 16, true, false);
    assert_own_routes(BLOCK_ROWS, 24, true, false);
    assert_own_routes(40, 64, true, false);
    assert_own_routes(400, 64, false, false);
}

TEST(an_exchange_probes_for_the_length)
{
    for (int step = 0; step <= REPEATS; step++) {
        const int rows = step < REPEATS ? 10 : 20;
        const int starts = spy.starts;
        block_in[10][0] = UNTOUCHED;
        assert_int_equal(mps_sendrecv(mps_rows(MPS_ARRAY(block_out), 0, rows), rank, 0,
                                      mps_rows(MPS_ARRAY(block_in), 0, 10), rank, 0, WORLD,
                                      MPI_STATUS_IGNORE),
                         step < REPEATS ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
        assert_int_equal(spy.starts, starts);
        assert_true(block_in[10][0] == UNTOUCHED);
    }
}
#endif

static int make_datatype(__attribute__((unused)) void **state)
{
    for (size_t i = 0; i < LENGTH(out); i++)
        out[i] = (int)i + 1;
    MPI_Datatype second;
    MPI_Type_create_indexed_block(1, 1, (int[]){1}, MPI_INT, &second);
    MPI_Type_create_resized(second, 0, sizeof(record), &sent_member);
    MPI_Type_free(&second);
    return MPI_Type_commit(&sent_member);
}

static int free_datatype(__attribute__((unused)) void **state)
{
    return MPI_Type_free(&sent_member);
}

#define WITH_DATATYPE(test) cmocka_unit_test_setup_teardown(test, make_datatype, free_datatype)

int main(int argc, char **argv)
{
    (void)argv;
    const bool has_threads = argc > 1;
    const struct CMUnitTest tests[] = {
        WITH_DATATYPE(one_struct_too_many_is_refused_by_a_slice_with_gaps),
        WITH_DATATYPE(and_by_one_that_has_moved_far_since_its_plan_was_kept),
        WITH_DATATYPE(runs_may_move_to_more_addresses_than_datatypes_are_cached),
        WITH_DATATYPE(the_struct_too_many_does_not_spoil_the_cached_list_of_runs),
#ifdef OPEN_MPI
        cmocka_unit_test(a_length_that_may_have_been_cut_is_given_as_the_least),
        WITH_DATATYPE(so_it_is_without_asking_about_a_datatype_that_has_been_freed),
        cmocka_unit_test(but_not_that_of_a_large_message_or_of_one_from_another_rank),
        cmocka_unit_test(wide_blocks_stay_in_place_sooner_at_the_receiver),
        cmocka_unit_test(an_exchange_probes_for_the_length),
#endif
        WITH_DATATYPE(so_is_one_that_another_thread_sends_to_a_blocking_receive),
    };
    /* The last one needs threads. */
    return run_suite(tests, LENGTH(tests) - !has_threads,
                     has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
