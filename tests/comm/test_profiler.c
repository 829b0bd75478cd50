/* A profiler pairs each send with its wait, even where MPI has nothing left to wait for. */
#include "ring.h"

static int waits;

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    waits += *request != MPI_REQUEST_NULL;
    return PMPI_Wait(request, status);
}

TEST(a_profiler_sees_the_wait_of_a_send_that_has_left_already)
{
    int out = 1, in;
    for (int step = 0; step < 10; step++) {
        waits = 0;
        assert_ok(pass_on(BY_RECV, MPS_VALUE(out), MPS_VALUE(in), 0, WORLD));
        assert_int_equal(waits, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profiler_sees_the_wait_of_a_send_that_has_left_already),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
