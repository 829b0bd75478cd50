#include "everyday.h"

#include "race.h"

#include <mpislice/mpislice.h>

#include <stdlib.h>

/* The others have room for twice as many as `first`. */
typedef struct {
    void *first, *second, *third;
    int n;
} arrays;

static void bcast_slices(void *state, unsigned turn)
{
    const arrays *a = state;
    (void)turn;
    for (int root = 0; root < 2; root++)
        mps_bcast(MPS_PTR((long *)a->first, a->n), root, MPI_COMM_WORLD);
}

static void bcast_raw(void *state, unsigned turn)
{
    const arrays *a = state;
    (void)turn;
    for (int root = 0; root < 2; root++)
        MPI_Bcast(a->first, a->n, MPI_LONG, root, MPI_COMM_WORLD);
}

static void allreduce_slices(void *state, unsigned turn)
{
    const arrays *a = state;
    (void)turn;
    mps_allreduce(MPS_PTR((long *)a->first, a->n), MPS_PTR((long *)a->second, a->n), MPI_BXOR,
                  MPI_COMM_WORLD);
}

static void allreduce_raw(void *state, unsigned turn)
{
    const arrays *a = state;
    (void)turn;
    MPI_Allreduce(a->first, a->second, a->n, MPI_LONG, MPI_BXOR, MPI_COMM_WORLD);
}

static void allgather_slices(void *state, unsigned turn)
{
    const arrays *a = state;
    (void)turn;
    mps_allgather_rows(MPS_PTR((long *)a->first, a->n),
                       MPS_PTR((long *)a->second, 2 * (ptrdiff_t)a->n), MPI_COMM_WORLD);
}

static void allgather_raw(void *state, unsigned turn)
{
    const arrays *a = state;
    (void)turn;
    MPI_Allgather(a->first, a->n, MPI_LONG, a->second, a->n, MPI_LONG, MPI_COMM_WORLD);
}

static void alltoall_slices(void *state, unsigned turn)
{
    const arrays *a = state;
    mps_slice out[2], in[2];
    (void)turn;
    for (int i = 0; i < 2; i++) {
        out[i] = mps_rows(MPS_PTR((long *)a->second, 2, a->n), i, i + 1);
        in[i] = mps_rows(MPS_PTR((long *)a->third, 2, a->n), i, i + 1);
    }
    mps_alltoall(out, in, 2, MPI_COMM_WORLD);
}

static void alltoall_raw(void *state, unsigned turn)
{
    const arrays *a = state;
    (void)turn;
    MPI_Alltoall(a->second, a->n, MPI_LONG, a->third, a->n, MPI_LONG, MPI_COMM_WORLD);
}

void race_everyday_calls(int n)
{
    static const struct {
        const char *name;
        step_function *slices, *raw;
    } listed[] = {{"bcast", bcast_slices, bcast_raw},
                  {"allreduce", allreduce_slices, allreduce_raw},
                  {"allgather", allgather_slices, allgather_raw},
                  {"alltoall", alltoall_slices, alltoall_raw}};
    const size_t bytes = (size_t)n * sizeof(long);
    for (size_t i = 0; i < LENGTH_OF(listed); i++) {
        const workload work = {"collective", listed[i].name, bytes, sizeof(long), 5 * bytes, NULL};
        if (!is_wanted(&work))
            continue;
        char *memory = allocate(work.memory_bytes);
        arrays a = {memory, memory + bytes, memory + 3 * bytes, n};
        race(&work, memory,
             (contender[]){{"slices", listed[i].slices}, {"raw", listed[i].raw}, {NULL, NULL}}, &a);
        free(memory);
    }
}
