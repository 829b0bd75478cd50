/* How the shares of a scatter, gather or all-to-all travel, seen in what MPI is given. 3 ranks. */
#include "ring.h"
#include "spy.h"

enum { RANKS = 3, REPEATS = 3, GHOST = 2, UNTOUCHED = 0xEE };

/* `whole` is cut into equal blocks of columns. `mine` has ghost columns on both sides. */
typedef struct {
    int rows, width, root;
    MPI_Datatype type;
    size_t size;
    unsigned char *whole, *mine;
} matrix;

typedef struct {
    int members[3];
} triple;

typedef enum { PACKED, PACKED_WITH_A_GAP, IN_PLACE } route;

static size_t whole_bytes(const matrix *m)
{
    return (size_t)m->rows * RANKS * (size_t)m->width * m->size;
}

static size_t mine_bytes(const matrix *m)
{
    return (size_t)m->rows * (size_t)(m->width + 2 * GHOST) * m->size;
}

static matrix make_matrix(int rows, int width, MPI_Datatype type, size_t size)
{
    matrix m = {rows, width, 0, type, size, NULL, NULL};
    m.whole = calloc(1, whole_bytes(&m));
    m.mine = calloc(1, mine_bytes(&m));
    assert_true(m.whole && m.mine);
    return m;
}

static void free_matrix(const matrix *m)
{
    free(m->whole);
    free(m->mine);
}

static mps_slice columns(const matrix *m, void *array, int of, int first)
{
    const mps_slice all = m->size == sizeof(triple)
                              ? mps_typed(MPS_PTR((triple *)array, m->rows, of), m->type)
                          : m->size == 1 ? MPS_PTR((unsigned char *)array, m->rows, of)
                                         : MPS_PTR((double *)array, m->rows, of);
    return mps_cols(all, first, first + m->width);
}

static route route_that_mpi_saw(const matrix *m)
{
    const uintptr_t given = (uintptr_t)spy.share_buffer;
    if (given - (uintptr_t)m->whole < whole_bytes(m) || given - (uintptr_t)m->mine < mine_bytes(m))
        return IN_PLACE;
    return spy.share_has_gaps ? PACKED_WITH_A_GAP : PACKED;
}

static route move_shares(const matrix *m, bool gathers)
{
    const mps_slice mine = columns(m, m->mine, m->width + 2 * GHOST, GHOST);
    mps_slice parts[RANKS];
    for (int r = 0; r < RANKS; r++)
        parts[r] = columns(m, m->whole, RANKS * m->width, r * m->width);
    assert_ok(gathers ? mps_gather(mine, parts, RANKS, m->root, WORLD)
                      : mps_scatter(parts, RANKS, mine, m->root, WORLD));
    return route_that_mpi_saw(m);
}

static route route_once_repeated(int rows, int width, bool gathers)
{
    const matrix m = make_matrix(rows, width, MPI_DOUBLE, sizeof(double));
    move_shares(&m, gathers);
    const route taken = move_shares(&m, gathers);
    free_matrix(&m);
    return taken;
}

static unsigned char byte_at(size_t offset_in_whole, int step)
{
    return (unsigned char)((offset_in_whole * 7 + (size_t)step) % 211);
}

/* What byte `at` of this rank's `mine` holds once the step's matrix has been scattered. */
static unsigned char byte_of_mine(const matrix *m, size_t at, int step)
{
    const size_t share = (size_t)m->width * m->size, row = share + (size_t)2 * GHOST * m->size;
    const size_t column = at % row - GHOST * m->size;
    return column < share ? byte_at((at / row * RANKS + (size_t)rank) * share + column, step)
                          : UNTOUCHED;
}

/* A plain rank makes MPI's own calls, with adjacent elements. */
static void move_shares_plainly(const matrix *m, bool gathers)
{
    const int count = m->rows * m->width, counts[RANKS] = {count, count, count};
    const int offsets[RANKS] = {0, count, 2 * count};
    const size_t share = (size_t)m->width * m->size, row = share + (size_t)2 * GHOST * m->size;
    unsigned char *flat = malloc((RANKS + 1) * (size_t)count * m->size);
    unsigned char *own = flat + RANKS * (size_t)count * m->size;
    for (size_t i = 0; i < (size_t)m->rows; i++) {
        memcpy(own + i * share, m->mine + i * row + GHOST * m->size, share);
        for (size_t r = 0; r < RANKS; r++)
            memcpy(flat + (r * (size_t)m->rows + i) * share, m->whole + (i * RANKS + r) * share,
                   share);
    }
    assert_ok(
        gathers
            ? MPI_Gatherv(own, count, m->type, flat, counts, offsets, m->type, m->root, WORLD)
            : MPI_Scatterv(flat, counts, offsets, m->type, own, count, m->type, m->root, WORLD));
    for (size_t i = 0; i < (size_t)m->rows; i++) {
        memcpy(m->mine + i * row + GHOST * m->size, own + i * share, share);
        for (size_t r = 0; r < RANKS; r++)
            memcpy(m->whole + (i * RANKS + r) * share, flat + (r * (size_t)m->rows + i) * share,
                   share);
    }
    free(flat);
}

static void move_shares_beside(int plain_rank, const matrix *m, bool gathers)
{
    if (rank == plain_rank)
        move_shares_plainly(m, gathers);
    else
        move_shares(m, gathers);
}

static void assert_there_and_back(const matrix *m, int plain_rank, int step)
{
    for (size_t at = 0; at < whole_bytes(m); at++)
        m->whole[at] = byte_at(at, step);
    memset(m->mine, UNTOUCHED, mine_bytes(m));
    move_shares_beside(plain_rank, m, false);
    size_t wrong = 0;
    for (size_t at = 0; at < mine_bytes(m); at++)
        wrong += m->mine[at] != byte_of_mine(m, at, step);
    assert_int_equal(wrong, 0);

    memset(m->whole, UNTOUCHED, whole_bytes(m));
    move_shares_beside(plain_rank, m, true);
    for (size_t at = 0; at < whole_bytes(m) && rank == m->root; at++)
        wrong += m->whole[at] != byte_at(at, step);
    assert_int_equal(wrong, 0);
}

TEST(repeated_shares_arrive_whole_from_any_root_and_beside_plain_calls)
{
    MPI_Datatype three_ints;
    MPI_Type_contiguous(3, MPI_INT, &three_ints);
    MPI_Type_commit(&three_ints);
    matrix all[] = {make_matrix(512, 1, MPI_DOUBLE, sizeof(double)),
                    make_matrix(2500, 2, MPI_DOUBLE, sizeof(double)),
                    make_matrix(70, 12, MPI_DOUBLE, sizeof(double)),
                    make_matrix(1400, 3, MPI_UNSIGNED_CHAR, 1),
                    make_matrix(600, 1, three_ints, sizeof(triple))};
    for (matrix *m = all; m < all + LENGTH(all); m++) {
        for (m->root = 0; m->root < RANKS; m->root++)
            for (int step = 0; step <= RANKS; step++)
                assert_there_and_back(m, step - 1, step + m->root);
        free_matrix(m);
    }
    MPI_Type_free(&three_ints);
}

TEST(a_modest_packed_share_gets_a_gap_once_it_repeats)
{
    for (int gathers = 0; gathers <= 1; gathers++) {
        const matrix m = make_matrix(700 + gathers, 1, MPI_DOUBLE, sizeof(double));
        for (int step = 0; step < REPEATS; step++)
            assert_int_equal(move_shares(&m, gathers),
                             step > 0 && UNDER_OPEN_MPI ? PACKED_WITH_A_GAP : PACKED);
        free_matrix(&m);
    }
}

TEST(shares_of_hundreds_of_lengths_all_get_their_gaps)
{
    unsigned seed = 1;
    for (int i = 0; i < 300 && UNDER_OPEN_MPI && is_tuned_for("zen3"); i++)
        assert_int_equal(route_once_repeated(512 + rand_r(&seed) % 8000, 1, false),
                         PACKED_WITH_A_GAP);
}

/* Zen 3's receivers take such a block in place, and its senders pack one of up to 48 KB. */
TEST(a_root_packs_wider_shares_only_if_they_are_modest_together)
{
    if (!UNDER_OPEN_MPI || !is_tuned_for("zen3"))
        return;
    assert_int_equal(route_once_repeated(600, 7, true), rank == 0 ? IN_PLACE : PACKED_WITH_A_GAP);
    assert_int_equal(route_once_repeated(600, 7, false), IN_PLACE);
    assert_int_equal(route_once_repeated(400, 7, false), rank == 0 ? PACKED_WITH_A_GAP : IN_PLACE);
}

/* Pending sends leave room in the pool for one share, but not for the two that travel. */
TEST(a_root_stages_shares_only_if_all_fit_the_pool)
{
    enum { ROWS = 3 << 20, WIDTH = 3, SENDS = 3 };
    if (!is_tuned_for("xeon"))
        return;
    const matrix m = make_matrix(ROWS, WIDTH, MPI_UNSIGNED_CHAR, 1);
    mps_request sends[SENDS];
    assert_int_equal(move_shares(&m, false), PACKED);
    for (int i = 0; i < SENDS && rank == m.root; i++)
        assert_ok(mps_isend(mps_rows(columns(&m, m.whole, RANKS * WIDTH, 0), i, ROWS), rank, 0,
                            WORLD, &sends[i]));
    assert_int_equal(move_shares(&m, false), rank == m.root ? IN_PLACE : PACKED);
    for (int i = 0; i < SENDS && rank == m.root; i++) {
        MPI_Recv(m.mine, ROWS * WIDTH, m.type, rank, 0, WORLD, MPI_STATUS_IGNORE);
        assert_ok(mps_wait(&sends[i], MPI_STATUS_IGNORE));
    }
    free_matrix(&m);
}

TEST(shares_go_by_the_processors_own_tuning)
{
    if (!UNDER_OPEN_MPI)
        return;
    const bool is_packed = !is_tuned_for("xeon") && (rank == 0 || !is_tuned_for("zen3"));
    assert_int_equal(route_once_repeated(100, 7, false), is_packed ? PACKED_WITH_A_GAP : IN_PLACE);
}

TEST(a_narrow_share_of_megabytes_is_packed_on_zen3)
{
    for (int gathers = 0; gathers <= 1 && UNDER_OPEN_MPI && is_tuned_for("zen3"); gathers++) {
        const bool sends = gathers ? rank != 0 : rank == 0;
        assert_int_equal(route_once_repeated(300000, 1, gathers), PACKED);
        assert_int_equal(route_once_repeated(40000, 3, gathers), PACKED);
        assert_int_equal(route_once_repeated(40000, 4, gathers), sends ? PACKED : IN_PLACE);
        assert_int_equal(route_once_repeated(40000, 5, gathers), IN_PLACE);
    }
}

/* Open MPI 5 has a quick loop of its own for up to 8 elements. */
TEST(on_zen5_so_is_a_wider_one_by_its_sender)
{
    for (int gathers = 0; gathers <= 1 && UNDER_OPEN_MPI && is_tuned_for("zen5"); gathers++) {
        const bool sends = gathers ? rank != 0 : rank == 0;
#if OMPI_MAJOR_VERSION < 5
        assert_int_equal(route_once_repeated(200000, 2, gathers), PACKED);
#endif
        assert_int_equal(route_once_repeated(20000, 9, gathers), sends ? PACKED : IN_PLACE);
        assert_int_equal(route_once_repeated(20000, 10, gathers), IN_PLACE);
        assert_int_equal(route_once_repeated(4000, 10, gathers), IN_PLACE);
    }
}

TEST(a_large_gather_finds_the_buffer_of_the_scatter_before_it)
{
    const matrix m = make_matrix(160000, 2, MPI_UNSIGNED_CHAR, 1);
    if (has_fences() && is_tuned_for("zen5")) {
        assert_int_equal(move_shares(&m, false), PACKED);
        const void *const buffer = spy.share_buffer;
        assert_int_equal(move_shares(&m, true), PACKED);
        assert_ptr_equal(spy.share_buffer, buffer);
    }
    free_matrix(&m);
}

/* Block r of `from` goes to rank r, into its block for this rank. */
static route swap_blocks(const matrix *from, const matrix *to, int step)
{
    const size_t share = (size_t)from->width * from->size;
    mps_slice out[RANKS], in[RANKS];
    for (int r = 0; r < RANKS; r++) {
        out[r] = columns(from, from->whole, RANKS * from->width, r * from->width);
        in[r] = columns(to, to->whole, RANKS * to->width, r * to->width);
    }
    memset(to->whole, UNTOUCHED, whole_bytes(to));
    for (size_t at = 0; at < whole_bytes(from); at++)
        from->whole[at] = byte_at(at, step + rank);
    assert_ok(mps_alltoall(out, in, RANKS, WORLD));
    size_t wrong = 0;
    for (size_t at = 0; at < whole_bytes(to); at++) {
        const size_t sender = at / share % RANKS;
        wrong += to->whole[at] != byte_at(at + ((size_t)rank - sender) * share, step + (int)sender);
    }
    assert_int_equal(wrong, 0);
    return route_that_mpi_saw(from);
}

/* The two matrices lie in one, so that they can move together, which keeps the call's plan. */
static route route_of_repeated_swaps(int rows, int width, bool is_in_place)
{
    const matrix both = make_matrix(2 * rows + REPEATS, width, MPI_DOUBLE, sizeof(double));
    matrix from = both, to = both;
    route taken = PACKED;
    from.rows = to.rows = rows;
    for (int step = 0; step < 2 * REPEATS; step++) {
        from.whole = both.whole + (size_t)(step / 2 * RANKS * width) * sizeof(double);
        to.whole = from.whole + (is_in_place ? 0 : whole_bytes(&from));
        taken = swap_blocks(&from, &to, step);
    }
    free_matrix(&both);
    return taken;
}

TEST(an_all_to_all_of_like_blocks_is_routed_as_an_exchange_unless_they_are_large)
{
    const route thin = route_of_repeated_swaps(900, 1, false);
    assert_int_equal(thin, UNDER_OPEN_MPI ? PACKED_WITH_A_GAP : PACKED);
    assert_int_equal(route_of_repeated_swaps(2, 500, false), UNDER_OPEN_MPI ? IN_PLACE : PACKED);
    assert_int_equal(route_of_repeated_swaps(70, 500, false), PACKED);
}

TEST(an_all_to_all_in_place_stages_what_it_sends)
{
    assert_int_not_equal(route_of_repeated_swaps(900, 1, true), IN_PLACE);
    assert_int_not_equal(route_of_repeated_swaps(2, 500, true), IN_PLACE);
}

/* One way, Zen 3 would give this block a datatype. */
TEST(an_all_to_all_with_gaps_at_one_end_counts_as_an_exchange)
{
    enum { ROWS = 2500, WIDTH = 4 };
    static double flat[RANKS * ROWS][WIDTH];
    const matrix m = make_matrix(ROWS, WIDTH, MPI_DOUBLE, sizeof(double));
    mps_slice out[RANKS], in[RANKS];
    for (int r = 0; r < RANKS; r++) {
        out[r] = columns(&m, m.whole, RANKS * WIDTH, r * WIDTH);
        in[r] = mps_rows(MPS_ARRAY(flat), (ptrdiff_t)r * ROWS, (ptrdiff_t)(r + 1) * ROWS);
    }
    for (int step = 0; step < REPEATS; step++)
        assert_ok(mps_alltoall(out, in, RANKS, WORLD));
    if (is_tuned_for("zen3"))
        assert_int_not_equal(route_that_mpi_saw(&m), IN_PLACE);
    free_matrix(&m);
}

/* Runs that touch make one block, which would go as a datatype if it repeated. */
TEST(an_all_to_all_whose_blocks_keep_changing_makes_no_datatype)
{
    enum { STEPS = 40, MOST_ROWS = 8 + STEPS, WIDTH = 128 };
    static double from[RANKS * MOST_ROWS][2 * WIDTH], to[RANKS * MOST_ROWS][2 * WIDTH];
    const int commits = spy.commits;
    for (int step = 0; step < STEPS; step++) {
        mps_range runs[RANKS][2];
        mps_slice out[RANKS], in[RANKS];
        for (int r = 0; r < RANKS; r++) {
            const ptrdiff_t first = (ptrdiff_t)r * MOST_ROWS;
            runs[r][0] = (mps_range){first, first + 4};
            runs[r][1] = (mps_range){first + 4, first + 8 + step};
            out[r] = mps_runs(mps_cols(MPS_ARRAY(from), 0, WIDTH), runs[r], 2);
            in[r] = mps_block(MPS_ARRAY(to), first, first + 8 + step, 0, WIDTH);
        }
        assert_ok(mps_alltoall(out, in, RANKS, WORLD));
    }
    assert_int_equal(spy.commits, commits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeated_shares_arrive_whole_from_any_root_and_beside_plain_calls),
        cmocka_unit_test(a_modest_packed_share_gets_a_gap_once_it_repeats),
        cmocka_unit_test(shares_of_hundreds_of_lengths_all_get_their_gaps),
        cmocka_unit_test(a_root_packs_wider_shares_only_if_they_are_modest_together),
        cmocka_unit_test(a_root_stages_shares_only_if_all_fit_the_pool),
        cmocka_unit_test(shares_go_by_the_processors_own_tuning),
        cmocka_unit_test(a_narrow_share_of_megabytes_is_packed_on_zen3),
        cmocka_unit_test(on_zen5_so_is_a_wider_one_by_its_sender),
        cmocka_unit_test(a_large_gather_finds_the_buffer_of_the_scatter_before_it),
        cmocka_unit_test(
            an_all_to_all_of_like_blocks_is_routed_as_an_exchange_unless_they_are_large),
        cmocka_unit_test(an_all_to_all_in_place_stages_what_it_sends),
        cmocka_unit_test(an_all_to_all_with_gaps_at_one_end_counts_as_an_exchange),
        cmocka_unit_test(an_all_to_all_whose_blocks_keep_changing_makes_no_datatype),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
