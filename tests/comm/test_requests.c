#include "mpi_suite.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

TEST(waitall_serves_slices_plain_requests_and_null)
{
    int grid[3][2] = {{0}};
    const int column[3] = {rank, 20, 30};
    int plain = -1;
    MPI_Request raw;
    MPI_Status statuses[4];
    mps_request requests[4] = {MPS_REQUEST_NULL};
    assert_ok(mps_irecv(mps_cols(MPS_ARRAY(grid), 1, 2), 1 - rank, 1, WORLD, &requests[1]));
    MPI_Irecv(&plain, 1, MPI_INT, 1 - rank, 2, WORLD, &raw);
    requests[2] = mps_adopt(raw);
    assert_ok(mps_isend(MPS_ARRAY(column), 1 - rank, 1, WORLD, &requests[3]));
    assert_ok(mps_send(MPS_VALUE(rank), 1 - rank, 2, WORLD));
    assert_ok(mps_waitall(4, requests, statuses));
    assert_memory_equal(grid, ((int[]){0, 1 - rank, 0, 20, 0, 30}), sizeof grid);
    assert_int_equal(plain, 1 - rank);
    assert_int_equal(statuses[0].MPI_TAG, MPI_ANY_TAG);
    assert_int_equal(statuses[1].MPI_TAG, 1);
    assert_int_equal(statuses[2].MPI_TAG, 2);
    for (int i = 0; i < 4; i++)
        assert_true(requests[i] == MPS_REQUEST_NULL);
    assert_true(mps_adopt(MPI_REQUEST_NULL) == MPS_REQUEST_NULL);
}

TEST(testall_completes_none_until_all_are_done)
{
    int first = 0, second = 0, flag = 1, index;
    const int sent = 5;
    mps_request requests[2];
    assert_ok(mps_irecv(MPS_VALUE(first), rank, 1, WORLD, &requests[0]));
    assert_ok(mps_irecv(MPS_VALUE(second), rank, 2, WORLD, &requests[1]));
    assert_ok(mps_send(MPS_VALUE(sent), rank, 1, WORLD));
    for (int i = 0; i < 10; i++)
        assert_ok(mps_testall(2, requests, &flag, MPI_STATUSES_IGNORE));
    assert_true(!flag && requests[0] && requests[1]);
    assert_ok(mps_test(&requests[1], &flag, MPI_STATUS_IGNORE));
    assert_false(flag);

    assert_ok(mps_waitany(2, requests, &index, MPI_STATUS_IGNORE));
    assert_true(index == 0 && first == 5);
    assert_ok(mps_send(MPS_VALUE(sent), rank, 2, WORLD));
    while (!flag)
        assert_ok(mps_testall(2, requests, &flag, MPI_STATUSES_IGNORE));
    assert_true(second == 5 && !requests[1]);
    assert_ok(mps_waitany(2, requests, &index, MPI_STATUS_IGNORE));
    assert_int_equal(index, MPI_UNDEFINED);
}

TEST(waitany_reports_the_request_that_failed)
{
    int room[2][2], index;
    const int sent[3] = {0};
    mps_request requests[2];
    assert_ok(mps_irecv(MPS_ARRAY(room[0]), 1 - rank, 1, WORLD, &requests[0]));
    assert_ok(mps_irecv(MPS_ARRAY(room[1]), 1 - rank, 2, WORLD, &requests[1]));
    assert_ok(mps_send(MPS_ARRAY(sent), 1 - rank, 2, WORLD));
    assert_refused(mps_waitany(2, requests, &index, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE,
                   "too long for room[1]");
    assert_true(index == 1 && requests[0] && !requests[1]);
    mps_abandon(&requests[0]);
    assert_true(requests[0] == MPS_REQUEST_NULL);
    MPI_Barrier(WORLD); /* or the peer's next test could send to that receive */
}

/* Behind a receive that never arrives, they are left to MPI_Waitany. */
TEST(waitany_reports_each_of_several_long_messages)
{
    static const int many[100];
    for (int has_straggler = 0; has_straggler < 2; has_straggler++) {
        int one[4], index;
        mps_request requests[4] = {MPS_REQUEST_NULL};
        for (int tag = !has_straggler; tag < 4; tag++)
            assert_ok(mps_irecv(MPS_VALUE(one[tag]), MPI_ANY_SOURCE, tag, WORLD, &requests[tag]));
        for (int tag = 1; tag < 4; tag++)
            MPI_Send(many, LENGTH(many), MPI_INT, 1 - rank, tag, WORLD);
        MPI_Barrier(WORLD);
        for (int left = 3; left > 0; left--) {
            assert_refused(mps_waitany(4, requests, &index, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE,
                           "too long");
            assert_null(strstr(mps_last_error(), "rank -"));
            assert_true(index > 0 && requests[index] == MPS_REQUEST_NULL);
        }
        mps_abandon(&requests[0]);
        assert_ok(mps_waitany(4, requests, &index, MPI_STATUS_IGNORE));
        assert_int_equal(index, MPI_UNDEFINED);
        MPI_Barrier(WORLD);
    }
}

/* A synchronous send returns only once the message has met its receive. */
static void send_own_tag(int tag)
{
    assert_ok(MPI_Ssend(&tag, 1, MPI_INT, rank, tag, WORLD));
}

static void assert_next_is(int expected, mps_request requests[4], const int received[4])
{
    int index;
    MPI_Status status;
    assert_ok(mps_waitany(4, requests, &index, &status));
    assert_int_equal(index, expected);
    assert_int_equal(status.MPI_TAG, expected);
    assert_int_equal(received[index], expected);
    assert_true(requests[index] == MPS_REQUEST_NULL);
}

TEST(waitany_chooses_the_first_that_has_arrived_even_if_it_was_late)
{
    int received[4] = {-1, -1, -1, -1};
    mps_request requests[4];
    for (int tag = 0; tag < 4; tag++)
        assert_ok(mps_irecv(MPS_VALUE(received[tag]), rank, tag, WORLD, &requests[tag]));
    send_own_tag(3);
    send_own_tag(2);
    assert_next_is(2, requests, received);
    send_own_tag(1);
    send_own_tag(0);
    assert_next_is(0, requests, received);
    assert_next_is(1, requests, received);
    assert_next_is(3, requests, received);
}

TEST(waitany_passes_over_a_persistent_request_that_was_not_started)
{
    int received[4] = {0};
    MPI_Request idle;
    MPI_Recv_init(received, 1, MPI_INT, rank, 0, WORLD, &idle);
    mps_request requests[4] = {mps_adopt(idle)};
    assert_ok(mps_irecv(MPS_VALUE(received[1]), rank, 1, WORLD, &requests[1]));
    send_own_tag(1);
    assert_next_is(1, requests, received);
    assert_ok(mps_wait(&requests[0], MPI_STATUS_IGNORE));
    MPI_Request_free(&idle);
}

TEST(waitall_completes_the_others_when_one_fails)
{
    int room[3][2] = {{0}};
    const int sent[3] = {1, 2, 3};
    const int lengths[3] = {3, 2, 1};
    mps_request requests[3];
    MPI_Status statuses[3];
    for (int i = 0; i < 3; i++)
        assert_ok(mps_irecv(MPS_ARRAY(room[i]), 1 - rank, 10 + i, WORLD, &requests[i]));
    for (int i = 0; i < 3; i++)
        assert_ok(mps_send(mps_rows(MPS_ARRAY(sent), 0, lengths[i]), 1 - rank, 10 + i, WORLD));
    assert_int_equal(mps_waitall(3, requests, statuses), MPI_ERR_IN_STATUS);
    assert_int_equal(statuses[0].MPI_ERROR, MPI_ERR_TRUNCATE);
    assert_int_equal(statuses[1].MPI_ERROR, MPI_SUCCESS);
    assert_int_equal(statuses[2].MPI_ERROR, MPI_ERR_COUNT);
    assert_int_equal(room[1][1], 2);
}

TEST(a_cancelled_receive_leaves_its_slice_alone)
{
    int grid[2][2] = {{1, 2}, {3, 4}};
    int is_cancelled;
    mps_request request;
    MPI_Status status;
    assert_ok(mps_irecv(mps_cols(MPS_ARRAY(grid), 0, 1), MPI_ANY_SOURCE, 99, WORLD, &request));
    assert_ok(mps_cancel(&request));
    assert_ok(mps_wait(&request, &status));
    MPI_Test_cancelled(&status, &is_cancelled);
    assert_true(is_cancelled && grid[0][0] == 1 && grid[1][0] == 3);
}

TEST(it_may_be_cancelled_again_or_abandoned)
{
    int value, is_cancelled;
    mps_request request;
    MPI_Status status;
    assert_ok(mps_irecv(MPS_VALUE(value), rank, 99, WORLD, &request));
    assert_ok(mps_cancel(&request));
    assert_ok(mps_cancel(&request));
    assert_ok(mps_wait(&request, &status));
    MPI_Test_cancelled(&status, &is_cancelled);
    assert_true(is_cancelled);
    assert_ok(mps_irecv(MPS_VALUE(value), rank, 99, WORLD, &request));
    assert_ok(mps_cancel(&request));
    mps_abandon(&request);
    assert_true(request == MPS_REQUEST_NULL);
}

TEST(a_long_message_may_be_abandoned_though_errors_are_fatal_again)
{
    int value;
    mps_request request;
    MPI_Request sending;
    MPI_Issend((int[100]){0}, 100, MPI_INT, rank, 99, WORLD, &sending);
    assert_ok(mps_irecv(MPS_VALUE(value), rank, 99, WORLD, &request));
    MPI_Wait(&sending, MPI_STATUS_IGNORE); /* so it is too late to cancel the receive */
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    mps_abandon(&request);
    assert_true(request == MPS_REQUEST_NULL);
}

TEST(a_stale_or_repeated_request_is_refused)
{
    mps_request requests[2];
    assert_ok(mps_isend(MPS_NONE, MPI_PROC_NULL, 0, WORLD, &requests[0]));
    requests[1] = requests[0];
    assert_refused(mps_waitall(2, requests, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST,
                   "requests[1] of 2 is in the array twice");
    assert_ok(mps_wait(&requests[0], MPI_STATUS_IGNORE));
    assert_ok(mps_isend(MPS_NONE, MPI_PROC_NULL, 0, WORLD, &requests[0]));
    assert_refused(mps_wait(&requests[1], MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "completed already");
    assert_ok(mps_wait(&requests[0], MPI_STATUS_IGNORE));
}

typedef enum { WAITALL, TESTALL, WAITANY, ENDINGS } ending;

static int end_some(ending how, int count, mps_request *requests)
{
    int answer;
    return how == WAITALL   ? mps_waitall(count, requests, MPI_STATUSES_IGNORE)
           : how == TESTALL ? mps_testall(count, requests, &answer, MPI_STATUSES_IGNORE)
                            : mps_waitany(count, requests, &answer, MPI_STATUS_IGNORE);
}

/* A request remembers its place in the last array, which must not pass for a place in this one. */
TEST(a_bad_handle_is_refused_behind_good_ones_and_a_moved_one_is_not)
{
    for (ending how = 0; how < ENDINGS; how++) {
        mps_request a, b, stale;
        assert_ok(mps_isend(MPS_NONE, MPI_PROC_NULL, 0, WORLD, &a));
        assert_ok(mps_isend(MPS_NONE, MPI_PROC_NULL, 0, WORLD, &b));
        assert_ok(mps_isend(MPS_NONE, MPI_PROC_NULL, 0, WORLD, &stale));
        assert_ok(mps_wait((mps_request[]){stale}, MPI_STATUS_IGNORE));
        assert_refused(end_some(how, 4, (mps_request[]){a, MPS_REQUEST_NULL, b, stale}),
                       MPI_ERR_REQUEST, "requests[3] of 4 was completed already");
        assert_refused(end_some(how, 3, (mps_request[]){b, a, a}), MPI_ERR_REQUEST,
                       "requests[2] of 3 is in the array twice");
        mps_request moved[] = {MPS_REQUEST_NULL, MPS_REQUEST_NULL, a, b};
        while (moved[2] || moved[3])
            assert_ok(end_some(how, 4, moved));
    }
}

TEST(a_missing_argument_is_refused_and_leaves_the_request_pending)
{
    int answer;
    mps_request request;
    assert_ok(mps_isend(MPS_NONE, MPI_PROC_NULL, 0, WORLD, &request));
    assert_refused(mps_test(&request, NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG, "flag is a null");
    assert_refused(mps_testall(1, &request, NULL, MPI_STATUSES_IGNORE), MPI_ERR_ARG,
                   "flag is a null");
    assert_refused(mps_waitany(1, &request, NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG,
                   "index is a null");
    assert_refused(mps_test(NULL, &answer, MPI_STATUS_IGNORE), MPI_ERR_ARG, "address is a null");
    for (ending how = 0; how < ENDINGS; how++) {
        assert_refused(end_some(how, 1, NULL), MPI_ERR_ARG, "address is a null");
        assert_refused(end_some(how, -1, &request), MPI_ERR_COUNT, "negative");
        assert_ok(end_some(how, 0, NULL));
    }
    assert_true(request != MPS_REQUEST_NULL);
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    answer = 0;
    assert_ok(mps_test(&request, &answer, MPI_STATUS_IGNORE));
    assert_true(answer);
}

TEST(more_requests_may_be_pending_than_the_caches_hold)
{
    enum { PENDING = 4500, ROW = 1024 };
    static int rows[PENDING][ROW];
    static mps_request requests[PENDING];
    int sent[ROW] = {0};
    for (int i = 0; i < PENDING; i++)
        assert_ok(mps_irecv(MPS_ARRAY(rows[i]), rank, 5, WORLD, &requests[i]));
    for (sent[ROW - 1] = 0; sent[ROW - 1] < PENDING; sent[ROW - 1]++)
        assert_ok(mps_send(MPS_ARRAY(sent), rank, 5, WORLD));
    assert_ok(mps_waitall(PENDING, requests, MPI_STATUSES_IGNORE));
    for (int i = 0; i < PENDING; i++)
        assert_int_equal(rows[i][ROW - 1], i);
}

TEST(a_long_message_is_explained_after_errors_were_made_fatal_again)
{
    static int many[3000], large[2000];
    int one, index, flag = 0;
    mps_request request;
    for (int way = 0; way < 5; way++) {
        MPI_Request sending;
        MPI_Isend(many, LENGTH(many), MPI_INT, rank, 0, WORLD, &sending);
        if (way > 0 && way < 4)
            assert_ok(mps_irecv(MPS_VALUE(one), rank, 0, WORLD, &request));
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
        int result = way == 0   ? mps_recv(MPS_VALUE(one), rank, 0, WORLD, MPI_STATUS_IGNORE)
                     : way == 1 ? mps_wait(&request, MPI_STATUS_IGNORE)
                     : way == 2 ? mps_waitany(1, &request, &index, MPI_STATUS_IGNORE)
                     : way == 4 ? mps_recv(MPS_ARRAY(large), rank, 0, WORLD, MPI_STATUS_IGNORE)
                                : MPI_SUCCESS;
        while (way == 3 && !flag)
            result = mps_test(&request, &flag, MPI_STATUS_IGNORE);
        assert_refused(result, MPI_ERR_TRUNCATE, "too long");
        MPI_Wait(&sending, MPI_STATUS_IGNORE);
    }
}

TEST(and_so_is_one_on_each_communicator_of_an_array)
{
    MPI_Comm comms[2] = {WORLD};
    MPI_Comm_dup(WORLD, &comms[1]);
    for (ending how = 0; how < ENDINGS; how++) {
        int one[2];
        mps_request requests[2];
        for (int i = 0; i < 2; i++) {
            assert_ok(mps_irecv(MPS_VALUE(one[i]), rank, 0, comms[i], &requests[i]));
            MPI_Comm_set_errhandler(comms[i], MPI_ERRORS_ARE_FATAL);
        }
        if (how != WAITANY)
            MPI_Send((int[]){1}, 1, MPI_INT, rank, 0, comms[0]);
        MPI_Send((int[100]){0}, 100, MPI_INT, rank, 0, comms[1]);
        int result = MPI_SUCCESS;
        while (requests[1])
            result = end_some(how, 2, requests);
        assert_refused(result, MPI_ERR_TRUNCATE, "too long for one[i]");
        mps_abandon(&requests[0]);
    }
    MPI_Comm_free(&comms[1]);
}

TEST(a_request_may_outlive_its_communicator)
{
    int sent = 7, received = 0;
    mps_request requests[2];
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    assert_ok(mps_irecv(MPS_VALUE(received), 1 - rank, 0, comm, &requests[0]));
    assert_ok(mps_isend(MPS_VALUE(sent), 1 - rank, 0, comm, &requests[1]));
    MPI_Comm_free(&comm);
    assert_ok(mps_waitall(2, requests, MPI_STATUSES_IGNORE));
    assert_int_equal(received, 7);
}

static int handled;

static void count_error(MPI_Comm *comm, int *error, ...)
{
    (void)comm, (void)error;
    handled++;
}

TEST(the_programs_own_error_handler_stays)
{
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    assert_ok(mps_sendrecv(MPS_NONE, rank, 0, MPS_NONE, rank, 0, comm, MPI_STATUS_IGNORE));
    MPI_Send(NULL, 0, MPI_INT, 99, 0, comm); /* MPICH 4.3 returns success after a handler */
    assert_int_equal(handled, 1);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
}

enum { THREADS = 4, STEPS = 150, SIDE = 48 };

/* Returns NULL, or what went wrong. */
static void *exchange_blocks(void *argument)
{
    const int tag = *(const int *)argument;
    int out[SIDE][SIDE], in[SIDE][SIDE];
    for (int step = 0; step < STEPS; step++) {
        const int width = 1 + (step * 7 + tag) % SIDE;
        mps_request requests[2];
        for (int i = 0; i < SIDE * SIDE; i++)
            out[i / SIDE][i % SIDE] = step + tag * i;
        if (mps_irecv(mps_cols(MPS_ARRAY(in), 0, width), 1 - rank, tag, WORLD, &requests[0]) ||
            mps_isend(mps_cols(MPS_ARRAY(out), 0, width), 1 - rank, tag, WORLD, &requests[1]) ||
            mps_waitall(2, requests, MPI_STATUSES_IGNORE))
            return "a call failed";
        for (int i = 0; i < SIDE; i++)
            if (memcmp(in[i], out[i], width * sizeof(int)) != 0)
                return "wrong data";
        char range[32];
        snprintf(range, sizeof range, "rows [0, %d)", 100 + tag);
        if (!mps_send(mps_rows(MPS_ARRAY(out), 0, 100 + tag), 0, 0, WORLD) ||
            !strstr(mps_last_error(), range))
            return "another thread's message";
    }
    return NULL;
}

TEST(threads_exchange_at_once_and_keep_their_own_errors)
{
    pthread_t threads[THREADS];
    int tags[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tags[i] = 20 + i;
        pthread_create(&threads[i], NULL, exchange_blocks, &tags[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        void *complaint;
        pthread_join(threads[i], &complaint);
        assert_string_equal(complaint ? complaint : "", "");
    }
}

static mps_request to_cancel;
static sem_t is_waiting, has_cancelled;

static int query_status(__attribute__((unused)) void *unused, MPI_Status *status)
{
    MPI_Status_set_elements(status, MPI_BYTE, 0);
    return MPI_Status_set_cancelled(status, 0);
}

static int announce_the_wait(__attribute__((unused)) void *unused)
{
    return sem_post(&is_waiting);
}

/* The messages order the threads too, but ThreadSanitizer cannot see that. */
static int await_the_cancel(__attribute__((unused)) void *unused)
{
    return sem_wait(&has_cancelled);
}

static int never_cancelled(__attribute__((unused)) void *unused,
                           __attribute__((unused)) int is_done)
{
    return MPI_SUCCESS;
}

/* MPI calls `action` from inside the wait for this request. */
static mps_request request_that_calls(MPI_Grequest_free_function *action)
{
    MPI_Request raw;
    MPI_Grequest_start(query_status, action, never_cancelled, NULL, &raw);
    MPI_Grequest_complete(raw);
    return mps_adopt(raw);
}

static void *cancel_during_the_wait(__attribute__((unused)) void *unused)
{
    const int sent = 7;
    sem_wait(&is_waiting);
    const int result = mps_cancel(&to_cancel);
    sem_post(&has_cancelled);
    MPI_Send(&sent, 1, MPI_INT, rank, 31, WORLD);
    MPI_Send(&sent, 1, MPI_INT, rank, 33, WORLD);
    return result == MPI_SUCCESS ? NULL : "the cancel was refused";
}

TEST(another_thread_may_cancel_one_of_the_requests_of_a_waitall)
{
    int received[3] = {0};
    pthread_t thread;
    void *complaint;
    mps_request requests[5] = {request_that_calls(announce_the_wait), MPS_REQUEST_NULL,
                               request_that_calls(await_the_cancel)};
    sem_init(&is_waiting, 0, 0);
    sem_init(&has_cancelled, 0, 0);
    for (int i = 0; i < 3; i++)
        assert_ok(mps_irecv(MPS_VALUE(received[i]), rank, 31 + i, WORLD, &requests[i ? 2 + i : 1]));
    to_cancel = requests[3];
    pthread_create(&thread, NULL, cancel_during_the_wait, NULL);
    assert_ok(mps_waitall(5, requests, MPI_STATUSES_IGNORE));
    pthread_join(thread, &complaint);
    assert_string_equal(complaint ? complaint : "", "");
    assert_memory_equal(received, ((int[]){7, 0, 7}), sizeof received);
    assert_true(!requests[1] && !requests[3] && !requests[4]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_exchange_at_once_and_keep_their_own_errors),
        cmocka_unit_test(another_thread_may_cancel_one_of_the_requests_of_a_waitall),
        cmocka_unit_test(waitall_serves_slices_plain_requests_and_null),
        cmocka_unit_test(testall_completes_none_until_all_are_done),
        cmocka_unit_test(waitany_reports_the_request_that_failed),
        cmocka_unit_test(waitany_reports_each_of_several_long_messages),
        cmocka_unit_test(waitany_chooses_the_first_that_has_arrived_even_if_it_was_late),
        cmocka_unit_test(waitany_passes_over_a_persistent_request_that_was_not_started),
        cmocka_unit_test(waitall_completes_the_others_when_one_fails),
        cmocka_unit_test(a_cancelled_receive_leaves_its_slice_alone),
        cmocka_unit_test(it_may_be_cancelled_again_or_abandoned),
        cmocka_unit_test(a_long_message_may_be_abandoned_though_errors_are_fatal_again),
        cmocka_unit_test(a_stale_or_repeated_request_is_refused),
        cmocka_unit_test(a_bad_handle_is_refused_behind_good_ones_and_a_moved_one_is_not),
        cmocka_unit_test(a_missing_argument_is_refused_and_leaves_the_request_pending),
        cmocka_unit_test(more_requests_may_be_pending_than_the_caches_hold),
        cmocka_unit_test(a_long_message_is_explained_after_errors_were_made_fatal_again),
        cmocka_unit_test(and_so_is_one_on_each_communicator_of_an_array),
        cmocka_unit_test(a_request_may_outlive_its_communicator),
        cmocka_unit_test(the_programs_own_error_handler_stays),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_MULTIPLE);
}
