#define BOOST_TEST_MODULE bindings
#include "support.hpp"

struct running_mpi {
    mpi::environment environment;
};

BOOST_TEST_GLOBAL_FIXTURE(running_mpi);
