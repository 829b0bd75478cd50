/* Halos that repeat come to reuse requests, buffers and the plans of tables. That must hide no
 * fault. A line of 2 or 3 ranks. */
#include "ring.h"
#include "spy.h"

enum { WARM_UP = 200, ROWS = 4, LONGEST = 5000, UNTOUCHED = -1 };

static int cells[ROWS][LONGEST];

static MPI_Comm new_line(bool is_periodic)
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){ranks}, (int[]){is_periodic}, false, &line);
    return line;
}

static int value_of(int owner, int row, int column, int step)
{
    return ((step * ROWS + row) * LONGEST + column) * ranks + owner;
}

/* Whatever the result, nothing beyond the slice may change. */
static int exchange(int columns, int step, MPI_Comm line)
{
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < LONGEST; i++)
            cells[row][i] =
                i < columns && row > 0 && row < ROWS - 1 ? value_of(rank, row, i, step) : UNTOUCHED;
    const int result = mps_halo_exchange(mps_cols(MPS_ARRAY(cells), 0, columns), 1, line);
    for (int row = 0; row < ROWS; row++)
        for (int i = columns; i < LONGEST; i++)
            if (cells[row][i] != UNTOUCHED)
                fail_msg("cells[%d][%d] was written", row, i);
    return result;
}

static void exchange_and_verify(int columns, int step, MPI_Comm line, bool is_periodic)
{
    const bool has_below = is_periodic || rank > 0, has_above = is_periodic || NEXT > 0;
    assert_ok(exchange(columns, step, line));
    for (int i = 0; i < columns; i++) {
        assert_int_equal(cells[0][i],
                         has_below ? value_of(PREVIOUS, ROWS - 2, i, step) : UNTOUCHED);
        assert_int_equal(cells[ROWS - 1][i], has_above ? value_of(NEXT, 1, i, step) : UNTOUCHED);
    }
}

static void warm_up(MPI_Comm line, bool is_periodic)
{
    for (int step = 0; step < WARM_UP; step++)
        exchange_and_verify(step * 37 % 1100, step, line, is_periodic);
}

/* It runs first, so that no other call has prepared anything. */
TEST(small_faces_of_any_size_and_element_are_restarted)
{
    static char letters[3][4000];
    MPI_Comm line = new_line(true);
    warm_up(line, true);
    const int starts_before = spy.starts;
    for (int step = 0; step < WARM_UP; step++) {
        memset(letters[1], 'a' + (step + rank) % 2, sizeof letters[1]);
        assert_ok(mps_halo_exchange(MPS_ARRAY(letters), 1, line));
        assert_int_equal(letters[0][3999], 'a' + (step + PREVIOUS) % 2);
        exchange_and_verify(1 + step, step, line, true);
    }
    const int starts = spy.starts - starts_before;
    if (has_fences())
        assert_in_range(starts, 4 * (WARM_UP - 1), 4 * WARM_UP);
    else
        assert_int_equal(starts, 0);
    MPI_Comm_free(&line);
}

/* The lengths lie within the buffer, within it but sent on demand, and beyond its fence. */
TEST(a_face_of_another_length_is_refused_and_the_next_one_arrives)
{
    static const int lengths[] = {11, 1500, LONGEST};
    MPI_Comm line = new_line(true);
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        warm_up(line, true);
        assert_refused(exchange(rank == 0 ? 10 : lengths[i], 0, line),
                       rank == 0 ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
                       rank == 0 ? "is too long for" : "is too short for");
        exchange_and_verify(10, 1, line, true);
    }
    MPI_Comm_free(&line);
}

TEST(a_refusal_names_the_face_that_was_to_be_filled)
{
    MPI_Comm line = new_line(false);
    for (int round = 0; round < 2; round++) {
        const int result = exchange(rank == 0 ? 10 : 11, 0, line);
        if (rank == 0)
            assert_refused(result, MPI_ERR_TRUNCATE, "rows [3, 4)");
        if (rank == 1)
            assert_refused(result, MPI_ERR_COUNT, "rows [0, 1)");
        warm_up(line, false);
    }
    MPI_Comm_free(&line);
}

/* MPI may give a new grid the handle of an old one, and there are more grids than fences. */
TEST(grids_keep_their_own_messages_and_leave_no_request_behind)
{
    enum { GRIDS = 40 };
    MPI_Comm lines[GRIDS];
    const int requests = spy.requests;
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < GRIDS; i++)
            lines[i] = new_line((i + round) % 4 != 0);
        for (int step = 0; step < 5 * GRIDS; step++)
            exchange_and_verify(3, step, lines[step % GRIDS], (step + round) % 4 != 0);
        for (int i = 0; i < GRIDS; i++)
            MPI_Comm_free(&lines[i]);
        assert_true(spy.requests <= requests);
    }
}

enum { SIDE = 200 };

static int pool[SIDE + 1][SIDE + 3], *table[SIDE];

/* The grid is periodic and cut across, so each rank is its own neighbour above and below. */
static int exchange_table(int step, MPI_Comm grid)
{
    memset(pool, 0, sizeof pool);
    for (int row = 1; row < SIDE - 1; row++)
        for (int i = 1; table[row] && i < SIDE - 1; i++)
            table[row][i] = value_of(rank, row, i, step);
    return mps_halo_exchange(MPS_ROW_PTRS(table, SIDE, SIDE), 1, grid);
}

static void exchange_and_verify_tables(int steps, MPI_Comm grid)
{
    for (int step = 0; step < steps; step++) {
        assert_ok(exchange_table(step, grid));
        for (int row = 0; row < SIDE; row++) {
            const int from = row == 0 ? SIDE - 2 : row == SIDE - 1 ? 1 : row;
            assert_int_equal(table[row][0], value_of(PREVIOUS, from, SIDE - 2, step));
            assert_int_equal(table[row][5], value_of(rank, from, 5, step));
            assert_int_equal(table[row][SIDE - 1], value_of(NEXT, from, 1, step));
        }
    }
}

TEST(a_table_that_changes_after_many_steps_is_checked_and_listed_again)
{
    static const int changed_rows[] = {SIDE - 1, 77, 1, 0};
    MPI_Comm grid;
    MPI_Cart_create(WORLD, 2, (int[]){1, ranks}, (int[]){1, 1}, false, &grid);
    for (int row = 0; row < SIDE; row++)
        table[row] = pool[row * 73 % SIDE];
    for (size_t i = 0; i < LENGTH(changed_rows); i++) {
        int **const changed = &table[changed_rows[i]], *const before = *changed;
        exchange_and_verify_tables(WARM_UP, grid);
        *changed = table[100] + 2; /* no face shares an element with that row's */
        assert_refused(exchange_table(0, grid), MPI_ERR_BUFFER, "its rows overlap");
        assert_null(strstr(mps_last_error(), "MPI_PROC_NULL"));
        *changed = NULL;
        assert_refused(exchange_table(0, grid), MPI_ERR_BUFFER, "is a null pointer");
        *changed = before;
        exchange_and_verify_tables(WARM_UP, grid);
        *changed = pool[SIDE];
        exchange_and_verify_tables(2, grid);
        *changed = before;
    }
    MPI_Comm_free(&grid);
}

/* Each length of cell has a copy loop of its own. */
TEST(a_table_wraps_round_within_a_rank_whatever_the_size_of_its_cells)
{
    enum { HEIGHT = 7, COLUMNS = 6, MOST_BYTES = 140, REPEATS = 6 };
    static unsigned char memory[HEIGHT][COLUMNS * MOST_BYTES],
        expected[HEIGHT][COLUMNS * MOST_BYTES];
    unsigned char *rows[HEIGHT];
    MPI_Comm grid;
    MPI_Cart_create(MPI_COMM_SELF, 2, (int[]){1, 1}, (int[]){0, 1}, false, &grid);
    for (int row = 0; row < HEIGHT; row++)
        rows[row] = memory[row * 3 % HEIGHT];
    for (int step = 0; step < MOST_BYTES * REPEATS; step++) {
        const ptrdiff_t cell = 1 + step / REPEATS, extents[] = {HEIGHT, COLUMNS, cell};
        for (size_t i = 0; i < sizeof memory; i++)
            ((unsigned char *)memory)[i] = (unsigned char)(i % 251 + (size_t)step);
        memcpy(expected, memory, sizeof memory);
        for (int row = 1; row < HEIGHT - 1; row++) {
            unsigned char *line = expected[row * 3 % HEIGHT];
            memcpy(line, line + (COLUMNS - 2) * cell, (size_t)cell);
            memcpy(line + (COLUMNS - 1) * cell, line + cell, (size_t)cell);
        }
        assert_ok(mps_halo_exchange(mps_describe(rows, "rows", MPS_UNSIGNED_CHAR, 1, MPS_ROW_TABLE,
                                                 3, extents, sizeof rows),
                                    1, grid));
        assert_true(memcmp(memory, expected, sizeof memory) == 0);
    }
    MPI_Comm_free(&grid);
}

TEST(a_table_without_columns_is_not_read)
{
    int **none = NULL;
    MPI_Comm line = new_line(true);
    for (int step = 0; step < WARM_UP; step++)
        assert_ok(mps_halo_exchange(MPS_ROW_PTRS(none, 3, 0), 1, line));
    MPI_Comm_free(&line);
}

int main(int argc, __attribute__((unused)) char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_faces_of_any_size_and_element_are_restarted),
        cmocka_unit_test(a_face_of_another_length_is_refused_and_the_next_one_arrives),
        cmocka_unit_test(a_refusal_names_the_face_that_was_to_be_filled),
        cmocka_unit_test(grids_keep_their_own_messages_and_leave_no_request_behind),
        cmocka_unit_test(a_table_that_changes_after_many_steps_is_checked_and_listed_again),
        cmocka_unit_test(a_table_wraps_round_within_a_rank_whatever_the_size_of_its_cells),
        cmocka_unit_test(a_table_without_columns_is_not_read),
    };
    return run_suite(tests, LENGTH(tests), argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
