#include "everyday.h"

#include "race.h"

#include <mpislice/mpislice.h>

#include <stdlib.h>

typedef struct {
    double position[3];
    int id;
} particle;

/* The others have room for twice as many as `first`. */
typedef struct {
    void *first, *second, *third;
    int n;
    MPI_Datatype particle_type;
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

static void particles_slices(void *state, unsigned turn)
{
    const arrays *a = state;
    (void)turn;
    mps_request requests[2];
    mps_irecv(mps_typed(MPS_PTR((particle *)a->second, a->n), a->particle_type), peer, 0,
              MPI_COMM_WORLD, &requests[0]);
    mps_isend(mps_typed(MPS_PTR((particle *)a->first, a->n), a->particle_type), peer, 0,
              MPI_COMM_WORLD, &requests[1]);
    mps_waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void particles_raw(void *state, unsigned turn)
{
    const arrays *a = state;
    (void)turn;
    MPI_Request requests[2];
    MPI_Irecv(a->second, a->n, a->particle_type, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(a->first, a->n, a->particle_type, peer, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static MPI_Datatype build_particle_type(void)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){3, 1}, (MPI_Aint[]){0, offsetof(particle, id)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &type);
    MPI_Type_commit(&type);
    return type;
}

void race_everyday_calls(int n)
{
    static const struct {
        const char *kind, *shape;
        size_t element_size;
        step_function *slices, *raw;
    } listed[] = {{"collective", "bcast", sizeof(long), bcast_slices, bcast_raw},
                  {"collective", "allreduce", sizeof(long), allreduce_slices, allreduce_raw},
                  {"collective", "allgather", sizeof(long), allgather_slices, allgather_raw},
                  {"collective", "alltoall", sizeof(long), alltoall_slices, alltoall_raw},
                  {"structs", "padded", sizeof(particle), particles_slices, particles_raw}};
    for (size_t i = 0; i < LENGTH_OF(listed); i++) {
        const size_t size = listed[i].element_size, bytes = (size_t)n * size;
        const workload work = {listed[i].kind, listed[i].shape, bytes, size, 5 * bytes, NULL};
        if (!is_wanted(&work))
            continue;
        char *memory = allocate(work.memory_bytes);
        arrays a = {memory, memory + bytes, memory + 3 * bytes, n, build_particle_type()};
        race(&work, memory,
             (contender[]){{"slices", listed[i].slices}, {"raw", listed[i].raw}, {NULL, NULL}}, &a);
        MPI_Type_free(&a.particle_type);
        free(memory);
    }
}
