/* Rows, grids and halos against a serial oracle, on random grids and slices. */
#include "mpi_suite.h"
#include "specimen.h"
#include "spy.h"

static uint64_t trials = 150;
static bool is_megabyte;

typedef struct {
    MPI_Comm comm;
    int dims;
    int parts[MPS_MAX_DIMS], periods[MPS_MAX_DIMS], coordinates[MPS_MAX_DIMS];
} grid;

static grid make_grid(dice *d, int dims)
{
    grid g = {.dims = dims, .parts = {1, 1, 1, 1}};
    for (int left = ranks, factor = 2; left > 1; factor++)
        for (; left % factor == 0; left /= factor)
            g.parts[roll(d, (size_t)dims)] *= factor;
    for (int i = 0; i < dims; i++)
        g.periods[i] = (int)roll(d, 2);
    MPI_Cart_create(WORLD, dims, g.parts, g.periods, false, &g.comm);
    MPI_Cart_coords(g.comm, rank, dims, g.coordinates);
    return g;
}

/* Deals the indices out one at a time, as a check on mps_share. */
static mps_range dealt(ptrdiff_t n, int parts, int index)
{
    mps_range share = {0, 0};
    for (ptrdiff_t i = 0; i < n; i++) {
        share.lo += i % parts < index;
        share.hi += i % parts <= index;
    }
    return share;
}

typedef struct {
    shape whole, mine;
    ptrdiff_t origin[MPS_MAX_DIMS];
} block;

static block my_block(const grid *g, shape whole)
{
    block b = {whole, whole, {0}};
    for (int i = 0; i < g->dims; i++) {
        const mps_range share = dealt(whole.length[i], g->parts[i], g->coordinates[i]);
        b.origin[i] = share.lo;
        b.mine.length[i] = share.hi - share.lo;
    }
    return b;
}

/* The index in the whole of an element of the block; -1 if it lies beyond an edge. */
static ptrdiff_t index_in_whole(const grid *g, const block *b, size_t index)
{
    ptrdiff_t flat = 0, scale = 1;
    for (int i = MPS_MAX_DIMS - 1; i >= 0; i--) {
        const ptrdiff_t length = b->whole.length[i];
        const ptrdiff_t at = b->origin[i] + (ptrdiff_t)index % b->mine.length[i];
        if ((at < 0 || at >= length) && !g->periods[i])
            return -1;
        flat += (at + length) % length * scale;
        scale *= length;
        index /= (size_t)b->mine.length[i];
    }
    return flat;
}

typedef struct {
    dice own;
    grid grid;
    block block;
    element_kind kind;
    bool by_rows;
    int root;
} trial;

static trial begin_trial(uint64_t seed, bool may_be_by_rows)
{
    dice d = {seed};
    trial t = {.own = {seed << 8 | (uint64_t)rank}, .by_rows = may_be_by_rows && seed % 2};
    shape whole = is_megabyte ? (shape){2, {512, 512, 1, 1}} : random_shape(&d);
    t.kind = is_megabyte ? unsigned_element() : random_element(&d);
    t.grid = make_grid(&d, t.by_rows ? 1 : 1 + (int)roll(&d, (size_t)whole.dims));
    /* Equal blocks can share one datatype, which is a path of its own. */
    for (int i = 0; i < t.grid.dims && !is_megabyte && seed % 3 == 0; i++)
        whole.length[i] *= t.grid.parts[i];
    t.block = my_block(&t.grid, whole);
    t.root = (int)roll(&d, (size_t)ranks);
    return t;
}

static specimen make_mine(trial *t, bool is_filled)
{
    specimen s = make_specimen(&t->own, t->kind, t->block.mine);
    for (size_t i = 0; i < s.count; i++) {
        const size_t index = (size_t)index_in_whole(&t->grid, &t->block, i);
        write_value(expected_at(&s, i), t->kind, 1, index);
        if (is_filled)
            write_value(s.at[i], t->kind, 1, index);
    }
    return s;
}

TEST(a_scatter_gives_each_rank_its_share)
{
    for (uint64_t seed = 0; seed < trials; seed++) {
        trial t = begin_trial(seed, true);
        specimen whole = make_specimen(&t.own, t.kind, t.block.whole);
        specimen mine = make_mine(&t, false);
        const mps_slice given = rank == t.root ? whole.slice : MPS_NONE;
        const int posts = spy.posts;
        fill_specimen(&whole, 1);
        assert_ok(t.by_rows ? mps_scatter_rows(given, mine.slice, t.root, WORLD)
                            : mps_scatter_grid(given, mine.slice, t.root, t.grid.comm));
        assert_int_equal(spy.posts, posts + 1);
        verify_specimen(&whole);
        verify_specimen(&mine);
        MPI_Comm_free(&t.grid.comm);
    }
}

TEST(a_gather_puts_each_share_in_its_place)
{
    for (uint64_t seed = 0; seed < trials; seed++) {
        trial t = begin_trial(seed, true);
        specimen whole = make_specimen(&t.own, t.kind, t.block.whole);
        specimen mine = make_mine(&t, true);
        const bool is_to_all = seed % 4 == 1;
        expect_message(&whole, 1, is_to_all || rank == t.root ? whole.count : 0);
        assert_ok(is_to_all   ? mps_allgather_rows(mine.slice, whole.slice, WORLD)
                  : t.by_rows ? mps_gather_rows(mine.slice, whole.slice, t.root, WORLD)
                              : mps_gather_grid(mine.slice, whole.slice, t.root, t.grid.comm));
        verify_specimen(&whole);
        verify_specimen(&mine);
        MPI_Comm_free(&t.grid.comm);
    }
}

TEST(rows_are_gathered_and_scattered_in_place)
{
    enum { ROWS = 7, COLS = 3 };
    int matrix[ROWS][COLS] = {{0}};
    const mps_range share = mps_share(ROWS, ranks, rank);
    const mps_slice whole = mps_cols(MPS_ARRAY(matrix), 1, 3);
    const mps_slice mine = mps_rows(whole, share.lo, share.hi);
    for (ptrdiff_t i = share.lo; i < share.hi; i++)
        matrix[i][2] = (int)i + 1;
    assert_ok(mps_allgather_rows(mine, whole, WORLD));
    for (int i = 0; i < ROWS; i++) {
        assert_int_equal(matrix[i][2], i + 1);
        matrix[i][1] = rank == 0 ? -i : 99;
    }
    assert_ok(mps_scatter_rows(whole, mine, 0, WORLD));
    for (ptrdiff_t i = share.lo; i < share.hi; i++)
        assert_int_equal(matrix[i][1], -i);
}

static bool is_interior(const trial *t, size_t index, ptrdiff_t width)
{
    for (int i = MPS_MAX_DIMS - 1; i >= 0; i--) {
        const ptrdiff_t length = t->block.mine.length[i];
        const ptrdiff_t at = (ptrdiff_t)index % length;
        if (i < t->grid.dims && (at < width || at >= length - width))
            return false;
        index /= (size_t)length;
    }
    return true;
}

static void pad(trial *t, ptrdiff_t width)
{
    shape whole = t->block.whole;
    for (int i = 0; i < t->grid.dims; i++)
        whole.length[i] += width * t->grid.parts[i];
    t->block = my_block(&t->grid, whole);
    for (int i = 0; i < t->grid.dims; i++) {
        t->block.origin[i] -= width;
        t->block.mine.length[i] += 2 * width;
    }
}

/* Several times, since a halo that repeats comes to use kept plans. */
static void exchange_a_new_halo(trial *t, ptrdiff_t width)
{
    specimen padded = make_specimen(&t->own, t->kind, t->block.mine);
    for (size_t i = 0; i < padded.count; i++) {
        /* A cell with no neighbour gets a value of its own, so that a copy of one shows. */
        const ptrdiff_t index = index_in_whole(&t->grid, &t->block, i);
        write_value(expected_at(&padded, i), t->kind, index < 0 ? 2 + (uint64_t)rank : 1,
                    index < 0 ? i : (size_t)index);
        if (index < 0 || is_interior(t, i, width))
            memcpy(padded.at[i], expected_at(&padded, i), t->kind.size);
    }
    void *before = memcpy(malloc(padded.bytes + 1), padded.memory, padded.bytes);
    for (int i = 0; i < (is_megabyte ? 1 : 4); i++) {
        memcpy(padded.memory, before, padded.bytes);
        assert_ok(mps_halo_exchange(padded.slice, width, t->grid.comm));
        assert_int_equal(memcmp(padded.memory, padded.expected, padded.bytes), 0);
    }
    free(before);
    verify_specimen(&padded);
}

TEST(a_halo_gets_edges_and_corners_where_there_is_a_neighbour)
{
    for (uint64_t seed = 0; seed < trials; seed++) {
        trial t = begin_trial(seed, false);
        const ptrdiff_t width = (ptrdiff_t)((seed + 1) % (t.grid.dims < 3 ? 4 : 2));
        pad(&t, width);
        MPI_Request wildcard;
        int has_matched;
        MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, t.grid.comm, &wildcard);
        exchange_a_new_halo(&t, width);
        MPI_Test(&wildcard, &has_matched, MPI_STATUS_IGNORE);
        assert_false(has_matched);
        MPI_Cancel(&wildcard);
        MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
        MPI_Comm_free(&t.grid.comm);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scatter_gives_each_rank_its_share),
        cmocka_unit_test(a_gather_puts_each_share_in_its_place),
        cmocka_unit_test(rows_are_gathered_and_scattered_in_place),
        cmocka_unit_test(a_halo_gets_edges_and_corners_where_there_is_a_neighbour),
    };
    if (argc > 1 && strcmp(argv[1], "megabyte") == 0) {
        is_megabyte = true;
        trials = 4;
    }
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
