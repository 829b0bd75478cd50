#include "mpi_suite.h"

#include <complex.h>

/* What a slice selects is seen by sending it to this rank. */
static void assert_sends(mps_slice s, MPI_Datatype type, int count, const void *expected)
{
    _Alignas(max_align_t) char received[512];
    MPI_Request request;
    MPI_Status status;
    int size, length;
    MPI_Type_size(type, &size);
    MPI_Irecv(received, (int)sizeof received / size, type, 0, 0, MPI_COMM_SELF, &request);
    assert_ok(mps_send(s, 0, 0, MPI_COMM_SELF));
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, type, &length);
    assert_int_equal(length, count);
    assert_int_equal(mps_count(s), count);
    assert_memory_equal(received, expected, (size_t)count * size);
}

#define assert_ints(s, ...)                                                                        \
    assert_sends(s, MPI_INT, sizeof((int[]){__VA_ARGS__}) / sizeof(int), ((int[]){__VA_ARGS__}))

static int numbers[2][3][2][2];

static void count_into(int *to, int n)
{
    for (int i = 0; i < n; i++)
        to[i] = i;
}

TEST(an_array_has_the_shape_of_its_type)
{
    count_into((int *)numbers, 24);
    assert_ints(mps_rows(MPS_ARRAY(numbers[1][2][1]), 1, 2), 23);
    assert_ints(mps_cols(MPS_ARRAY(numbers[0][1]), 1, 2), 5, 7);
    assert_ints(mps_dim(mps_block(MPS_ARRAY(numbers), 0, 2, 2, 3), 3, 0, 1), 8, 10, 20, 22);
}

TEST(a_variable_length_array_has_its_run_time_shape)
{
    const int rows = ranks + 2;
    const int cols = ranks + 3;
    int vla[rows][cols];
    int(*to_rows)[cols] = vla;
    count_into((int *)vla, rows * cols);
    assert_ints(mps_block(MPS_ARRAY(vla), 1, 3, 3, 4), 7, 11);
    assert_ints(mps_cols(MPS_PTR(to_rows, 2), 0, 1), 0, 4);
}

TEST(a_pointer_gets_its_leading_extents_from_the_caller)
{
    int *flat = (int *)numbers;
    int(*pairs)[2] = (int(*)[2])numbers;
    count_into(flat, 24);
    assert_ints(mps_cols(MPS_PTR(flat, 3, 8), 7, 8), 7, 15, 23);
    assert_ints(mps_dim(MPS_PTR(pairs, 2, 2), 2, 1, 2), 1, 3, 5, 7);
}

TEST(row_pointers_are_followed)
{
    int first[] = {1, 2, 3}, second[] = {4, 5, 6};
    int *rows[] = {second, first, NULL};
    assert_ints(mps_block(MPS_ROW_PTRS(rows, 3, 3), 0, 2, 1, 3), 5, 6, 2, 3);
}

TEST(a_null_table_of_rows_is_not_read)
{
    int **volatile rows = NULL;
    assert_ok(mps_send(MPS_ROW_PTRS(rows, 0, 3), MPI_PROC_NULL, 0, WORLD));
    assert_refused(mps_send(MPS_ROW_PTRS(rows, 2, 3), MPI_PROC_NULL, 0, WORLD), MPI_ERR_BUFFER,
                   "is a null pointer");
}

/* The type of a rank's block does not tell its rows when it has no columns. */
TEST(any_rows_of_an_array_without_columns_are_empty)
{
    __extension__ static double block[3][0];
    assert_ok(mps_send(mps_rows(MPS_ARRAY(block), 0, 3), MPI_PROC_NULL, 0, WORLD));
    assert_refused(mps_send(mps_cols(MPS_ARRAY(block), 0, 1), MPI_PROC_NULL, 0, WORLD),
                   MPI_ERR_COUNT, "a double[][0]");
}

TEST(a_compound_literal_outlives_its_macro)
{
    assert_ints(MPS_VALUE((int){42}), 42);
    assert_ints(MPS_ARRAY((const int[]){1, 2}), 1, 2);
    assert_int_equal(mps_count(MPS_VALUE((mps_range){1, 2})), 1);
}

TEST(each_c_type_has_its_element)
{
    enum colour { RED = -1 } colour = RED;
#define assert_element(value, expected) assert_int_equal(MPS_VALUE(value).element, expected)
    assert_element((char){0}, MPS_CHAR);
    assert_element((int8_t){0}, MPS_SIGNED_CHAR);
    assert_element((volatile uint16_t){0}, MPS_UNSIGNED_SHORT);
    assert_element((const long long){0}, MPS_LONG_LONG);
    assert_element((long double){0}, MPS_LONG_DOUBLE);
    assert_element((bool){0}, MPS_BOOL);
    assert_element((float complex){0}, MPS_FLOAT_COMPLEX);
    assert_element(colour, MPS_INT);
    assert_element((mps_range){0}, MPS_STRUCT);
}

TEST(the_first_shares_get_one_more)
{
    const mps_range shares[] = {mps_share(10, 4, 0), mps_share(10, 4, 1), mps_share(10, 4, 2),
                                mps_share(10, 4, 3), mps_share(2, 5, 4)};
    assert_memory_equal(shares, ((mps_range[]){{0, 3}, {3, 6}, {6, 8}, {8, 10}, {2, 2}}),
                        sizeof shares);
    assert_int_equal(mps_share(PTRDIFF_MAX, 3, 2).hi, PTRDIFF_MAX);
    assert_int_equal(mps_share(10, 0, 0).lo, -1);
}

TEST(a_bad_selection_counts_nothing)
{
    assert_int_equal(mps_count(mps_rows(MPS_ARRAY(numbers), 1, 3)), 0);
    assert_int_equal(mps_count(mps_runs(MPS_ARRAY(numbers), (mps_range[]){{0, 1}, {1, 3}}, 2)), 0);
    assert_int_equal(mps_count(mps_runs(MPS_ARRAY(numbers), NULL, 0)), 0);
    assert_int_equal(mps_count(MPS_NONE), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_has_the_shape_of_its_type),
        cmocka_unit_test(a_variable_length_array_has_its_run_time_shape),
        cmocka_unit_test(a_pointer_gets_its_leading_extents_from_the_caller),
        cmocka_unit_test(row_pointers_are_followed),
        cmocka_unit_test(a_null_table_of_rows_is_not_read),
        cmocka_unit_test(any_rows_of_an_array_without_columns_are_empty),
        cmocka_unit_test(a_compound_literal_outlives_its_macro),
        cmocka_unit_test(each_c_type_has_its_element),
        cmocka_unit_test(the_first_shares_get_one_more),
        cmocka_unit_test(a_bad_selection_counts_nothing),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
