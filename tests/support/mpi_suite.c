#include "mpi_suite.h"

#include <stdio.h>

int rank, ranks;

bool is_tuned_for(const char *name)
{
    const char *tuning = getenv("MPISLICE_TUNING");
    return tuning && strcmp(tuning, name) == 0;
}

int run_suite(const struct CMUnitTest *tests, size_t count, int thread_level)
{
    int provided;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    if (provided < thread_level || (rank > 0 && !freopen("/dev/null", "w", stdout)))
        MPI_Abort(WORLD, 1);
    mps_on_failure(MPS_RETURN);
    const int failures = _cmocka_run_group_tests("suite", tests, count, NULL, NULL);
    MPI_Finalize();
    return failures;
}
