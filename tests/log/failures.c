/* log_failures SCENARIO [ARGUMENT]: fails in one of the ways that the library logs. The tests
 * find the lines by their comments. */
#include "waiting.h"

#include <mpislice/mpislice.h>
#include <mpislice/tool.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { THREADS = 8, MANY = 1000000 };

static const char *argument;
static int rank;

static void start_mpi(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void refuse_on_rank_1(void)
{
    static double A[100][50];
    start_mpi();
    mps_watch_signals();
    hold_all_but_rank_1();
    mps_send(mps_rows(MPS_ARRAY(A), 90, 110), 0, 7, MPI_COMM_WORLD); // refused
    MPI_Finalize();
}

static void assert_false(void)
{
    mps_on_failure(MPS_RETURN);
    puts("before");
    MPS_ASSERT(!argument, "%s", argument); // asserts
    puts("after");
}

static void fail_on_every_rank(void)
{
    start_mpi();
    mps_on_failure(MPS_RETURN);
    MPI_Barrier(MPI_COMM_WORLD);
    mps_fail_at(MPS_HERE, MPS_KIND_ARGUMENT, MPI_ERR_ARG, "rank %d of %s", rank, argument);
    MPI_Finalize();
}

static void fail_outside_mpi(void)
{
    mps_on_failure(MPS_RETURN);
    mps_fail_at(MPS_HERE, MPS_KIND_ARGUMENT, MPI_ERR_OTHER, "before");
    start_mpi();
    MPI_Finalize();
    mps_fail_at(MPS_HERE, MPS_KIND_ARGUMENT, MPI_ERR_OTHER, "after, on %d", rank);
}

static void abort_before_init(void)
{
    const char *given = getenv(argument);
    MPS_ASSERT(!given || strcmp(given, "1") != 0, "too early");
    start_mpi();
    MPI_Finalize();
}

static void raise_mpi_error(void)
{
    start_mpi();
    if (argument)
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    mps_send(MPS_VALUE(rank), MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    int error = MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD); // bad rank
    printf("returned %s\n", error == MPI_SUCCESS ? "success" : "an error");
    MPI_Finalize();
}

static void raise_mpi_error_without_slices(void)
{
    start_mpi();
    mps_watch_signals();
    MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD); // only watched
    MPI_Finalize();
}

static void succeed(void)
{
    start_mpi();
    mps_watch_signals();
    mps_send(MPS_VALUE(rank), MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Finalize();
}

static void fail_once(void)
{
    mps_site site = mps_site_at(__FILE__, __LINE__, MPS_RETURN); // returns
    int error = mps_fail_at(site, MPS_KIND_EXTENT, MPI_ERR_BUFFER, "%s", argument);
    printf("%s: %s\n", error == MPI_ERR_BUFFER ? "returned" : "wrong class", mps_last_error());
}

static void fail_then_vanish(void)
{
    fail_once();
    _exit(0);
}

static void fail_elsewhere(void)
{
    if (chdir("/") == 0)
        fail_once();
}

static void fail_past_size_limit(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
    fail_once();
}

static void fail_often(void)
{
    mps_on_failure(MPS_RETURN);
    for (int i = 0; i < MANY + 7; i++) {
        if (i == MANY + 6 && strcmp(argument, "abort") == 0)
            mps_on_failure(MPS_ABORT);
        mps_fail_at(MPS_HERE, MPS_KIND_EXTENT, MPI_ERR_BUFFER, "try %d", i);
    }
    puts(mps_last_error());
    if (strcmp(argument, "vanish") == 0)
        _exit(0);
}

static void warn_without_lines(void)
{
    mps_finding warning = {.kind = MPS_KIND_OVERLAP, .is_warning = true, .message = "shared"};
    for (int i = 0; i < MANY; i++)
        mps_log_finding(&warning); // warns often
    mps_related_line lines[] = {{"posted", "post.c", 5, true}, {"allocated", "heap.c", 9, false}};
    warning.related = lines;
    warning.related_count = 2;
    mps_log_finding(&warning); // warns once
    puts("done");
}

static pthread_barrier_t threads_ready;

static void *fail_in_thread(void *letter)
{
    char message[4000] = "";
    memset(message, *(char *)letter, sizeof message - 1);
    pthread_barrier_wait(&threads_ready);
    for (int line = 1; line <= 10; line++)
        mps_fail_at(mps_site_at(letter, line, argument ? MPS_ABORT : MPS_RETURN), MPS_KIND_TYPE,
                    MPI_ERR_TYPE, "%s", message);
    return strcmp(mps_last_error(), message) == 0 ? NULL : letter;
}

static void fail_in_threads(void)
{
    static char letters[THREADS][2] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    pthread_t threads[THREADS];
    if (argument)
        start_mpi();
    pthread_barrier_init(&threads_ready, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, fail_in_thread, letters[i]);
    for (int i = 0; i < THREADS; i++) {
        void *mixed_up;
        pthread_join(threads[i], &mixed_up);
        if (mixed_up || *mps_last_error())
            puts("a thread saw another's error");
    }
}

int main(int argc, char **argv)
{
#define NAMED(function) #function, function
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{NAMED(refuse_on_rank_1)},
                     {NAMED(assert_false)},
                     {NAMED(fail_on_every_rank)},
                     {NAMED(fail_outside_mpi)},
                     {NAMED(abort_before_init)},
                     {NAMED(raise_mpi_error)},
                     {NAMED(raise_mpi_error_without_slices)},
                     {NAMED(succeed)},
                     {NAMED(fail_once)},
                     {NAMED(fail_then_vanish)},
                     {NAMED(fail_elsewhere)},
                     {NAMED(fail_often)},
                     {NAMED(fail_past_size_limit)},
                     {NAMED(warn_without_lines)},
                     {NAMED(fail_in_threads)}};
    argument = argc > 2 ? argv[2] : NULL;
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 64;
}
