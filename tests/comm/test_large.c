/* Counts and offsets past INT_MAX, on 2 ranks. Senders' pages are mostly the kernel's zero page. */
#include "mpi_suite.h"

#include <limits.h>
#include <sys/mman.h>

#define COUNT ((ptrdiff_t)INT_MAX + 4099)
#define BYTES ((size_t)2 * COUNT)

static unsigned char *memory;

static const ptrdiff_t marks[] = {0,       ((ptrdiff_t)1 << 30) - 1, (ptrdiff_t)1 << 30,
                                  INT_MAX, (ptrdiff_t)INT_MAX + 1,   COUNT - 1};

static void write_marks(unsigned char *first, unsigned char value)
{
    for (size_t i = 0; i < LENGTH(marks); i++)
        first[marks[i]] = value + i;
}

static void assert_marks(const unsigned char *first, unsigned char value)
{
    for (size_t i = 0; i < LENGTH(marks); i++)
        assert_int_equal(first[marks[i]], value + i);
}

TEST(one_message_has_more_than_int_max_elements)
{
    mps_request request;
    if (rank == 1) {
        write_marks(memory, 10);
        assert_ok(mps_send(MPS_PTR(memory, COUNT), 0, 0, WORLD));
        return;
    }
    memory[COUNT] = 99;
    assert_ok(mps_irecv(MPS_PTR(memory, COUNT), 1, 0, WORLD, &request));
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
    assert_marks(memory, 10);
    assert_int_equal(memory[COUNT], 99);
}

TEST(a_run_may_be_longer_than_int_max)
{
    const mps_range runs[] = {{COUNT + 8, COUNT + 9}, {1, COUNT}};
    if (rank == 1) {
        write_marks(memory, 20);
        memory[COUNT + 8] = 20;
        memory[0] = 0;
        assert_ok(mps_send(mps_runs(MPS_PTR(memory, 2 * COUNT), runs, 2), 0, 0, WORLD));
        return;
    }
    assert_ok(mps_recv(MPS_PTR(memory, COUNT), 1, 0, WORLD, MPI_STATUS_IGNORE));
    assert_marks(memory, 20);
}

TEST(a_broadcast_has_more_than_int_max_elements)
{
    if (rank == 1)
        write_marks(memory, 30);
    assert_ok(mps_bcast(MPS_PTR(memory, COUNT), 1, WORLD));
    assert_marks(memory, 30);
}

TEST(a_gather_has_counts_and_offsets_past_int_max)
{
    /* The parts are swapped, so that rank 1's lands on pages that are already in use. */
    const mps_slice all = MPS_PTR(memory, 2, COUNT);
    const mps_slice parts[] = {mps_rows(all, 1, 2), mps_rows(all, 0, 1)};
    if (rank == 1)
        write_marks(memory, 40);
    assert_ok(mps_gather(parts[rank], parts, 2, 0, WORLD));
    assert_marks(memory, 40);
}

TEST(small_parts_may_lie_further_apart_than_int_max)
{
    const mps_slice all = MPS_PTR(memory, 2 * COUNT);
    const mps_slice parts[] = {mps_rows(all, 0, 1), mps_rows(all, 2 * COUNT - 3, 2 * COUNT)};
    const unsigned char mine[3] = {7, 8, 9};
    assert_ok(mps_allgather(mps_rows(MPS_ARRAY(mine), 0, 1 + 2 * rank), parts, 2, WORLD));
    assert_true(memory[0] == 7 && memory[2 * COUNT - 1] == 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_message_has_more_than_int_max_elements),
        cmocka_unit_test(a_run_may_be_longer_than_int_max),
        cmocka_unit_test(a_broadcast_has_more_than_int_max_elements),
        cmocka_unit_test(a_gather_has_counts_and_offsets_past_int_max),
        cmocka_unit_test(small_parts_may_lie_further_apart_than_int_max),
    };
    memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                  -1, 0);
    if (memory == MAP_FAILED)
        return 1;
    madvise(memory, BYTES, MADV_HUGEPAGE);
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
