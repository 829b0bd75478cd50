#include "support.hpp"

#include <complex>
#include <stdexcept>

struct gapped {
    double first;
    int local;
    double last;

    template <class Archive>
    void serialize(Archive &archive, unsigned)
    {
        archive &first &last;
    }
};
BOOST_IS_MPI_DATATYPE(gapped)

BOOST_FIXTURE_TEST_SUITE(reductions, job)

BOOST_AUTO_TEST_CASE(standard_functors_meet_the_operations_of_plain_mpi)
{
    const auto agrees = [this](auto functor, MPI_Op op) {
        const ints in = {rank + 2, rank % 2, 1};
        ints expected(3), mixed(3);
        MPI_Allreduce(in.data(), expected.data(), 3, MPI_INT, op, world);
        if (rank == 0)
            MPI_Allreduce(in.data(), mixed.data(), 3, MPI_INT, op, world);
        else
            ms::all_reduce(world, in, mixed, functor);
        return mixed == expected;
    };
    BOOST_CHECK(agrees(std::plus<int>(), MPI_SUM));
    BOOST_CHECK(agrees(std::multiplies<>(), MPI_PROD));
    BOOST_CHECK(agrees(mpi::maximum<int>(), MPI_MAX));
    BOOST_CHECK(agrees(mpi::minimum<int>(), MPI_MIN));
    BOOST_CHECK(agrees(std::logical_and<int>(), MPI_LAND));
    BOOST_CHECK(agrees(std::logical_or<>(), MPI_LOR));
    BOOST_CHECK(agrees(mpi::logical_xor<int>(), MPI_LXOR));
    BOOST_CHECK(agrees(std::bit_and<int>(), MPI_BAND));
    BOOST_CHECK(agrees(std::bit_or<int>(), MPI_BOR));
    BOOST_CHECK(agrees(std::bit_xor<int>(), MPI_BXOR));
    BOOST_CHECK(agrees(mpi::bitwise_and<int>(), MPI_BAND));
    BOOST_CHECK(agrees(mpi::bitwise_or<int>(), MPI_BOR));
    BOOST_CHECK(agrees(mpi::bitwise_xor<int>(), MPI_BXOR));
    BOOST_CHECK(agrees(MPI_SUM, MPI_SUM));
}

BOOST_AUTO_TEST_CASE(functors_work_on_types_that_mpi_has_no_operation_for)
{
    CHECK_SAME(ms::all_reduce(world, static_cast<char>('a' + rank), mpi::maximum<char>()),
               'a' + ranks - 1);
    CHECK_SAME(ms::all_reduce(world, rank == 1, std::logical_or<bool>()), true);
    CHECK_SAME(ms::all_reduce(world, rank == 1, mpi::minimum<bool>()), false);
    CHECK_SAME(ms::all_reduce(world, std::complex<double>(1, 2), std::plus<>()),
               std::complex<double>(ranks, 2 * ranks));
}

BOOST_AUTO_TEST_CASE(a_lambda_keeps_its_captures_and_is_applied_in_rank_order)
{
    const std::vector<int> digits = {rank + 1, 7};
    const int base = 10;
    const auto append = [base = base](int left, int right) {
        for (int rest = right; rest > 0; rest /= base)
            left *= base;
        return left + right;
    };
    int out[2][2] = {};
    if (rank == 1) {
        ms::reduce(world, digits, ms::cols(out, 1, 2), append, 1);
        CHECK_SAME(std::to_string(out[0][1]), std::string("123456789", ranks));
        CHECK_SAME(std::to_string(out[1][1]), std::string(ranks, '7'));
    } else {
        ms::reduce(world, digits, append, 1);
    }
}

BOOST_AUTO_TEST_CASE(a_functor_on_structs_leaves_the_omitted_members_alone)
{
    const std::vector<particle> in(3, {0, rank, 1.5, 0});
    std::vector<particle> out(3, {-1, -1, -1, -1});
    ms::all_reduce(world, in, out, [](const particle &a, const particle &b) {
        return particle{9, std::max(a.id, b.id), a.mass + b.mass, 9};
    });
    BOOST_CHECK(out[2].id == ranks - 1 && out[2].mass == 1.5 * ranks);
    BOOST_CHECK(out[0].cached == -1 && out[2].mark == -1);
}

BOOST_AUTO_TEST_CASE(pairs_work_with_maxloc)
{
    const std::pair<double, int> mine = {rank == 1 ? 5 : 0, rank};
    CHECK_SAME(ms::all_reduce(world, mine, MPI_MAXLOC), std::pair(5.0, 1));
}

BOOST_AUTO_TEST_CASE(a_functors_exception_comes_out_after_the_reduction)
{
    int caught = 0;
    try {
        int out = 0;
        ms::all_reduce(world, 1, out, [](int, int) -> int { throw std::domain_error("no"); });
    } catch (const std::domain_error &) {
        caught = 1;
    }
    BOOST_CHECK(ms::all_reduce(world, caught, std::plus<>()) > 0);
}

BOOST_AUTO_TEST_CASE(the_same_elements_twice_mean_in_place)
{
    ints v = {1, 2};
    ms::all_reduce(world, v, v, std::plus<int>());
    ms::all_reduce(world, mpi::inplace(v), std::plus<int>());
    CHECK_SAME(v, ints{ranks * ranks, 2 * ranks * ranks});
}

BOOST_AUTO_TEST_CASE(reduce_scatter_shares_out_the_result)
{
    const ints counts = counting(ranks);
    const int first = rank * (rank - 1) / 2;
    ints mine(rank);
    ms::reduce_scatter(world, counting(ranks * (ranks - 1) / 2, rank), mine, counts,
                       mpi::minimum<int>());
    CHECK_SAME(mine, counting(rank, first));
}

BOOST_AUTO_TEST_CASE(a_reduction_that_cannot_be_right_throws)
{
    ints two(2), three(3);
    std::vector<double> reals(2);
    CHECK_REFUSED("3", ms::all_reduce(world, two, three, std::plus<int>()));
    CHECK_REFUSED("double", ms::all_reduce(world, two, reals, std::plus<int>()));
    CHECK_REFUSED("MPI_BAND", ms::all_reduce(world, reals, reals, MPI_BAND));
}

BOOST_AUTO_TEST_CASE(a_functor_leaves_alone_a_member_between_those_that_travel)
{
    const gapped in[2] = {{1, 11, 2}, {3, 12, 4}};
    gapped out[2] = {{0, 77, 0}, {0, 78, 0}};
    ms::all_reduce(world, in, out, [](const gapped &a, const gapped &b) {
        return gapped{a.first + b.first, 0, a.last + b.last};
    });
    BOOST_CHECK(out[0].first == ranks && out[1].last == 4 * ranks);
    BOOST_CHECK(out[0].local == 77 && out[1].local == 78);
}

BOOST_AUTO_TEST_SUITE_END()
