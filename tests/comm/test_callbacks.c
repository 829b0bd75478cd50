/* Calls from the callbacks that MPI makes. 3 ranks. */
#include "mpi_suite.h"

static MPI_Comm make_line(int is_periodic)
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, &ranks, &is_periodic, 0, &line);
    return line;
}

static void assert_ring(MPI_Comm ring)
{
    int padded[3] = {-1, rank, -1};
    assert_ok(mps_halo_exchange(MPS_ARRAY(padded), 1, ring));
    assert_int_equal(padded[0], (rank + ranks - 1) % ranks);
    assert_int_equal(padded[2], (rank + 1) % ranks);
}

static void call_on_delete(MPI_Comm comm, MPI_Comm_delete_attr_function *callback, void *value)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &key, NULL);
    MPI_Comm_set_attr(comm, key, value);
    MPI_Comm_free_keyval(&key);
}

static int count_ranks(MPI_Comm comm, int key, void *count, void *unused)
{
    (void)key, (void)unused;
    const int one = 1;
    return mps_allreduce(MPS_VALUE(one), MPS_PTR((int *)count, 1), MPI_SUM, comm);
}

TEST(a_communicator_that_was_used_while_it_was_freed_leaves_nothing_to_its_successor)
{
#ifndef OPEN_MPI
    skip();
#endif
    int count = 0;
    MPI_Comm line = make_line(false);
    call_on_delete(line, count_ranks, &count);
    assert_ok(mps_bcast(MPS_VALUE(count), 0, line));
    MPI_Comm_free(&line);
    assert_int_equal(count, ranks);
    MPI_Comm ring = make_line(true);
    call_on_delete(ring, count_ranks, &count);
    assert_ring(ring);
    MPI_Comm_free(&ring);
}

/* MPI gives it the handle of one that had more ranks. */
static MPI_Comm make_lone_successor(void)
{
    int count = 0;
    MPI_Comm comm = make_line(false);
    call_on_delete(comm, count_ranks, &count);
    assert_ok(mps_bcast(MPS_VALUE(count), 0, comm));
    MPI_Comm_free(&comm);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    return comm;
}

TEST(nor_do_its_ranks_pass_for_those_of_its_successor_in_a_small_call)
{
#ifndef OPEN_MPI
    skip();
#endif
    static int cells[2][2][2];
    const mps_slice slices[] = {mps_cols(MPS_ARRAY(cells[0]), 0, 1),
                                mps_cols(MPS_ARRAY(cells), 0, 1)};
    for (size_t trial = 0; trial < 3 * LENGTH(slices); trial++) {
        const mps_slice s = slices[trial / 3];
        MPI_Comm alone = make_lone_successor();
        mps_request request;
        assert_refused(trial % 3 == 0   ? mps_send(s, 1, 0, alone)
                       : trial % 3 == 1 ? mps_isend(s, 1, 0, alone, &request)
                                        : mps_irecv(s, 1, 0, alone, &request),
                       MPI_ERR_RANK, "there is no rank 1");
        MPI_Comm_free(&alone);
    }
}

static int end_ring(MPI_Comm self, int key, void *ring, void *unused)
{
    (void)self, (void)key, (void)unused;
    assert_ring(*(MPI_Comm *)ring);
    return MPI_Comm_free(ring);
}

/* It must come first. The library's own finalizer then runs before this one. */
TEST(a_finalizer_may_exchange_a_halo)
{
    static MPI_Comm ring;
    ring = make_line(true);
    call_on_delete(MPI_COMM_SELF, end_ring, (void *)&ring);
    assert_ring(ring);
}

static bool has_misused_mpi;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void misuse_mpi(void *in, void *inout, int *count, MPI_Datatype *type)
{
    has_misused_mpi = true;
    MPI_Reduce_local(in, inout, *count, *type, MPI_OP_NULL);
}

TEST(an_error_in_the_programs_own_operation_fails_the_reduction)
{
    double in = 1, out;
    MPI_Op op;
    MPI_Op_create(misuse_mpi, true, &op);
    const int result = mps_reduce(MPS_VALUE(in), MPS_VALUE(out), op, 0, WORLD);
    assert_int_equal(result, has_misused_mpi ? MPI_ERR_OP : MPI_SUCCESS);
    assert_true(has_misused_mpi || rank > 0);
    MPI_Op_free(&op);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void add_after_a_failed_call(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    int one;
    mps_request request;
    assert_ok(mps_irecv(MPS_VALUE(one), 0, 0, MPI_COMM_SELF, &request));
    static int many[1024];
    MPI_Send(many, LENGTH(many), MPI_INT, 0, 0, MPI_COMM_SELF);
    assert_int_equal(mps_wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    *(int *)inout += *(int *)in;
}

TEST(but_not_one_that_the_operation_was_told_of)
{
    int in = 1, out = ranks;
    MPI_Op op;
    MPI_Op_create(add_after_a_failed_call, true, &op);
    assert_ok(mps_reduce(MPS_VALUE(in), MPS_VALUE(out), op, 0, WORLD));
    assert_int_equal(out, ranks);
    MPI_Op_free(&op);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finalizer_may_exchange_a_halo),
        cmocka_unit_test(an_error_in_the_programs_own_operation_fails_the_reduction),
        cmocka_unit_test(but_not_one_that_the_operation_was_told_of),
        cmocka_unit_test(
            a_communicator_that_was_used_while_it_was_freed_leaves_nothing_to_its_successor),
        cmocka_unit_test(nor_do_its_ranks_pass_for_those_of_its_successor_in_a_small_call),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
