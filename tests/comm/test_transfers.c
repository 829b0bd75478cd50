/* Slices against a peer that uses plain MPI. Rank 0 has the slices. */
#include "mpi_suite.h"
#include "specimen.h"
#include "spy.h"

enum { TRIALS = 1500, MEGABYTE = 1 << 20 };

/* Every third comes twice running, since a list's datatype waits for its second use. */
#define EACH_TRIAL(n) for (uint64_t turn = 0, trial; (trial = turn - turn / 4) < (n); turn++)

static void send_plainly(element_kind kind, uint64_t message, size_t count)
{
    void *flat = make_message(kind, message, count);
    MPI_Send(flat, (int)count, kind.datatype, 0, 7, WORLD);
    free(flat);
}

static void receive_plainly(element_kind kind, uint64_t message, size_t count)
{
    MPI_Status status;
    int received;
    void *flat = calloc(count + 1, kind.size);
    MPI_Recv(flat, (int)count + 1, kind.datatype, 0, MPI_ANY_TAG, WORLD, &status);
    MPI_Get_count(&status, kind.datatype, &received);
    assert_int_equal(received, count);
    assert_int_equal(status.MPI_TAG, 7);
    assert_message(flat, kind, message, count);
    free(flat);
}

/* A request keeps its own copy of what the slice borrowed. */
static void spoil_lists(specimen *s)
{
    memset(s->runs, 0x7f, s->slice.run_count * sizeof *s->runs);
    s->table[0] = NULL;
}

static int receive_into(specimen *s, bool is_blocking, bool is_upto, MPI_Status *status)
{
    mps_request request;
    if (is_blocking)
        return is_upto ? mps_recv_upto(s->slice, MPI_ANY_SOURCE, 7, WORLD, status)
                       : mps_recv(s->slice, 1, MPI_ANY_TAG, WORLD, status);
    assert_ok(is_upto ? mps_irecv_upto(s->slice, 1, 7, WORLD, &request)
                      : mps_irecv(s->slice, 1, 7, WORLD, &request));
    spoil_lists(s);
    const int result = mps_wait(&request, status);
    assert_true(request == MPS_REQUEST_NULL);
    return result;
}

TEST(a_slice_is_sent_as_one_plain_message)
{
    EACH_TRIAL (TRIALS) {
        dice d = {trial};
        const element_kind kind = random_element(&d);
        const shape selected = random_shape(&d);
        if (rank == 1) {
            receive_plainly(kind, trial, count_of_shape(selected));
            continue;
        }
        specimen s = make_specimen(&d, kind, selected);
        mps_request request;
        const int posts = spy.posts;
        fill_specimen(&s, trial);
        if (trial % 2) {
            assert_ok(mps_send(s.slice, 1, 7, WORLD));
        } else {
            assert_ok(mps_isend(s.slice, 1, 7, WORLD, &request));
            spoil_lists(&s);
            assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        }
        assert_int_equal(spy.posts, posts + 1);
        verify_specimen(&s);
    }
}

TEST(a_plain_message_fills_a_slice_and_nothing_else)
{
    EACH_TRIAL (TRIALS) {
        dice d = {trial + TRIALS};
        const element_kind kind = random_element(&d);
        const shape selected = random_shape(&d);
        const bool is_upto = roll(&d, 2);
        const size_t count =
            is_upto ? roll(&d, count_of_shape(selected) + 1) : count_of_shape(selected);
        if (rank == 1) {
            send_plainly(kind, trial, count);
            continue;
        }
        specimen s = make_specimen(&d, kind, selected);
        MPI_Status status;
        int received;
        expect_message(&s, trial, count);
        assert_ok(receive_into(&s, trial % 2, is_upto, &status));
        MPI_Get_count(&status, kind.datatype, &received);
        assert_int_equal(received, count);
        assert_int_equal(status.MPI_SOURCE, 1);
        assert_int_equal(status.MPI_TAG, 7);
        verify_specimen(&s);
    }
}

TEST(sendrecv_swaps_slices_of_different_shapes)
{
    EACH_TRIAL (TRIALS / 3) {
        dice shared = {trial};
        dice own = {trial * 2 + (uint64_t)rank};
        const element_kind kind = random_element(&shared);
        const size_t count = count_of_shape(random_shape(&shared));
        const int peer = roll(&shared, 4) ? 1 - rank : rank;
        specimen out = make_specimen(&own, kind, shape_with_count(&own, count));
        specimen in = make_specimen(&own, kind, shape_with_count(&own, count));
        fill_specimen(&out, (uint64_t)rank);
        expect_message(&in, (uint64_t)peer, count);
        assert_ok(mps_sendrecv(out.slice, peer, 3, in.slice, peer, 3, WORLD, MPI_STATUS_IGNORE));
        verify_specimen(&out);
        verify_specimen(&in);
    }
}

/* After a message of the wrong length, the slice itself may hold anything. */
static void forgive_contents(specimen *s)
{
    for (size_t i = 0; i < s->count; i++)
        memcpy(expected_at(s, i), s->at[i], s->kind.sent_bytes);
}

TEST(a_message_of_the_wrong_length_fails_and_writes_nothing_outside)
{
    EACH_TRIAL (TRIALS / 3) {
        dice d = {trial};
        const element_kind kind = random_element(&d);
        const shape selected = random_shape(&d);
        const size_t room = count_of_shape(selected);
        const bool is_long = room == 0 || roll(&d, 3);
        const size_t excess = roll(&d, 3) ? 1 + roll(&d, 2000) : MEGABYTE / kind.sent_bytes;
        const size_t count = !is_long ? roll(&d, room) : room + (roll(&d, 4) ? excess : 1);
        if (rank == 1) {
            void *flat = calloc(count + 1, kind.size);
            MPI_Send(flat, (int)count, kind.datatype, 0, 7, WORLD);
            free(flat);
            continue;
        }
        specimen s = make_specimen(&d, kind, selected);
        assert_refused(receive_into(&s, trial % 2, is_long && roll(&d, 2), MPI_STATUS_IGNORE),
                       is_long ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
                       is_long ? "too long" : "too short");
        forgive_contents(&s);
        verify_specimen(&s);
    }
}

TEST(sendrecv_survives_a_message_a_megabyte_too_long)
{
    enum { ROOM = 1000, SENT = ROOM + MEGABYTE / sizeof(double) };
    static double out[SENT], in[SENT];
    out[ROOM] = out[SENT - 1] = 1;
    assert_refused(mps_sendrecv(MPS_ARRAY(out), 1 - rank, 0, mps_rows(MPS_ARRAY(in), 0, ROOM),
                                1 - rank, 0, WORLD, MPI_STATUS_IGNORE),
                   MPI_ERR_TRUNCATE, "elements [0, 1000) of in");
    assert_true(in[ROOM] == 0 && in[SENT - 1] == 0);
}

TEST(a_message_that_ends_inside_an_element_is_refused)
{
    double room[4];
    if (rank == 1)
        MPI_Send("12345678901", 12, MPI_BYTE, 0, 0, WORLD);
    else
        assert_true(mps_recv_upto(MPS_ARRAY(room), 1, 0, WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS);
}

TEST(runs_may_repeat_in_a_send)
{
    const int values[] = {10, 11, 12, 13};
    const mps_range runs[] = {{1, 4}, {0, 2}, {1, 2}};
    int received[6];
    assert_ok(mps_sendrecv(mps_runs(MPS_ARRAY(values), runs, 3), rank, 0, MPS_ARRAY(received), rank,
                           0, WORLD, MPI_STATUS_IGNORE));
    assert_memory_equal(received, ((int[]){11, 12, 13, 10, 11, 11}), sizeof received);
}

TEST(proc_null_and_empty_slices_are_legal)
{
    double kept[3] = {1, 2, 3};
    double *nothing = NULL;
    MPI_Status status;
    mps_request request;
    assert_ok(mps_sendrecv(MPS_ARRAY(kept), MPI_PROC_NULL, 0, MPS_ARRAY(kept), MPI_PROC_NULL, 0,
                           WORLD, &status));
    assert_int_equal(status.MPI_SOURCE, MPI_PROC_NULL);
    assert_ok(mps_irecv(MPS_ARRAY(kept), MPI_PROC_NULL, 0, WORLD, &request));
    assert_ok(mps_wait(&request, &status));
    assert_true(kept[0] == 1 && kept[2] == 3);
    assert_ok(mps_sendrecv(MPS_PTR(nothing, 0, 5), rank, 0, MPS_NONE, rank, 0, WORLD, &status));
    assert_ok(mps_sendrecv(mps_rows(MPS_ARRAY(kept), 3, 3), rank, 0,
                           mps_rows(MPS_PTR(nothing, 9), 4, 4), rank, 0, WORLD, &status));
}

/* A freed handle may come back as another datatype, which must not meet the old one's cache. */
TEST(a_datatype_that_is_freed_and_made_again_is_not_confused)
{
    typedef struct {
        int member[2];
    } pair;
    for (int sent = 0; sent < 4; sent++) {
        const MPI_Aint offset = sent % 2 * (MPI_Aint)sizeof(int);
        pair from[4][2] = {[3][1] = {{5, 6}}};
        pair to[4][2] = {{{{0}}}};
        MPI_Datatype member, type;
        MPI_Type_create_hindexed_block(1, 1, &offset, MPI_INT, &member);
        MPI_Type_create_resized(member, 0, sizeof(pair), &type);
        MPI_Type_commit(&type);
        assert_ok(mps_sendrecv(mps_cols(mps_typed(MPS_ARRAY(from), type), 1, 2), rank, 0,
                               mps_cols(mps_typed(MPS_ARRAY(to), type), 1, 2), rank, 0, WORLD,
                               MPI_STATUS_IGNORE));
        assert_int_equal(to[3][1].member[0], sent % 2 ? 0 : 5);
        assert_int_equal(to[3][1].member[1], sent % 2 ? 6 : 0);
        MPI_Type_free(&type);
        MPI_Type_free(&member);
    }
}

TEST(a_communicator_that_is_freed_and_made_again_is_not_confused)
{
    for (int size = 2; size >= 1; size--) {
        MPI_Comm comm;
        MPI_Comm_split(WORLD, size == 2 ? 0 : rank, 0, &comm);
        if (size == 2)
            assert_ok(mps_sendrecv(MPS_NONE, 1 - rank, 0, MPS_NONE, 1 - rank, 0, comm, NULL));
        else
            assert_refused(mps_send(MPS_NONE, 1, 0, comm), MPI_ERR_RANK, "has ranks 0 to 0");
        MPI_Comm_free(&comm);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slice_is_sent_as_one_plain_message),
        cmocka_unit_test(a_plain_message_fills_a_slice_and_nothing_else),
        cmocka_unit_test(sendrecv_swaps_slices_of_different_shapes),
        cmocka_unit_test(a_message_of_the_wrong_length_fails_and_writes_nothing_outside),
        cmocka_unit_test(sendrecv_survives_a_message_a_megabyte_too_long),
        cmocka_unit_test(a_message_that_ends_inside_an_element_is_refused),
        cmocka_unit_test(runs_may_repeat_in_a_send),
        cmocka_unit_test(proc_null_and_empty_slices_are_legal),
        cmocka_unit_test(a_datatype_that_is_freed_and_made_again_is_not_confused),
        cmocka_unit_test(a_communicator_that_is_freed_and_made_again_is_not_confused),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
