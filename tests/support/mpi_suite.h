/* cmocka on every rank of a job. */
#ifndef MPISLICE_TESTS_MPI_SUITE_H
#define MPISLICE_TESTS_MPI_SUITE_H

#include <mpislice/mpislice.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#ifdef OPEN_MPI
enum { UNDER_OPEN_MPI = 1 };
#else
enum { UNDER_OPEN_MPI = 0 };
#endif

/* A list that comes this often has its plan kept and used, however many came before it. */
enum { STEPS_TO_A_PLAN = 11 };

/* A send that comes this often has ended its first trial, even that of a list. */
enum { STEPS_TO_A_VERDICT = 9 };

extern int rank, ranks;

/* Starts MPI under MPS_RETURN, runs the tests and ends MPI. A failed assertion ends the job, which
 * would otherwise wait for the rank that stopped. */
int run_suite(const struct CMUnitTest *tests, size_t count, int thread_level);

/* Whether the test was told to take this processor's routes. */
bool is_tuned_for(const char *name);

#define assert_ok(call) assert_int_equal((call), MPI_SUCCESS)

#define assert_refused(call, error_class, words)                                                   \
    do {                                                                                           \
        assert_int_equal((call), (error_class));                                                   \
        if (!strstr(mps_last_error(), (words)))                                                    \
            fail_msg("\"%s\" lacks \"%s\"", mps_last_error(), (words));                            \
    } while (0)

#define TEST(name) static void name(__attribute__((unused)) void **state)

#endif
