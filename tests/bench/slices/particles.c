#include "particles.h"

#include "race.h"
#include "region.h"

#include <mpislice/mpislice.h>

#include <stddef.h>
#include <stdlib.h>

typedef struct {
    double position[3];
    int id;
} particle;

typedef struct {
    particle *out, *in, *packed;
    int n;
    region list;
    MPI_Datatype type, listed_type, holed_type;
} swarm;

MPS_INLINE void exchange_slices(const swarm *s, bool is_listed)
{
    mps_request requests[2];
    const mps_slice out = mps_typed(MPS_PTR(s->out, is_listed ? s->list.extent[0] : s->n), s->type);
    mps_irecv(mps_typed(MPS_PTR(s->in, s->n), s->type), peer, 0, MPI_COMM_WORLD, &requests[0]);
    mps_isend(is_listed ? mps_runs(out, s->list.runs, (size_t)s->n) : out, peer, 0, MPI_COMM_WORLD,
              &requests[1]);
    mps_waitall(2, requests, MPI_STATUSES_IGNORE);
}

typedef enum { RAW, CACHED_TYPE, PACKING } means;

MPS_INLINE void exchange_by_hand(const swarm *s, means by)
{
    MPI_Request requests[2];
    MPI_Irecv(s->in, s->n, s->type, peer, 0, MPI_COMM_WORLD, &requests[0]);
    const particle *out = s->out;
    const int *places = s->list.run_starts;
    particle *packed = s->packed;
    for (int i = 0, n = s->n; by == PACKING && i < n; i++)
        packed[i] = out[places[i]];
    MPI_Isend(by == PACKING ? packed : out, by == CACHED_TYPE ? 1 : s->n,
              by == CACHED_TYPE ? s->listed_type : s->type, peer, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

#define DEFINE_STEP(name, exchange, how)                                                           \
    static void name(void *state, unsigned turn)                                                   \
    {                                                                                              \
        (void)turn;                                                                                \
        exchange(state, how);                                                                      \
    }
DEFINE_STEP(adjacent_slices, exchange_slices, false)
DEFINE_STEP(adjacent_raw, exchange_by_hand, RAW)
DEFINE_STEP(listed_slices, exchange_slices, true)
DEFINE_STEP(listed_cached_type, exchange_by_hand, CACHED_TYPE)
DEFINE_STEP(listed_packing, exchange_by_hand, PACKING)

/* The peer's adjacent particles fill the listed ones, but for their middle coordinate. */
static void all_to_all_slices(void *state, unsigned turn)
{
    const swarm *s = state;
    const mps_slice all = mps_typed(MPS_PTR(s->out, s->list.extent[0]), s->holed_type);
    mps_slice from[2], to[2];
    (void)turn;
    from[rank] = to[rank] = MPS_NONE;
    from[peer] = mps_typed(MPS_PTR(s->in, s->n), s->holed_type);
    to[peer] = mps_runs(all, s->list.runs, (size_t)s->n);
    mps_alltoall(from, to, 2, WORLD);
}

static void all_to_all_packing(void *state, unsigned turn)
{
    const swarm *s = state;
    const int counts[] = {rank * s->n, peer * s->n}, starts[] = {0, 0};
    const int *places = s->list.run_starts;
    particle *out = s->out, *packed = s->packed;
    (void)turn;
    MPI_Alltoallv(s->in, counts, starts, s->holed_type, packed, counts, starts, s->holed_type,
                  WORLD);
    for (int i = 0, n = s->n; i < n; i++) {
        particle *p = &out[places[i]];
        p->position[0] = packed[i].position[0];
        p->position[2] = packed[i].position[2];
        p->id = packed[i].id;
    }
}

static void race_swarm(swarm *s, const char *kind, int population, const contender *contenders)
{
    const size_t bytes = (size_t)s->n * sizeof(particle);
    const size_t memory_bytes = bytes + (size_t)population * sizeof(particle);
    const workload work = {kind, "padded", bytes, sizeof(particle), memory_bytes, NULL};
    if (!is_wanted(&work))
        return;
    s->out = allocate(memory_bytes);
    s->in = s->out + population;
    s->packed = allocate(bytes);
    race(&work, (char *)s->out, contenders, s);
    free(s->packed);
    free(s->out);
}

void race_particles(int n)
{
    swarm s = {.n = n, .list = make_listed_rows(INDEX, n, 1, true, 1)};
    MPI_Type_create_struct(2, (int[]){3, 1}, (MPI_Aint[]){0, offsetof(particle, id)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &s.type);
    MPI_Type_commit(&s.type);
    MPI_Type_create_indexed_block(n, 1, s.list.run_starts, s.type, &s.listed_type);
    MPI_Type_commit(&s.listed_type);
    race_swarm(&s, "structs", n,
               (contender[]){{"slices", adjacent_slices}, {"raw", adjacent_raw}, {NULL, NULL}});
    race_swarm(&s, "listed structs", s.list.extent[0],
               (contender[]){{"slices", listed_slices},
                             {"packing", listed_packing},
                             {"cached type", listed_cached_type},
                             {NULL, NULL}});
    MPI_Type_create_struct(3, (int[]){1, 1, 1},
                           (MPI_Aint[]){0, offsetof(particle, position[2]), offsetof(particle, id)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_DOUBLE, MPI_INT}, &s.holed_type);
    MPI_Type_commit(&s.holed_type);
    race_swarm(&s, "holes", s.list.extent[0],
               (contender[]){
                   {"slices", all_to_all_slices}, {"packing", all_to_all_packing}, {NULL, NULL}});
    MPI_Type_free(&s.holed_type);
    MPI_Type_free(&s.listed_type);
    MPI_Type_free(&s.type);
    free_region(&s.list);
}
