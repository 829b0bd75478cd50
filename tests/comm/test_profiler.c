/* A program that wraps MPI_Wait and MPI_Waitany, as a profiler does. */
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

int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    waits++;
    return PMPI_Waitany(count, requests, index, status);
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

TEST(and_the_waitany_of_a_message_that_has_arrived)
{
    int out = 1, in, index;
    mps_request request;
    assert_ok(mps_irecv(MPS_VALUE(in), rank, 0, WORLD, &request));
    assert_ok(mps_send(MPS_VALUE(out), rank, 0, WORLD));
    waits = 0;
    assert_ok(mps_waitany(1, &request, &index, MPI_STATUS_IGNORE));
    assert_int_equal(waits, 1);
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
        cmocka_unit_test(and_the_waitany_of_a_message_that_has_arrived),
        cmocka_unit_test(a_length_past_32_bits_is_read_whole),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
