/* A small window whose shape is new is planned for one call only, by shortcuts. Those must deliver
 * what the long way would, and hide no fault. 2 ranks. */
#include "ring.h"
#include "specimen.h"
#include "spy.h"

enum { PLANES = 8, ROWS = 5, COLUMNS = 6 };

static int from[PLANES][ROWS][COLUMNS], to[PLANES][ROWS][COLUMNS];

/* Some planes of an array that is claimed to have more of them at each call. */
static mps_slice new_box(void *base, unsigned flags, ptrdiff_t planes)
{
    static ptrdiff_t calls;
    const ptrdiff_t extents[] = {PLANES + ++calls, ROWS, COLUMNS};
    const mps_slice whole = mps_describe(base, "box", MPS_INT, sizeof(int), flags | MPS_CLAIMED, 3,
                                         extents, MPS_UNKNOWN_ROOM);
    return mps_dim(mps_block(whole, 0, planes, 1, 3), 2, 1, 4);
}

/* So many that the line's receives of boxes share a fence, where there are any. */
static void warm_up(way how)
{
    for (int i = 0; i < 300; i++)
        assert_ok(pass_on(how, new_box(from, 0, 2), new_box(to, 0, 2), 0, WORLD));
}

typedef struct {
    specimen out, in;
} exchange;

static exchange draw_exchange(uint64_t trial)
{
    dice shared = {trial}, own = {2 * trial + (uint64_t)rank};
    const element_kind kind = random_element(&shared);
    const size_t count = 1 + roll(&shared, (trial % 2 ? 4200 : 1400) / kind.size);
    exchange e = {make_specimen(&own, kind, shape_with_count(&own, count)),
                  make_specimen(&own, kind, shape_with_count(&own, count))};
    fill_specimen(&e.out, 2 * trial + (uint64_t)rank);
    expect_message(&e.in, 2 * trial + (uint64_t)PREVIOUS, count);
    return e;
}

static void verify_exchange(exchange *e)
{
    verify_specimen(&e->out);
    verify_specimen(&e->in);
}

TEST(they_arrive_whole_and_alone_in_each_way)
{
    for (uint64_t trial = 0; trial < 1200; trial++) {
        const way how = (way)(trial / 200);
        if (trial % 200 == 100)
            warm_up(how);
        exchange e = draw_exchange(trial);
        assert_ok(pass_on(how, e.out.slice, e.in.slice, 0, WORLD));
        verify_exchange(&e);
    }
}

TEST(those_that_are_pending_together_keep_their_own_data)
{
    enum { PENDING = 100 };
    exchange all[PENDING];
    mps_request requests[2 * PENDING];
    for (uint64_t round = 0; round < 4; round++) {
        for (int i = 0; i < PENDING; i++) {
            all[i] = draw_exchange(5000 + round * PENDING + (uint64_t)i);
            assert_ok(mps_isend(all[i].out.slice, NEXT, i, WORLD, &requests[i]));
        }
        for (int i = 0; i < PENDING; i++)
            assert_ok(mps_irecv(all[i].in.slice, PREVIOUS, i, WORLD, &requests[PENDING + i]));
        assert_ok(mps_waitall(2 * PENDING, requests, MPI_STATUSES_IGNORE));
        for (int i = 0; i < PENDING; i++)
            verify_exchange(&all[i]);
    }
}

/* A rank's longer messages to itself are read only once they are received. */
TEST(a_column_that_about_fills_its_request_spoils_no_other)
{
    enum { SHORTEST = 1200, PENDING = 120 };
    static unsigned char cells[SHORTEST + PENDING][2], flat[SHORTEST + PENDING];
    mps_request requests[PENDING];
    for (size_t i = 0; i < LENGTH(cells); i++)
        cells[i][1] = (unsigned char)(1 + i % 251);
    for (int i = 0; i < PENDING; i++)
        assert_ok(mps_isend(mps_block(MPS_ARRAY(cells), PENDING - i, SHORTEST + PENDING, 1, 2),
                            rank, 0, WORLD, &requests[i]));
    for (int i = 0; i < PENDING; i++) {
        MPI_Recv(flat, SHORTEST + i, MPI_UNSIGNED_CHAR, rank, 0, WORLD, MPI_STATUS_IGNORE);
        for (int row = 0; row < SHORTEST + i; row++)
            assert_int_equal(flat[row], cells[PENDING - i + row][1]);
    }
    assert_ok(mps_waitall(PENDING, requests, MPI_STATUSES_IGNORE));
}

TEST(a_faulty_send_is_refused_before_anything_is_posted)
{
    const mps_slice column = mps_cols(MPS_ARRAY(from[0]), 1, 2);
    const struct {
        mps_slice out;
        int dest, tag, error_class;
        const char *words;
    } faults[] = {
        {mps_dim(new_box(from, 0, 2), 2, 0, 4), NEXT, 0, MPI_ERR_COUNT, "[0, 4)"},
        {new_box(NULL, 0, 2), NEXT, 0, MPI_ERR_BUFFER, "null"},
        {mps_typed(column, MPI_DOUBLE), NEXT, 0, MPI_ERR_TYPE, "extent is 8"},
        {mps_typed(column, MPI_DATATYPE_NULL), NEXT, 0, MPI_ERR_TYPE, "MPI_DATATYPE_NULL"},
        {new_box(from, 0, 2), ranks, 0, MPI_ERR_RANK, "there is no rank 2"},
        {new_box(from, 0, 2), NEXT, -7, MPI_ERR_TAG, "tag -7 is outside"},
        {column, ranks, 0, MPI_ERR_RANK, "there is no rank 2"},
        {column, NEXT, MPI_ANY_TAG, MPI_ERR_TAG, "is outside"},
    };
    const int posts = spy.posts;
    for (size_t i = 0; i < LENGTH(faults); i++) {
        const mps_slice out = faults[i].out;
        const int dest = faults[i].dest, tag = faults[i].tag, error_class = faults[i].error_class;
        mps_request request;
        assert_refused(mps_send(out, dest, tag, WORLD), error_class, faults[i].words);
        assert_refused(mps_isend(out, dest, tag, WORLD, &request), error_class, faults[i].words);
        assert_refused(
            mps_sendrecv(out, dest, tag, new_box(to, 0, 2), PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE),
            error_class, faults[i].words);
    }
    assert_int_equal(spy.posts, posts);
}

TEST(so_is_a_faulty_box_to_receive_into)
{
    warm_up(BY_SENDRECV);
    const int posts = spy.posts;
    assert_refused(
        pass_on(BY_SENDRECV, new_box(from, 0, 2), new_box(to, MPS_READ_ONLY, 2), 0, WORLD),
        MPI_ERR_BUFFER, "written");
    assert_refused(pass_on(BY_SENDRECV, new_box(to, 0, 2), new_box(to[1], 0, 2), 0, WORLD),
                   MPI_ERR_BUFFER, "overlap");
    assert_int_equal(spy.posts, posts);
}

TEST(a_send_that_fails_is_reported_with_its_own_name_and_peer)
{
    mps_request request;
    spy.loses_an_isend = true;
    assert_refused(mps_isend(new_box(from, 0, 2), NEXT, 77, WORLD, &request), MPI_ERR_OTHER,
                   rank == 0 ? "mps_isend to rank 1, tag 77:" : "mps_isend to rank 0, tag 77:");
}

TEST(a_long_message_stops_at_a_box_and_is_reported_with_it)
{
    static int many[5000], untouched[PLANES][ROWS][COLUMNS];
    for (size_t i = 0; i < LENGTH(many); i++)
        many[i] = 1;
    for (int trial = 0; trial < 4 * WAYS; trial++) {
        const way how = (way)(trial / 4);
        if (trial % 4 == 0)
            warm_up(how);
        const mps_slice box = new_box(to, 0, 1);
        memset(to, 0, sizeof to);
        assert_refused(pass_on(how, MPS_PTR(&many[0], trial % 2 ? 7 : (int)LENGTH(many)),
                               trial & 2 ? mps_typed(box, MPI_INT) : box, 0, WORLD),
                       MPI_ERR_TRUNCATE,
                       "too long for rows [0, 1), columns [1, 3), positions [1, 4)");
        assert_memory_equal(to, untouched, sizeof to);
    }
}

/* The line's fence has a request for ints, which would not serve. */
TEST(a_datatype_is_obeyed_at_a_line_that_has_had_plain_elements)
{
    MPI_Datatype swapped;
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){2, 0}, MPI_SHORT, &swapped);
    MPI_Type_commit(&swapped);
    warm_up(BY_WAITALL);
    const short pair[] = {1, 2};
    short arrived[2];
    assert_ok(pass_on(BY_WAITALL, MPS_ARRAY(pair),
                      mps_typed(mps_rows(MPS_ARRAY(to[0][0]), 0, 1), swapped), 0, WORLD));
    memcpy(arrived, to, sizeof arrived);
    assert_true(arrived[0] == 2 && arrived[1] == 1);
    MPI_Type_free(&swapped);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_arrive_whole_and_alone_in_each_way),
        cmocka_unit_test(those_that_are_pending_together_keep_their_own_data),
        cmocka_unit_test(a_column_that_about_fills_its_request_spoils_no_other),
        cmocka_unit_test(a_faulty_send_is_refused_before_anything_is_posted),
        cmocka_unit_test(so_is_a_faulty_box_to_receive_into),
        cmocka_unit_test(a_send_that_fails_is_reported_with_its_own_name_and_peer),
        cmocka_unit_test(a_long_message_stops_at_a_box_and_is_reported_with_it),
        cmocka_unit_test(a_datatype_is_obeyed_at_a_line_that_has_had_plain_elements),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
