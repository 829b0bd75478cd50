/* The routes that each processor's tuning chooses, seen in the calls that MPI gets. 2 ranks. */
#include "ring.h"
#include "specimen.h"
#include "spy.h"

enum { REPEATS = 3 };

/* Open MPI 5 has a quick loop of its own for narrow columns. */
#if OMPI_MAJOR_VERSION >= 5
enum { HAS_ITS_OWN_LOOP = 1 };
#else
enum { HAS_ITS_OWN_LOOP = 0 };
#endif

/* Passes the slice from rank 0 to rank 1. */
static int datatypes_made_to_pass(mps_slice s)
{
    const int commits = spy.commits;
    assert_ok(rank == 0 ? mps_send(s, 1, 0, WORLD) : mps_recv(s, 0, 0, WORLD, MPI_STATUS_IGNORE));
    return spy.commits - commits;
}

/* Under Open MPI a receiver that unpacks makes one for its guard. */
enum { SENDER, RECEIVER };

static void assert_makes(int end, int datatypes, mps_slice s)
{
    const int made = datatypes_made_to_pass(s);
    if (rank == end)
        assert_int_equal(made, datatypes);
}

/* Stretches of 256 bytes, in a message of this size, are packed on Zen 5 but not on older Xeons. */
TEST(the_named_tuning_chooses_the_route)
{
    static char cells[257][600];
    const int made = datatypes_made_to_pass(mps_cols(MPS_ARRAY(cells), 0, 256));
    if (rank == 0 && (is_tuned_for("xeon") || is_tuned_for("zen5")))
        assert_int_equal(made, is_tuned_for("xeon"));
#ifdef OPEN_MPI
    if (rank == 0 && is_tuned_for("sapphire"))
        assert_int_equal(made, 0);
#endif
}

static int datatypes_made_to_swap(int rows, int width)
{
    enum { MOST_ROWS = 8192, STRIDE = 600 };
    static char out[MOST_ROWS][STRIDE], in[MOST_ROWS][STRIDE];
    const int commits = spy.commits;
    out[rows - 1][width - 1] = (char)(1 + rank);
    assert_ok(mps_sendrecv(mps_block(MPS_ARRAY(out), 0, rows, 0, width), 1 - rank, 0,
                           mps_block(MPS_ARRAY(in), 0, rows, 0, width), 1 - rank, 0, WORLD,
                           MPI_STATUS_IGNORE));
    assert_int_equal(in[rows - 1][width - 1], 2 - rank);
    return spy.commits - commits;
}

TEST(a_large_exchange_on_sapphire_packs_only_short_stretches)
{
#ifdef OPEN_MPI
    const int rows_of_long_stretches = 1000;
#else
    const int rows_of_long_stretches = 200;
#endif
    if (!is_tuned_for("sapphire"))
        return;
    datatypes_made_to_swap(8191, 128); /* shows that this line is two-way */
    assert_int_equal(datatypes_made_to_swap(8192, 128), 0);
    assert_int_equal(datatypes_made_to_swap(rows_of_long_stretches, 256), 1);
}

#ifdef OPEN_MPI
/* Zen 4 gains by packing such a block only where it is then copied once, as an exchange does. */
TEST(a_block_of_a_megabyte_is_packed_only_in_sendrecv_on_zen4)
{
    static double cells[256][1100];
    if (!is_tuned_for("zen3") && !is_tuned_for("zen4"))
        return;
    int commits = 0;
    for (int width = 511; width <= 512; width++) { /* the first shows that this line is two-way */
        const mps_slice out = mps_cols(MPS_ARRAY(cells), 0, width);
        const mps_slice in = mps_cols(MPS_ARRAY(cells), 550, 550 + width);
        commits = spy.commits;
        assert_ok(mps_sendrecv(out, 1 - rank, 0, in, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
    }
    assert_int_equal(spy.commits - commits, is_tuned_for("zen3"));
    assert_int_equal(datatypes_made_to_pass(mps_cols(MPS_ARRAY(cells), 0, 513)), 1);
}

/* The blocks differ in width, so that each datatype is new. */
TEST(a_call_goes_by_what_its_own_line_did_last)
{
    enum { SWAPPING_LINE = 1000, LINES = 300 };
    static double cells[48][2400];
    for (int apart = 1; apart < LINES && is_tuned_for("zen4"); apart++) {
        const mps_site swapping = mps_site_at(__FILE__, SWAPPING_LINE, MPS_RETURN);
        const mps_site passing = mps_site_at(__FILE__, SWAPPING_LINE + apart, MPS_RETURN);
        const mps_slice out = mps_cols(MPS_ARRAY(cells), 0, 800 + apart);
        const mps_slice in = mps_cols(MPS_ARRAY(cells), 1200, 2000 + apart);
        int commits = spy.commits;
        assert_ok(mps_sendrecv_at(swapping, &out, NEXT, 0, &in, NEXT, 0, WORLD, MPI_STATUS_IGNORE));
        assert_int_equal(spy.commits - commits, apart == 1);
        const mps_slice shorter = mps_rows(out, 0, 47);
        commits = spy.commits;
        assert_ok(rank == 0 ? mps_send_at(passing, &shorter, 1, 0, WORLD)
                            : mps_recv_at(passing, &shorter, 0, 0, WORLD, MPI_STATUS_IGNORE));
        assert_int_equal(spy.commits - commits, 1);
    }
}

/* Only a staged receive is restarted. */
TEST(a_modest_block_is_packed_only_by_its_sender_on_zen)
{
    enum { ROWS = 131 };
    static double cells[ROWS][47];
    if (is_tuned_for("xeon") || is_tuned_for("sapphire"))
        return;
    const int width = is_tuned_for("zen3") ? 7 : 40;
    for (int step = 0; step < 2 * REPEATS; step++) {
        for (int i = 0; i < ROWS * width && rank == 0; i++)
            cells[i / width][i % width] = i + step;
        const mps_slice s = mps_cols(MPS_ARRAY(cells), 0, width);
        const int commits = spy.commits;
        mps_request request;
        assert_ok(rank == 0 ? mps_isend(s, 1, 0, WORLD, &request)
                            : mps_irecv(s, 0, 0, WORLD, &request));
        if (rank == 1)
            assert_string_equal(spy.last, "MPI_Irecv");
        else if (step == 0) /* a later step gives the packed message its gap */
            assert_int_equal(spy.commits, commits);
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        for (int i = 0; i < ROWS * width; i++)
            assert_true(cells[i / width][i % width] == i + step);
    }
}

TEST(a_long_column_sent_on_zen3_is_packed_unless_its_stride_is_round)
{
    enum { HEIGHT = 8200 };
    static double odd[HEIGHT][257], even[HEIGHT][256];
    if (!is_tuned_for("zen3"))
        return;
    assert_int_equal(datatypes_made_to_pass(mps_cols(MPS_ARRAY(even), 0, 1)), 1);
    assert_makes(SENDER, 0, mps_cols(MPS_ARRAY(odd), 0, 1));
}

/* A packed receive leaves its array alone until the wait. */
TEST(a_large_posted_exchange_on_zen3_packs_a_thin_block_at_both_ends)
{
    enum { ROWS = 9000, WIDTH = 4 };
    static double sent[ROWS][WIDTH + 5], received[ROWS][WIDTH + 6];
    if (!is_tuned_for("zen3"))
        return;
    for (int rows = ROWS - 1; rows <= ROWS; rows++) { /* the first shows that the line is two-way */
        mps_request receiving, sending;
        for (int i = 0; i < rows * WIDTH; i++)
            sent[i / WIDTH][i % WIDTH] = 2 * (i + rows) + rank;
        const mps_slice out = mps_block(MPS_ARRAY(sent), 0, rows, 0, WIDTH);
        const mps_slice in = mps_block(MPS_ARRAY(received), 0, rows, 0, WIDTH);
        const double before = received[0][0];
        assert_ok(mps_irecv(in, 1 - rank, 0, WORLD, &receiving));
        const int commits = spy.commits;
        assert_ok(mps_isend(out, 1 - rank, 0, WORLD, &sending));
        assert_int_equal(spy.commits, commits);
        assert_ok(mps_wait(&sending, MPI_STATUS_IGNORE));
        MPI_Barrier(WORLD);
        assert_true(rows < ROWS || received[0][0] == before);
        assert_ok(mps_wait(&receiving, MPI_STATUS_IGNORE));
        for (int i = 0; i < rows * WIDTH; i++)
            assert_true(received[i / WIDTH][i % WIDTH] == 2 * (i + rows) + 1 - rank);
    }
}

/* Its elements all fall into the same cache sets. */
TEST(a_column_a_page_apart_is_packed_on_zen3_once_it_is_long)
{
    static double cells[8192][512];
    for (int height = 2048; height <= 8192 && is_tuned_for("zen3"); height *= 4) {
        const mps_slice out = mps_block(MPS_ARRAY(cells), 0, height, 0, 1);
        const mps_slice in = mps_block(MPS_ARRAY(cells), 0, height, 1, 2);
        for (int step = 0; step < 2 * REPEATS; step++) {
            for (int i = 0; i < height; i++)
                cells[i][0] = 2 * (i + step) + rank;
            assert_ok(mps_sendrecv(out, 1 - rank, 0, in, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
            for (int i = 0; i < height; i++)
                assert_true(cells[i][1] == 2 * (i + step) + 1 - rank);
        }
        assert_int_equal(strcmp(spy.last, "MPI_Start") == 0, height == 8192);
    }
}

TEST(a_narrow_column_sent_on_zen3_takes_a_datatype_once_it_outgrows_the_cache)
{
    static double sparse[140000][10], dense[280000][4];
    if (!is_tuned_for("zen3"))
        return;
    assert_int_equal(datatypes_made_to_pass(mps_cols(MPS_ARRAY(sparse), 0, 2)), 1);
    assert_int_equal(datatypes_made_to_pass(mps_block(MPS_ARRAY(sparse), 0, 120000, 0, 2)), 0);
    assert_int_equal(datatypes_made_to_pass(mps_cols(MPS_ARRAY(dense), 0, 2)), 0);
}

TEST(a_dense_thin_block_swapped_on_zen3_takes_a_datatype_from_two_megabytes)
{
    static double cells[70000][12];
    static const int heights[] = {59999, 60000, 70000}; /* the first shows that it is two-way */
    for (size_t i = 0; i < LENGTH(heights) && is_tuned_for("zen3"); i++) {
        const int commits = spy.commits, last = heights[i] - 1;
        cells[last][3] = 1 + rank;
        assert_ok(mps_sendrecv(mps_block(MPS_ARRAY(cells), 0, heights[i], 0, 4), 1 - rank, 0,
                               mps_block(MPS_ARRAY(cells), 0, heights[i], 4, 8), 1 - rank, 0, WORLD,
                               MPI_STATUS_IGNORE));
        assert_true(cells[last][7] == 2 - rank);
        if (i > 0)
            assert_int_equal(spy.commits - commits, heights[i] == 70000);
    }
}

TEST(a_thin_block_is_packed_on_zen3_if_pages_end_inside_its_rows)
{
    static _Alignas(4096) char cells[301][8192];
    const int rows = LENGTH(cells);
    if (!is_tuned_for("zen3"))
        return;
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, rows, 4080, 4112));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, rows - 1, 4064, 4096));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, rows - 2, 2032, 2064));
}

TEST(on_zen5_a_column_whose_rows_share_a_cache_set_is_packed_until_it_is_long)
{
    static _Alignas(4096) char cells[1537][4096];
    if (!is_tuned_for("zen5"))
        return;
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 1536, 0, 16));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, 1537, 0, 16));
}

TEST(a_box_is_packed_on_zen3_if_its_planes_have_few_short_rows)
{
    static double cells[1001][9][7];
    if (!is_tuned_for("zen3"))
        return;
    assert_makes(SENDER, 0, mps_dim(mps_cols(MPS_ARRAY(cells), 0, 2), 2, 0, 4));
    assert_makes(SENDER, 1, mps_dim(mps_cols(MPS_ARRAY(cells), 0, 8), 2, 0, 4));
}

/* Runs of 512 bytes or more need not repeat to get a datatype. */
static void assert_sender_of_listed_planes_makes(int datatypes, int rows, int rows_between)
{
    enum { RUNS = 600, LENGTH_OF_RUN = 4, WIDTH = 7 };
    static double cells[RUNS * (LENGTH_OF_RUN + 2) * 9 * WIDTH];
    mps_range runs[RUNS];
    for (ptrdiff_t i = 0; i < RUNS; i++)
        runs[i] =
            (mps_range){i * (LENGTH_OF_RUN + 2) + i % 2, (i + 1) * (LENGTH_OF_RUN + 2) + i % 2 - 2};
    const mps_slice box =
        MPS_PTR(&cells[0], RUNS * (LENGTH_OF_RUN + 2L), rows + rows_between, WIDTH);
    const mps_slice s = mps_dim(mps_cols(mps_runs(box, runs, RUNS), 0, rows), 2, 0, 4);
    int made = 0;
    for (int step = 0; step < 2; step++) /* a list's datatype waits for its second use */
        made += datatypes_made_to_pass(s);
    assert_true(rank != 0 || made == datatypes);
}

TEST(so_are_listed_planes_unless_their_rows_go_on_in_the_next)
{
    if (!is_tuned_for("zen3"))
        return;
    assert_sender_of_listed_planes_makes(1, 8, 1);
    assert_sender_of_listed_planes_makes(0, 4, 1);
    assert_sender_of_listed_planes_makes(1, 4, 0);
}

TEST(a_column_sent_on_zen4_takes_a_datatype_if_packing_would_wait)
{
    static float paged[4100][1024], even[65540][128], sparse[196620][32];
    if (!is_tuned_for("zen4"))
        return;
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(paged), 0, 4090, 0, 1));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(paged), 0, 1));
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(paged), 0, 4091, 0, 4));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(paged), 0, 4));
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(even), 0, 65530, 0, 2));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(even), 0, 2));
    assert_makes(SENDER, 0, mps_cols(MPS_ARRAY(sparse), 0, 2));
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(sparse), 0, 196600, 0, 1));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(sparse), 0, 1));
}

TEST(a_large_block_sent_on_zen4_is_packed_if_it_is_narrow_and_fits_the_cache)
{
    static double cells[13000][160], paged[14400][512];
    if (!is_tuned_for("zen4"))
        return;
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 4001, 0, 16));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, 1001, 0, 128));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(cells), 0, 31));
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(paged), 0, 6100, 0, 20));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(paged), 0, 6200, 0, 20));
    assert_makes(SENDER, !has_fences(), mps_block(MPS_ARRAY(paged), 0, 14300, 0, 16));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(paged), 0, 16));
}

/* Only a staged receive is restarted. */
TEST(a_long_thin_block_half_a_page_apart_is_packed_only_by_its_sender_on_zen4)
{
    static double cells[2048][256];
    for (int rows = 2047; rows <= 2048 && is_tuned_for("zen4"); rows++) {
        const mps_slice s = mps_block(MPS_ARRAY(cells), 0, rows, 0, 3);
        for (int step = 0; step < 2 * REPEATS; step++) {
            const int commits = spy.commits;
            mps_request request;
            assert_ok(rank == 0 ? mps_isend(s, 1, 0, WORLD, &request)
                                : mps_irecv(s, 0, 0, WORLD, &request));
            if (rank == 0 && step == 0)
                assert_int_equal(spy.commits, commits);
            if (rank == 1 && step > REPEATS)
                assert_string_equal(spy.last, rows == 2048 ? "MPI_Irecv" : "MPI_Start");
            assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        }
    }
}

TEST(thin_faces_half_a_page_apart_arrive_whole_and_alone)
{
    enum { PLANES = 3, ROWS = 70, COLUMNS = 2048, FIRST = 1000, WIDEST = 34 };
    static _Alignas(4096) unsigned char cells[PLANES][ROWS][COLUMNS];
    unsigned char *const all = (unsigned char *)cells;
    for (int width = 1; width <= WIDEST; width++) {
        for (size_t i = 0; i < sizeof cells; i++)
            all[i] = rank == 0 ? (unsigned char)(1 + i % 251) : 0;
        datatypes_made_to_pass(
            mps_dim(mps_cols(MPS_ARRAY(cells), 1, ROWS), 2, FIRST, FIRST + width));
        for (size_t i = 0; i < sizeof cells && rank == 1; i++) {
            const bool is_sent = i / COLUMNS % ROWS > 0 && i % COLUMNS - FIRST < (size_t)width;
            assert_true(all[i] == (is_sent ? 1 + i % 251 : 0));
        }
    }
}

TEST(a_block_of_many_megabytes_sent_on_zen4_is_packed_if_it_is_dense)
{
    static double narrow[30000][50], wide[9000][100];
    if (!is_tuned_for("zen4"))
        return;
    assert_makes(SENDER, !has_fences(), mps_cols(MPS_ARRAY(narrow), 0, 26));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(narrow), 0, 25));
    assert_makes(SENDER, !has_fences(), mps_block(MPS_ARRAY(wide), 0, 8000, 0, 80));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(wide), 0, 80));
}

TEST(a_list_of_many_megabytes_sent_on_zen4_is_packed_if_it_is_dense)
{
    enum { RUNS = 20000, LENGTH = 32, WIDEST_GAP = 40 };
    static double cells[RUNS * (LENGTH + WIDEST_GAP)];
    static mps_range runs[RUNS];
    for (int gap = 20; gap <= WIDEST_GAP && is_tuned_for("zen4"); gap += 20) {
        for (ptrdiff_t i = 0; i < RUNS; i++)
            runs[i] = (mps_range){i * (LENGTH + gap) + i % 2, i * (LENGTH + gap) + LENGTH};
        int made = 0;
        for (int step = 0; step < REPEATS; step++) /* a list's datatype waits for its second use */
            made += datatypes_made_to_pass(mps_runs(MPS_ARRAY(cells), runs, RUNS));
        assert_int_equal(made, !has_fences() || gap > LENGTH);
    }
}

/* A receive that MPI copies twice makes a datatype for its guard. */
TEST(an_exchanged_column_is_copied_once_on_zen3_and_zen4_if_it_is_sparse)
{
    static double dense[10001][9], sparse[10001][33];
    const mps_slice arrays[] = {MPS_ARRAY(dense), MPS_ARRAY(sparse)};
    for (size_t i = 0; i < LENGTH(arrays) && (is_tuned_for("zen3") || is_tuned_for("zen4")); i++) {
        const int commits = spy.commits;
        dense[10000][0] = sparse[10000][0] = 1 + rank;
        assert_ok(mps_sendrecv(mps_cols(arrays[i], 0, 1), 1 - rank, 0, mps_cols(arrays[i], 1, 2),
                               1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
        assert_true((i == 0 ? dense[10000][1] : sparse[10000][1]) == 2 - rank);
        assert_int_equal(spy.commits - commits, i == 0);
    }
}

TEST(a_wide_block_sent_on_zen5_is_packed_up_to_640_kb)
{
    static double cells[1281][150];
    if (!is_tuned_for("zen5"))
        return;
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 1280, 0, 64));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, 1281, 0, 64));
}

TEST(and_only_from_7_or_8_kb_unless_its_own_loops_beat_memcpy)
{
    static double cells[70][151];
    if (!is_tuned_for("zen5"))
        return;
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 18, 0, 47));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, 18, 0, 48));
    assert_makes(SENDER, 1, mps_block(MPS_PTR(&cells[0][0], 17, 256), 0, 17, 0, 47));
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 40, 0, 15));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, 40, 0, 16));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, 31, 0, 32));
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 32, 0, 32));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, 13, 0, 65));
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 14, 0, 65));
}

TEST(a_block_sent_on_zen5_takes_a_datatype_once_its_round_stride_outgrows_the_cache)
{
    static double even[4003][64], odd[2003][65], paged[401][512];
    if (!is_tuned_for("zen5"))
        return;
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(even), 0, 1901, 0, 8));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(even), 0, 2003, 0, 8));
    assert_makes(SENDER, 0, mps_cols(MPS_ARRAY(odd), 0, 8));
    assert_makes(SENDER, 0, mps_cols(MPS_ARRAY(even), 0, 4));
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(paged), 0, 380, 0, 40));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(paged), 0, 40));
}

TEST(a_sparse_block_swapped_on_zen5_is_packed_at_both_ends_up_to_1536_kb)
{
    enum { MOST_PACKED = 17873, WIDTH = 88 };
    static char cells[MOST_PACKED + 1][800];
    /* The first shows that this line is two-way. */
    for (int rows = MOST_PACKED - 1; rows <= MOST_PACKED + 1 && is_tuned_for("zen5"); rows++) {
        const mps_slice both = mps_rows(MPS_ARRAY(cells), 0, rows);
        const int commits = spy.commits;
        cells[rows - 1][0] = (char)(1 + rank);
        assert_ok(mps_sendrecv(mps_cols(both, 0, WIDTH), NEXT, 0, mps_cols(both, 400, 400 + WIDTH),
                               NEXT, 0, WORLD, MPI_STATUS_IGNORE));
        assert_int_equal(cells[rows - 1][400], 1 + NEXT);
        if (rows >= MOST_PACKED)
            assert_int_equal(spy.commits - commits, rows > MOST_PACKED);
    }
}

TEST(so_are_the_wide_faces_of_a_halo)
{
    enum { ROWS = 4200, WIDTH = 8 };
    static double cells[ROWS][5 * WIDTH];
    MPI_Comm grid;
    MPI_Cart_create(WORLD, 2, (int[]){1, 2}, (int[]){0, 1}, false, &grid);
    for (int rows = ROWS - 1; rows <= ROWS && is_tuned_for("zen5"); rows++) {
        const int commits = spy.commits;
        cells[rows / 2][WIDTH] = rows + rank;
        assert_ok(mps_halo_exchange(mps_rows(MPS_ARRAY(cells), 0, rows), WIDTH, grid));
        assert_true(cells[rows / 2][(ptrdiff_t)4 * WIDTH] == rows + NEXT);
        assert_true(rows < ROWS || spy.commits == commits);
    }
    MPI_Comm_free(&grid);
}

/* With a fence or without one. */
TEST(a_wide_block_in_a_posted_exchange_on_zen5_is_packed_by_its_sender_up_to_768_kb)
{
    static char out[1536][601], in[1536][602];
    for (int rows = 1535; rows <= 1536 && is_tuned_for("zen5"); rows++) {
        mps_request requests[2];
        out[rows - 1][511] = (char)(1 + rank);
        assert_ok(
            mps_irecv(mps_block(MPS_ARRAY(in), 0, rows, 0, 512), 1 - rank, 0, WORLD, &requests[0]));
        const int commits = spy.commits;
        assert_ok(mps_isend(mps_block(MPS_ARRAY(out), 0, rows, 0, 512), 1 - rank, 0, WORLD,
                            &requests[1]));
        assert_int_equal(spy.commits, commits);
        assert_ok(mps_waitall(2, requests, MPI_STATUSES_IGNORE));
        assert_int_equal(in[rows - 1][511], 2 - rank);
    }
}

TEST(a_column_sent_on_zen5_takes_a_datatype_if_packing_would_wait)
{
    static double dense[179200][8], even[13001][128], odd[13002][129], paged[2003][512];
    if (!is_tuned_for("zen5"))
        return;
    assert_makes(SENDER, HAS_ITS_OWN_LOOP, mps_block(MPS_ARRAY(dense), 0, 179199, 0, 1));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(dense), 0, 1));
    assert_makes(SENDER, HAS_ITS_OWN_LOOP, mps_cols(MPS_PTR(&dense[0][0], 400000, 3), 0, 1));
    assert_makes(SENDER, 1, mps_cols(MPS_PTR(&dense[0][0], 200000, 6), 0, 2));
    assert_makes(SENDER, HAS_ITS_OWN_LOOP, mps_cols(MPS_ARRAY(odd), 0, 1));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(even), 0, 1));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(paged), 0, 1));
}

TEST(so_does_one_over_128_kb_whose_rows_outgrow_their_cache_sets)
{
    static double even[16385][32];
    if (!is_tuned_for("zen5") || HAS_ITS_OWN_LOOP)
        return;
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(even), 0, 16384, 0, 1));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(even), 0, 1));
}

TEST(a_short_column_at_a_long_stride_is_packed_on_zen5_before_open_mpi_5)
{
    static double cells[2091][3039];
    if (is_tuned_for("zen5"))
        assert_makes(SENDER, HAS_ITS_OWN_LOOP, mps_cols(MPS_ARRAY(cells), 61, 62));
}

TEST(a_column_sent_on_zen5_is_left_to_open_mpi_5_if_it_is_long_and_narrow)
{
    static float cells[12289][23];
    if (!is_tuned_for("zen5"))
        return;
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 12288, 0, 8));
    assert_makes(SENDER, HAS_ITS_OWN_LOOP, mps_cols(MPS_ARRAY(cells), 0, 8));
    assert_makes(SENDER, 0, mps_cols(MPS_ARRAY(cells), 0, 9));
}

TEST(a_few_long_doubles_at_a_time_are_not_left_to_open_mpi_5)
{
#ifdef __x86_64__
    static long double cells[25001][33];
    assert_makes(SENDER, !HAS_ITS_OWN_LOOP, mps_cols(MPS_ARRAY(cells), 0, 8));
    assert_makes(SENDER, 1, mps_cols(MPS_ARRAY(cells), 0, 9));
#endif
}

TEST(a_large_box_is_packed_on_zen5_only_if_its_planes_have_few_short_rows)
{
    static double cells[24000][9][7];
    if (!is_tuned_for("zen5"))
        return;
    assert_makes(SENDER, 0, mps_dim(mps_cols(MPS_ARRAY(cells), 0, 2), 2, 0, 4));
    assert_makes(SENDER, 1, mps_dim(mps_block(MPS_ARRAY(cells), 0, 6000, 0, 8), 2, 0, 4));
}

/* Only a kept plan has its runs sorted, and only its receive is restarted. */
TEST(two_megabytes_of_short_runs_keep_their_plan_on_zen3)
{
    enum { RUNS = 1 << 16, SLOT = 16 };
    static int cells[RUNS * SLOT], expected[RUNS * SLOT];
    static mps_range runs[RUNS];
    dice d = {0};
    if (!is_tuned_for("zen3"))
        return;
    for (ptrdiff_t i = 0; i < RUNS; i++)
        runs[i] = (mps_range){i * SLOT, i * SLOT + 1 + (ptrdiff_t)roll(&d, SLOT - 1)};
    for (int step = 1; step <= 2 * REPEATS; step++) {
        for (ptrdiff_t i = 0; i < RUNS; i++)
            for (ptrdiff_t at = runs[i].lo; at < runs[i].hi; at++)
                expected[at] = (int)at + step;
        const mps_slice s =
            mps_runs(MPS_PTR(rank == 0 ? expected : cells, (ptrdiff_t)RUNS * SLOT), runs, RUNS);
        mps_request request;
        assert_ok(rank == 0 ? mps_isend(s, 1, 0, WORLD, &request)
                            : mps_irecv(s, 0, 0, WORLD, &request));
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        if (rank == 1)
            assert_memory_equal(cells, expected, sizeof cells);
    }
    assert_string_equal(spy.last, rank == 0 ? "MPI_Isend" : "MPI_Start");
}

/* A receive whose plan is kept is restarted. If they all were, they would be evicting each other.
 */
TEST(lines_whose_lists_outweigh_the_cache_leave_it_to_those_that_fit)
{
    enum { LINES = 80, RUNS = 13108, RUN = 40, SLOT = 64 };
    static char spread[RUNS * SLOT], flat[RUNS * RUN];
    static mps_range runs[RUNS];
    if (!is_tuned_for("zen3"))
        return;
    for (ptrdiff_t i = 0; i < RUNS; i++)
        runs[i] = (mps_range){i * SLOT + i % 7, i * SLOT + i % 7 + RUN};
    const mps_slice s = mps_runs(MPS_ARRAY(spread), runs, RUNS);
    int restarts = 0;
    for (int step = 0; step < 2 * REPEATS; step++) {
        restarts = 0;
        for (int line = 1; line <= LINES; line++) {
            mps_request request;
            assert_ok(mps_irecv_at(mps_site_at(__FILE__, line, MPS_RETURN), &s, rank, 0, WORLD,
                                   &request));
            restarts += strcmp(spy.last, "MPI_Start") == 0;
            MPI_Send(flat, sizeof flat, MPI_CHAR, rank, 0, WORLD);
            assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        }
    }
    assert_in_range(restarts, LINES / 4, 64); /* each weighs over 2 MB */
}

enum { HEAVY_RUNS = 500000 };

/* A list whose plan weighs 50 MB, so that two are kept at a time. Each tag has its own length. */
static mps_request post_heavy_list(int tag)
{
    static char spread[3 * HEAVY_RUNS];
    static mps_range runs[HEAVY_RUNS];
    mps_request request;
    for (ptrdiff_t i = 0; i < HEAVY_RUNS; i++)
        runs[i] = (mps_range){3 * i, 3 * i + 1 + i % 2};
    const mps_slice s = mps_runs(MPS_ARRAY(spread), runs, HEAVY_RUNS - 2 * (size_t)tag);
    assert_ok(mps_irecv(s, rank, tag, WORLD, &request));
    return request;
}

static void complete_heavy_list(int tag, mps_request request)
{
    static char flat[HEAVY_RUNS / 2 * 3];
    MPI_Send(flat, (int)sizeof flat - 3 * tag, MPI_CHAR, rank, tag, WORLD);
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
}

static bool comes_to_be_kept(int tag)
{
    bool is_restarted = false;
    /* Another call comes first, since a streak never evicts the plan of the call before it. */
    assert_ok(mps_recv(MPS_NONE, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE));
    for (int step = 0; step < 5; step++) {
        mps_request request = post_heavy_list(tag);
        is_restarted = strcmp(spy.last, "MPI_Start") == 0;
        complete_heavy_list(tag, request);
    }
    return is_restarted;
}

TEST(an_evicted_plan_displaces_only_one_that_lay_idle_all_the_while)
{
    enum { OLD, FIRST, SECOND };
    if (!is_tuned_for("zen3"))
        return;
    assert_true(comes_to_be_kept(OLD));
    mps_request holding = post_heavy_list(OLD); /* so that the second has to evict the first */
    assert_true(comes_to_be_kept(FIRST));
    assert_true(comes_to_be_kept(SECOND));
    complete_heavy_list(OLD, holding);
    assert_true(comes_to_be_kept(FIRST));
    assert_false(comes_to_be_kept(OLD));
}
#else
TEST(thousands_of_long_runs_are_packed_however_often_they_come)
{
    enum { RUNS = 4096, SLOT = 80 };
    static double cells[RUNS * SLOT];
    static mps_range runs[RUNS];
    for (ptrdiff_t i = 0; i < RUNS; i++)
        runs[i] = (mps_range){i * SLOT, i * SLOT + 64 + i % 7};
    const mps_slice s = mps_runs(MPS_ARRAY(cells), runs, RUNS);
    for (int step = 0; step < REPEATS; step++)
        assert_int_equal(datatypes_made_to_pass(s), 0);
}

TEST(the_wider_a_block_sent_on_zen5_the_sooner_it_takes_a_datatype)
{
    static double cells[2400][515];
    if (!is_tuned_for("zen5"))
        return;
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 2400, 0, 127));
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 2048, 0, 128));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, 2049, 0, 128));
    assert_makes(SENDER, 0, mps_block(MPS_ARRAY(cells), 0, 64, 0, 256));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, 65, 0, 256));
    assert_makes(SENDER, 1, mps_block(MPS_ARRAY(cells), 0, 3, 0, 512));
}

TEST(its_receiver_takes_one_from_256_bytes_wide_and_256_kb)
{
    static double cells[1100][41];
    if (!is_tuned_for("zen5"))
        return;
    assert_makes(RECEIVER, 0, mps_block(MPS_ARRAY(cells), 0, 1024, 0, 32));
    assert_makes(RECEIVER, 1, mps_block(MPS_ARRAY(cells), 0, 1025, 0, 32));
    assert_makes(RECEIVER, 0, mps_cols(MPS_ARRAY(cells), 0, 31));
    static double box[600][3][41];
    assert_makes(RECEIVER, 0, mps_dim(mps_cols(MPS_ARRAY(box), 0, 2), 2, 0, 32));
}

static bool is_debians_mpich(void)
{
    char build[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(build, &length);
    return strcmp(MPICH_VERSION, "4.0.2") == 0 && strstr(build, "--with-device=ch4:ucx ");
}

/* Passes a block to plain MPI. Only a message that repeats gets a gap, and so a datatype. */
static bool comes_to_have_a_gap(int rows, int width, bool is_posted)
{
    static double cells[400][53], flat[400 * 53];
    const mps_slice s = mps_block(MPS_ARRAY(cells), 0, rows, 0, width);
    for (int step = 0; step < REPEATS; step++) {
        mps_request request;
        for (int i = 0; i < rows * width; i++)
            cells[i / width][i % width] = i + step;
        if (rank == 1) {
            MPI_Recv(flat, rows * width, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
            for (int i = 0; i < rows * width; i++)
                assert_true(flat[i] == i + step);
        } else if (is_posted) {
            assert_ok(mps_isend(s, 1, 0, WORLD, &request));
            assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        } else {
            assert_ok(mps_send(s, 1, 0, WORLD));
        }
    }
    return rank == 0 && (is_posted ? spy.posted_type : spy.sent_type) != MPI_DOUBLE;
}

TEST(a_modest_send_on_zen5_gets_a_gap_if_ucx_would_have_the_kernel_copy_it)
{
    const bool is_expected = rank == 0 && is_debians_mpich();
    if (!is_tuned_for("zen5"))
        return;
    assert_false(comes_to_have_a_gap(257, 4, false));
    assert_int_equal(comes_to_have_a_gap(258, 4, false), is_expected);
    assert_int_equal(comes_to_have_a_gap(400, 40, false), is_expected);
    assert_false(comes_to_have_a_gap(400, 41, false));
    assert_false(comes_to_have_a_gap(101, 47, true));
    assert_int_equal(comes_to_have_a_gap(101, 48, true), is_expected);
}

TEST(what_the_kernel_copies_for_ucx_is_staged_in_a_huge_page)
{
    enum { HUGE_PAGE = 2 << 20, PAGE = 4096 };
    static double cells[1033][3];
    datatypes_made_to_pass(mps_cols(MPS_ARRAY(cells), 0, 1));
    if (rank == 0 && is_debians_mpich())
        assert_true((uintptr_t)spy.sent_from % HUGE_PAGE < PAGE);
}

/* Only a check asks MPI about a datatype that the slice is given. */
TEST(a_packed_column_of_16_kb_keeps_its_plan_unless_ucx_carries_it)
{
    static double cells[2048][3];
    const mps_slice s = mps_typed(mps_cols(MPS_ARRAY(cells), 0, 1), MPI_DOUBLE);
    for (int step = 0; step < STEPS_TO_A_PLAN; step++) {
        spy.type_sizes = 0;
        assert_ok(rank == 0 ? mps_send(s, 1, 0, WORLD)
                            : mps_recv(s, 0, 0, WORLD, MPI_STATUS_IGNORE));
    }
    assert_int_equal(spy.type_sizes > 0, is_debians_mpich());
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_named_tuning_chooses_the_route),
        cmocka_unit_test(a_large_exchange_on_sapphire_packs_only_short_stretches),
#ifdef OPEN_MPI
        cmocka_unit_test(a_block_of_a_megabyte_is_packed_only_in_sendrecv_on_zen4),
        cmocka_unit_test(a_call_goes_by_what_its_own_line_did_last),
        cmocka_unit_test(a_modest_block_is_packed_only_by_its_sender_on_zen),
        cmocka_unit_test(a_long_column_sent_on_zen3_is_packed_unless_its_stride_is_round),
        cmocka_unit_test(a_large_posted_exchange_on_zen3_packs_a_thin_block_at_both_ends),
        cmocka_unit_test(a_column_a_page_apart_is_packed_on_zen3_once_it_is_long),
        cmocka_unit_test(a_narrow_column_sent_on_zen3_takes_a_datatype_once_it_outgrows_the_cache),
        cmocka_unit_test(a_dense_thin_block_swapped_on_zen3_takes_a_datatype_from_two_megabytes),
        cmocka_unit_test(a_thin_block_is_packed_on_zen3_if_pages_end_inside_its_rows),
        cmocka_unit_test(on_zen5_a_column_whose_rows_share_a_cache_set_is_packed_until_it_is_long),
        cmocka_unit_test(a_box_is_packed_on_zen3_if_its_planes_have_few_short_rows),
        cmocka_unit_test(so_are_listed_planes_unless_their_rows_go_on_in_the_next),
        cmocka_unit_test(a_column_sent_on_zen4_takes_a_datatype_if_packing_would_wait),
        cmocka_unit_test(a_large_block_sent_on_zen4_is_packed_if_it_is_narrow_and_fits_the_cache),
        cmocka_unit_test(a_long_thin_block_half_a_page_apart_is_packed_only_by_its_sender_on_zen4),
        cmocka_unit_test(thin_faces_half_a_page_apart_arrive_whole_and_alone),
        cmocka_unit_test(a_block_of_many_megabytes_sent_on_zen4_is_packed_if_it_is_dense),
        cmocka_unit_test(a_list_of_many_megabytes_sent_on_zen4_is_packed_if_it_is_dense),
        cmocka_unit_test(an_exchanged_column_is_copied_once_on_zen3_and_zen4_if_it_is_sparse),
        cmocka_unit_test(a_wide_block_sent_on_zen5_is_packed_up_to_640_kb),
        cmocka_unit_test(and_only_from_7_or_8_kb_unless_its_own_loops_beat_memcpy),
        cmocka_unit_test(
            a_block_sent_on_zen5_takes_a_datatype_once_its_round_stride_outgrows_the_cache),
        cmocka_unit_test(a_sparse_block_swapped_on_zen5_is_packed_at_both_ends_up_to_1536_kb),
        cmocka_unit_test(so_are_the_wide_faces_of_a_halo),
        cmocka_unit_test(
            a_wide_block_in_a_posted_exchange_on_zen5_is_packed_by_its_sender_up_to_768_kb),
        cmocka_unit_test(a_column_sent_on_zen5_takes_a_datatype_if_packing_would_wait),
        cmocka_unit_test(so_does_one_over_128_kb_whose_rows_outgrow_their_cache_sets),
        cmocka_unit_test(a_short_column_at_a_long_stride_is_packed_on_zen5_before_open_mpi_5),
        cmocka_unit_test(a_column_sent_on_zen5_is_left_to_open_mpi_5_if_it_is_long_and_narrow),
        cmocka_unit_test(a_few_long_doubles_at_a_time_are_not_left_to_open_mpi_5),
        cmocka_unit_test(a_large_box_is_packed_on_zen5_only_if_its_planes_have_few_short_rows),
        cmocka_unit_test(two_megabytes_of_short_runs_keep_their_plan_on_zen3),
        cmocka_unit_test(lines_whose_lists_outweigh_the_cache_leave_it_to_those_that_fit),
        cmocka_unit_test(an_evicted_plan_displaces_only_one_that_lay_idle_all_the_while),
#else
        cmocka_unit_test(thousands_of_long_runs_are_packed_however_often_they_come),
        cmocka_unit_test(the_wider_a_block_sent_on_zen5_the_sooner_it_takes_a_datatype),
        cmocka_unit_test(its_receiver_takes_one_from_256_bytes_wide_and_256_kb),
        cmocka_unit_test(a_modest_send_on_zen5_gets_a_gap_if_ucx_would_have_the_kernel_copy_it),
        cmocka_unit_test(what_the_kernel_copies_for_ucx_is_staged_in_a_huge_page),
        cmocka_unit_test(a_packed_column_of_16_kb_keeps_its_plan_unless_ucx_carries_it),
#endif
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
