/* Particular layouts that users ask for, with their values spelt out. 4 ranks. */
#include "mpi_suite.h"
#include "spy.h"

#include <limits.h>

TEST(a_5x5_matrix_goes_to_a_2x2_grid_and_back)
{
    const int corners[4] = {0, 3, 30, 33};
    const int rows = rank < 2 ? 3 : 2;
    const int cols = rank % 2 ? 2 : 3;
    int matrix[5][5], back[5][5] = {{0}}, padded[rows + 2][cols + 2];
    const mps_slice interior = mps_block(MPS_ARRAY(padded), 1, rows + 1, 1, cols + 1);
    MPI_Comm cart;
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, false, &cart);
    for (int i = 0; i < 25; i++)
        matrix[i / 5][i % 5] = 10 * (i / 5) + i % 5;
    assert_ok(mps_scatter_grid(MPS_ARRAY(matrix), interior, 3, cart));
    assert_int_equal(padded[1][1], corners[rank]);
    assert_int_equal(padded[rows][cols], corners[rank] + 10 * (rows - 1) + cols - 1);
    assert_ok(mps_gather_grid(interior, MPS_ARRAY(back), 0, cart));
    if (rank == 0)
        assert_memory_equal(back, matrix, sizeof back);
    MPI_Comm_free(&cart);
}

TEST(a_root_may_hold_no_block)
{
    const int matrix[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const mps_slice whole = MPS_ARRAY(matrix);
    const mps_slice parts[] = {MPS_NONE, mps_cols(whole, 0, 1), mps_cols(whole, 1, 2),
                               mps_cols(whole, 2, 3)};
    int column[2] = {0, 3};
    assert_ok(mps_scatter(parts, 4, rank ? MPS_ARRAY(column) : MPS_NONE, 0, WORLD));
    assert_true(column[0] == rank && column[1] == rank + 3);
}

TEST(overlapping_ranges_are_scattered_without_reading_twice)
{
    const int offsets[10] = {0, 2, 3, 5, 8, 9, 11, 14, 15, 17};
    const mps_slice all = MPS_ARRAY(offsets);
    const mps_slice parts[] = {mps_rows(all, 0, 4), mps_rows(all, 3, 7), mps_rows(all, 6, 10),
                               MPS_NONE};
    for (int root = 0; root < 4; root++) {
        int mine[4];
        assert_ok(mps_scatter(parts, 4, rank < 3 ? MPS_ARRAY(mine) : MPS_NONE, root, WORLD));
        if (rank < 3)
            assert_memory_equal(mine, &offsets[3L * rank], sizeof mine);
    }
    assert_int_equal(spy.twice_read, 0);
}

TEST(a_value_or_one_row_can_be_a_share)
{
    int numbers[4] = {0}, matrix[4][2] = {{0}};
    const int row[2] = {rank, -rank};
    assert_ok(mps_allgather_rows(MPS_VALUE(rank), MPS_ARRAY(numbers), WORLD));
    assert_ok(mps_allgather_rows(MPS_ARRAY(row), MPS_ARRAY(matrix), WORLD));
    assert_true(numbers[3] == 3 && matrix[2][1] == -2);
}

TEST(reduce_scatter_works_in_a_ranks_own_part)
{
    int sums[4][2];
    for (int i = 0; i < 8; i++)
        sums[i / 2][i % 2] = i;
    assert_ok(mps_reduce_scatter(MPS_ARRAY(sums), mps_rows(MPS_ARRAY(sums), rank, rank + 1),
                                 (size_t[]){2, 2, 2, 2}, 4, MPI_SUM, WORLD));
    for (int i = 0; i < 8; i++)
        assert_int_equal(sums[i / 2][i % 2], i / 2 == rank ? 4 * i : i);
}

TEST(maxloc_takes_a_pair_datatype)
{
    struct {
        double value;
        int rank;
    } best = {rank == 2 ? 9.5 : 1.0, rank};
    const mps_slice pair = mps_typed(MPS_VALUE(best), MPI_DOUBLE_INT);
    assert_ok(mps_allreduce(pair, pair, MPI_MAXLOC, WORLD));
    assert_true(best.value == 9.5 && best.rank == 2);
    assert_ok(mps_allreduce(MPS_NONE, MPS_NONE, MPI_MAXLOC, WORLD));
}

TEST(two_handles_for_one_struct_are_one_element_type)
{
    struct {
        int member[2];
    } mine = {{rank, 1}}, all[4] = {0};
    MPI_Datatype types[2];
    for (int i = 0; i < 2; i++) {
        MPI_Type_contiguous(2, MPI_INT, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    assert_ok(mps_allgather_rows(mps_typed(MPS_VALUE(mine), types[0]),
                                 mps_typed(MPS_ARRAY(all), types[1]), WORLD));
    assert_int_equal(all[3].member[0], 3);
    MPI_Type_free(&types[0]);
    MPI_Type_free(&types[1]);
}

static MPI_Datatype one_byte_of_many(int place, MPI_Aint extent)
{
    MPI_Datatype byte, type;
    MPI_Type_create_indexed_block(1, 1, &place, MPI_CHAR, &byte);
    MPI_Type_create_resized(byte, 0, extent, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&byte);
    return type;
}

TEST(but_not_if_they_send_other_members_however_far_apart)
{
    static struct {
        char member[70000];
    } mine, all[1];
    static const int places[] = {1, 251, 256, 65536};
    MPI_Datatype first = one_byte_of_many(0, sizeof mine);
    for (size_t i = 0; i < LENGTH(places); i++) {
        MPI_Datatype other = one_byte_of_many(places[i], sizeof mine);
        assert_refused(mps_gather_rows(mps_typed(MPS_VALUE(mine), first),
                                       mps_typed(MPS_ARRAY(all), other), 0, MPI_COMM_SELF),
                       MPI_ERR_TYPE, "different element types");
        MPI_Type_free(&other);
    }
    MPI_Type_free(&first);
}

TEST(datatypes_of_one_size_differ_by_the_numbers_in_them)
{
    struct {
        int member[2];
    } pair = {{1, 2}};
    int64_t integer = 1;
    long same;
    double real;
    MPI_Datatype two_ints;
    MPI_Type_contiguous(2, MPI_INT, &two_ints);
    MPI_Type_commit(&two_ints);
    const mps_slice typed = mps_typed(MPS_VALUE(integer), MPI_INT64_T);
    const mps_slice as_two_ints = mps_typed(MPS_VALUE(pair), two_ints);
    const char *complaint = "different element types";
    assert_ok(mps_allreduce(typed, MPS_VALUE(same), MPI_SUM, WORLD));
    assert_refused(mps_allreduce(typed, MPS_VALUE(real), MPI_SUM, WORLD), MPI_ERR_TYPE, complaint);
    assert_refused(mps_gather_rows(as_two_ints, MPS_PTR(&real, 1), 0, MPI_COMM_SELF), MPI_ERR_TYPE,
                   complaint);
    assert_refused(mps_allreduce(mps_typed(MPS_VALUE(pair), MPI_2INT),
                                 mps_typed(MPS_VALUE(integer), MPI_FLOAT_INT), MPI_MAXLOC, WORLD),
                   MPI_ERR_TYPE, complaint);
    MPI_Type_free(&two_ints);
}

TEST(a_neighbour_with_another_width_is_found)
{
    double padded[3][6] = {{0}};
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){4}, (int[]){1}, false, &line);
#ifdef OPEN_MPI
    const char *too_long = "1 element too many";
#else /* MPICH does not tell the true length */
    const char *too_long = "more than the slice's 5 elements";
#endif
    assert_refused(mps_halo_exchange(mps_cols(MPS_ARRAY(padded), 0, 5 + rank % 2), 1, line),
                   rank % 2 ? MPI_ERR_COUNT : MPI_ERR_TRUNCATE,
                   rank % 2 ? "1 element too few" : too_long);
    MPI_Comm_free(&line);
}

#ifdef OPEN_MPI
TEST(open_mpi_needs_a_type_from_the_rank_that_relays_between_groups)
{
    MPI_Comm group, inter;
    MPI_Comm_split(WORLD, rank == 0, rank, &group);
    MPI_Intercomm_create(group, 0, WORLD, rank == 0, 0, &inter);
    if (rank == 1)
        assert_refused(mps_gather(MPS_NONE, NULL, 0, 0, inter), MPI_ERR_TYPE, "no element type");
    const MPI_Datatype unfit[] = {MPI_DATATYPE_NULL, MPI_INT};
    for (size_t i = 0; rank == 1 && i < LENGTH(unfit); i++) {
        const mps_slice nothing = mps_typed(MPS_PTR((double *)NULL, 0), unfit[i]);
        assert_refused(mps_gather(nothing, NULL, 0, 0, inter), MPI_ERR_TYPE, "no element type");
    }
    MPI_Comm_free(&inter);
    MPI_Comm_free(&group);
}

TEST(the_upper_half_of_unsigned_long_is_not_taken_for_negative)
{
    const unsigned long own = rank == 2 ? ULONG_MAX : 5 + (unsigned long)rank;
    const unsigned long many[4] = {own, own, own, own};
    unsigned long least = 0, most = 0, part = 0;
    assert_ok(mps_allreduce(MPS_VALUE(own), MPS_VALUE(least), MPI_MIN, WORLD));
    assert_int_equal(least, 5);
    assert_ok(mps_reduce(MPS_VALUE(own), MPS_VALUE(most), MPI_MAX, 0, WORLD));
    assert_int_equal(most, rank == 0 ? ULONG_MAX : 0);
    assert_ok(mps_reduce_scatter(MPS_ARRAY(many), MPS_VALUE(part), ((size_t[]){1, 1, 1, 1}), 4,
                                 MPI_MIN, WORLD));
    assert_int_equal(part, 5);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_5x5_matrix_goes_to_a_2x2_grid_and_back),
        cmocka_unit_test(a_root_may_hold_no_block),
        cmocka_unit_test(overlapping_ranges_are_scattered_without_reading_twice),
        cmocka_unit_test(a_value_or_one_row_can_be_a_share),
        cmocka_unit_test(reduce_scatter_works_in_a_ranks_own_part),
        cmocka_unit_test(maxloc_takes_a_pair_datatype),
        cmocka_unit_test(two_handles_for_one_struct_are_one_element_type),
        cmocka_unit_test(but_not_if_they_send_other_members_however_far_apart),
        cmocka_unit_test(datatypes_of_one_size_differ_by_the_numbers_in_them),
        cmocka_unit_test(a_neighbour_with_another_width_is_found),
#ifdef OPEN_MPI
        cmocka_unit_test(open_mpi_needs_a_type_from_the_rank_that_relays_between_groups),
        cmocka_unit_test(the_upper_half_of_unsigned_long_is_not_taken_for_negative),
#endif
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
