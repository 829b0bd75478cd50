// Misuses that end the job. The argument chooses one.
#include <mpislice/boost.hpp>

#include <cstdio>
#include <string_view>
#include <utility>
#include <vector>

namespace mpi = boost::mpi;
namespace ms = mpislice;

// With reserve() for resize(), a plain broadcast into data() succeeds and leaves the vector empty.
static bool share_vector(const mpi::communicator &world, bool resizes)
{
    std::vector<double> v;
    if (world.rank() == 0)
        v.assign(30, 2.5);
    int n = static_cast<int>(v.size());
    ms::broadcast(world, n, 0);
    if (resizes)
        v.resize(n);
    else
        v.reserve(n);
    ms::broadcast(world, ms::rows(v, 0, n), 0); // FAULT reserve_not_resize
    return ms::all_reduce(world, v == std::vector<double>(30, 2.5), std::logical_and<>());
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): that is the test
{
    const std::string_view misuse = argv[1];
    const mpi::communicator world;
    std::pair<char, double> pair;
    int value = 0;
    const auto first = [](auto a, auto) { return a; };

    try {
        if (misuse == "before_init")
            ms::all_reduce(world, pair, pair, first); // FAULT before_init
    } catch (...) {
        std::puts("caught");
    }
    {
        const mpi::environment environment(argc, argv);
        if (misuse == "resize" || misuse == "reserve_not_resize")
            return share_vector(world, misuse == "resize") ? 0 : 1;
        if (misuse == "dropped_request") {
            const ms::request lost = ms::irecv(world, 0, 0, value); // FAULT dropped_request
        }
        if (misuse == "dropped_boost_request") {
            const ms::request lost = world.irecv(0, 0, value); // FAULT dropped_boost_request
        }
    }
    if (misuse == "after_finalize")
        ms::send(world, 0, 0, value); // FAULT after_finalize
    std::puts("survived");
}
