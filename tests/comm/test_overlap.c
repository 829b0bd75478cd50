/* Overlap is refused exactly when two slices share an element, judged by counting marks. */
#include "mpi_suite.h"
#include "specimen.h"

enum { PLANES = 12, ROWS = 5, COLS = 6, CELLS = PLANES * ROWS * COLS, MOST_RANKS = 12, RUNS = 3 };

/* Rows of the wide array lie too far apart for the bitmap, which leaves the sweep to decide. */
enum { WIDE = 4001 };
static int narrow[PLANES][ROWS][COLS], wide[PLANES][ROWS][WIDE];

typedef struct {
    mps_slice slice;
    mps_range runs[RUNS];
    int cells[RUNS * CELLS];
    size_t count;
} selection;

static mps_range random_range(dice *d, ptrdiff_t n, size_t longest)
{
    const ptrdiff_t lo = (ptrdiff_t)roll(d, (size_t)n);
    const ptrdiff_t hi = lo + 1 + (ptrdiff_t)roll(d, longest);
    return (mps_range){lo, hi < n ? hi : n};
}

static void select_randomly(dice *d, bool is_wide, size_t longest, selection *s)
{
    const size_t run_count = roll(d, 3) ? 1 : RUNS;
    const mps_range rows = random_range(d, ROWS, longest);
    const mps_range cols = random_range(d, COLS, longest);
    s->count = 0;
    for (size_t run = 0; run < run_count; run++) {
        s->runs[run] = random_range(d, PLANES, run_count == 1 ? 2 * longest : 2);
        for (ptrdiff_t i = s->runs[run].lo; i < s->runs[run].hi; i++)
            for (ptrdiff_t j = rows.lo; j < rows.hi; j++)
                for (ptrdiff_t k = cols.lo; k < cols.hi; k++)
                    s->cells[s->count++] = (int)((i * ROWS + j) * COLS + k);
    }
    s->slice = mps_runs(is_wide ? MPS_ARRAY(wide) : MPS_ARRAY(narrow), s->runs, run_count);
    s->slice = mps_dim(mps_cols(s->slice, rows.lo, rows.hi), 2, cols.lo, cols.hi);
}

/* Marks the cells as written, and says whether any was marked before. */
static bool mark(bool *marks, const selection *s)
{
    bool met = false;
    for (size_t i = 0; i < s->count; i++) {
        met |= marks[s->cells[i]];
        marks[s->cells[i]] = true;
    }
    return met;
}

TEST(sendrecv_is_refused_exactly_when_its_slices_share_an_element)
{
    static selection out, in;
    int verdicts[2] = {0};
    for (uint64_t seed = 0; seed < 20000 && rank == 0; seed++) {
        dice d = {seed};
        bool marks[CELLS] = {false};
        select_randomly(&d, seed % 2, 6, &out);
        select_randomly(&d, seed % 2, 6, &in);
        mark(marks, &out);
        const bool overlaps = mark(marks, &in);
        const int result = mps_sendrecv(out.slice, 0, 0, in.slice, 0, 0, MPI_COMM_SELF, NULL);
        assert_int_equal(result == MPI_ERR_BUFFER, overlaps);
        verdicts[overlaps]++;
    }
    assert_true(rank > 0 || (verdicts[0] > 2000 && verdicts[1] > 2000));
}

TEST(gather_is_refused_exactly_when_its_parts_share_an_element)
{
    static selection parts[MOST_RANKS];
    static int mine[RUNS * CELLS];
    int verdicts[2] = {0};
    for (uint64_t seed = 0; seed < 1000; seed++) {
        dice d = {seed};
        bool marks[CELLS] = {false};
        bool overlaps = false;
        mps_slice slices[MOST_RANKS];
        for (int i = 0; i < ranks; i++) {
            select_randomly(&d, seed % 2, 2, &parts[i]);
            overlaps |= mark(marks, &parts[i]);
            slices[i] = parts[i].slice;
        }
        const mps_slice sent = mps_rows(MPS_ARRAY(mine), 0, (ptrdiff_t)parts[rank].count);
        if (rank == 0 || !overlaps)
            assert_int_equal(mps_gather(sent, slices, (size_t)ranks, 0, WORLD),
                             overlaps ? MPI_ERR_BUFFER : MPI_SUCCESS);
        verdicts[overlaps]++;
    }
    assert_true(verdicts[0] > 20 && verdicts[1] > 20);
}

enum { MESH_ROWS = 400, MESH_COLS = 3, MOST_INDICES = 40 };

/* Selects the runs from an array or its table, and marks their cells. Says whether any was marked
 * before. */
static bool select_from_mesh(dice *d, const mps_range *runs, size_t n, bool *marks, mps_slice *s)
{
    static int mesh[MESH_ROWS][MESH_COLS], *table[MESH_ROWS];
    const mps_range cols = roll(d, 2) ? (mps_range){0, MESH_COLS} : random_range(d, MESH_COLS, 2);
    const ptrdiff_t first = roll(d, 8) == 0;
    bool met = false;
    for (size_t i = 0; i < n; i++) {
        for (ptrdiff_t row = first + runs[i].lo; row < first + runs[i].hi; row++) {
            table[row] = mesh[row];
            for (ptrdiff_t col = cols.lo; col < cols.hi; col++) {
                met |= marks[row * MESH_COLS + col];
                marks[row * MESH_COLS + col] = true;
            }
        }
    }
    *s = roll(d, 4) ? MPS_ARRAY(mesh) : MPS_ROW_PTRS(table, MESH_ROWS, MESH_COLS);
    *s = mps_cols(mps_runs(mps_rows(*s, first, MESH_ROWS), runs, n), cols.lo, cols.hi);
    return met;
}

/* Mostly one run is moved onto another, which may be the lowest or the highest of its list. */
TEST(so_are_shuffled_lists_of_rows)
{
    int verdicts[2] = {0};
    for (uint64_t seed = 0; seed < 10000 && rank == 0; seed++) {
        dice d = {seed};
        mps_range runs[2 * MOST_INDICES];
        const size_t sent = 1 + roll(&d, MOST_INDICES), n = sent + 1 + roll(&d, MOST_INDICES);
        for (ptrdiff_t i = 0; i < (ptrdiff_t)n; i++)
            runs[i] = (mps_range){4 * i + 1, 4 * i + 2 + (roll(&d, 6) == 0)};
        shuffle(&d, runs, roll(&d, 2) ? n : sent, sizeof *runs);
        const ptrdiff_t lo = runs[roll(&d, n)].lo + (ptrdiff_t)roll(&d, 3) - 1;
        runs[roll(&d, n)] = (mps_range){lo, lo + (ptrdiff_t)roll(&d, 3)};
        bool marks[MESH_ROWS * MESH_COLS] = {false};
        mps_slice out, in;
        select_from_mesh(&d, runs, sent, marks, &out);
        const bool overlaps = select_from_mesh(&d, runs + sent, n - sent, marks, &in);
        const int result = mps_sendrecv(out, 0, 0, in, 0, 0, MPI_COMM_SELF, NULL);
        assert_int_equal(result == MPI_ERR_BUFFER, overlaps);
        verdicts[overlaps]++;
    }
    assert_true(rank > 0 || (verdicts[0] > 1000 && verdicts[1] > 1000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sendrecv_is_refused_exactly_when_its_slices_share_an_element),
        cmocka_unit_test(gather_is_refused_exactly_when_its_parts_share_an_element),
        cmocka_unit_test(so_are_shuffled_lists_of_rows),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
