/* A program of scenarios, each a function that the first argument names. The tests read the source
 * too: `// BLAME` marks the lines of a scenario that its finding must name. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
#define SCENARIO(name) extern "C" void name(void)
#else
#define SCENARIO(name) void name(void)
#endif
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { BIG = 100000 }; /* elements that no MPI buffers */

static int rank, size;
static const char *variant = "";
__attribute__((unused)) static int ints[BIG], more_ints[BIG];
__attribute__((unused)) static double doubles[BIG], more_doubles[BIG];

static inline int is(const char *name)
{
    return strcmp(variant, name) == 0;
}

/* Runs each scenario among the arguments. NAME:VARIANT sets `variant`. */
static inline void run_scenarios(int argc, char **argv)
{
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (int i = 1; i < argc; i++) {
        char *colon = strchr(argv[i], ':');
        variant = colon ? colon + 1 : "";
        if (colon)
            *colon = '\0';
        void (*scenario)(void);
        *(void **)&scenario = dlsym(RTLD_DEFAULT, argv[i]);
        scenario();
    }
}

#ifndef __cplusplus
int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, getenv("WITH_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    run_scenarios(argc, argv);
    return MPI_Finalize();
}
#endif

/* Even ranks against odd ones. */
static inline MPI_Comm make_intercomm(void)
{
    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 99, &inter);
    MPI_Comm_free(&half);
    return inter;
}

#endif
