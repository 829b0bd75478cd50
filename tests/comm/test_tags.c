/* A kept receive is restarted, but its request serves only one tag. */
#include "ring.h"
#include "spy.h"

enum { MOST_PENDING = 40, SETTLING_STEPS = 40 };

/* Posts like receives from one line, and sends in the other order. Returns how many were
 * restarted. */
static int receive_together(int n, int first_tag, bool by_waitany)
{
    static int step;
    int in[MOST_PENDING][3][2] = {{{0}}}, restarts = 0;
    mps_request requests[MOST_PENDING];
    step++;
    for (int i = 0; i < n; i++) {
        assert_ok(mps_irecv(mps_cols(MPS_ARRAY(in[i]), 1, 2), PREVIOUS, first_tag + i, WORLD,
                            &requests[i]));
        restarts += strcmp(spy.last, "MPI_Start") == 0;
    }
    for (int i = n - 1; i >= 0; i--)
        MPI_Send((int[]){step, i, first_tag}, 3, MPI_INT, NEXT, first_tag + i, WORLD);
    for (int left = n, index; left > 0 && by_waitany; left--)
        assert_ok(mps_waitany(n, requests, &index, MPI_STATUS_IGNORE));
    assert_ok(mps_waitall(n, requests, MPI_STATUSES_IGNORE));
    for (int i = 0; i < n; i++)
        assert_memory_equal(in[i], ((int[]){0, step, 0, i, 0, first_tag}), sizeof in[i]);
    return restarts;
}

static int restarts_once_settled(int n, int first_tag, bool by_waitany)
{
    for (int step = 0; step < SETTLING_STEPS; step++)
        receive_together(n, first_tag, by_waitany);
    return receive_together(n, first_tag, by_waitany);
}

/* Only a guarded receive is ever restarted. */
#ifdef OPEN_MPI
enum { RESTARTS_OF_ONE = 1 };
#else
enum { RESTARTS_OF_ONE = 0 };
#endif

TEST(a_receive_is_restarted_again_once_its_tag_has_settled)
{
    assert_int_equal(restarts_once_settled(1, 0, false), RESTARTS_OF_ONE);
    for (int tag = 1; tag < 3 * SETTLING_STEPS; tag++)
        assert_int_equal(receive_together(1, tag, false), 0);
    assert_int_equal(restarts_once_settled(1, 7, false), RESTARTS_OF_ONE);
}

TEST(each_of_a_few_pending_receives_finds_the_request_for_its_tag)
{
    assert_int_equal(restarts_once_settled(6, 0, false), 6 * RESTARTS_OF_ONE);
    assert_int_equal(restarts_once_settled(6, 10, true), 6 * RESTARTS_OF_ONE);
    assert_int_equal(restarts_once_settled(32, 20, false), 32 * RESTARTS_OF_ONE);
    assert_int_equal(restarts_once_settled(26, 60, true), 26 * RESTARTS_OF_ONE);
}

TEST(more_of_them_still_get_their_own_messages)
{
    for (int step = 0; step < 10 * SETTLING_STEPS; step++)
        receive_together(MOST_PENDING - step % 2, step / 50, step % 3 == 0);
}

int main(int argc, __attribute__((unused)) char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_receive_is_restarted_again_once_its_tag_has_settled),
        cmocka_unit_test(each_of_a_few_pending_receives_finds_the_request_for_its_tag),
        cmocka_unit_test(more_of_them_still_get_their_own_messages),
    };
    return run_suite(tests, LENGTH(tests), argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
