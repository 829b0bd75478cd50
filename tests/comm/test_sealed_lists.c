/* The seals that the C++ bindings give their own lists of runs. 1 rank. */
#include "mpi_suite.h"

#include <sys/mman.h>

enum { RUNS = 40, CELLS = 3 * RUNS + 1, LIST_BYTES = RUNS * sizeof(mps_range) };

typedef struct {
    mps_range *runs;
    mps_seal_ seal;
    int first;
} list;

static list every_third(int first)
{
    list l = {mmap(NULL, LIST_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
              {0, 0},
              first};
    assert_ptr_not_equal(l.runs, MAP_FAILED);
    for (int i = 0; i < RUNS; i++)
        l.runs[i] = (mps_range){first + 3 * i, first + 3 * i + 1};
    l.seal = mps_seal_runs_(l.runs, RUNS);
    return l;
}

typedef int transfer(mps_slice out, mps_slice in);

static int by_sendrecv(mps_slice out, mps_slice in)
{
    return mps_sendrecv(out, 0, 0, in, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static int by_alltoall(mps_slice out, mps_slice in)
{
    return mps_alltoall(&out, &in, 1, WORLD);
}

static transfer *const transfers[] = {by_sendrecv, by_alltoall};

static int copy(transfer *how, list l, int in[CELLS])
{
    static int out[CELLS];
    for (int i = 0; i < CELLS; i++) {
        out[i] = i + 1;
        in[i] = 0;
    }
    return how(mps_select_runs_(MPS_ARRAY(out), l.runs, RUNS, l.seal),
               mps_select_runs_(MPS_PTR(in, CELLS), l.runs, RUNS, l.seal));
}

static void assert_copies(transfer *how, list l, int times)
{
    static int in[CELLS];
    while (times-- > 0) {
        assert_ok(copy(how, l, in));
        for (int i = 0; i < CELLS; i++)
            assert_int_equal(in[i], i % 3 == l.first && i < 3 * RUNS ? i + 1 : 0);
    }
}

TEST(a_plan_reads_each_sealed_copy_of_its_list_once)
{
    for (size_t t = 0; t < LENGTH(transfers); t++) {
        for (int copies = 0; copies < 3; copies++) {
            const list l = every_third(0);
            assert_copies(transfers[t], l, copies == 0 ? STEPS_TO_A_PLAN : 1);
            assert_ok(mprotect(l.runs, LIST_BYTES, PROT_NONE));
            assert_copies(transfers[t], l, 3);
            munmap(l.runs, LIST_BYTES);
        }
    }
}

TEST(a_sealed_list_that_has_only_the_same_fingerprint_does_not_get_the_plan)
{
    for (size_t t = 0; t < LENGTH(transfers); t++) {
        int in[CELLS];
        const list known = every_third(1);
        list other = every_third(2);
        other.seal.fingerprint = known.seal.fingerprint;
        assert_copies(transfers[t], known, STEPS_TO_A_PLAN);
        assert_refused(copy(transfers[t], other, in), MPI_ERR_ARG, "has changed");
        munmap(known.runs, LIST_BYTES);
        munmap(other.runs, LIST_BYTES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_reads_each_sealed_copy_of_its_list_once),
        cmocka_unit_test(a_sealed_list_that_has_only_the_same_fingerprint_does_not_get_the_plan),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
