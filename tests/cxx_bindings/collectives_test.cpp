#include "support.hpp"

#include <boost/mpi/cartesian_communicator.hpp>

BOOST_FIXTURE_TEST_SUITE(collectives, job)

BOOST_AUTO_TEST_CASE(broadcast_meets_the_plain_one_of_boost)
{
    int a[2][2] = {{rank, -1}, {rank + 1, -1}};
    int flat[2] = {};
    if (rank == 1) {
        mpi::broadcast(world, flat, 2, 0);
        BOOST_CHECK(flat[0] == 0 && flat[1] == 1);
    } else {
        ms::broadcast(world, ms::cols(a, 0, 1), 0);
        BOOST_CHECK(a[0][0] == 0 && a[1][0] == 1 && a[1][1] == -1);
    }
}

BOOST_AUTO_TEST_CASE(scatter_takes_overlapping_parts_and_gather_refuses_them)
{
    ints all = counting(3 * ranks + 1), mine(4);
    std::vector<ms::slice<int>> parts;
    for (std::ptrdiff_t peer = 0; peer < ranks; peer++)
        parts.push_back(ms::rows(all, 3 * peer, 3 * peer + 4));
    if (rank == 0) {
        ms::scatter(world, parts, mine, 0);
        CHECK_REFUSED("overlap", ms::gather(world, mine, parts, 0));
    } else {
        ms::scatter(world, mine, 0);
    }
    CHECK_SAME(mine, counting(4, 3 * rank));
}

BOOST_AUTO_TEST_CASE(the_items_of_a_container_are_parts)
{
    ints one_each(ranks);
    ms::all_gather(world, rank, one_each);
    CHECK_SAME(one_each, counting(ranks));

    std::vector<ints> ragged;
    for (int peer = 0; rank == 1 && peer < ranks; peer++)
        ragged.emplace_back(peer);
    if (rank == 1)
        ms::gather(world, counting(rank), ragged, 1);
    else
        ms::gather(world, counting(rank), 1);
    for (std::size_t peer = 0; peer < ragged.size(); peer++)
        CHECK_SAME(ragged[peer], counting(static_cast<int>(peer)));
}

BOOST_AUTO_TEST_CASE(parts_may_be_braced_or_nested_vectors)
{
    const int a[2][2] = {{0, 1}, {2, 3}};
    ints column(2);
    ms::scatter(self, {ms::cols(a, 1, 2)}, column, 0);
    CHECK_SAME(column, ints{1, 3});

    std::vector<std::vector<ints>> matrices(1, std::vector<ints>(2, ints(2)));
    ms::gather(self, a, matrices, 0);
    CHECK_SAME(matrices[0][1], ints{2, 3});
}

BOOST_AUTO_TEST_CASE(all_to_all_sends_each_peer_its_runs)
{
    const ints cells = counting(100, 100 * rank);
    std::vector<ms::slice<const int>> out;
    std::vector<ints> in(ranks, ints(3));
    out.reserve(ranks);
    for (int peer = 0; peer < ranks; peer++)
        out.push_back(ms::runs(cells, {{50 + peer, 52 + peer}, {peer, peer + 1}}));
    ms::all_to_all(world, out, in);
    for (int peer = 0; peer < ranks; peer++)
        CHECK_SAME(in[peer],
                   ints{100 * peer + 50 + rank, 100 * peer + 51 + rank, 100 * peer + rank});
    in.pop_back();
    CHECK_REFUSED(std::to_string(ranks - 1) + " to receive", ms::all_to_all(world, out, in));
}

BOOST_AUTO_TEST_CASE(parts_number_the_remote_group_of_an_intercommunicator)
{
    const mpi::communicator local = world.split(rank == 0);
    const mpi::intercommunicator inter(local, 0, world, rank == 0 ? 1 : 0);
    int mine = -1;
    if (rank == 0) {
        CHECK_REFUSED("remote", ms::scatter(inter, counting(ranks), ms::none, MPI_ROOT));
        ms::scatter(inter, counting(ranks - 1, 1), ms::none, MPI_ROOT);
    } else {
        ms::scatter(inter, {}, mine, 0);
        CHECK_SAME(mine, rank);
    }
}

BOOST_AUTO_TEST_CASE(rows_go_out_and_come_back)
{
    const auto [lo, hi] = ms::share(3, ranks, rank);
    ints all = rank == 0 ? counting(6) : ints(), everywhere(6), mine(2 * (hi - lo));
    const auto my_rows = ms::view(mine, hi - lo, 2);
    ms::scatter_rows(world, ms::view(all, 3, 2), my_rows, 0);
    CHECK_SAME(mine, counting(static_cast<int>(mine.size()), static_cast<int>(2 * lo)));
    for (int &each : mine)
        each += 10;
    ms::gather_rows(world, my_rows, ms::view(all, 3, 2), 0);
    ms::allgather_rows(world, my_rows, ms::view(everywhere, 3, 2));
    CHECK_SAME(all, rank == 0 ? counting(6, 10) : ints());
    CHECK_SAME(everywhere, counting(6, 10));
}

BOOST_AUTO_TEST_CASE(a_grid_is_scattered_padded_and_gathered)
{
    const mpi::cartesian_topology ring{{ranks, true}, {1, false}};
    const mpi::cartesian_communicator grid(world, ring);
    ints all = counting(2 * ranks), back(all.size());
    int padded[3][4] = {};
    const auto interior = ms::block(padded, 1, 2, 1, 3);
    ms::scatter_grid(grid, ms::view(all, ranks, 2), interior, 0);
    ms::halo_exchange(grid, padded, 1);
    BOOST_CHECK(padded[2][1] == 2 * ((rank + 1) % ranks) && padded[1][0] == 0);
    ms::gather_grid(grid, interior, ms::view(back, ranks, 2), 0);
    BOOST_CHECK(rank != 0 || back == all);
    CHECK_REFUSED("grid", ms::halo_exchange(world, padded, 1));
}

// Had any of these gone to Boost, this would not compile.
BOOST_AUTO_TEST_CASE(unqualified_calls_with_slices_are_the_checked_ones)
{
    int a[1] = {};
    auto bad = ms::rows(a, 0, 2);
    const auto fixed = bad;
    std::vector parts{bad};
    const std::vector fixed_parts{bad};
    CHECK_REFUSED("[0, 2)", broadcast(self, bad, 0));
    CHECK_REFUSED("[0, 2)", broadcast(self, fixed, 0));
    CHECK_REFUSED("[0, 2)", broadcast(self, ms::rows(a, 0, 2), 0));
    CHECK_REFUSED("[0, 2)", reduce(self, fixed, bad, std::plus<>(), 0));
    CHECK_REFUSED("[0, 2)", reduce(self, bad, bad, std::plus<>(), 0));
    CHECK_REFUSED("[0, 2)", reduce(self, fixed, std::plus<>(), 0));
    CHECK_REFUSED("[0, 2)", all_reduce(self, fixed, bad, std::plus<>()));
    CHECK_REFUSED("[0, 2)", all_reduce(self, ms::rows(a, 0, 2), bad, std::plus<>()));
    CHECK_REFUSED("[0, 2)", all_reduce(self, boost::mpi::inplace(bad), std::plus<>()));
    CHECK_REFUSED("[0, 2)", scatter(self, parts, bad, 0));
    CHECK_REFUSED("[0, 2)", scatter(world, bad, (rank + 1) % ranks));
    CHECK_REFUSED("[0, 2)", gather(self, bad, parts, 0));
    CHECK_REFUSED("[0, 2)", gather(world, fixed, (rank + 1) % ranks));
    CHECK_REFUSED("[0, 2)", all_gather(self, fixed, parts));
    CHECK_REFUSED("[0, 2)", all_to_all(self, fixed_parts, parts));
}

BOOST_AUTO_TEST_SUITE_END()
