/* A halo that repeats keeps its faces, which then serve any like window. One line makes every
 * call. 3 ranks. */
#include "ring.h"
#include "spy.h"

enum { DIMS = 3, PLANES = 26, ROWS = 27, COLUMNS = 320, STEPS = 8, UNTOUCHED = -1 };

typedef struct {
    int cut; /* the dimension in which the ranks lie side by side */
    int periods[DIMS];
    MPI_Comm comm;
} grid;

typedef struct {
    int width;
    ptrdiff_t lengths[DIMS], starts[DIMS];
} window;

typedef double field[PLANES][ROWS][COLUMNS];
static field first, second, expected;

static grid make_grid(int cut, int periodic_dims)
{
    grid g = {cut, {periodic_dims & 1, periodic_dims >> 1 & 1, periodic_dims >> 2}, MPI_COMM_NULL};
    int parts[DIMS] = {1, 1, 1};
    parts[cut] = ranks;
    MPI_Cart_create(WORLD, DIMS, parts, g.periods, false, &g.comm);
    return g;
}

static mps_slice within(mps_slice s, const window *w)
{
    for (int d = 0; d < DIMS; d++)
        s = mps_dim(s, d, w->starts[d], w->starts[d] + w->lengths[d]);
    return s;
}

static int exchange(mps_slice s, ptrdiff_t width, const grid *g)
{
    return mps_halo_exchange(s, width, g->comm);
}

/* What a cell of the window holds after an exchange. It says too whether the cell is in the halo.
 */
static double value_at(const ptrdiff_t at[DIMS], const window *w, const grid *g, bool *is_in_halo)
{
    ptrdiff_t source = 0;
    int owner = rank;
    *is_in_halo = true;
    bool is_inner = true;
    for (int d = 0; d < DIMS; d++) {
        const ptrdiff_t interior = w->lengths[d] - 2 * (ptrdiff_t)w->width;
        const int side = at[d] < w->width ? -1 : at[d] >= w->width + interior;
        const bool wraps = d == g->cut ? rank + side < 0 || rank + side == ranks : side != 0;
        if (wraps && !g->periods[d])
            return UNTOUCHED;
        owner = d == g->cut ? (rank + side + ranks) % ranks : owner;
        source = source * COLUMNS + at[d] - side * interior;
        is_inner &= side == 0;
    }
    *is_in_halo = !is_inner;
    return (double)(source * ranks + owner);
}

static void fill(field cells, const window *w, const grid *g)
{
    memset(cells, 0, sizeof(field));
    memset(expected, 0, sizeof expected);
    for (ptrdiff_t n = 0; n < w->lengths[0] * w->lengths[1] * w->lengths[2]; n++) {
        const ptrdiff_t line = n / w->lengths[2];
        const ptrdiff_t at[] = {line / w->lengths[1], line % w->lengths[1], n % w->lengths[2]};
        const ptrdiff_t i = w->starts[0] + at[0], j = w->starts[1] + at[1],
                        k = w->starts[2] + at[2];
        bool is_in_halo;
        expected[i][j][k] = value_at(at, w, g, &is_in_halo);
        cells[i][j][k] = is_in_halo ? UNTOUCHED : expected[i][j][k];
    }
}

static bool is_as_expected(const void *cells)
{
    const void *const bytes = expected;
    return memcmp(cells, bytes, sizeof expected) == 0;
}

static void exchange_and_verify(field cells, const window *w, const grid *g)
{
    fill(cells, w, g);
    assert_ok(exchange(within(MPS_PTR(cells, PLANES), w), w->width, g));
    assert_true(is_as_expected(cells));
}

/* The window stays, moves within its array, and moves to the other. */
static void wander(window w, const grid *g)
{
    for (int step = 0; step < STEPS; step++) {
        w.starts[step % DIMS] += step >= 4;
        exchange_and_verify(step == 3 || step == 6 ? second : first, &w, g);
    }
}

/* Their faces are thin or wide, and under or over 4 KB. */
static const window windows[] = {{1, {3, 4, 5}, {0}},    {1, {5, 4, 152}, {0}},
                                 {1, {5, 6, 302}, {0}},  {1, {24, 25, 26}, {0}},
                                 {2, {24, 25, 26}, {0}}, {2, {7, 6, 40}, {0}}};

TEST(faces_follow_their_window_on_any_grid)
{
    static const int periodic_dims[] = {0, 1, 7};
    for (int cut = 0; cut < DIMS; cut++) {
        for (size_t p = 0; p < LENGTH(periodic_dims); p++) {
            grid g = make_grid(cut, periodic_dims[p]);
            for (size_t w = 0; w < LENGTH(windows); w++)
                wander(windows[w], &g);
            MPI_Comm_free(&g.comm);
        }
    }
}

TEST(a_window_that_is_almost_alike_is_refused)
{
    const window w = {1, {5, 4, 152}, {0}}, outside = {1, {5, 4, 152}, {PLANES - 4, 0, 0}};
    static const field constant;
    double(*const none)[ROWS][COLUMNS] = NULL;
    const ptrdiff_t extents[] = {PLANES, ROWS, COLUMNS};
    const mps_slice cramped = mps_describe(first, "first", MPS_DOUBLE, sizeof(double), 0, DIMS,
                                           extents, sizeof first - 1);
    const mps_slice sound = within(MPS_PTR(&first[0], PLANES), &w);
    grid g = make_grid(0, 1);
    wander(w, &g);
    assert_refused(exchange(within(MPS_ARRAY(constant), &w), 1, &g), MPI_ERR_BUFFER, "const");
    assert_refused(exchange(within(MPS_PTR(none, PLANES), &w), 1, &g), MPI_ERR_BUFFER, "null");
    assert_refused(exchange(within(cramped, &w), 1, &g), MPI_ERR_BUFFER, "1 byte too few");
    assert_refused(exchange(within(MPS_PTR(&first[0], PLANES), &outside), 1, &g), MPI_ERR_COUNT,
                   "[22, 27)");
    assert_refused(exchange(sound, 2, &g), MPI_ERR_COUNT, "a width of 2 is greater");
    assert_refused(exchange(sound, ((ptrdiff_t)1 << 32) + 1, &g), MPI_ERR_COUNT, "is greater");
    assert_refused(exchange(sound, 1 - ((ptrdiff_t)1 << 32), &g), MPI_ERR_ARG, "is negative");
    MPI_Comm_free(&g.comm);
}

static bool is_in_first(const void *buffer)
{
    return (uintptr_t)buffer - (uintptr_t)first < sizeof first;
}

TEST(on_zen5_small_faces_of_a_few_long_rows_go_in_place_and_boxes_do_not)
{
    const window rows = {1, {5, 4, 152}, {0}}, boxes = {2, {6, 6, 76}, {0}};
    const bool gains = is_tuned_for("zen5") && has_fences();
    grid g = make_grid(0, 1);
    wander(rows, &g);
    assert_int_equal(is_in_first(spy.posted_buffer), gains);
    wander(boxes, &g);
    assert_false(is_in_first(spy.posted_buffer));
    MPI_Comm_free(&g.comm);
}

/* Rank 0 keeps to its shape, in a window that has moved. */
static void send_too_much(const window *w, const window *longer, const grid *g)
{
    window moved = rank == 0 ? *w : *longer;
    moved.starts[0] = 3;
    wander(*w, g);
    memset(second, rank, sizeof second);
    const int result = exchange(within(MPS_ARRAY(second), &moved), 1, g);
    if (rank != 0)
        return;
    assert_refused(result, MPI_ERR_TRUNCATE, "second");
    assert_non_null(strstr(mps_last_error(), "[7, 8)"));
    for (ptrdiff_t j = 1; j < w->lengths[1] - 1; j++)
        memset(&second[7][j][1], 0, (size_t)(w->lengths[2] - 2) * sizeof(double));
    memset(expected, 0, sizeof expected);
    assert_true(is_as_expected(second));
}

TEST(a_long_message_stops_at_the_end_of_a_kept_face_and_names_it)
{
    grid g = make_grid(0, 0);
    for (size_t i = 1; i <= 2; i++) {
        const window *w = &windows[i];
        send_too_much(w, &(window){1, {5, w->lengths[1], w->lengths[2] + 1}, {0}}, &g);
        send_too_much(w, &(window){1, {5, ROWS, COLUMNS}, {0}}, &g);
    }
    MPI_Comm_free(&g.comm);
}

static void exchange_structs(const grid *g, int owner)
{
    struct {
        int members[2];
    } cells[3][3][3];
    MPI_Datatype members[2], element;
    for (int i = 0; i < 2; i++)
        MPI_Type_contiguous(2 - i, MPI_INT, &members[i]);
    for (int i = 0; i < 2; i++) {
        MPI_Type_create_resized(members[i], 0, sizeof cells[0][0][0], &element);
        MPI_Type_commit(&element);
        for (int step = 1; step <= STEPS; step++) {
            memset(cells, 0, sizeof cells);
            cells[1][1][1].members[0] = cells[1][1][1].members[1] = step * ranks + rank;
            assert_ok(exchange(mps_typed(MPS_ARRAY(cells), element), 1, g));
            assert_int_equal(cells[2][0][2].members[0], step * ranks + owner);
            assert_int_equal(cells[2][0][2].members[1], i == 0 ? step * ranks + owner : 0);
        }
        MPI_Type_free(&element);
    }
    for (int i = 0; i < 2; i++)
        MPI_Type_free(&members[i]);
}

/* MPI would give the second datatype the handle of the first, if nothing held that. */
TEST(faces_of_structs_go_by_the_datatype_that_is_given)
{
    grid g = make_grid(0, 7), alone = g;
    MPI_Cart_create(MPI_COMM_SELF, DIMS, (int[]){1, 1, 1}, g.periods, false, &alone.comm);
    exchange_structs(&g, NEXT);
    exchange_structs(&alone, rank);
    MPI_Comm_free(&alone.comm);
    MPI_Comm_free(&g.comm);
}

/* The first row, by which a table is known, stays. */
TEST(faces_of_runs_follow_their_list)
{
    enum { WIDTH = 2, SIDE = 3 * WIDTH, CHANGES = 3 };
    static int cells[SIDE + CHANGES][SIDE][SIDE];
    grid g = make_grid(0, 7);
    for (int step = 0; step < CHANGES * STEPS; step++) {
        const int gap = step / STEPS + 1;
        const mps_range runs[] = {{0, 3}, {3 + gap, SIDE + gap}};
        memset(cells, 0, sizeof cells);
        cells[2][3][3] = 1 + rank;
        cells[3 + gap][3][3] = -1 - rank;
        assert_ok(exchange(mps_runs(MPS_ARRAY(cells), runs, LENGTH(runs)), WIDTH, &g));
        assert_int_equal(cells[1][1][5], -1 - PREVIOUS);
        assert_int_equal(cells[4 + gap][5][1], 1 + NEXT);
        assert_int_equal(cells[5 + gap][3][3], -1 - NEXT);
    }
    MPI_Comm_free(&g.comm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faces_follow_their_window_on_any_grid),
        cmocka_unit_test(a_window_that_is_almost_alike_is_refused),
        cmocka_unit_test(on_zen5_small_faces_of_a_few_long_rows_go_in_place_and_boxes_do_not),
        cmocka_unit_test(a_long_message_stops_at_the_end_of_a_kept_face_and_names_it),
        cmocka_unit_test(faces_of_structs_go_by_the_datatype_that_is_given),
        cmocka_unit_test(faces_of_runs_follow_their_list),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
