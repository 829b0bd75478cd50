/* A list that changes between calls must not be served by the plan of its old runs. A ring of any
 * size; with an argument, under MPI_THREAD_MULTIPLE. */
#include "ring.h"
#include "spy.h"

enum { MOST_RUNS = 1203, CELLS = 4 * MOST_RUNS, STEPS = 12 };

static int exchange_runs(const int *out, int *in, const mps_range *runs, size_t n)
{
    return mps_sendrecv(mps_runs(MPS_PTR(out, CELLS), runs, n), NEXT, 0,
                        mps_runs(MPS_PTR(in, CELLS), runs, n), PREVIOUS, 0, WORLD,
                        MPI_STATUS_IGNORE);
}

static void exchange_runs_steadily(const mps_range *runs, size_t n)
{
    static int out[CELLS], in[CELLS], expected[CELLS];
    memset(expected, 0, sizeof expected);
    for (size_t i = 0; i < CELLS; i++)
        out[i] = (int)i + 1;
    for (size_t i = 0; i < n; i++)
        memcpy(&expected[runs[i].lo], &out[runs[i].lo],
               (size_t)(runs[i].hi - runs[i].lo) * sizeof *out);
    for (int step = 0; step < STEPS; step++) {
        memset(in, 0, sizeof in);
        assert_ok(exchange_runs(out, in, runs, n));
        assert_memory_equal(in, expected, sizeof in);
    }
}

TEST(a_list_that_has_long_stayed_the_same_may_change_between_calls)
{
    static const size_t counts[] = {3, 40, MOST_RUNS};
    static int out[CELLS], in[CELLS];
    static mps_range runs[MOST_RUNS];
    for (ptrdiff_t i = 0; i < MOST_RUNS; i++)
        runs[i] = (mps_range){4 * i, 4 * i + 1 + i % 2};
    for (size_t trial = 0; trial < LENGTH(counts); trial++) {
        const size_t n = counts[trial];
        mps_range *const run = &runs[n / 2];
        exchange_runs_steadily(runs, n);
        const mps_range moved = *run = (mps_range){run->lo + 1, run->hi + 1};
        spy.kept_type = MPI_DATATYPE_NULL;
        exchange_runs_steadily(runs, n);
#ifdef OPEN_MPI
        assert_true(spy.kept_type != MPI_DATATYPE_NULL); /* it has a plan again */
#endif
        run->hi = CELLS + 1;
        assert_refused(exchange_runs(out, in, runs, n), MPI_ERR_COUNT, "runs[");
        *run = moved;
        exchange_runs_steadily(runs, n);
        *run = runs[0];
        assert_int_equal(exchange_runs(out, in, runs, n), MPI_ERR_BUFFER);
        *run = moved;
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_that_has_long_stayed_the_same_may_change_between_calls),
    };
    (void)argv;
    return run_suite(tests, LENGTH(tests), argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
