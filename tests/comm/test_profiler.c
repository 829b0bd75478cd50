/* A program that wraps MPI_Wait, as a profiler does. */
#include "ring.h"

static int waits;
static MPI_Count claimed_bytes; /* for the next status */

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    waits += *request != MPI_REQUEST_NULL;
    const int result = PMPI_Wait(request, status);
    if (claimed_bytes && status != MPI_STATUS_IGNORE) {
        MPI_Status_set_elements_x(status, MPI_BYTE, claimed_bytes);
        claimed_bytes = 0;
    }
    return result;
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

/* The library reads a length from the status's own fields, which may hold it in two halves. */
TEST(a_length_past_32_bits_is_read_whole)
{
    int out = 1, in;
    claimed_bytes = ((MPI_Count)7 << 31) + 4;
    assert_refused(pass_on(BY_SEND, MPS_VALUE(out), MPS_VALUE(in), 0, WORLD), MPI_ERR_TRUNCATE,
                   "it has 3758096385 elements");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profiler_sees_the_wait_of_a_send_that_has_left_already),
        cmocka_unit_test(a_length_past_32_bits_is_read_whole),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
