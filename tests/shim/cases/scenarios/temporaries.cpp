// An optimiser lends a local's slot to a temporary, until the local is first used.
#include "scenario.h"

#include <array>

static double global_sum(const double &mine)
{
    double sum;
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    return sum;
}

SCENARIO(a_temporary_behind_a_reference)
{
    int mine, total;
    REQUIRE(global_sum(rank * 0.5) == 0.5);
    mine = rank;
    MPI_Allreduce(&mine, &total, 1, MPI_INT, MPI_SUM, WORLD);
}

__attribute__((noinline)) static std::array<double, 8> state()
{
    return {1.0 * rank};
}

SCENARIO(a_returned_array)
{
    int counts[2];
    MPI_Bcast(state().data(), 8, MPI_DOUBLE, 0, WORLD);
    MPI_Allgather(&rank, 1, MPI_INT, counts, 1, MPI_INT, WORLD);
}

SCENARIO(locals_that_the_call_names)
{
    double values[6];
    long total;
    OFFER(values, 7, MPI_DOUBLE); // ERROR extent: values, a local double[6]
    OFFER(&total, 1, MPI_INT); // ERROR type: total, a local long
}

SCENARIO(an_array_that_an_earlier_line_names)
{
    double cells[8];
    double *half = cells + 4;
    OFFER(half, 5, MPI_DOUBLE); // ERROR extent: a local double[8]
}
