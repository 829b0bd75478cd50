/* A repeated exchange allocates nothing and creates no datatype. 2 ranks. */
#include "heap.h"
#include "mpi_suite.h"
#include "specimen.h"
#include "spy.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static bool is_counting;
static int costs, huge_blocks, heap_blocks;

static bool count_if_ours(const void *caller)
{
    Dl_info info;
    const bool counts =
        is_counting && dladdr(caller, &info) && strstr(info.dli_fname, "libmpislice");
    costs += counts;
    return counts;
}

void *malloc(size_t size)
{
    count_if_ours(__builtin_return_address(0));
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    count_if_ours(__builtin_return_address(0));
    return __libc_calloc(count, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    count_if_ours(__builtin_return_address(0));
    return __libc_memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    heap_blocks += count_if_ours(__builtin_return_address(0));
    *memory = __libc_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}

/* Once for each block that the library maps. Open MPI would patch an mmap or a madvise here. */
int mprotect(void *address, size_t length, int access)
{
    huge_blocks += count_if_ours(__builtin_return_address(0));
    return (int)syscall(SYS_mprotect, address, length, access);
}

enum { SIDE = 600, WARM_UP = 3, STEPS = 30, RUNS = 200 };

static double from[SIDE][SIDE], to[SIDE][SIDE];
static MPI_Comm ring;

static void assert_steady_for(int steps, void (*exchange)(int step))
{
    for (int step = 0; step < WARM_UP; step++)
        exchange(step);
    const int commits = spy.commits;
    costs = 0;
    is_counting = true;
    for (int step = WARM_UP; step < steps; step++)
        exchange(step);
    is_counting = false;
    assert_int_equal(costs, 0);
    assert_int_equal(spy.commits, commits);
}

static void assert_steady(void (*exchange)(int step))
{
    assert_steady_for(STEPS, exchange);
}

/* At a new address in each step. */
static void bounce_rows(int step)
{
    for (int length = 1; length <= SIDE; length += SIDE - 1) {
        const mps_slice row = mps_block(MPS_ARRAY(to), step, step + 1, 0, length);
        for (int turn = 0; turn < 2; turn++)
            assert_ok(turn == rank ? mps_send(row, 1 - rank, 0, WORLD)
                                   : mps_recv(row, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
    }
}

static void swap_blocks(int step)
{
    (void)step;
    const mps_range runs[] = {{300, 400}, {0, 200}};
    for (int width = 1; width <= SIDE; width += SIDE / 3 - 1) {
        const mps_slice out = mps_cols(mps_runs(MPS_ARRAY(from), runs, 2), 0, width);
        mps_request requests[2];
        assert_ok(mps_irecv(MPS_PTR(to[0], 300, width), 1 - rank, 0, WORLD, &requests[0]));
        assert_ok(mps_isend(out, 1 - rank, 0, WORLD, &requests[1]));
        assert_ok(mps_waitall(2, requests, MPI_STATUSES_IGNORE));
    }
}

static void swap_columns_of(double **out, double **in, int rows, int width)
{
    assert_ok(mps_sendrecv(mps_cols(MPS_ROW_PTRS(out, rows, SIDE), 0, width), 1 - rank, 0,
                           mps_cols(MPS_ROW_PTRS(in, rows, SIDE), 0, width), 1 - rank, 0, WORLD,
                           MPI_STATUS_IGNORE));
}

static void swap_tables(int step)
{
    static double *out[SIDE], *in[SIDE], *pivoted[SIDE];
    for (int i = 0; i < SIDE; i++) {
        out[i] = from[SIDE - 1 - i];
        in[i] = to[7 * i % SIDE];
        pivoted[i] = to[i == 1 ? step + 2 : i == step + 2 ? 1 : i];
    }
    for (int width = 1; width <= 16; width *= 4)
        swap_columns_of(out, in, SIDE / 2, width);
    swap_columns_of(out, pivoted, SIDE, 1);
}

static void step_a_stencil(int step)
{
    (void)step;
    const mps_slice interior = mps_block(MPS_ARRAY(to), 1, 1 + SIDE / 2, 1, 1 + SIDE / 2);
    const mps_slice whole = mps_rows(MPS_ARRAY(from), 0, SIDE / 2);
    assert_ok(mps_scatter_grid(whole, interior, 0, ring));
    assert_ok(mps_halo_exchange(MPS_ARRAY(to), 1, ring));
    static double *rows[SIDE];
    for (int i = 0; i < SIDE; i++)
        rows[i] = to[7 * i % SIDE];
    for (int field = 0; field < 3; field++)
        assert_ok(mps_halo_exchange(MPS_ROW_PTRS(rows, SIDE, SIDE), 1, ring));
    assert_ok(mps_gather_grid(interior, whole, 0, ring));
    assert_ok(mps_allreduce(interior, interior, MPI_MAX, ring));
}

static void swap_changing_runs(int step)
{
    mps_range runs[2][RUNS];
    mps_slice out[2], in[2];
    for (int peer = 0; peer < 2; peer++) {
        dice d = {(uint64_t)(step * 4 + rank + peer)};
        for (int i = 0; i < RUNS; i++) {
            runs[peer][i].lo = 16L * (2 * i + peer);
            runs[peer][i].hi = runs[peer][i].lo + 6 + (ptrdiff_t)roll(&d, 4);
        }
        out[peer] = mps_runs(MPS_PTR(&from[0][0], 32L * RUNS), runs[peer], RUNS);
        in[peer] = mps_runs(MPS_PTR(&to[0][0], 32L * RUNS), runs[peer], RUNS);
    }
    assert_ok(mps_alltoall(out, in, 2, WORLD));
}

/* Two calls take turns. */
static void swap_fixed_runs(int step)
{
    swap_changing_runs(STEPS + step % 2);
    swap_changing_runs(STEPS + 1 - step % 2);
}

TEST(the_count_sees_the_librarys_first_allocations)
{
    is_counting = true;
    assert_ok(mps_bcast(MPS_NONE, 0, WORLD));
    is_counting = false;
    assert_true(costs > 0);
}

static void send_many_columns(int step)
{
    enum { PENDING = 24, HEIGHT = 34 << 10, WIDTH = 9 };
    static char spread[HEIGHT][WIDTH + 1], flat[HEIGHT][WIDTH];
    mps_request requests[PENDING];
    for (int i = 0; i < PENDING; i++) {
        spread[HEIGHT - 1][0] = (char)(step + i);
        assert_ok(
            mps_isend(mps_cols(MPS_ARRAY(spread), 0, WIDTH), 1 - rank, 0, WORLD, &requests[i]));
    }
    for (int i = 0; i < PENDING; i++) {
        MPI_Recv(flat, sizeof flat, MPI_CHAR, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
        assert_int_equal(flat[HEIGHT - 1][0], step + i);
    }
    assert_ok(mps_waitall(PENDING, requests, MPI_STATUSES_IGNORE));
}

TEST(only_eight_buffers_are_padded_to_a_huge_page)
{
    huge_blocks = 0;
    is_counting = true;
    send_many_columns(0);
    is_counting = false;
    assert_int_equal(huge_blocks, 8);
    assert_steady(send_many_columns);
}

/* Too long for a request's own memory, and of an array whose claimed height is always new. */
static void swap_new_columns(int step)
{
    enum { HEIGHT = 400 };
    const mps_slice out = mps_block(MPS_PTR(from, HEIGHT + step), 0, HEIGHT, 0, 1);
    const mps_slice in = mps_block(MPS_PTR(to, HEIGHT + step), 0, HEIGHT, 0, 1);
    assert_ok(mps_sendrecv(out, 1 - rank, 0, in, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
    assert_ok(mps_sendrecv(mps_typed(out, MPI_DOUBLE), 1 - rank, 0, mps_typed(in, MPI_DOUBLE),
                           1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
}

TEST(small_shapes_that_never_repeat_give_their_buffers_back)
{
    assert_steady_for(SIDE / 3, swap_new_columns);
}

/* A buffer of 4 KB starts well into one page, and so takes two. */
TEST(pending_messages_count_whole_pages_towards_their_bound)
{
    enum { PENDING = 12000, HEIGHT = 512, KEPT_PLANS = 512, MOST = (64 << 20) / 8192 };
    static double spread[HEIGHT][3], flat[HEIGHT];
    static mps_request requests[PENDING];
    heap_blocks = 0;
    is_counting = true;
    for (int i = 0; i < PENDING; i++)
        assert_ok(mps_isend(mps_cols(MPS_ARRAY(spread), 0, 1), rank, 0, WORLD, &requests[i]));
    is_counting = false;
    for (int i = 0; i < PENDING; i++)
        MPI_Recv(flat, HEIGHT, MPI_DOUBLE, rank, 0, WORLD, MPI_STATUS_IGNORE);
    assert_ok(mps_waitall(PENDING, requests, MPI_STATUSES_IGNORE));
    assert_in_range(heap_blocks, MOST / 2, MOST + KEPT_PLANS);
}

/* New lists are packed however much is pending. It runs early, while few buffers lie idle. */
TEST(a_burst_of_messages_leaves_no_more_idle_buffers_than_their_bound)
{
    enum { PENDING = 3000, LISTED = 512, RUN = 16, SLOT = 20, MOST_IDLE = 128 << 20 };
    static double spread[LISTED * SLOT + PENDING], flat[LISTED * RUN];
    static mps_request requests[PENDING];
    mps_range runs[LISTED];
    const size_t bound = heap_in_use() + MOST_IDLE;
    for (ptrdiff_t i = 0; i < PENDING; i++) {
        for (ptrdiff_t j = 0; j < LISTED; j++)
            runs[j] = (mps_range){i + j * SLOT, i + j * SLOT + RUN};
        assert_ok(
            mps_isend(mps_runs(MPS_ARRAY(spread), runs, LISTED), rank, 0, WORLD, &requests[i]));
    }
    assert_true(heap_in_use() > bound);
    for (int i = 0; i < PENDING; i++)
        MPI_Recv(flat, LISTED * RUN, MPI_DOUBLE, rank, 0, WORLD, MPI_STATUS_IGNORE);
    assert_ok(mps_waitall(PENDING, requests, MPI_STATUSES_IGNORE));
    assert_in_range(heap_in_use(), 0, bound);
}

/* Each list comes often enough for its plan to be kept, with a buffer of its own. */
TEST(kept_plans_count_their_padding_towards_their_bound)
{
    enum { LISTS = 80, RUNS_IN_LIST = 13108, LENGTH_OF_RUN = 40, BOUND = 128 << 20 };
    static char spread[RUNS_IN_LIST * 64 + LISTS], flat[RUNS_IN_LIST * LENGTH_OF_RUN];
    static mps_range runs[RUNS_IN_LIST];
    huge_blocks = 0;
    is_counting = true;
    for (int list = 0; list < LISTS; list++) {
        for (ptrdiff_t i = 0; i < RUNS_IN_LIST; i++)
            runs[i] = (mps_range){64 * i + i % 7 + list, 64 * i + i % 7 + list + LENGTH_OF_RUN};
        for (int step = 0; step < STEPS_TO_A_PLAN; step++) {
            MPI_Request request;
            MPI_Irecv(flat, sizeof flat, MPI_CHAR, rank, 0, WORLD, &request);
            assert_ok(mps_send(mps_runs(MPS_ARRAY(spread), runs, RUNS_IN_LIST), rank, 0, WORLD));
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
    }
    is_counting = false;
    const int most = BOUND / (3 << 20) + 1; /* with its runs, each weighs 3 MB */
    assert_in_range(huge_blocks, is_tuned_for("zen3") ? most / 2 : 0, most);
}

/* Each list comes often enough to claim room for its plans, and together they far outweigh it. */
static void swap_each_list_a_few_times(int step)
{
    enum { LISTS = 8, TIMES = 4, MOST_RUNS = 600000, SLOT = 8 };
    static char out[MOST_RUNS * SLOT], in[MOST_RUNS * SLOT];
    static mps_range runs[MOST_RUNS];
    for (ptrdiff_t i = 0; i < MOST_RUNS; i++)
        runs[i] = (mps_range){i * SLOT, i * SLOT + 1 + i % 7};
    for (size_t n = MOST_RUNS / LISTS; n <= MOST_RUNS; n += MOST_RUNS / LISTS) {
        const ptrdiff_t last = runs[n - 1].lo;
        const mps_slice sent = mps_runs(MPS_ARRAY(out), runs, n);
        const mps_slice received = mps_runs(MPS_ARRAY(in), runs, n);
        for (int time = 0; time < TIMES; time++) {
            out[last] = (char)(step + time + rank);
            assert_ok(
                mps_sendrecv(sent, 1 - rank, 0, received, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
            assert_int_equal(in[last], step + time + 1 - rank);
        }
    }
}

TEST(a_cycle_of_lists_that_outweighs_the_kept_plans_settles)
{
    if (is_tuned_for("zen3")) /* which keeps them on any processor */
        assert_steady_for(WARM_UP + 1, swap_each_list_a_few_times);
}

/* Packed, they would take more than the pool of buffers holds. */
static void swap_many_large_blocks(int step)
{
    enum { BLOCKS = 80, ROWS = 66000 };
    static double out[ROWS][4], in[ROWS][4];
    mps_request requests[BLOCKS];
    out[ROWS - 1][1] = step;
    for (int i = 0; i < BLOCKS; i++)
        assert_ok(mps_isend(mps_cols(MPS_ARRAY(out), 0, 2), 1 - rank, 0, WORLD, &requests[i]));
    for (int i = 0; i < BLOCKS; i++) {
        in[ROWS - 1][1] = -1;
        assert_ok(mps_recv(mps_cols(MPS_ARRAY(in), 0, 2), 1 - rank, 0, WORLD, MPI_STATUS_IGNORE));
        assert_true(in[ROWS - 1][1] == step);
    }
    assert_ok(mps_waitall(BLOCKS, requests, MPI_STATUSES_IGNORE));
}

TEST(many_large_messages_at_once_cost_nothing)
{
    assert_steady_for(WARM_UP + 1, swap_many_large_blocks);
}

TEST(contiguous_blocking_calls_cost_nothing)
{
    assert_steady(bounce_rows);
}

TEST(nonblocking_blocks_and_runs_cost_nothing)
{
    assert_steady(swap_blocks);
}

TEST(tables_of_rows_cost_nothing)
{
    assert_steady_for(SIDE / 2, swap_tables);
}

TEST(grids_and_halos_cost_nothing)
{
    MPI_Cart_create(WORLD, 2, (int[]){1, 2}, (int[]){1, 1}, false, &ring);
    assert_steady(step_a_stencil);
}

TEST(an_alltoall_of_changing_runs_costs_nothing)
{
    assert_steady(swap_changing_runs);
}

TEST(an_alltoall_of_fixed_runs_costs_nothing)
{
    assert_steady(swap_fixed_runs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_count_sees_the_librarys_first_allocations),
        cmocka_unit_test(a_burst_of_messages_leaves_no_more_idle_buffers_than_their_bound),
        cmocka_unit_test(only_eight_buffers_are_padded_to_a_huge_page),
        cmocka_unit_test(kept_plans_count_their_padding_towards_their_bound),
        cmocka_unit_test(many_large_messages_at_once_cost_nothing),
        cmocka_unit_test(contiguous_blocking_calls_cost_nothing),
        cmocka_unit_test(nonblocking_blocks_and_runs_cost_nothing),
        cmocka_unit_test(tables_of_rows_cost_nothing),
        cmocka_unit_test(grids_and_halos_cost_nothing),
        cmocka_unit_test(an_alltoall_of_changing_runs_costs_nothing),
        cmocka_unit_test(an_alltoall_of_fixed_runs_costs_nothing),
        cmocka_unit_test(a_cycle_of_lists_that_outweighs_the_kept_plans_settles),
        cmocka_unit_test(small_shapes_that_never_repeat_give_their_buffers_back),
        cmocka_unit_test(pending_messages_count_whole_pages_towards_their_bound),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
