/* Large posted receives and small repeated ones, of messages from plain MPI that may be far too
 * long. An even number of ranks; with the argument "spawn", the peers are also another job's. */
#include "mpi_suite.h"
#include "spy.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { COUNT = 128 << 10, MOST_SENT = 40 * COUNT };

static float sent[MOST_SENT], landing[COUNT][2], bystander[COUNT][2];
static const char *program;

static int partner(void)
{
    return (rank + ranks / 2) % ranks;
}

static mps_slice column_of(float (*cells)[2])
{
    return mps_cols(MPS_PTR(cells[0], COUNT, 2), 0, 1);
}

static mps_slice first_half_of(float (*cells)[2])
{
    return MPS_PTR(&cells[0][0], COUNT);
}

/* After a message that is too long, the slice itself may hold anything. */
static void assert_landed(float (*cells)[2], bool is_column, int count)
{
    const float *flat = (const float *)cells;
    for (int i = 0; i < 2 * COUNT; i++) {
        const int place = !is_column ? i : i % 2 ? COUNT : i / 2;
        if (place >= COUNT)
            assert_true(flat[i] == 0);
        else if (count <= COUNT)
            assert_true(flat[i] == (place < count ? sent[place] : 0));
    }
}

/* Another message waits in its staging buffer meanwhile, where an overrun would reach it. */
static void swap(int count, bool is_column, int peer, int source, MPI_Comm comm)
{
    mps_request waiting, receiving;
    MPI_Request sends[2];
    MPI_Status status, statuses[2];
    memset(landing, 0, sizeof landing);
    memset(bystander, 0, sizeof bystander);
    assert_ok(mps_irecv(column_of(bystander), peer, 1, comm, &waiting));
    assert_ok(mps_irecv_upto(is_column ? column_of(landing) : first_half_of(landing), source, 2,
                             comm, &receiving));
    MPI_Isend(sent, COUNT, MPI_FLOAT, peer, 1, comm, &sends[0]);
    MPI_Isend(sent, count, MPI_FLOAT, peer, 2, comm, &sends[1]);
    if (count <= COUNT)
        assert_ok(mps_wait(&receiving, &status));
    else
        assert_refused(mps_wait(&receiving, &status), MPI_ERR_TRUNCATE, "too long");
    assert_ok(mps_wait(&waiting, MPI_STATUS_IGNORE));
    assert_ok(MPI_Waitall(2, sends, statuses));
    assert_landed(landing, is_column, count);
    assert_landed(bystander, true, COUNT);
}

enum { BYSTANDERS = 6, MOST_SMALL = 1023, SIZES = 8192 };

static bool are_sizes_changing;

/* The first `room` elements, of an array that may have another size at each call. */
static mps_slice start_of(float array[MOST_SMALL + SIZES], int room)
{
    static int calls;
    return mps_rows(MPS_PTR(array, room + (are_sizes_changing ? ++calls % SIZES : 0)), 0, room);
}

/* The bystanders' messages arrive first, and wait in their plans' buffers. */
static int swap_small(int room, int count, bool is_blocking, int peer, int source, MPI_Comm comm)
{
    float in[MOST_SMALL + SIZES] = {0}, others[BYSTANDERS][MOST_SMALL + SIZES];
    mps_request waiting[BYSTANDERS], receiving;
    MPI_Request sends[BYSTANDERS + 1];
    MPI_Status statuses[BYSTANDERS + 1];
    if (!is_blocking)
        assert_ok(mps_irecv(start_of(in, room), source, 2, comm, &receiving));
    for (int i = 0; i < BYSTANDERS; i++) {
        assert_ok(mps_irecv(start_of(others[i], room), source, 1, comm, &waiting[i]));
        MPI_Isend(&sent[i + 1], room, MPI_FLOAT, peer, 1, comm, &sends[i]);
    }
    MPI_Isend(sent, count, MPI_FLOAT, peer, 2, comm, &sends[BYSTANDERS]);
    const int result = is_blocking
                           ? mps_recv(start_of(in, room), source, 2, comm, MPI_STATUS_IGNORE)
                           : mps_wait(&receiving, MPI_STATUS_IGNORE);
    assert_ok(mps_waitall(BYSTANDERS, waiting, MPI_STATUSES_IGNORE));
    assert_ok(MPI_Waitall(BYSTANDERS + 1, sends, statuses));
    for (int i = 0; i < BYSTANDERS; i++)
        assert_memory_equal(others[i], &sent[i + 1], (size_t)room * sizeof(float));
    if (count == room)
        assert_memory_equal(in, sent, (size_t)room * sizeof(float));
    assert_true(in[room] == 0);
    return result;
}

static void swap_each_small_length(int peer, int source, MPI_Comm comm)
{
    static const int rooms[] = {1, 100, MOST_SMALL};
    for (size_t trial = 0; trial < 2 * LENGTH(rooms); trial++) {
        const int room = rooms[trial / 2], counts[] = {room + 1, 1500, 2049, 3100, 5 * COUNT};
        for (size_t i = 0; i < LENGTH(counts); i++) {
            char words[80] = "too long";
#ifdef OPEN_MPI /* MPICH does not tell the true length */
            snprintf(words, sizeof words, "so %d element", counts[i] - room);
#endif
            for (int step = 0; step < 4; step++)
                assert_ok(swap_small(room, room, trial % 2, peer, source, comm));
            assert_refused(swap_small(room, counts[i], trial % 2, peer, source, comm),
                           MPI_ERR_TRUNCATE, words);
        }
    }
}

static void swap_each_length(int peer, int source, MPI_Comm comm)
{
    const int counts[] = {COUNT + 1, 5 * COUNT, MOST_SENT, COUNT, COUNT - 1, 0};
    for (size_t i = 0; i < 2 * LENGTH(counts); i++)
        swap(counts[i / 2], i % 2, peer, source, comm);
    swap_each_small_length(peer, source, comm);
    are_sizes_changing = true;
    swap_each_small_length(peer, source, comm);
    are_sizes_changing = false;
}

TEST(a_column_arrives_whole)
{
    swap(COUNT, true, partner(), partner(), WORLD);
    printf("datatypes made: %d\n", spy.commits);
}

TEST(so_does_a_row_of_half_its_size)
{
    static float row[COUNT / 2];
    mps_request request;
    const int commits = spy.commits;
    assert_ok(mps_irecv(MPS_ARRAY(row), partner(), 0, WORLD, &request));
    printf("datatypes made for a row: %d\n", spy.commits - commits);
    MPI_Send(sent, LENGTH(row), MPI_FLOAT, partner(), 0, WORLD);
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    assert_memory_equal(row, sent, sizeof row);
}

TEST(and_a_wide_block_that_goes_one_way)
{
    enum { ROWS = 2001, WIDTH = 150 };
    static float cells[ROWS][WIDTH + 9];
    const mps_slice block = mps_cols(MPS_ARRAY(cells), 0, WIDTH);
    const int commits = spy.commits;
    if (rank > partner()) {
        MPI_Send(sent, ROWS * WIDTH, MPI_FLOAT, partner(), 0, WORLD);
        return;
    }
    assert_ok(mps_recv(block, partner(), 0, WORLD, MPI_STATUS_IGNORE));
    printf("datatypes made for a wide block: %d\n", spy.commits - commits);
    for (size_t row = 0; row < ROWS; row++)
        assert_memory_equal(cells[row], &sent[row * WIDTH], WIDTH * sizeof(float));
}

enum { PENDING = 26, HEIGHT = 68 << 10 };

/* Returns the number of datatypes made. Each column has a length of its own. */
static int swap_many_columns(int overrun_one)
{
    static float cells[PENDING][HEIGHT][2];
    mps_request receives[PENDING];
    MPI_Request sends[PENDING];
    MPI_Status statuses[PENDING];
    const int commits = spy.commits;
    memset(cells, 0, sizeof cells);
    for (int i = 0; i < PENDING; i++)
        assert_ok(mps_irecv(mps_block(MPS_ARRAY(cells[i]), i, HEIGHT, 0, 1), partner(), i, WORLD,
                            &receives[i]));
    const int made = spy.commits - commits;
    for (int i = 0; i < PENDING; i++)
        MPI_Isend(&sent[i], i == overrun_one ? 5 * COUNT : HEIGHT - i, MPI_FLOAT, partner(), i,
                  WORLD, &sends[i]);
    assert_ok(MPI_Waitall(PENDING, sends, statuses));
    assert_refused(mps_wait(&receives[overrun_one], MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE,
                   "too long");
    assert_ok(mps_waitall(PENDING, receives, MPI_STATUSES_IGNORE));
    for (int i = 0; i < PENDING; i++)
        for (int row = 0; row < HEIGHT && i != overrun_one; row++)
            assert_true(cells[i][row][0] == (row < i ? 0 : sent[row]) && cells[i][row][1] == 0);
    return made;
}

TEST(each_of_many_pending_columns_has_a_fence_of_its_own)
{
    printf("datatypes made for many columns: %d\n", swap_many_columns(PENDING - 1));
    swap_many_columns(0);
}

#ifdef OPEN_MPI
static int handled_errors;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    handled_errors++;
}

/* The program's own handler might end the job before the fault is explained. */
TEST(a_small_receive_finds_a_near_miss_without_an_error_from_mpi)
{
    enum { MOST_FENCED = 1010 }; /* the floats that Open MPI sends at once */
    bool has_a_gap = true;
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    for (int room = 1; room <= MOST_SMALL; room += 73) {
        for (int step = 0; step < 4; step++)
            assert_ok(swap_small(room, room, false, partner(), partner(), comm));
        assert_refused(swap_small(room, 2 * room, false, partner(), partner(), comm),
                       MPI_ERR_TRUNCATE, "too long");
        if (room <= MOST_FENCED)
            has_a_gap = spy.kept_type != MPI_FLOAT;
    }
    assert_int_equal(handled_errors, 0);
    printf("a small receive has a gap: %d\n", has_a_gap);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
}

/* Each shape needs plans of its own, and more of them than there are fences. */
static void swap_many_values(int first_shape, int shapes)
{
    enum { OF_A_SHAPE = 100, MOST = 2 * OF_A_SHAPE, STEPS = 8 };
    const int n = shapes * OF_A_SHAPE;
    float in[MOST][3] = {{0}};
    mps_request requests[MOST];
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < n; i++)
            assert_ok(mps_irecv(mps_rows(MPS_PTR(in[i], first_shape + i % shapes), 0, 1), partner(),
                                0, WORLD, &requests[i]));
        for (int i = 0; i < n; i++)
            MPI_Send(&sent[step + i], 1, MPI_FLOAT, partner(), 0, WORLD);
        MPI_Barrier(WORLD);
        assert_ok(mps_waitall(n, requests, MPI_STATUSES_IGNORE));
        for (int i = 0; i < n; i++)
            assert_true(in[i][0] == sent[step + i]);
    }
}

TEST(a_small_fence_passes_to_another_plan_only_once_its_own_is_idle)
{
    enum { WARM_UP = 5 };
    mps_request request;
    float awaited[2];
    for (int step = 0; step <= WARM_UP; step++) {
        assert_ok(mps_irecv(MPS_ARRAY(awaited), partner(), 1, WORLD, &request));
        MPI_Send(&sent[1000 + step], 2, MPI_FLOAT, partner(), 1, WORLD);
        if (step == WARM_UP) {
            const bool has_fences = spy.kept_type == MPI_FLOAT;
            swap_many_values(1, 1);
            for (int i = 0; i < WARM_UP; i++)
                assert_ok(swap_small(3, 3, false, partner(), partner(), WORLD));
            assert_int_equal(spy.kept_type == MPI_FLOAT, has_fences);
        }
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        assert_memory_equal(awaited, &sent[1000 + step], sizeof awaited);
    }
    swap_many_values(2, 1);
    swap_many_values(1, 2);
}

/* Returns how many restarted an open plan. */
static int swap_values_of_changing_arrays(int n)
{
    enum { MOST = 100 };
    static float in[MOST + MOST_SMALL + SIZES];
    mps_request requests[MOST];
    int fenced = 0;
    memset(in, 0, sizeof in);
    are_sizes_changing = true;
    for (int i = 0; i < n; i++) {
        assert_ok(mps_irecv(start_of(&in[i], 1), partner(), 0, WORLD, &requests[i]));
        fenced += strcmp(spy.last, "MPI_Start") == 0;
    }
    are_sizes_changing = false;
    for (int i = 0; i < n; i++)
        MPI_Send(&sent[i], 1, MPI_FLOAT, partner(), 0, WORLD);
    MPI_Barrier(WORLD);
    assert_ok(mps_waitall(n, requests, MPI_STATUSES_IGNORE));
    assert_memory_equal(in, sent, (size_t)n * sizeof(float));
    return fenced;
}

TEST(the_first_small_receives_have_a_gap)
{
    assert_int_equal(swap_values_of_changing_arrays(10), 0);
}

TEST(later_ones_have_a_fence_each_while_there_are_any)
{
    for (int step = 0; step < 6; step++)
        swap_values_of_changing_arrays(100);
    swap_many_values(3, 1); /* whose kept plans take no fence from an open one */
    const int fenced = swap_values_of_changing_arrays(100);
    printf("changing receives with a fence: %d\n", fenced);
    assert_int_equal(swap_values_of_changing_arrays(1), fenced > 0);
}

TEST(a_small_receive_that_repeats_does_not_give_mpi_the_users_datatype)
{
    enum { STEPS = 5 };
    struct {
        float x, y, z;
    } points[4];
    MPI_Datatype point;
    MPI_Type_contiguous(3, MPI_FLOAT, &point);
    MPI_Type_commit(&point);
    for (int step = 0; step <= STEPS; step++) {
        mps_request request;
        assert_ok(mps_irecv(mps_typed(MPS_ARRAY(points), point), partner(), 0, WORLD, &request));
        assert_true(spy.kept_type != point);
        MPI_Send(&sent[step], step < STEPS ? 12 : 3 * COUNT, MPI_FLOAT, partner(), 0, WORLD);
        if (step < STEPS) {
            assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
            assert_memory_equal(points, &sent[step], sizeof points);
        } else {
            assert_refused(mps_wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "too long");
        }
    }
    MPI_Type_free(&point);
}
#endif

static size_t address_space_in_use(void)
{
    char pages[64];
    FILE *statm = fopen("/proc/self/statm", "r");
    assert_non_null(fgets(pages, sizeof pages, statm));
    fclose(statm);
    return strtoul(pages, NULL, 10) * (size_t)getpagesize();
}

TEST(a_contiguous_receive_does_without_a_buffer_if_it_must)
{
    static float row[24 * COUNT];
    struct rlimit usual;
    mps_request request;
    getrlimit(RLIMIT_AS, &usual);
    const struct rlimit tight = {address_space_in_use() + sizeof row / 2, usual.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_AS, &tight), 0);
    const int result = mps_irecv(MPS_ARRAY(row), partner(), 0, WORLD, &request);
    setrlimit(RLIMIT_AS, &usual);
    assert_ok(result);
    MPI_Send(sent, LENGTH(row), MPI_FLOAT, partner(), 0, WORLD);
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    assert_memory_equal(row, sent, sizeof row);
}

TEST(a_long_message_is_refused_and_harms_nothing)
{
    swap_each_length(partner(), partner(), WORLD);
}

/* More elements than a column has, so that its guard's datatype cannot serve. */
enum { RUN = 4, SLOT = 7, LISTED = COUNT + RUN, RUNS = LISTED / RUN };

static int receive_runs(int count, int peer)
{
    static mps_range runs[RUNS];
    mps_request receiving;
    MPI_Request sending;
    for (ptrdiff_t i = 0; i < RUNS; i++)
        runs[i] = (mps_range){i * SLOT + i % 3, i * SLOT + i % 3 + RUN};
    memset(landing, 0, sizeof landing);
    assert_ok(mps_irecv(mps_runs(MPS_PTR(&landing[0][0], 2L * COUNT), runs, RUNS), peer, 0, WORLD,
                        &receiving));
    MPI_Isend(sent, count, MPI_FLOAT, peer, 0, WORLD, &sending);
    const int result = mps_wait(&receiving, MPI_STATUS_IGNORE);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    for (ptrdiff_t i = 0; i < 2L * COUNT; i++) {
        const ptrdiff_t run = i / SLOT, place = run < RUNS ? i - runs[run].lo : -1;
        if (place < 0 || place >= RUN)
            assert_true(((const float *)landing)[i] == 0);
        else if (count == LISTED)
            assert_true(((const float *)landing)[i] == sent[run * RUN + place]);
    }
    return result;
}

TEST(so_is_one_for_a_list_of_runs_that_repeats)
{
    const int counts[] = {LISTED + 1, MOST_SENT, 5 * COUNT};
    const int commits = spy.commits;
    for (size_t i = 0; i < LENGTH(counts); i++) {
        for (int step = 0; step < 5; step++)
            assert_ok(receive_runs(LISTED, partner()));
        assert_refused(receive_runs(counts[i], partner()), MPI_ERR_TRUNCATE, "too long");
    }
    printf("datatypes made for runs: %d\n", spy.commits - commits);
    for (int step = 0; step < 5; step++)
        assert_ok(receive_runs(LISTED, rank));
    assert_refused(receive_runs(MOST_SENT, rank), MPI_ERR_TRUNCATE, "too long");
}

TEST(so_is_one_from_the_rank_itself)
{
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    swap_each_length(ranks - 1 - rank, ranks - 1 - rank, reversed);
    swap_each_length(rank, MPI_ANY_SOURCE, WORLD);
    MPI_Comm_free(&reversed);
}

TEST(so_is_one_from_another_job)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, ranks, MPI_INFO_NULL, 0, WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    swap_each_length(partner(), partner(), other);
    MPI_Comm_disconnect(&other);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_column_arrives_whole),
        cmocka_unit_test(so_does_a_row_of_half_its_size),
        cmocka_unit_test(and_a_wide_block_that_goes_one_way),
        cmocka_unit_test(each_of_many_pending_columns_has_a_fence_of_its_own),
#ifdef OPEN_MPI
        cmocka_unit_test(the_first_small_receives_have_a_gap),
        cmocka_unit_test(later_ones_have_a_fence_each_while_there_are_any),
        cmocka_unit_test(a_small_receive_that_repeats_does_not_give_mpi_the_users_datatype),
        cmocka_unit_test(a_small_fence_passes_to_another_plan_only_once_its_own_is_idle),
        cmocka_unit_test(a_small_receive_finds_a_near_miss_without_an_error_from_mpi),
#endif
        cmocka_unit_test(a_contiguous_receive_does_without_a_buffer_if_it_must),
        cmocka_unit_test(a_long_message_is_refused_and_harms_nothing),
        cmocka_unit_test(so_is_one_for_a_list_of_runs_that_repeats),
        cmocka_unit_test(so_is_one_from_the_rank_itself),
        cmocka_unit_test(so_is_one_from_another_job),
    };
    program = argv[0];
    for (int i = 0; i < MOST_SENT; i++)
        sent[i] = (float)(i + 1);
    return run_suite(tests, LENGTH(tests) - (argc == 1), MPI_THREAD_SINGLE);
}
