/* Runs of a table's rows, and that a kept plan follows both the runs and the pointers. 1 rank. */
#include "mpi_suite.h"
#include "selection.h"
#include "specimen.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROWS = 160, COLUMNS = 48, RUNS = 30, SLOT = 5, WARM_UP = STEPS_TO_A_PLAN };

static unsigned char memory[ROWS + 1][COLUMNS], *table[ROWS];
static selection chosen = {memory[0], sizeof memory, 0, {0}};
static mps_range runs[RUNS];

typedef struct {
    ptrdiff_t first_row, column, columns;
    size_t runs;
} window;

/* Runs of single rows are copied by an index, and longer ones are not. */
static window draw(uint64_t seed)
{
    dice d = {seed};
    const size_t longest = seed % 2 ? 1 : SLOT;
    for (int i = 0; i < ROWS; i++)
        table[i] = memory[i];
    if (roll(&d, 2))
        shuffle(&d, table, ROWS, sizeof *table);
    for (ptrdiff_t i = 0; i < RUNS; i++)
        runs[i] = (mps_range){i * SLOT, i * SLOT + 1 + (ptrdiff_t)roll(&d, longest)};
    if (roll(&d, 2))
        shuffle(&d, runs, RUNS, sizeof *runs);
    const ptrdiff_t column = (ptrdiff_t)roll(&d, 2);
    return (window){(ptrdiff_t)roll(&d, ROWS - RUNS * SLOT), column,
                    roll(&d, 2) ? COLUMNS - column : 3, 2 + roll(&d, RUNS - 1)};
}

static mps_slice slice_of(unsigned char **rows, window w, const mps_range *list)
{
    const mps_slice from_first = mps_rows(MPS_ROW_PTRS(rows, ROWS, COLUMNS), w.first_row, ROWS);
    return mps_cols(mps_runs(from_first, list, w.runs), w.column, w.column + w.columns);
}

static bool assert_window_travels(window w)
{
    chosen.count = 0;
    for (size_t i = 0; i < w.runs; i++)
        for (ptrdiff_t row = runs[i].lo; row < runs[i].hi; row++)
            select_bytes(&chosen, table[w.first_row + row] + w.column, (size_t)w.columns);
    return assert_travels(slice_of(table, w, runs), &chosen);
}

static ptrdiff_t any_selected_row(window w, uint64_t seed)
{
    dice d = {~seed};
    const mps_range run = runs[roll(&d, w.runs)];
    return w.first_row + run.lo + (ptrdiff_t)roll(&d, (size_t)(run.hi - run.lo));
}

TEST(a_plan_is_kept_and_sees_any_selected_row_change)
{
    int kept = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        const window w = draw(seed);
        for (int step = 0; step < WARM_UP; step++)
            assert_window_travels(w);
        table[ROWS - 1] = NULL; /* no run reaches it */
        kept += assert_window_travels(w);
        table[any_selected_row(w, seed)] = memory[ROWS];
        assert_window_travels(w);
    }
#ifdef OPEN_MPI
    assert_in_range(kept, 80, 100); /* some share the pause of an earlier one */
#endif
}

static int receive_nothing(mps_slice s)
{
    return mps_recv(s, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
}

static void warm_up(mps_slice s)
{
    for (int step = 0; step < WARM_UP; step++)
        assert_ok(receive_nothing(s));
}

TEST(a_row_that_becomes_null_or_the_same_as_another_is_refused)
{
    char words[40];
    for (uint64_t seed = 0; seed < 100; seed++) {
        const window w = draw(seed);
        const mps_slice s = slice_of(table, w, runs);
        const ptrdiff_t row = any_selected_row(w, seed), first = w.first_row + runs[0].lo;
        const bool is_null = seed / 2 % 2 || row == first;
        warm_up(s);
        table[row] = is_null ? NULL : table[first];
        snprintf(words, sizeof words, is_null ? "row %td of" : "its rows overlap", row);
        assert_refused(receive_nothing(s), MPI_ERR_BUFFER, words);
    }
}

TEST(a_list_that_changes_behind_its_slice_is_refused)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        const window w = draw(seed);
        const mps_slice s = slice_of(table, w, runs);
        warm_up(s);
        runs[w.runs - 1].hi--;
        assert_refused(receive_nothing(s), MPI_ERR_ARG, "has changed");
    }
}

static int send_to_self(mps_slice s, MPI_Comm comm)
{
    static unsigned char flat[MOST_SELECTED];
    mps_request request;
    const int error = mps_isend(s, 0, 0, comm, &request);
    if (error == MPI_SUCCESS)
        MPI_Recv(flat, sizeof flat, MPI_UNSIGNED_CHAR, 0, 0, comm, MPI_STATUS_IGNORE);
    return error != MPI_SUCCESS ? error : mps_wait(&request, MPI_STATUS_IGNORE);
}

static void send_often(mps_slice s, MPI_Comm comm)
{
    for (int step = 0; step < 2 * WARM_UP; step++)
        assert_ok(send_to_self(s, comm));
}

/* A large block's plan comes to be confirmed by its route alone. A list's plan must not, even in
 * the slot that the block has left. */
TEST(so_is_a_change_to_a_large_list_or_table)
{
    static mps_range many[ROWS / 2];
    static unsigned char wide[ROWS][100], *rows[ROWS];
    for (ptrdiff_t i = 0; i < ROWS; i++) {
        many[i / 2] = (mps_range){ROWS - 2 - i / 2 * 2, ROWS - 1 - i / 2 * 2};
        rows[i] = wide[i ^ 1];
    }
    MPI_Comm brief;
    MPI_Comm_dup(WORLD, &brief);
    send_often(mps_cols(MPS_ARRAY(wide), 0, 60), brief);
    MPI_Comm_free(&brief);

    const mps_slice listed = mps_runs(MPS_ARRAY(wide), many, LENGTH(many));
    send_often(listed, WORLD);
    many[9].hi++;
    assert_refused(send_to_self(listed, WORLD), MPI_ERR_ARG, "has changed");

    const mps_slice tabled = mps_cols(MPS_ROW_PTRS(rows, ROWS, 100), 0, 60);
    send_often(tabled, WORLD);
    rows[9] = NULL;
    assert_refused(send_to_self(tabled, WORLD), MPI_ERR_BUFFER, "row 9 of");
}

/* The first run's row tells tables apart before anything is checked. */
TEST(no_pointer_is_read_for_a_first_run_that_selects_none)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ok(mprotect(pages + page, page, PROT_NONE));
    unsigned char **rows = (unsigned char **)(pages + page) - ROWS;
    rows[0] = memory[0];
    const window w = {0, 0, 1, 2};
    const mps_range empty[] = {{ROWS, ROWS}, {0, 1}}, beyond[] = {{ROWS, ROWS + 1}, {0, 1}};
    warm_up(slice_of(rows, w, empty));
    assert_refused(receive_nothing(slice_of(rows, w, beyond)), MPI_ERR_COUNT, "runs[0]");
    assert_refused(receive_nothing(slice_of(rows, w, NULL)), MPI_ERR_ARG, "null pointer");
    assert_ok(receive_nothing(slice_of(rows, (window){0, 0, 1, 0}, (void *)(pages + page))));
    munmap(pages, 2 * page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_is_kept_and_sees_any_selected_row_change),
        cmocka_unit_test(a_row_that_becomes_null_or_the_same_as_another_is_refused),
        cmocka_unit_test(a_list_that_changes_behind_its_slice_is_refused),
        cmocka_unit_test(so_is_a_change_to_a_large_list_or_table),
        cmocka_unit_test(no_pointer_is_read_for_a_first_run_that_selects_none),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
