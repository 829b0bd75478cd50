/* Each scenario is a function that both ranks of one job run, under --keep-going. A comment such as
 * `// ERROR extent: words` says what its line must be blamed for, and no other line may be blamed.
 * `-O0` after the kind marks a fault that an optimiser hides. */
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
void add_scenario(void (*run)(void));
/* Hides a pointer's use from the optimiser. */
void keep(const void *pointer);
/* Holds on to a pointer, where no debug information shows it. */
void *stash(void *pointer);
/* Receives what this rank has sent to itself. */
void drain(void);
MPI_Datatype committed(MPI_Datatype type);
extern int rank, peer;
#ifdef __cplusplus
}
#endif

#define SCENARIO(name)                                                                             \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) { add_scenario(name); }              \
    __attribute__((noinline)) static void name(void)

#define WORLD MPI_COMM_WORLD
#define SELF MPI_COMM_SELF

/* A receive that is checked, and for which no message comes, so that a faulty one does no harm. */
#define OFFER(buffer, count, type)                                                                 \
    do {                                                                                           \
        MPI_Request offer;                                                                         \
        MPI_Irecv(buffer, count, type, 0, 99, SELF, &offer);                                       \
        withdraw(&offer);                                                                          \
    } while (0)

static inline void withdraw(MPI_Request *request)
{
    MPI_Cancel(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))
