/* A line that repeats a transfer reuses its plan. That must hide no fault, and follow the slice
 * wherever it lies. A ring of any size; with an argument, under MPI_THREAD_MULTIPLE. */
#include "ring.h"
#include "specimen.h"
#include "spy.h"

#include <pthread.h>
#include <stdio.h>

enum { WARM_UP = 4 };

static void warm_up(way how, mps_slice out, mps_slice in, MPI_Comm comm)
{
    for (int i = 0; i < WARM_UP; i++)
        assert_ok(pass_on(how, out, in, 0, comm));
}

TEST(twins_of_any_slice_take_turns_and_arrive_whole)
{
    for (uint64_t trial = 0; trial < 240; trial++) {
        dice shared = {trial};
        const element_kind kind = random_element(&shared);
        const shape selected = random_shape(&shared);
        specimen out[2], in[2];
        for (int twin = 0; twin < 2; twin++) {
            dice own = {trial * 8 + (uint64_t)rank};
            out[twin] = make_specimen(&own, kind, selected);
            in[twin] = make_specimen(&own, kind, selected);
        }
        for (uint64_t step = 0; step < STEPS_TO_A_PLAN; step++) {
            specimen *from = &out[step % 2], *to = &in[step % 2];
            fill_specimen(from, step * 8 + (uint64_t)rank);
            expect_message(to, step * 8 + (uint64_t)PREVIOUS, to->count);
            assert_ok(pass_on((way)(trial % WAYS), from->slice, to->slice, step == 6, WORLD));
            assert_memory_equal(to->memory, to->expected, to->bytes);
        }
        for (int twin = 0; twin < 2; twin++) {
            verify_specimen(&out[twin]);
            verify_specimen(&in[twin]);
        }
    }
}

/* A window of 2 in each dimension of a cube of this side, whose corner is a number in that base. */
static mps_slice window_at(int *cells, int dims, ptrdiff_t side, ptrdiff_t corner)
{
    const ptrdiff_t extents[] = {side, side, side, side};
    mps_slice s =
        mps_describe(cells, "cells", MPS_INT, sizeof *cells, 0, dims, extents, MPS_UNKNOWN_ROOM);
    for (int d = dims - 1; d >= 0; d--, corner /= side)
        s = mps_dim(s, d, corner % side, corner % side + 2);
    return s;
}

static ptrdiff_t random_corner(dice *d, int dims, ptrdiff_t side)
{
    ptrdiff_t corner = 0;
    for (int i = 0; i < dims; i++)
        corner = corner * side + (ptrdiff_t)roll(d, (size_t)side - 1);
    return corner;
}

TEST(a_window_may_slide_in_every_dimension_of_arrays_of_any_size)
{
    enum { CELLS = 6 * 6 * 6 * 6 };
    static int from[CELLS], to[CELLS], expected[CELLS];
    dice d = {1};
    for (int i = 0; i < CELLS; i++)
        from[i] = i;
    for (int step = 0; step < 1200; step++) {
        const int dims = 1 + (int)roll(&d, 4);
        const ptrdiff_t side = 4 + (ptrdiff_t)roll(&d, 3);
        const ptrdiff_t source = random_corner(&d, dims, side);
        const ptrdiff_t target = random_corner(&d, dims, side);
        for (int bits = 0; bits < 1 << dims; bits++) {
            ptrdiff_t offset = 0;
            for (int i = 0; i < dims; i++)
                offset = offset * side + (bits >> i & 1);
            expected[target + offset] = (int)(source + offset);
        }
        assert_ok(pass_on((way)(step % WAYS), window_at(from, dims, side, source),
                          window_at(to, dims, side, target), 0, WORLD));
        assert_memory_equal(to, expected, sizeof to);
    }
}

/* The same line and peer as in every call of it, so the plans of earlier calls are at hand. */
static int post_to_nobody(bool is_receive, mps_slice s, int tag)
{
    mps_request request;
    const int result = is_receive ? mps_irecv(s, MPI_PROC_NULL, tag, WORLD, &request)
                                  : mps_isend(s, MPI_PROC_NULL, tag, WORLD, &request);
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    return result;
}

static void assert_refused_after(mps_slice good, mps_slice bad, int tag, int error_class,
                                 const char *words)
{
    for (int is_receive = strstr(words, "written") != NULL; is_receive < 2; is_receive++) {
        for (int i = 0; i < WARM_UP; i++)
            assert_ok(post_to_nobody(is_receive, good, 0));
        const int posts = spy.posts;
        assert_refused(post_to_nobody(is_receive, bad, tag), error_class, words);
        assert_int_equal(spy.posts, posts);
    }
}

static mps_slice column_of(const void *base, mps_element element, unsigned flags, size_t room)
{
    const ptrdiff_t extents[] = {4, 4};
    return mps_cols(mps_describe(base, "grid", element, sizeof(int), flags, 2, extents, room), 0,
                    1);
}

TEST(a_fault_is_refused_however_like_a_sound_call_it_is)
{
    static int grid[4][4];
    static struct {
        int members[2];
    } pairs[2];
    static struct {
        int members[3];
    } triples[2];
    const mps_slice good = column_of(grid, MPS_INT, 0, sizeof grid);
    assert_refused_after(good, mps_rows(good, 1, 5), 0, MPI_ERR_COUNT, "1 row past");
    assert_refused_after(good, good, -5, MPI_ERR_TAG, "tag -5");
    assert_refused_after(good, column_of(NULL, MPS_INT, 0, sizeof grid), 0, MPI_ERR_BUFFER, "null");
    assert_refused_after(good, column_of(grid, MPS_INT, 0, sizeof grid - 1), 0, MPI_ERR_BUFFER,
                         "allocation");
    assert_refused_after(good, column_of(grid, MPS_INT, MPS_READ_ONLY, sizeof grid), 0,
                         MPI_ERR_BUFFER, "cannot be written");
    assert_refused_after(good, column_of(grid, MPS_STRUCT, 0, sizeof grid), 0, MPI_ERR_TYPE,
                         "mps_typed");
    assert_refused_after(mps_typed(good, MPI_INT), mps_typed(good, MPI_DOUBLE), 0, MPI_ERR_TYPE,
                         "extent");
    assert_refused_after(mps_typed(MPS_ARRAY(pairs), MPI_2INT),
                         mps_typed(MPS_ARRAY(triples), MPI_2INT), 0, MPI_ERR_TYPE, "extent");
}

/* Plans are found by a hash, which so many calls cannot all differ in. */
enum { CROWD = 120, PROBES = 6000 };

static void send_column_to_self(ptrdiff_t height, ptrdiff_t width, MPI_Comm comm)
{
    static int cells[1000 * 1000], column[1000];
    MPI_Request receiving;
    MPI_Status status;
    mps_request sending;
    int count, has_arrived;
    cells[(height - 1) * width] = (int)(height + width);
    MPI_Irecv(column, LENGTH(column), MPI_INT, 0, 0, comm, &receiving);
    assert_ok(
        mps_isend(mps_block(MPS_PTR(cells, 1000, width), 0, height, 0, 1), 0, 0, comm, &sending));
    assert_ok(mps_wait(&sending, MPI_STATUS_IGNORE));
    MPI_Request_get_status(receiving, &has_arrived, MPI_STATUS_IGNORE);
    assert_true(has_arrived);
    MPI_Wait(&receiving, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    assert_int_equal(count, height);
    assert_int_equal(column[height - 1], height + width);
}

TEST(calls_that_differ_in_one_thing_are_told_apart_in_a_crowd)
{
    MPI_Comm comms[CROWD];
    for (int field = 0; field < 3; field++) {
        dice d = {(uint64_t)field};
        for (int i = 0; i < CROWD; i++)
            MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
        for (int step = 0; step < 20 * CROWD; step++) {
            const ptrdiff_t any = 2 + (ptrdiff_t)roll(&d, 998);
            send_column_to_self(field == 0 ? any : 2, field == 1 ? any : 2,
                                comms[field == 2 ? any % CROWD : 0]);
        }
        for (int i = 0; i < CROWD; i++)
            MPI_Comm_free(&comms[i]);
    }
}

static int send_runs(mps_slice s, int dest)
{
    return mps_send(s, dest, 0, WORLD);
}

TEST(none_of_a_crowd_of_faults_passes_for_the_sound_call)
{
    static MPI_Datatype types[PROBES];
    int cells[8];
    mps_range runs[] = {{0, 1}, {2, 3}};
    const mps_slice sound = mps_typed(mps_runs(MPS_ARRAY(cells), runs, 2), MPI_INT);
    for (int i = 0; i < WARM_UP; i++)
        assert_ok(send_runs(sound, MPI_PROC_NULL));
    for (int i = 0; i < PROBES; i++) {
        MPI_Type_contiguous(2, MPI_INT, &types[i]);
        runs[1].hi += 1 + i;
        const mps_slice of_changed_list = mps_typed(mps_runs(MPS_ARRAY(cells), runs, 2), MPI_INT);
        runs[1].hi -= 1 + i;
        assert_int_equal(send_runs(of_changed_list, MPI_PROC_NULL), MPI_ERR_ARG);
        assert_int_equal(send_runs(mps_typed(sound, types[i]), MPI_PROC_NULL), MPI_ERR_TYPE);
        assert_refused(send_runs(sound, ranks + i), MPI_ERR_RANK, "there is no rank");
    }
    for (int i = 0; i < PROBES; i++)
        MPI_Type_free(&types[i]);
}

enum { MOST_RUNS = 1203, SLOT = 80 };

TEST(a_list_that_changes_after_mps_runs_is_refused_wherever_it_changes)
{
    static const size_t counts[] = {2, 8, 9, 40, MOST_RUNS};
    static const ptrdiff_t changes[] = {1, 1 << 16, (ptrdiff_t)1 << 48};
    static double cells[MOST_RUNS * SLOT];
    static mps_range runs[MOST_RUNS];
    dice d = {2};
    for (ptrdiff_t i = 0; i < MOST_RUNS; i++)
        runs[i] = (mps_range){i * SLOT, i * SLOT + 70};
    for (size_t trial = 0; trial < 300; trial++) {
        const size_t n = counts[trial % LENGTH(counts)];
        const size_t places[] = {roll(&d, n), roll(&d, n < 9 ? n : 9), n - 1 - roll(&d, 2)};
        const mps_slice s = mps_runs(MPS_ARRAY(cells), runs, n);
        mps_range *run = &runs[places[roll(&d, LENGTH(places))]];
        ptrdiff_t *bound = roll(&d, 2) ? &run->lo : &run->hi;
        const ptrdiff_t change = changes[roll(&d, LENGTH(changes))];
        for (int i = 0; i < WARM_UP; i++)
            assert_ok(post_to_nobody(trial % 2, s, 0));
        *bound += change;
        assert_refused(post_to_nobody(trial % 2, s, 0), MPI_ERR_ARG, "has changed");
        const mps_slice of_changed_list = mps_runs(MPS_ARRAY(cells), runs, n);
        *bound -= change;
        assert_refused_after(s, of_changed_list, 0, MPI_ERR_ARG, "has changed");
    }
}

/* Such moves cancel in the fingerprint's first two sums. The array is only claimed. */
TEST(so_is_one_in_which_three_runs_move_against_each_other)
{
    static mps_range runs[MOST_RUNS];
    const ptrdiff_t extent = (ptrdiff_t)1 << 50;
    char cell;
    const mps_slice whole =
        mps_describe(&cell, "cells", MPS_CHAR, 1, MPS_CLAIMED, 1, &extent, MPS_UNKNOWN_ROOM);
    for (int gap = 1; 2 * gap < MOST_RUNS; gap *= 2) {
        for (ptrdiff_t move = 1; move < extent / 4096; move *= 8) {
            for (ptrdiff_t i = 0; i < MOST_RUNS; i++)
                runs[i] = (mps_range){i * 2 * move, i * 2 * move + 1};
            const mps_slice s = mps_runs(whole, runs, MOST_RUNS);
            for (ptrdiff_t i = 0; i < 3; i++) {
                runs[i * gap].lo += i == 1 ? -2 * move : move;
                runs[i * gap].hi += i == 1 ? -2 * move : move;
            }
            assert_refused(post_to_nobody(false, s, 0), MPI_ERR_ARG, "has changed");
        }
    }
}

/* Tries each bit on the start of a run, on its end, and on both. */
static void assert_any_bit_shows(mps_slice s, mps_range *run)
{
    const mps_range sound = *run;
    for (int trial = 0; trial < 3 * 63; trial++) {
        const ptrdiff_t change = (ptrdiff_t)1 << trial / 3;
        for (int i = 0; i < WARM_UP; i++)
            assert_ok(post_to_nobody(false, s, 0));
        run->lo += trial % 3 != 0 ? change : 0;
        run->hi += trial % 3 != 1 ? change : 0;
        assert_refused(post_to_nobody(false, s, 0), MPI_ERR_ARG, "has changed");
        *run = sound;
    }
}

/* A long list is known by 32 bits of each run, if they suffice. Starts end in ones, which could
 * hide a longer length. The array is only claimed, as nothing is sent. */
TEST(so_is_a_long_list_in_any_order_whichever_bit_changes)
{
    static mps_range runs[MOST_RUNS];
    char cell;
    for (int order = 5; order <= 23; order += 3) {
        const ptrdiff_t slot = (ptrdiff_t)1 << order, extent = (MOST_RUNS + 1) * slot;
        for (ptrdiff_t i = 0; i < MOST_RUNS; i++) {
            const ptrdiff_t lo = (1 + (order % 2 ? i : i * 77 % MOST_RUNS)) * slot - 1;
            runs[i] = (mps_range){lo, lo + 1 + i % 7};
        }
        const mps_slice whole =
            mps_describe(&cell, "cells", MPS_CHAR, 1, MPS_CLAIMED, 1, &extent, MPS_UNKNOWN_ROOM);
        /* Each place in a group of eight, and the very last, which is in none. */
        for (int place = MOST_RUNS - 1; place >= 0; place -= 149)
            assert_any_bit_shows(mps_runs(whole, runs, MOST_RUNS), &runs[place]);
    }
}

TEST(a_repeated_receive_does_not_need_its_list_once_it_is_posted)
{
    for (int step = 0; step < 2 * WARM_UP; step++) {
        const int out[3] = {step, 1, 2};
        int in[6] = {0};
        mps_range runs[] = {{0, 1}, {2, 4}};
        mps_request request;
        assert_ok(mps_irecv(mps_runs(mps_rows(MPS_ARRAY(in), step % 2, step % 2 + 5), runs, 2),
                            rank, 0, WORLD, &request));
        memset(runs, -1, sizeof runs);
        assert_ok(mps_send(MPS_ARRAY(out), rank, 0, WORLD));
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        assert_memory_equal(&in[step % 2], ((int[]){step, 0, 1, 2, 0}), 5 * sizeof(int));
    }
}

TEST(a_message_of_the_wrong_length_names_the_slice_that_met_it)
{
    enum { ROWS = 3000, LONG = 1 << 17 };
    static const ptrdiff_t heights[] = {3, 2000}, misses[] = {-1, 1, LONG / 2};
    static double out[LONG], first[ROWS][2], second[ROWS][2];
    for (int trial = 0; trial < 6 * WAYS; trial++) {
        const way how = (way)(trial % WAYS);
        const ptrdiff_t height = heights[trial / WAYS % 2], miss = misses[trial / WAYS / 2];
        const mps_slice sound = mps_rows(MPS_ARRAY(out), 0, height);
        char words[80];
        snprintf(words, sizeof words, "rows [7, %td), columns [1, 2) of second", 7 + height);
        warm_up(how, sound, mps_block(MPS_ARRAY(first), 0, height, 0, 1), WORLD);
        const mps_slice in = mps_block(MPS_ARRAY(second), 7, 7 + height, 1, 2);
        assert_refused(pass_on(how, mps_rows(MPS_ARRAY(out), 0, height + miss), in, 0, WORLD),
                       miss < 0 ? MPI_ERR_COUNT : MPI_ERR_TRUNCATE, words);
        out[height - 1] = trial + 1;
        warm_up(how, sound, in, WORLD);
        assert_true(second[6 + height][1] == trial + 1 && second[6 + height][0] == 0);
    }
}

TEST(a_long_message_stays_inside_a_large_receive_that_has_moved_far)
{
    enum { COUNT = 1000 };
    static double out[2 * COUNT], first[COUNT];
    double second[COUNT + 1] = {0};
    out[COUNT] = 1;
    warm_up(BY_WAITALL, MPS_PTR(out, COUNT), MPS_PTR(first, COUNT), WORLD);
    assert_refused(pass_on(BY_WAITALL, MPS_ARRAY(out), MPS_PTR(second, COUNT), 0, WORLD),
                   MPI_ERR_TRUNCATE, "second");
    assert_true(second[COUNT] == 0);
}

TEST(a_blocking_receive_names_the_slice_that_it_was_given)
{
    int early[2], late[2];
    const mps_slice slices[] = {MPS_ARRAY(early), MPS_ARRAY(late)};
    for (int step = 0; step <= WARM_UP; step++) {
        const bool is_last = step == WARM_UP;
        MPI_Request sending;
        MPI_Isend((int[]){1, 2}, is_last ? 1 : 2, MPI_INT, rank, 0, WORLD, &sending);
        assert_int_equal(mps_recv_at(MPS_HERE, &slices[is_last], rank, 0, WORLD, MPI_STATUS_IGNORE),
                         is_last ? MPI_ERR_COUNT : MPI_SUCCESS);
        MPI_Wait(&sending, MPI_STATUS_IGNORE);
    }
    assert_non_null(strstr(mps_last_error(), "too short for late"));
}

/* Behind a receive that never arrives, they are left to MPI_Waitany. */
TEST(waitany_reports_each_repeated_receive_that_fails)
{
    int never;
    mps_request requests[3] = {MPS_REQUEST_NULL};
    for (int step = 0; step < 6 * WARM_UP; step++) {
        if (step == 3 * WARM_UP)
            assert_ok(mps_irecv(MPS_VALUE(never), rank, 2, WORLD, &requests[0]));
        const bool is_long = step % WARM_UP == WARM_UP - 1;
        int out[100] = {0}, in[2][2], index;
        assert_ok(mps_irecv(MPS_ARRAY(in[0]), rank, 0, WORLD, &requests[1]));
        assert_ok(mps_irecv(MPS_ARRAY(in[1]), rank, 1, WORLD, &requests[2]));
        for (int tag = 0; tag < 2; tag++)
            assert_ok(mps_send(MPS_PTR(out, is_long ? 100 : 2), rank, tag, WORLD));
        for (int i = 0; i < 2; i++)
            assert_int_equal(mps_waitany(3, requests, &index, MPI_STATUS_IGNORE),
                             is_long ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    }
    mps_abandon(&requests[0]);
}

TEST(a_repeated_receive_may_be_cancelled_abandoned_short_or_from_anyone)
{
    for (int step = 0; step < 40; step++) {
        const int out[2] = {step, step}, length = step % 2 + 1;
        int in[2] = {-1, -1}, was_cancelled;
        MPI_Status status;
        mps_request request;
        assert_ok(mps_irecv_upto(MPS_ARRAY(in), MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request));
        if (step % 10 == 9) {
            mps_abandon(&request);
        } else if (step % 10 == 4) {
            assert_ok(mps_cancel(&request));
            assert_ok(mps_wait(&request, &status));
            MPI_Test_cancelled(&status, &was_cancelled);
            assert_true(was_cancelled && in[0] == -1);
        } else {
            const bool is_from_self = step % 3 == 0;
            assert_ok(mps_send(MPS_PTR(out, length), is_from_self ? rank : NEXT, step, WORLD));
            assert_ok(mps_wait(&request, &status));
            assert_int_equal(status.MPI_SOURCE, is_from_self ? rank : PREVIOUS);
            assert_int_equal(status.MPI_TAG, step);
            assert_true(in[0] == step && in[1] == (length == 2 ? step : -1));
        }
        MPI_Barrier(WORLD);
    }
}

TEST(sendrecv_refuses_slices_that_have_come_to_overlap)
{
    static const mps_range runs[] = {{0, 1}, {2, 3}};
    int grid[13][4] = {{0}};
    for (int trial = 0; trial < 4; trial++) {
        const ptrdiff_t tops[] = {5, trial % 2 ? 0 : 10, trial % 2 ? 3 : 7};
        mps_slice blocks[3];
        for (int i = 0; i < 3; i++) {
            blocks[i] = mps_block(MPS_ARRAY(grid), tops[i], tops[i] + 3, 0, 2);
            blocks[i] = trial < 2 ? blocks[i] : mps_runs(blocks[i], runs, 2);
        }
        warm_up(BY_SENDRECV, blocks[0], blocks[1], WORLD);
        assert_refused(pass_on(BY_SENDRECV, blocks[0], blocks[2], 0, WORLD), MPI_ERR_BUFFER,
                       trial % 2 ? "element [5][0]" : "element [7][0]");
    }
}

/* The lists have the same first and last runs, so only what lies between tells them apart. */
TEST(sendrecv_does_not_take_other_interleaved_slices_for_those_it_found_apart)
{
    static const mps_range low[] = {{0, 1}, {4, 5}, {12, 13}}, high[] = {{0, 1}, {6, 7}, {12, 13}};
    static int cells[20];
    const mps_slice all = MPS_ARRAY(cells), rest = mps_rows(all, 2, 18);
    const mps_slice out = mps_runs(mps_rows(all, 0, 16), low, 3), in = mps_runs(rest, low, 3);
    const mps_slice other_out = mps_runs(mps_rows(all, 0, 16), high, 3);
    const mps_slice shifted_in = mps_runs(mps_rows(all, 4, 20), low, 3);
    for (int i = 0; i < WARM_UP; i++) {
        warm_up(BY_SENDRECV, out, in, WORLD);
        assert_refused(pass_on(BY_SENDRECV, other_out, in, 0, WORLD), MPI_ERR_BUFFER,
                       "element [6]");
    }
    warm_up(BY_SENDRECV, out, in, WORLD);
    assert_refused(pass_on(BY_SENDRECV, out, shifted_in, 0, WORLD), MPI_ERR_BUFFER, "element [4]");
}

TEST(a_sendrecv_whose_send_fails_leaves_the_incoming_message)
{
    int out[1][2] = {{0}}, in[2], is_there;
    MPI_Datatype uncommitted;
    MPI_Request sending;
    MPI_Type_contiguous(1, MPI_INT, &uncommitted);
    warm_up(BY_SENDRECV, MPS_ARRAY(out), MPS_ARRAY(in), WORLD);
    MPI_Isend(out, 2, MPI_INT, NEXT, 0, WORLD, &sending);
    MPI_Probe(PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    assert_int_equal(
        pass_on(BY_SENDRECV, mps_typed(MPS_ARRAY(out), uncommitted), MPS_ARRAY(in), 0, WORLD),
        MPI_ERR_TYPE);
    MPI_Iprobe(PREVIOUS, 0, WORLD, &is_there, MPI_STATUS_IGNORE);
    assert_true(is_there);
    MPI_Recv(in, 2, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    MPI_Type_free(&uncommitted);
}

#ifdef OPEN_MPI
/* A small one that repeats posts its receive first. */
TEST(a_sendrecv_whose_send_is_lost_leaves_no_receive_posted)
{
    int out[2] = {7, 8}, in[2];
    warm_up(BY_SENDRECV, MPS_ARRAY(out), MPS_ARRAY(in), WORLD);
    spy.loses_a_send = true;
    assert_int_equal(pass_on(BY_SENDRECV, MPS_ARRAY(out), MPS_ARRAY(in), 0, WORLD), MPI_ERR_OTHER);
    MPI_Barrier(WORLD);
    out[0] = 9;
    MPI_Sendrecv(out, 2, MPI_INT, NEXT, 0, in, 2, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    assert_memory_equal(in, out, sizeof in);
}
#endif

TEST(a_repeated_call_returns_a_long_message_though_errors_are_fatal_again)
{
    int out[40] = {0}, in[2];
    for (way how = BY_WAITALL; how < WAYS; how++) {
        warm_up(how, MPS_PTR(out, 2), MPS_ARRAY(in), WORLD);
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
        assert_refused(pass_on(how, MPS_ARRAY(out), MPS_ARRAY(in), 0, WORLD), MPI_ERR_TRUNCATE,
                       "too long");
    }
}

/* MPICH takes an error in MPI_Wait to the world's handler, whatever the request's communicator. */
TEST(a_long_message_in_sendrecv_does_not_reach_the_handler_of_the_world)
{
    int out[4] = {0}, in[2];
    MPI_Comm comm;
    MPI_Errhandler usual;
    MPI_Comm_dup(WORLD, &comm);
    warm_up(BY_SENDRECV, MPS_PTR(out, 2), MPS_ARRAY(in), comm);
    MPI_Comm_get_errhandler(WORLD, &usual);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    assert_refused(pass_on(BY_SENDRECV, MPS_ARRAY(out), MPS_ARRAY(in), 0, comm), MPI_ERR_TRUNCATE,
                   "too long");
    MPI_Comm_set_errhandler(WORLD, usual);
    MPI_Errhandler_free(&usual);
    MPI_Comm_free(&comm);
}

/* MPI gives the handle of a freed communicator to the next, which here has fewer ranks. */
TEST(a_plan_does_not_outlive_its_communicator)
{
    int out[2][2] = {{0}}, in[2], column[2];
    const int last = ranks - 1;
    for (int trial = 0; trial < 8; trial++) {
        const bool is_alone = trial % 2, receives = trial >= 4 && !is_alone;
        MPI_Comm comm;
        MPI_Comm_split(WORLD, is_alone ? rank : 0, rank, &comm);
        for (int step = 0; step < WARM_UP; step++) {
            mps_request requests[2] = {MPS_REQUEST_NULL};
            if (receives)
                assert_ok(mps_irecv(MPS_ARRAY(in), last, 1, comm, &requests[0]));
            const int posts = spy.posts;
            assert_int_equal(mps_isend(mps_cols(MPS_ARRAY(out), 0, 1), last, 0, comm, &requests[1]),
                             is_alone ? MPI_ERR_RANK : MPI_SUCCESS);
            assert_int_equal(spy.posts, posts + !is_alone);
            for (int i = 0; !is_alone && rank == last && i < ranks; i++) {
                MPI_Recv(column, 2, MPI_INT, i, 0, comm, MPI_STATUS_IGNORE);
                if (receives)
                    MPI_Send(out[0], 2, MPI_INT, i, 1, comm);
            }
            if (step == WARM_UP - 1) /* while its requests are pending */
                MPI_Comm_free(&comm);
            assert_ok(mps_waitall(2, requests, MPI_STATUSES_IGNORE));
        }
    }
}

TEST(a_plan_does_not_mistake_a_new_datatype_for_a_freed_one)
{
    typedef struct {
        int first, second;
    } pair;
    for (int trial = 0; trial < 8; trial++) {
        pair pairs[2];
        MPI_Datatype type;
        MPI_Type_contiguous(trial % 2 ? 3 : 2, MPI_INT, &type);
        MPI_Type_commit(&type);
        for (int step = 0; step < WARM_UP; step++)
            assert_int_equal(post_to_nobody(false, mps_typed(MPS_ARRAY(pairs), type), 0),
                             trial % 2 ? MPI_ERR_TYPE : MPI_SUCCESS);
        MPI_Type_free(&type);
    }
}

/* Returns whether every message arrived. Shapes come and go, and many of each are pending at once.
 */
static bool send_many_shapes_to_self(MPI_Comm comm, int shapes)
{
    enum { PENDING = 5 };
    bool has_arrived = true;
    for (int step = 0; step < 3 * shapes; step++) {
        const ptrdiff_t width = 2 + step / 3;
        int *out = calloc(2 * (size_t)width, sizeof *out), in[PENDING][2];
        mps_request requests[PENDING][2];
        out[width] = step;
        for (int i = 0; i < PENDING; i++) {
            mps_irecv(MPS_ARRAY(in[i]), 0, 0, comm, &requests[i][0]);
            mps_isend(mps_cols(MPS_PTR(out, 2, width), 0, 1), 0, 0, comm, &requests[i][1]);
        }
        for (int i = 0; i < PENDING; i++)
            has_arrived &=
                mps_waitall(2, requests[i], MPI_STATUSES_IGNORE) == MPI_SUCCESS && in[i][1] == step;
        free(out);
    }
    return has_arrived;
}

static void *churn(void *comm)
{
    bool has_arrived = true;
    for (int shapes = 1; shapes < 3000; shapes *= 4) {
        MPI_Comm copy;
        MPI_Comm_dup(*(MPI_Comm *)comm, &copy);
        has_arrived &= send_many_shapes_to_self(copy, shapes);
        MPI_Comm_free(&copy);
    }
    return has_arrived ? comm : NULL;
}

TEST(more_plans_than_are_kept_come_and_go_in_any_thread)
{
    enum { THREADS = 3 };
    pthread_t threads[THREADS];
    MPI_Comm comms[THREADS];
    int level;
    MPI_Query_thread(&level);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
    for (int i = 0; i < THREADS && level == MPI_THREAD_MULTIPLE; i++)
        pthread_create(&threads[i], NULL, churn, &comms[i]);
    for (int i = 0; i < THREADS; i++) {
        void *result;
        if (level == MPI_THREAD_MULTIPLE)
            pthread_join(threads[i], &result);
        else
            result = churn(&comms[i]);
        assert_non_null(result);
        MPI_Comm_free(&comms[i]);
    }
}

#ifdef OPEN_MPI
/* Receives from arrays of `sizes` different sizes in turn. */
static bool is_ever_restarted(int sizes)
{
    static int in[100];
    bool was_restarted = false;
    for (int step = 0; step < 20000 && !was_restarted; step++) {
        mps_request request;
        assert_ok(mps_irecv(mps_rows(MPS_PTR(&in[0], 100 - step % sizes), 0, 1), rank, 0, WORLD,
                            &request));
        was_restarted = strcmp(spy.last, "MPI_Start") == 0;
        MPI_Send(&step, 1, MPI_INT, rank, 0, WORLD);
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        assert_int_equal(in[0], step);
    }
    return was_restarted;
}

TEST(only_a_steady_small_receive_is_restarted_once_others_have_filled_the_cache)
{
    int level;
    MPI_Query_thread(&level);
    assert_true(send_many_shapes_to_self(MPI_COMM_SELF, 300));
    if (level != MPI_THREAD_MULTIPLE)
        assert_false(is_ever_restarted(100));
    assert_true(is_ever_restarted(1));
}

TEST(a_steady_large_receive_is_soon_restarted_though_the_cache_is_full)
{
    enum { ROWS = 3000 };
    static short cells[2][ROWS][2], *table[ROWS];
    for (int i = 0; i < ROWS; i++)
        table[i] = cells[1][i ^ 1];
    assert_true(send_many_shapes_to_self(MPI_COMM_SELF, 300));
    for (int height = ROWS - 20; height <= ROWS; height++) {
        const mps_slice out = mps_block(MPS_ARRAY(cells[0]), 0, height, 0, 1);
        const mps_slice in = mps_block(
            height % 2 ? MPS_ROW_PTRS(table, ROWS, 2) : MPS_ARRAY(cells[1]), 0, height, 0, 1);
        bool was_restarted = false;
        for (int step = 0; step < 2 * WARM_UP; step++) {
            mps_request request;
            assert_ok(mps_irecv(in, rank, 0, WORLD, &request));
            was_restarted = strcmp(spy.last, "MPI_Start") == 0;
            assert_ok(mps_send(out, rank, 0, WORLD));
            assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        }
        assert_true(was_restarted);
    }
}
#endif

int main(int argc, char **argv)
{
    /* Those that fill the cache come last, so that the others' plans find room in it. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_is_refused_however_like_a_sound_call_it_is),
        cmocka_unit_test(a_list_that_changes_after_mps_runs_is_refused_wherever_it_changes),
        cmocka_unit_test(so_is_one_in_which_three_runs_move_against_each_other),
        cmocka_unit_test(so_is_a_long_list_in_any_order_whichever_bit_changes),
        cmocka_unit_test(a_repeated_receive_does_not_need_its_list_once_it_is_posted),
        cmocka_unit_test(a_message_of_the_wrong_length_names_the_slice_that_met_it),
        cmocka_unit_test(a_long_message_stays_inside_a_large_receive_that_has_moved_far),
        cmocka_unit_test(a_blocking_receive_names_the_slice_that_it_was_given),
        cmocka_unit_test(waitany_reports_each_repeated_receive_that_fails),
        cmocka_unit_test(a_repeated_receive_may_be_cancelled_abandoned_short_or_from_anyone),
        cmocka_unit_test(sendrecv_refuses_slices_that_have_come_to_overlap),
        cmocka_unit_test(sendrecv_does_not_take_other_interleaved_slices_for_those_it_found_apart),
        cmocka_unit_test(a_sendrecv_whose_send_fails_leaves_the_incoming_message),
#ifdef OPEN_MPI
        cmocka_unit_test(a_sendrecv_whose_send_is_lost_leaves_no_receive_posted),
#endif
        cmocka_unit_test(a_repeated_call_returns_a_long_message_though_errors_are_fatal_again),
        cmocka_unit_test(a_long_message_in_sendrecv_does_not_reach_the_handler_of_the_world),
        cmocka_unit_test(a_plan_does_not_outlive_its_communicator),
        cmocka_unit_test(a_plan_does_not_mistake_a_new_datatype_for_a_freed_one),
        cmocka_unit_test(none_of_a_crowd_of_faults_passes_for_the_sound_call),
        cmocka_unit_test(calls_that_differ_in_one_thing_are_told_apart_in_a_crowd),
        cmocka_unit_test(a_window_may_slide_in_every_dimension_of_arrays_of_any_size),
        cmocka_unit_test(twins_of_any_slice_take_turns_and_arrive_whole),
        cmocka_unit_test(more_plans_than_are_kept_come_and_go_in_any_thread),
#ifdef OPEN_MPI
        cmocka_unit_test(
            only_a_steady_small_receive_is_restarted_once_others_have_filled_the_cache),
        cmocka_unit_test(a_steady_large_receive_is_soon_restarted_though_the_cache_is_full),
#endif
    };
    (void)argv;
    return run_suite(tests, LENGTH(tests), argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
