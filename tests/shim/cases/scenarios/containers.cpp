#include "scenario.h"

#include <array>
#include <complex>
#include <memory>
#include <vector>

SCENARIO(operator_new_gives_the_size_and_the_line)
{
    struct alignas(64) Line { char bytes[64]; };
    int *array = new int[10], *one = new (std::nothrow) int;
    Line *line = new Line;
    OFFER(array, 11, MPI_INT); // ERROR extent: 40 bytes allocated at containers.cpp:11
    OFFER(one, 2, MPI_INT); // ERROR extent: 4 bytes allocated at containers.cpp:11
    OFFER(line, 65, MPI_BYTE); // ERROR extent: 64 bytes allocated at containers.cpp:12
}

SCENARIO(faults_in_containers)
{
    std::vector<double> values(10), empty;
    std::array<float, 4> four;
    auto owned = std::make_unique<long[]>(6);
    OFFER(values.data(), 11, MPI_DOUBLE); // ERROR extent: heap block of 80 bytes
    OFFER(&values, 2, MPI_DOUBLE); // ERROR extent: values
    OFFER(four.data(), 5, MPI_FLOAT); // ERROR extent: four
    OFFER(values.data(), 10, MPI_FLOAT); // ERROR type -O0: within values
    OFFER(owned.get(), 6, MPI_INT); // ERROR type -O0: within owned

    MPI_Request request;
    MPI_Irecv(values.data(), 10, MPI_DOUBLE, 0, 98, SELF, &request); // ERROR lifetime: is freed
    values.resize(1000);
    withdraw(&request);
}

SCENARIO(a_vector_where_another_was)
{
    keep(std::vector<float>(50).data());
    std::vector<long> second(25);
    OFFER(second.data(), 25, MPI_DOUBLE); // ERROR type -O0: within second
}

struct Waiter {
    MPI_Request request;
    ~Waiter()
    {
        drain();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
};

struct Base {
    virtual ~Base() = default;
    int id = 0;
};

struct Derived : Base {
    float scale = 0;
    double values[6] = {};
};

SCENARIO(correct_classes)
{
    std::vector<std::complex<double>> waves(4);
    std::vector<std::array<int, 3>> triples(4);
    std::array<std::array<double, 3>, 3> matrix;
    std::vector<std::byte> raw(64);
    std::unique_ptr<Base> base(new Derived);
    auto shared = std::make_shared<std::array<double, 8>>();
    OFFER(waves.data(), 8, MPI_DOUBLE);
    OFFER(waves.data(), 4, MPI_CXX_DOUBLE_COMPLEX);
    OFFER(triples[0].data(), 12, MPI_INT);
    OFFER(&matrix[0][1], 7, MPI_DOUBLE);
    OFFER(raw.data(), 8, MPI_DOUBLE);
    OFFER(static_cast<Derived &>(*base).values, 6, MPI_DOUBLE);
    OFFER(&static_cast<Derived &>(*base).scale, 1, MPI_FLOAT);
    OFFER(shared->data(), 8, MPI_DOUBLE);
    {
        int values[4] = {};
        Waiter waiter;
        MPI_Isend(values, 4, MPI_INT, 0, 0, SELF, &waiter.request);
    }
    try {
        keep(new char[(size_t)1 << (60 + rank)]);
        REQUIRE(false);
    } catch (const std::bad_alloc &) {
    }
}

SCENARIO(rows_of_a_vector_of_vectors)
{
    std::vector<std::vector<double>> rows(3, std::vector<double>(4));
    OFFER(rows[2].data(), 4, MPI_FLOAT); // ERROR type -O0: within rows
}

double *shared_field; // for nodes.cpp
