#include <mpislice/boost.hpp>

#include <cstdio>

int main() // NOLINT(bugprone-exception-escape)
{
    const boost::mpi::environment environment;
    const boost::mpi::communicator world;
    int a[2][2] = {{1, 2}, {3, 4}}, sums[2];
    mpislice::all_reduce(world, mpislice::cols(a, 1, 2), sums, std::plus<>());
    std::printf("sums %d %d\n", sums[0], sums[1]);
}
