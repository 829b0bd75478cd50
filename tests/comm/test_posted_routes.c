/* How blocks travel when several are pending, seen in what MPI is given. 2 ranks. */
#include "ring.h"
#include "spy.h"

enum { MOST_BLOCKS = 26, MARGIN = 2 };

typedef enum { PACKED, PACKED_WITH_A_GAP, IN_PLACE } route;

typedef struct {
    route sent, received;
} routes;

typedef struct {
    int blocks, rows, width;
    bool is_one_way;
} work;

static bool is_open_mpi_on(const char *tuning)
{
    return UNDER_OPEN_MPI && is_tuned_for(tuning);
}

static size_t cells_in_array(const work *w)
{
    return (size_t)w->rows * (size_t)(w->width + MARGIN);
}

/* Only a staged receive is restarted. */
static route last_route(const double *array)
{
    if (strcmp(spy.last, "MPI_Start") == 0)
        return PACKED_WITH_A_GAP;
    if (spy.posted_buffer == array)
        return IN_PLACE;
    return spy.posted_type == MPI_DOUBLE ? PACKED : PACKED_WITH_A_GAP;
}

/* Returns the routes of the last block. */
static routes take_step(const work *w, double *out, double *in)
{
    const size_t cells = cells_in_array(w);
    mps_request requests[2 * MOST_BLOCKS];
    routes taken = {IN_PLACE, IN_PLACE};
    int posted = 0;
    for (int i = 0; i < w->blocks && !(w->is_one_way && rank == 0); i++, in += cells) {
        assert_ok(mps_irecv(mps_cols(MPS_PTR(in, w->rows, w->width + MARGIN), 0, w->width), NEXT, i,
                            WORLD, &requests[posted++]));
        taken.received = last_route(in);
    }
    for (int i = 0; i < w->blocks && !(w->is_one_way && rank == 1); i++, out += cells) {
        assert_ok(mps_isend(mps_cols(MPS_PTR(out, w->rows, w->width + MARGIN), 0, w->width), NEXT,
                            i, WORLD, &requests[posted++]));
        taken.sent = last_route(out);
    }
    assert_ok(mps_waitall(posted, requests, MPI_STATUSES_IGNORE));
    return taken;
}

/* Checks each step's data, since the routes change after the first, and that they then stay. */
static routes settled_routes(work w)
{
    const size_t cells = (size_t)w.blocks * cells_in_array(&w);
    double *out = calloc(cells, sizeof *out), *in = calloc(cells, sizeof *in);
    routes taken = {IN_PLACE, IN_PLACE};
    const int steps = is_tuned_for("zen5") ? STEPS_TO_A_VERDICT + 1 : 6;
    assert_true(out && in);
    for (int step = 1; step <= steps; step++) {
        for (size_t i = 0; i < cells; i++)
            out[i] = 2 * (double)(i + (size_t)step) + rank;
        const routes before = taken;
        taken = take_step(&w, out, in);
        assert_true(step < steps - 1 || (taken.sent == IN_PLACE) == (before.sent == IN_PLACE));
        assert_true(step < steps - 1 ||
                    (taken.received == IN_PLACE) == (before.received == IN_PLACE));
        size_t wrong = 0;
        for (size_t row = 0, i = 0; row < (size_t)w.blocks * (size_t)w.rows; row++)
            for (int column = 0; column < w.width + MARGIN; column++, i++)
                wrong += in[i] != (column < w.width ? out[i] - rank + NEXT : 0);
        assert_true(wrong == 0 || (w.is_one_way && rank == 0));
    }
    free(out);
    free(in);
    return taken;
}

static void assert_routes(work w, routes taken, route sent, route received)
{
    if (!w.is_one_way || rank == 0)
        assert_int_equal(taken.sent, sent);
    if (!w.is_one_way || rank == 1)
        assert_int_equal(taken.received,
                         received == PACKED && !has_fences() ? PACKED_WITH_A_GAP : received);
}

static void assert_routes_on_zen3(work w, route sent, route received)
{
    const routes taken = settled_routes(w);
    if (is_open_mpi_on("zen3"))
        assert_routes(w, taken, sent, received);
}

/* The same lines serve each in turn. */
TEST(blocks_of_four_doubles_take_a_datatype_as_more_are_pending)
{
    assert_routes_on_zen3((work){2, 1024, 4, false}, PACKED, PACKED_WITH_A_GAP);
    assert_routes_on_zen3((work){3, 1024, 4, false}, PACKED, IN_PLACE);
    assert_routes_on_zen3((work){6, 1024, 4, false}, IN_PLACE, IN_PLACE);
    assert_routes_on_zen3((work){1, 1024, 4, false}, PACKED, PACKED_WITH_A_GAP);
}

TEST(so_do_wider_ones_that_only_their_sender_would_pack)
{
    assert_routes_on_zen3((work){6, 200, 6, false}, PACKED, IN_PLACE);
    assert_routes_on_zen3((work){MOST_BLOCKS, 200, 6, false}, IN_PLACE, IN_PLACE);
}

TEST(narrower_ones_are_copied_once_when_they_outgrow_the_cache)
{
    assert_routes_on_zen3((work){4, 5000, 3, false}, PACKED, PACKED_WITH_A_GAP);
    assert_routes_on_zen3((work){8, 5000, 3, false}, PACKED, PACKED);
}

TEST(from_three_megabytes_in_all_only_the_narrowest_are_packed)
{
    assert_routes_on_zen3((work){MOST_BLOCKS, 5100, 3, false}, IN_PLACE, IN_PLACE);
    assert_routes_on_zen3((work){MOST_BLOCKS, 7700, 2, false}, PACKED, PACKED);
}

TEST(blocks_that_go_one_way_are_routed_as_if_alone)
{
    assert_routes_on_zen3((work){MOST_BLOCKS, 1000, 4, true}, PACKED_WITH_A_GAP, PACKED_WITH_A_GAP);
}

static void assert_in_place_on_zen5(work w, bool is_sent_so, bool is_received_so)
{
    if (!is_open_mpi_on("zen5"))
        return;
    const routes taken = settled_routes(w);
    assert_int_equal(taken.sent == IN_PLACE, is_sent_so);
    assert_int_equal(taken.received == IN_PLACE, is_received_so);
}

TEST(on_zen5_the_wider_the_blocks_the_sooner_they_take_a_datatype)
{
    assert_in_place_on_zen5((work){12, 512, 8, false}, false, true);
    assert_in_place_on_zen5((work){11, 512, 8, false}, false, false);
    assert_in_place_on_zen5((work){MOST_BLOCKS, 1024, 8, false}, false, true);
    assert_in_place_on_zen5((work){7, 1024, 16, false}, false, true);
    assert_in_place_on_zen5((work){8, 1024, 16, false}, true, true);
    assert_in_place_on_zen5((work){23, 4096, 4, false}, false, false);
    assert_in_place_on_zen5((work){24, 4096, 4, false}, false, true);
    assert_in_place_on_zen5((work){24, 8192, 2, false}, false, false);
}

static void assert_routes_on_zen5(work w, route sent, route received)
{
    if (is_open_mpi_on("zen5") && has_fences())
        assert_routes(w, settled_routes(w), sent, received);
}

TEST(on_zen5_a_large_wide_block_is_packed_by_its_sender_alone)
{
    assert_routes_on_zen5((work){1, 20480, 4, true}, PACKED_WITH_A_GAP, IN_PLACE);
    assert_routes_on_zen5((work){1, 20481, 4, true}, IN_PLACE, IN_PLACE);
    assert_routes_on_zen5((work){1, 192, 256, true}, PACKED_WITH_A_GAP, IN_PLACE);
    assert_routes_on_zen5((work){1, 193, 256, true}, IN_PLACE, IN_PLACE);
    assert_routes_on_zen5((work){1, 10000, 6, false}, PACKED_WITH_A_GAP, IN_PLACE);
    assert_routes_on_zen5((work){1, 10000, 5, false}, PACKED, PACKED);
    assert_routes_on_zen5((work){1, 3072, 64, false}, PACKED_WITH_A_GAP, IN_PLACE);
    assert_routes_on_zen5((work){1, 3073, 64, false}, IN_PLACE, IN_PLACE);
}

TEST(on_zen5_a_thin_block_is_received_in_place_where_near_cores_gain_by_it)
{
    assert_routes_on_zen5((work){1, 21845, 3, true}, PACKED, PACKED);
    assert_routes_on_zen5((work){1, 21846, 3, true}, IN_PLACE, IN_PLACE);
    assert_routes_on_zen5((work){1, 54613, 3, false}, PACKED, PACKED);
    assert_routes_on_zen5((work){1, 54614, 3, false}, IN_PLACE, IN_PLACE);
}

TEST(on_zen5_a_small_block_goes_in_place_if_packing_would_take_a_string_move)
{
    const bool gains = has_fences();
    assert_in_place_on_zen5((work){1, 11, 24, false}, false, false);
    assert_in_place_on_zen5((work){1, 11, 25, false}, gains, gains);
    assert_in_place_on_zen5((work){1, 15, 25, false}, gains, gains);
    assert_in_place_on_zen5((work){1, 16, 25, false}, false, false);
    assert_in_place_on_zen5((work){1, 25, 16, false}, gains, gains);
    assert_in_place_on_zen5((work){1, 26, 16, false}, false, false);
    assert_in_place_on_zen5((work){1, 4, 108, false}, gains, gains);
    assert_in_place_on_zen5((work){1, 4, 109, false}, false, false);
    assert_in_place_on_zen5((work){1, 8, 63, false}, gains, gains);
    assert_in_place_on_zen5((work){1, 9, 50, false}, false, false);
    assert_in_place_on_zen5((work){1, 2, 255, false}, gains, gains);
    assert_in_place_on_zen5((work){1, 34, 8, false}, false, false);
}

TEST(a_small_box_is_packed_all_the_same)
{
    static double out[12][4][16], in[12][4][16];
    for (int step = 0; step < STEPS_TO_A_PLAN; step++) {
        mps_request requests[2];
        assert_ok(mps_irecv(mps_dim(mps_cols(MPS_ARRAY(in), 0, 2), 2, 0, 12), NEXT, 0, WORLD,
                            &requests[0]));
        assert_int_not_equal(last_route(in[0][0]), IN_PLACE);
        assert_ok(mps_isend(mps_dim(mps_cols(MPS_ARRAY(out), 0, 2), 2, 0, 12), NEXT, 0, WORLD,
                            &requests[1]));
        assert_int_equal(last_route(out[0][0]), PACKED);
        assert_ok(mps_waitall(2, requests, MPI_STATUSES_IGNORE));
    }
}

static bool takes_a_fence(int rows)
{
    settled_routes((work){1, rows, 5, false});
    return spy.kept_type == MPI_DOUBLE;
}

TEST(a_block_just_too_long_to_leave_at_once_is_kept_from_the_kernels_copy)
{
    if (!is_open_mpi_on("zen5") || !has_fences())
        return;
    assert_true(takes_a_fence(101));
    assert_false(takes_a_fence(102));
    assert_int_equal(settled_routes((work){1, 101, 5, false}).sent, PACKED);
    assert_int_equal(settled_routes((work){1, 102, 5, false}).sent, PACKED_WITH_A_GAP);
}

TEST(on_zen5_narrow_blocks_are_copied_once_from_four_megabytes_in_all)
{
    assert_routes_on_zen5((work){15, 16384, 2, false}, PACKED, PACKED_WITH_A_GAP);
    assert_routes_on_zen5((work){16, 16384, 2, false}, PACKED, PACKED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_four_doubles_take_a_datatype_as_more_are_pending),
        cmocka_unit_test(so_do_wider_ones_that_only_their_sender_would_pack),
        cmocka_unit_test(narrower_ones_are_copied_once_when_they_outgrow_the_cache),
        cmocka_unit_test(from_three_megabytes_in_all_only_the_narrowest_are_packed),
        cmocka_unit_test(blocks_that_go_one_way_are_routed_as_if_alone),
        cmocka_unit_test(on_zen5_the_wider_the_blocks_the_sooner_they_take_a_datatype),
        cmocka_unit_test(on_zen5_a_large_wide_block_is_packed_by_its_sender_alone),
        cmocka_unit_test(on_zen5_a_thin_block_is_received_in_place_where_near_cores_gain_by_it),
        cmocka_unit_test(on_zen5_a_small_block_goes_in_place_if_packing_would_take_a_string_move),
        cmocka_unit_test(a_small_box_is_packed_all_the_same),
        cmocka_unit_test(a_block_just_too_long_to_leave_at_once_is_kept_from_the_kernels_copy),
        cmocka_unit_test(on_zen5_narrow_blocks_are_copied_once_from_four_megabytes_in_all),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
