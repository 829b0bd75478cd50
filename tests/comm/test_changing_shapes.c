/* A line whose small receives keep changing shape reuses one request and one buffer. That must hide
 * no fault. A ring of 2 ranks or more. */
#include "ring.h"
#include "specimen.h"
#include "spy.h"

enum { WARM_UP = 300, MOST_ROWS = 200, WIDTH = 6 };

static int sent[MOST_ROWS * WIDTH], cells[MOST_ROWS][WIDTH];

/* The first rows of an array that is claimed to have another height at each call. Only those rows
 * are touched. */
static mps_slice top_of(void *base, const char *name, mps_element element, unsigned flags,
                        ptrdiff_t rows)
{
    static ptrdiff_t calls;
    const ptrdiff_t extents[] = {MOST_ROWS + ++calls, WIDTH};
    return mps_rows(mps_describe(base, name, element, sizeof(int), flags | MPS_CLAIMED, 2, extents,
                                 MPS_UNKNOWN_ROOM),
                    0, rows);
}

static mps_slice new_row(void)
{
    return top_of(cells, "cells", MPS_INT, 0, 1);
}

static void warm_up(way how, MPI_Comm comm)
{
    for (int i = 0; i < WARM_UP; i++)
        assert_ok(pass_on(how, MPS_PTR(&sent[0], WIDTH), new_row(), 0, comm));
}

TEST(blocks_of_any_size_arrive_whole_and_alone)
{
    dice d = {1};
    for (int step = 0; step < 6000; step++) {
        const way how = (way)(step / 200 % WAYS);
        const int top = (int)roll(&d, 5), rows = (int)roll(&d, step % 2 ? 12 : MOST_ROWS - 5);
        const int left = (int)roll(&d, 2), width = 1 + (int)roll(&d, (size_t)(WIDTH - left));
        const int tag = step % 1000 < 900 ? 0 : step;
        const mps_slice in = mps_block(top_of(cells, "cells", MPS_INT, 0, MOST_ROWS), top,
                                       top + rows, left, left + width);
        const int *next = &sent[step % 7];
        memset(cells, 0, sizeof cells);
        assert_ok(pass_on(how, MPS_PTR(next, (ptrdiff_t)rows * width), in, tag, WORLD));
        for (int i = 0; i < MOST_ROWS; i++)
            for (int j = 0; j < WIDTH; j++)
                assert_int_equal(
                    cells[i][j],
                    i >= top && i < top + rows && j >= left && j < left + width ? *next++ : 0);
    }
}

TEST(other_elements_at_the_same_line_get_a_request_of_their_own_type)
{
    static char bytes[4096], from[sizeof bytes];
    memset(from, 'x', sizeof from);
    warm_up(BY_WAITALL, WORLD);
    const bool has_fences = spy.kept_type == MPI_INT;
    for (int count = 4000; count > 4000 - WARM_UP; count--) {
        memset(bytes, 0, sizeof bytes);
        assert_ok(
            pass_on(BY_WAITALL, MPS_PTR(&from[0], count), MPS_PTR(&bytes[0], count), 0, WORLD));
        assert_int_equal(strlen(bytes), count);
    }
    assert_int_equal(spy.kept_type == MPI_CHAR, has_fences);
}

#ifdef OPEN_MPI
TEST(a_shape_that_settles_gets_a_plan_of_its_own)
{
    warm_up(BY_TEST, WORLD);
    const mps_slice in = new_row();
    spy.kept_type = MPI_DATATYPE_NULL;
    for (int i = 0; i < WARM_UP; i++)
        assert_ok(pass_on(BY_TEST, MPS_PTR(&sent[0], WIDTH), in, 0, WORLD));
    assert_true(spy.kept_type != MPI_DATATYPE_NULL);
}
#endif

TEST(a_fault_is_refused_before_anything_is_posted)
{
    const mps_slice out = MPS_PTR(&sent[0], WIDTH);
    const struct {
        mps_slice in;
        int tag, error_class;
        const char *words;
    } faults[] = {
        {mps_cols(new_row(), 1, WIDTH + 1), 0, MPI_ERR_COUNT, "columns [1, 7)"},
        {top_of(NULL, "cells", MPS_INT, 0, 1), 0, MPI_ERR_BUFFER, "null"},
        {top_of(cells, "cells", MPS_INT, MPS_READ_ONLY, 1), 0, MPI_ERR_BUFFER, "written"},
        {top_of(&sent[1], "sent", MPS_INT, 0, 1), 0, MPI_ERR_BUFFER, "overlap"},
        {new_row(), -7, MPI_ERR_TAG, "tag -7"},
    };
    for (size_t i = 0; i < LENGTH(faults); i++) {
        warm_up(BY_SENDRECV, WORLD);
        const int posts = spy.posts;
        assert_refused(pass_on(BY_SENDRECV, out, faults[i].in, faults[i].tag, WORLD),
                       faults[i].error_class, faults[i].words);
        assert_int_equal(spy.posts, posts);
    }
}

/* Both receives start at one element, and only the wider reaches the column that is sent. */
TEST(sendrecv_does_not_take_a_wider_slice_for_one_that_it_found_apart)
{
    const mps_slice out = mps_block(MPS_ARRAY(cells), 0, 4, 2, 3);
    for (int i = 0; i < WARM_UP; i++)
        assert_ok(pass_on(BY_SENDRECV, out, mps_cols(top_of(cells, "cells", MPS_INT, 0, 4), 0, 1),
                          0, WORLD));
    assert_refused(
        pass_on(BY_SENDRECV, out, mps_cols(top_of(cells, "cells", MPS_INT, 0, 4), 0, 3), 0, WORLD),
        MPI_ERR_BUFFER, "element [0][2]");
}

TEST(a_message_of_the_wrong_length_names_the_slice_that_met_it)
{
    static int many[5000];
    const int counts[] = {WIDTH, 3 * WIDTH + 1, LENGTH(many)};
    for (size_t trial = 0; trial < WAYS * LENGTH(counts); trial++) {
        const way how = (way)(trial % WAYS);
        const int count = counts[trial / WAYS];
        MPI_Comm comm;
        MPI_Comm_dup(WORLD, &comm);
        warm_up(how, comm);
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
        assert_refused(pass_on(how, MPS_PTR(&many[0], count),
                               mps_rows(top_of(cells, "other", MPS_INT, 0, 5), 2, 5), 0, comm),
                       count == WIDTH ? MPI_ERR_COUNT : MPI_ERR_TRUNCATE, "rows [2, 5) of other");
        warm_up(how, comm);
        MPI_Comm_free(&comm);
    }
}

/* MPI gives the handle of a freed communicator to the next. */
TEST(a_receive_does_not_outlive_its_communicator)
{
    for (int trial = 0; trial < 4; trial++) {
        const bool is_alone = trial % 2;
        MPI_Comm comm;
        MPI_Comm_split(WORLD, is_alone ? rank : 0, rank, &comm);
        for (int step = 0; step < (is_alone ? 1 : WARM_UP); step++) {
            if (rank == 1 && !is_alone)
                MPI_Send(sent, WIDTH, MPI_INT, 0, 0, comm);
            if (rank != 0)
                continue;
            const int posts = spy.posts;
            assert_int_equal(mps_recv(new_row(), 1, 0, comm, MPI_STATUS_IGNORE),
                             is_alone ? MPI_ERR_RANK : MPI_SUCCESS);
            assert_int_equal(spy.posts, posts + !is_alone);
        }
        MPI_Comm_free(&comm);
    }
}

/* Returns how many of the last round of receives were restarted. */
static int receive_on_many_lines(int first_line, int rounds)
{
    enum { LINES = 50 };
    int restarts = 0;
    for (int step = 0; step < rounds * LINES; step++) {
        mps_request request;
        const mps_site site = mps_site_at(__FILE__, first_line + step % LINES, MPS_RETURN);
        const mps_slice in = new_row();
        assert_ok(mps_irecv_at(site, &in, PREVIOUS, 0, WORLD, &request));
        restarts += step >= (rounds - 1) * LINES && strcmp(spy.last, "MPI_Start") == 0;
        MPI_Send(&sent[step % 100], WIDTH, MPI_INT, NEXT, 0, WORLD);
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        assert_memory_equal(cells[0], &sent[step % 100], sizeof cells[0]);
    }
    return restarts;
}

/* It runs first, while all fences are free. Where there are none, no receive is restarted. */
TEST(lines_that_have_fallen_silent_give_way_to_others)
{
    const int restarts = receive_on_many_lines(1000, 150);
    assert_true(restarts == 0 || restarts == 50);
    assert_int_equal(receive_on_many_lines(2000, 150), restarts);
}

TEST(a_receive_that_is_pending_never_gives_way)
{
    int awaited[WIDTH] = {0};
    mps_request request;
    for (int step = 0; step <= WARM_UP; step++) {
        assert_ok(
            mps_irecv(top_of(awaited, "awaited", MPS_INT, 0, 1), PREVIOUS, 1, WORLD, &request));
        MPI_Send(&sent[200 + step], WIDTH, MPI_INT, NEXT, 1, WORLD);
        for (int line = 3000; step == WARM_UP && line < 3300; line += 100)
            receive_on_many_lines(line, 150);
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        assert_memory_equal(awaited, &sent[200 + step], sizeof awaited);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_that_have_fallen_silent_give_way_to_others),
        cmocka_unit_test(blocks_of_any_size_arrive_whole_and_alone),
        cmocka_unit_test(other_elements_at_the_same_line_get_a_request_of_their_own_type),
#ifdef OPEN_MPI
        cmocka_unit_test(a_shape_that_settles_gets_a_plan_of_its_own),
#endif
        cmocka_unit_test(a_fault_is_refused_before_anything_is_posted),
        cmocka_unit_test(sendrecv_does_not_take_a_wider_slice_for_one_that_it_found_apart),
        cmocka_unit_test(a_message_of_the_wrong_length_names_the_slice_that_met_it),
        cmocka_unit_test(a_receive_does_not_outlive_its_communicator),
        cmocka_unit_test(a_receive_that_is_pending_never_gives_way),
    };
    for (size_t i = 0; i < LENGTH(sent); i++)
        sent[i] = (int)i + 1;
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
