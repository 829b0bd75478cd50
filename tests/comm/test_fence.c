/* Large posted receives, of messages from plain MPI that may be far too long. An even number of
 * ranks; with the argument "spawn", the peers are also those of another job. */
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

static void swap_each_length(int peer, int source, MPI_Comm comm)
{
    const int counts[] = {COUNT + 1, 5 * COUNT, MOST_SENT, COUNT, COUNT - 1, 0};
    for (size_t i = 0; i < 2 * LENGTH(counts); i++)
        swap(counts[i / 2], i % 2, peer, source, comm);
}

TEST(a_column_arrives_whole)
{
    swap(COUNT, true, partner(), partner(), WORLD);
    printf("datatypes made: %d\n", spy.commits);
}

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
