/* What a call may add to a rank's memory. 2 ranks. */
#include "heap.h"
#include "mpi_suite.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static size_t peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss << 10;
}

/* The share's rows are adjacent, and the interior's are not. */
TEST(a_root_copies_its_own_block_without_staging_it)
{
    enum { N = 128, WIDTH = 300, BLOCK_BYTES = sizeof(int[N][N][WIDTH]) };
    static int whole[N][2 * N][WIDTH], padded[N + 2][N + 2][WIDTH + 2];
    MPI_Comm grid;
    MPI_Cart_create(WORLD, 3, (int[]){1, 2, 1}, (int[]){0, 0, 0}, 0, &grid);
    const mps_slice interior =
        mps_dim(mps_block(MPS_ARRAY(padded), 1, N + 1, 1, N + 1), 2, 1, WIDTH + 1);
    for (int i = 0; i < 2 * N * N * WIDTH; i++)
        whole[i / WIDTH / (2 * N)][i / WIDTH % (2 * N)][i % WIDTH] = i;
    memset(padded, -1, sizeof padded);
    const size_t before = peak_bytes();
    assert_ok(mps_scatter_grid(MPS_ARRAY(whole), interior, 0, grid));
    assert_in_range(peak_bytes() - before, 0, BLOCK_BYTES / 2);
    for (int i = 0; i < N * N; i++) {
        const int *row = padded[1 + i / N][1 + i % N];
        assert_memory_equal(row + 1, whole[i / N][rank * N + i % N], sizeof **whole);
        assert_true(row[0] == -1 && row[WIDTH + 1] == -1);
    }
    MPI_Comm_free(&grid);
}

TEST(a_vast_struct_that_sends_little_is_not_staged)
{
    enum { INTS = 40 << 20, LAST = INTS - 1 };
    static struct {
        int members[INTS];
    } out[2], in[2];
    MPI_Datatype ends;
    MPI_Type_create_indexed_block(2, 1, (int[]){0, LAST}, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    const mps_slice from = mps_typed(MPS_ARRAY(out), ends), to = mps_typed(MPS_ARRAY(in), ends);
    const size_t before = peak_bytes();
    for (int step = 1; step <= 4; step++) {
        out[0].members[LAST] = out[0].members[1] = out[1].members[LAST] = out[1].members[1] = step;
        assert_ok(mps_alltoall((mps_slice[]){mps_rows(from, 0, 1), mps_rows(from, 1, 2)},
                               (mps_slice[]){mps_rows(to, 0, 1), mps_rows(to, 1, 2)}, 2, WORLD));
        assert_true(in[0].members[LAST] == step && in[1].members[LAST] == step);
        assert_true(in[0].members[1] == 0 && in[1].members[1] == 0);
    }
    assert_ok(mps_sendrecv(MPS_NONE, 1 - rank, 0, mps_rows(to, 0, 0), 1 - rank, 0, WORLD,
                           MPI_STATUS_IGNORE));
    assert_in_range(peak_bytes() - before, 0, sizeof *in / 4);
    MPI_Type_free(&ends);
}

TEST(the_caches_count_the_size_of_their_elements)
{
    enum { MEMBERS = 2000, STEPS = 1000, MOST_BYTES = 320 << 20 }; /* all would take 780 MB */
    static struct {
        int members[4 * MEMBERS];
    } out[3], in[3];
    int offsets[MEMBERS];
    for (int i = 0; i < MEMBERS; i++)
        offsets[i] = 4 * i + i % 3;
    const size_t start = heap_in_use();
    for (int step = 0; step < STEPS; step++) {
        MPI_Datatype listed, element;
        MPI_Type_create_indexed_block(MEMBERS, 1, offsets, MPI_INT, &listed);
        MPI_Type_create_resized(listed, 0, sizeof *out, &element);
        MPI_Type_commit(&element);
        const mps_range ends[] = {{0, 1}, {2, 3}};
        assert_ok(mps_sendrecv(mps_runs(mps_typed(MPS_ARRAY(out), element), ends, 2), !rank, 0,
                               mps_runs(mps_typed(MPS_ARRAY(in), element), ends, 2), !rank, 0,
                               WORLD, MPI_STATUS_IGNORE));
        MPI_Type_free(&element);
        MPI_Type_free(&listed);
    }
    assert_in_range(heap_in_use() - start, 0, MOST_BYTES);
}

static size_t mapped_bytes(void)
{
    char pages[32];
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(pages, sizeof pages, file));
    fclose(file);
    return strtoul(pages, NULL, 10) * (size_t)getpagesize();
}

TEST(idle_buffers_give_way_when_memory_runs_out)
{
    enum { ROWS = 15 << 10 };
    static char rows[ROWS][4096];
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    assert_ok(mps_bcast(mps_cols(MPS_ARRAY(rows), 0, 4000), 0, MPI_COMM_SELF));
    setrlimit(RLIMIT_AS, &(struct rlimit){mapped_bytes() + (4 << 20), before.rlim_max});
    const int result = mps_bcast(mps_cols(MPS_ARRAY(rows), 0, 2000), 0, MPI_COMM_SELF);
    setrlimit(RLIMIT_AS, &before);
    assert_ok(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_root_copies_its_own_block_without_staging_it),
        cmocka_unit_test(a_vast_struct_that_sends_little_is_not_staged),
        cmocka_unit_test(the_caches_count_the_size_of_their_elements),
        cmocka_unit_test(idle_buffers_give_way_when_memory_runs_out),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
