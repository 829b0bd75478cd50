// matmul.c on Boost.MPI. The two send the same messages, so their ranks can be mixed in one job.
#include <mpislice/boost.hpp>

#include "../common.h"

#include <iostream>
#include <string_view>
#include <vector>

namespace mpi = boost::mpi;
namespace ms = mpislice;

namespace {

constexpr int root = 0, rows_of_a = 1, rows_of_c = 2, overrun_rows = 10;

using matrix = std::vector<double>;

struct shape {
    std::ptrdiff_t rows, inner, cols;
};

matrix multiply(shape n, std::ptrdiff_t rows, const matrix &A, const matrix &B)
{
    matrix C(rows * n.cols);
    for (std::ptrdiff_t i = 0; i < rows; i++)
        for (std::ptrdiff_t k = 0; k < n.inner; k++)
            for (std::ptrdiff_t j = 0; j < n.cols; j++)
                C[i * n.cols + j] += A[i * n.inner + k] * B[k * n.cols + j];
    return C;
}

// Small integers, so that every sum is exact.
matrix filled(std::ptrdiff_t count, int period)
{
    matrix values(count);
    for (std::ptrdiff_t i = 0; i < count; i++)
        values[i] = static_cast<double>(i % period - 3);
    return values;
}

void work(const mpi::communicator &world, shape n, const matrix &B)
{
    const ms::range mine = ms::share(n.rows, world.size(), world.rank());
    const std::ptrdiff_t rows = mine.hi - mine.lo;
    matrix my_A(rows * n.inner);
    ms::recv(world, root, rows_of_a, my_A);
    ms::send(world, root, rows_of_c, multiply(n, rows, my_A, B));
}

bool lead(const mpi::communicator &world, shape n, const matrix &B, bool overruns)
{
    const matrix A = filled(n.rows * n.inner, 7);
    matrix C(n.rows * n.cols);

    const auto all_A = ms::view(A, n.rows, n.inner);
    const auto all_C = ms::view(C, n.rows, n.cols);
    std::vector<ms::request> requests;
    for (int rank = 0; rank < world.size(); rank++) {
        auto [lo, hi] = ms::share(n.rows, world.size(), rank);
        if (overruns && rank == world.size() - 1)
            hi += overrun_rows;
        requests.push_back(ms::isend(world, rank, rows_of_a, ms::rows(all_A, lo, hi)));
        requests.push_back(ms::irecv(world, rank, rows_of_c, ms::rows(all_C, lo, hi)));
    }
    work(world, n, B);
    ms::wait_all(requests);

    const bool is_right = C == multiply(n, n.rows, A, B);
    std::cout << n.rows << " x " << n.cols << " product on " << world.size()
              << " ranks: " << (is_right ? "equals" : "DIFFERS from") << " the serial one\n";
    return is_right;
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): a failure is logged already
{
    const mpi::environment environment(argc, argv);
    const mpi::communicator world;
    ms::watch_signals(); // so that every rank logs where it was when the job ends early

    const bool overruns = argc > 1 && std::string_view(argv[1]) == "--overrun";
    int sizes[3] = {100, 50, 30};
    read_sizes(argc - 1 - overruns, argv + 1 + overruns, 3, sizes,
               "matmul_boost [--overrun] [ROWS INNER COLUMNS]");
    const shape n = {sizes[0], sizes[1], sizes[2]};

    matrix B = world.rank() == root ? filled(n.inner * n.cols, 11) : matrix(n.inner * n.cols);
    ms::broadcast(world, B, root);

    if (world.rank() == root)
        return lead(world, n, B, overruns) ? EXIT_SUCCESS : EXIT_FAILURE;
    work(world, n, B);
}
