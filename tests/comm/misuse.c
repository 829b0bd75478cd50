/* One function for each misuse, on 2 ranks. Rank 0 commits it while rank 1 listens.
 *   misuse NAME   runs one, under the default policy
 *   misuse        runs all under MPS_RETURN, and prints each one's result */
#include "spy.h"

#include <mpislice/mpislice.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define NO_STATUS MPI_STATUS_IGNORE

typedef struct {
    int id;
    double mass;
} body;

static double A[100][50], B[100][50], V[10];
static int I[10][10];
static const double K[4] = {1, 2, 3, 4};
static body bodies[3];
static double *nowhere;
static double *row_table[3] = {A[0], NULL, A[0]};
static mps_request request;
static MPI_Comm inter, line, square;

static MPI_Datatype resized(MPI_Datatype member, MPI_Aint offset, MPI_Aint extent)
{
    MPI_Datatype placed, type;
    MPI_Type_create_hindexed_block(1, 1, &offset, member, &placed);
    MPI_Type_create_resized(placed, 0, extent, &type);
    MPI_Type_commit(&type);
    return type;
}

static mps_slice changed_runs(void)
{
    static mps_range runs[] = {{0, 2}, {4, 6}};
    const mps_slice s = mps_runs(MPS_ARRAY(A), runs, 2);
    runs[1].hi++;
    return s;
}

#define RUNS(s, ...)                                                                               \
    mps_runs(s, (mps_range[]){__VA_ARGS__}, sizeof((mps_range[]){__VA_ARGS__}) / sizeof(mps_range))
#define PARTS(...)                                                                                 \
    (mps_slice[]){__VA_ARGS__}, sizeof((mps_slice[]){__VA_ARGS__}) / sizeof(mps_slice)
#define SEND(s) mps_send(s, 1, 7, WORLD)
#define RECV(s) mps_recv(s, 1, 7, WORLD, NO_STATUS)
#define OF_A(lo, hi) mps_rows(MPS_ARRAY(A), lo, hi)
#define OF_V(lo, hi) mps_rows(MPS_ARRAY(V), lo, hi)

/* The compiler does not know the size of what this points to, and no call reads it. */
static char *volatile huge = (char *)A;
#define HUGE(lo, hi) mps_rows(MPS_PTR(huge, (ptrdiff_t)1 << 40), lo, hi)
#define PAST_INT ((ptrdiff_t)INT_MAX + 2)

#define MISUSE(name, call)                                                                         \
    static int name(void)                                                                          \
    {                                                                                              \
        return call;                                                                               \
    }
#include "misuses.def"
#undef MISUSE

static const struct {
    const char *name;
    int (*commit)(void);
} misuses[] = {
#define MISUSE(name, call) {#name, name},
#include "misuses.def"
};

static const char *class_name(int error_class)
{
#define CLASS(name)                                                                                \
    {                                                                                              \
        name, #name                                                                                \
    }
    const struct {
        int value;
        const char *name;
    } classes[] = {CLASS(MPI_ERR_BUFFER), CLASS(MPI_ERR_COUNT),    CLASS(MPI_ERR_TYPE),
                   CLASS(MPI_ERR_TAG),    CLASS(MPI_ERR_COMM),     CLASS(MPI_ERR_RANK),
                   CLASS(MPI_ERR_ROOT),   CLASS(MPI_ERR_OP),       CLASS(MPI_ERR_DIMS),
                   CLASS(MPI_ERR_ARG),    CLASS(MPI_ERR_TOPOLOGY), CLASS(MPI_ERR_REQUEST)};
    for (size_t i = 0; i < sizeof classes / sizeof classes[0]; i++)
        if (classes[i].value == error_class)
            return classes[i].name;
    return "other";
}

static void commit_misuses(const char *chosen)
{
    if (!chosen)
        mps_on_failure(MPS_RETURN);
    spy.announces = true;
    for (size_t i = 0; i < sizeof misuses / sizeof misuses[0]; i++) {
        if (chosen && strcmp(chosen, misuses[i].name) != 0)
            continue;
        const int result = misuses[i].commit();
        printf("%s\t%s\t%s\n", misuses[i].name, class_name(result), mps_last_error());
    }
    spy.announces = false;
}

int main(int argc, char **argv)
{
    enum { ALL_DONE = 1234 };
    int rank;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - rank, 0, &inter);
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, false, &line);
    MPI_Cart_create(WORLD, 2, (int[]){1, 2}, (int[]){0, 0}, false, &square);
    if (rank == 0) {
        commit_misuses(argv[1]);
        MPI_Send(NULL, 0, MPI_INT, 1, ALL_DONE, WORLD);
    } else {
        MPI_Probe(0, MPI_ANY_TAG, WORLD, &status);
        if (status.MPI_TAG != ALL_DONE && puts("RECEIVED") > 0)
            fflush(stdout);
        MPI_Recv(NULL, 0, MPI_INT, 0, ALL_DONE, WORLD, NO_STATUS);
    }
    MPI_Finalize();
    return 0;
}
