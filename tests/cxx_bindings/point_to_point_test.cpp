#include "support.hpp"

BOOST_FIXTURE_TEST_SUITE(point_to_point, job)

BOOST_AUTO_TEST_CASE(boost_receives_a_slice_and_sends_one_back)
{
    if (rank == 0) {
        int a[3][2] = {{0, 1}, {2, 3}, {4, 5}};
        ms::send(world, 1, 4, ms::cols(a, 1, 2));
        ms::send(world, 1, 5, ms::rows(a, 1, 3));
        const mpi::status status =
            ms::recv(world, mpi::any_source, mpi::any_tag, ms::cols(a, 0, 1));
        BOOST_CHECK(status.source() == 1 && status.tag() == 6 && status.count<int>() == 3);
        BOOST_CHECK(a[0][0] == 1 && a[1][0] == 3 && a[2][0] == 5 && a[2][1] == 5);
    } else if (rank == 1) {
        int column[3];
        ints resized;
        world.recv(0, 4, column, 3);
        world.recv(0, 5, resized);
        CHECK_SAME(resized, counting(4, 2));
        world.send(0, 6, column, 3);
    }
}

BOOST_AUTO_TEST_CASE(plain_mpi_sends_to_a_slice)
{
    ints v = counting(100000, rank);
    if (rank == 0)
        MPI_Send(v.data(), 100000, MPI_INT, 1, 0, world);
    if (rank == 1) {
        ms::recv(world, 0, 0, v);
        CHECK_SAME(v, counting(100000));
    }
}

BOOST_AUTO_TEST_CASE(bools_and_structs_match_those_of_boost)
{
    bool flags[3] = {rank == 0, false, rank == 0};
    particle one = {0, 7 + rank, 2.5, 0};
    if (rank == 0) {
        ms::send(world, 1, 0, flags);
        ms::send(world, 1, 0, one);
        ms::recv(world, 1, 0, ms::rows(flags, 1, 2));
        BOOST_CHECK(flags[1]);
    } else if (rank == 1) {
        world.recv(0, 0, flags, 3);
        world.recv(0, 0, one);
        BOOST_CHECK(flags[0] && !flags[1] && flags[2] && one.id == 7);
        world.send(0, 0, true);
    }
}

BOOST_AUTO_TEST_CASE(recv_upto_takes_a_short_message_and_recv_refuses_it)
{
    ints v(4, -1);
    if (rank == 0) {
        ms::send(world, 1, 0, counting(2));
        ms::send(world, 1, 0, counting(2));
    } else if (rank == 1) {
        CHECK_SAME(ms::recv_upto(world, 0, 0, v).count<int>(), 2);
        CHECK_SAME(v, ints{0, 1, -1, -1});
        CHECK_REFUSED("2", ms::recv(world, 0, 0, v));
        CHECK_SAME(v.size(), 4U);
    }
}

BOOST_AUTO_TEST_CASE(a_long_message_throws_and_writes_nothing_outside)
{
    ints v(1 << 18, -1);
    if (rank == 0)
        ms::send(world, 1, 0, counting(1 << 18));
    if (rank == 1) {
        BOOST_CHECK_EXCEPTION(
            ms::recv(world, 0, 0, ms::rows(v, 0, 10)), ms::error,
            [](const ms::error &e) { return e.error_class() == MPI_ERR_TRUNCATE; });
        CHECK_SAME(std::count(v.begin() + 10, v.end(), -1), (1 << 18) - 10);
    }
}

BOOST_AUTO_TEST_CASE(a_refusal_is_a_boost_exception_that_names_the_callers_line)
{
    const int a[10][10] = {};
    const int line = __LINE__ + 2;
    try {
        ms::send(self, 0, 3, ms::rows(a, 7, 11));
        BOOST_ERROR("not refused");
    } catch (const mpi::exception &error) {
        check_holds(error.what(), "point_to_point_test.cpp:" + std::to_string(line), line);
        check_holds(error.what(), "[7, 11)", line);
        check_holds(error.what(), "int[10][10]", line);
        CHECK_SAME(error.routine(), std::string("mpislice::send"));
        check_holds(error.what(), ms::last_error(), line);
    }
    BOOST_CHECK(!self.iprobe());
}

BOOST_AUTO_TEST_CASE(a_bad_peer_or_communicator_throws)
{
    CHECK_REFUSED("rank 99", ms::send(world, 99, 0, 1));
    CHECK_REFUSED("MPI_COMM_NULL",
                  ms::send(mpi::communicator(MPI_COMM_NULL, mpi::comm_attach), 0, 0, 1));
}

BOOST_AUTO_TEST_SUITE_END()
