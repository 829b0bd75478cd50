// Boost.MPI, alone and against plain calls, on four ranks.
#include "scenario.h"

#include <boost/mpi.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/vector.hpp>

namespace mpi = boost::mpi;

int main(int argc, char **argv)
{
    mpi::environment environment(argc, argv);
    run_scenarios(argc, argv);
}

SCENARIO(correct_boost)
{
    mpi::communicator world;
    std::string word(rank + 1, 'a'), joined;
    std::vector<std::string> words;
    std::vector<double> values(rank == 0 ? 5 : 0);
    mpi::broadcast(world, values, 0);
    mpi::all_reduce(world, word, joined, std::plus<std::string>());
    mpi::gather(world, word, words, 1);
    mpi::scatter(world, words, word, 1);
    mpi::all_reduce(world, rank, std::bit_xor<int>());
    mpi::request requests[] = {world.isend(rank ^ 1, 0, word), world.irecv(rank ^ 1, 0, joined)};
    mpi::wait_all(requests, requests + 2);
    bool truth = true;
    if (rank == 0) {
        world.send(1, 1, truth);
        world.send(1, 2);
        world.send(1, 3, values);
    } else if (rank == 1) {
        MPI_Recv(&truth, 1, MPI_C_BOOL, 0, 1, WORLD, IGNORE);
        MPI_Recv(ints, 0, MPI_INT, 0, 2, WORLD, IGNORE);
        MPI_Recv(doubles, 5, MPI_DOUBLE, 0, 3, WORLD, IGNORE);
    }
}

SCENARIO(string_meets_plain_receive)
{
    char text[100];
    if (rank == 0)
        mpi::communicator().send(1, 0, std::string("hello")); // BLAME
    if (rank == 1)
        MPI_Recv(text, 100, MPI_CHAR, 0, 0, WORLD, IGNORE); // BLAME
}

SCENARIO(plain_send_meets_archive_receive)
{
    std::string text;
    if (rank == 2)
        MPI_Send(ints, 8, MPI_INT, 3, 0, WORLD); // BLAME
    if (rank == 3)
        mpi::communicator().recv(2, 0, text); // BLAME
}

SCENARIO(vector_broadcast_meets_plain_one)
{
    std::vector<double> values(4);
    if (rank == 0)
        mpi::broadcast(mpi::communicator(), values, 0); // BLAME
    else
        MPI_Bcast(doubles, 4, MPI_DOUBLE, 0, WORLD); // BLAME
}

SCENARIO(both_poll_for_a_string)
{
    std::string texts[2];
    mpi::communicator world;
    mpi::request requests[] = {world.irecv(1 - rank, 0, texts[0]), world.irecv(1 - rank, 1, texts[1])};
    mpi::wait_any(requests, requests + 2); // BLAME
}

// The port makes archives of a length and its data, of a broadcast and of a reduction.
SCENARIO(archives)
{
    mpi::communicator world;
    std::string text = "hello";
    std::vector<double> values(4, 1.5);
    int length = 5;
    if (is("")) {
        if (rank == 0) {
            MPI_Send(&length, 1, MPI_INT, 1, 9, WORLD);
            MPI_Send(text.data(), length, MPI_CHAR, 1, 0, WORLD);
        } else if (rank == 1) {
            MPI_Recv(&length, 1, MPI_INT, 0, 9, WORLD, IGNORE);
            MPI_Recv(text.data(), length, MPI_CHAR, 0, 0, WORLD, IGNORE);
        }
        MPI_Bcast(values.data(), 4, MPI_DOUBLE, 0, WORLD);
        MPI_Reduce(values.data(), doubles, 4, MPI_DOUBLE, MPI_MAX, 0, WORLD);
    } else {
        if (rank == 0)
            world.send(1, 0, text);
        else if (rank == 1)
            world.recv(0, 0, text);
        mpi::broadcast(world, values, 0);
        std::string joined;
        mpi::reduce(world, text, joined, std::plus<std::string>(), 0);
    }
    length += is("wrong");
    mpi::broadcast(world, length, 0); // VARIANT wrong
}

// The product of examples/matmul, in Boost.MPI's own calls.
SCENARIO(matmul)
{
    constexpr int n = 100, inner = 50, m = 30;
    mpi::communicator world;
    const int rows = n / size;
    std::vector<double> A(n * inner), B(inner * m), C(n * m), my_A, my_C(rows * m);
    for (int i = 0; rank == 0 && i < n * inner; i++)
        A[i] = i % 7 - 3;
    for (int i = 0; rank == 0 && i < inner * m; i++)
        B[i] = i % 11 - 3;
    mpi::broadcast(world, B.data(), inner * m, 0);
    std::vector<mpi::request> requests;
    for (int to = 0; rank == 0 && to < size; to++) {
        requests.push_back(world.isend(to, 1, &A[to * rows * inner], rows * inner));
        requests.push_back(world.irecv(to, 2, &C[to * rows * m], rows * m));
    }
    world.recv(0, 1, my_A);
    for (int i = 0; i < rows; i++)
        for (int k = 0; k < inner; k++)
            for (int j = 0; j < m; j++)
                my_C[i * m + j] += my_A[i * inner + k] * B[k * m + j];
    world.send(0, 2, my_C);
    mpi::wait_all(requests.begin(), requests.end());
}
