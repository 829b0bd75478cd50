/* An all-to-all of fixed, shuffled lists, as fills the ghosts that lie among a mesh's own cells. */
#include "collectives.h"
#include "race.h"
#include "slice_of.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    region sent, ghosts;
    MPI_Datatype sent_type, ghost_type;
    char *cells, *packed_out, *packed_in;
} mesh;

static void ghosts_slices(void *state, unsigned turn)
{
    const mesh *m = state;
    mps_slice out[2], in[2];
    (void)turn;
    out[rank] = in[rank] = MPS_NONE;
    out[peer] = slice_of(&m->sent, m->cells, sizeof(double), RUNS);
    in[peer] = slice_of(&m->ghosts, m->cells, sizeof(double), RUNS);
    mps_alltoall(out, in, 2, MPI_COMM_WORLD);
}

static void ghosts_packing(void *state, unsigned turn)
{
    const mesh *m = state;
    const int counts[] = {rank * m->sent.count, peer * m->sent.count}, offsets[] = {0, 0};
    (void)turn;
    pack_by_hand(&m->sent, m->cells, m->packed_out);
    MPI_Alltoallv(m->packed_out, counts, offsets, MPI_DOUBLE, m->packed_in, counts, offsets,
                  MPI_DOUBLE, MPI_COMM_WORLD);
    unpack_by_hand(&m->ghosts, m->cells, m->packed_in);
}

/* MPI refuses one address for both buffers, so the second is given from the element before. */
static void ghosts_cached_type(void *state, unsigned turn)
{
    const mesh *m = state;
    const int counts[] = {rank, peer};
    (void)turn;
    MPI_Alltoallw(m->cells, counts, (int[]){0, 0}, (MPI_Datatype[]){m->sent_type, m->sent_type},
                  m->cells - sizeof(double), counts, (int[]){sizeof(double), sizeof(double)},
                  (MPI_Datatype[]){m->ghost_type, m->ghost_type}, MPI_COMM_WORLD);
}

/* It shares the lists of the whole. */
static region half_of(region whole, int half)
{
    whole.count /= 2;
    whole.run_count /= 2;
    const int first = half * whole.run_count;
    whole.runs += first;
    whole.run_starts += first;
    whole.run_lengths += first;
    return whole;
}

void race_mesh(int ghosts, int width)
{
    region listed = make_listed_rows(INDEX, 2 * ghosts, width, true, 1);
    mesh m = {.sent = half_of(listed, 0), .ghosts = half_of(listed, 1)};
    char shape[64];
    snprintf(shape, sizeof shape, "cells of %d", width);
    const workload work = {"mesh",
                           shape,
                           message_bytes(&m.sent),
                           sizeof(double),
                           sizeof(double) + array_bytes(&listed),
                           NULL};
    if (is_wanted(&work)) {
        char *memory = allocate(work.memory_bytes);
        m.cells = memory + sizeof(double);
        m.packed_out = allocate(work.bytes);
        m.packed_in = allocate(work.bytes);
        m.sent_type = build_type(&m.sent);
        m.ghost_type = build_type(&m.ghosts);
        race(&work, memory,
             (contender[]){{"slices", ghosts_slices},
                           {"packing", ghosts_packing},
                           {"cached type", ghosts_cached_type},
                           {NULL, NULL}},
             &m);
        MPI_Type_free(&m.sent_type);
        MPI_Type_free(&m.ghost_type);
        free(m.packed_out);
        free(m.packed_in);
        free(memory);
    }
    free_region(&listed);
}
