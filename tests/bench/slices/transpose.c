/* An all-to-all between blocks of columns and blocks of rows, there and back, as in a parallel FFT.
 */
#include "collectives.h"
#include "race.h"

#include <mpislice/mpislice.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int rows, width;
    region blocks[2];
    double *wide, *tall, *flat;
    MPI_Datatype peers_block;
} transpose;

static void transpose_slices(void *state, unsigned turn)
{
    const transpose *t = state;
    const ptrdiff_t n = t->rows, w = t->width;
    const mps_slice wide = MPS_PTR(t->wide, n, 2 * w), tall = MPS_PTR(t->tall, 2 * n, w);
    const mps_slice columns[] = {mps_cols(wide, 0, w), mps_cols(wide, w, 2 * w)};
    const mps_slice rows[] = {mps_rows(tall, 0, n), mps_rows(tall, n, 2 * n)};
    (void)turn;
    mps_alltoall(columns, rows, 2, MPI_COMM_WORLD);
    mps_alltoall(rows, columns, 2, MPI_COMM_WORLD);
}

/* A rank's own block goes straight to its place. `columns` holds the peer's. */
static void there_and_back(const transpose *t, double *columns, int count, MPI_Datatype type)
{
    const int n = t->blocks->count, at_start[] = {0, 0}, at_rows[] = {0, n};
    const int of_columns[] = {rank * count, peer * count}, of_rows[] = {rank * n, peer * n};
    char *const wide = (char *)t->wide, *const own_rows = (char *)(t->tall + at_rows[rank]);
    if (columns == t->flat)
        pack_by_hand(&t->blocks[peer], wide, (char *)t->flat);
    MPI_Alltoallv(columns, of_columns, at_start, type, t->tall, of_rows, at_rows, MPI_DOUBLE,
                  MPI_COMM_WORLD);
    pack_by_hand(&t->blocks[rank], wide, own_rows);
    MPI_Alltoallv(t->tall, of_rows, at_rows, MPI_DOUBLE, columns, of_columns, at_start, type,
                  MPI_COMM_WORLD);
    unpack_by_hand(&t->blocks[rank], wide, own_rows);
    if (columns == t->flat)
        unpack_by_hand(&t->blocks[peer], wide, (char *)t->flat);
}

static void transpose_cached_type(void *state, unsigned turn)
{
    const transpose *t = state;
    (void)turn;
    there_and_back(t, t->wide, 1, t->peers_block);
}

static void transpose_packing(void *state, unsigned turn)
{
    const transpose *t = state;
    (void)turn;
    there_and_back(t, t->flat, t->blocks->count, MPI_DOUBLE);
}

void race_transpose(int rows, int width)
{
    const int extent[] = {1, rows, 2 * width}, length[] = {1, rows, width};
    transpose t = {.rows = rows,
                   .width = width,
                   .blocks = {make_window(sizeof(double), extent, (int[]){0, 0, 0}, length),
                              make_window(sizeof(double), extent, (int[]){0, 0, width}, length)}};
    const size_t bytes = message_bytes(t.blocks);
    char shape[64];
    snprintf(shape, sizeof shape, "width %d", width);
    const workload work = {"transpose", shape, bytes, sizeof(double), 4 * bytes, NULL};
    if (!is_wanted(&work))
        return;
    t.wide = allocate(work.memory_bytes);
    t.tall = t.wide + 2 * (size_t)t.blocks->count;
    t.flat = allocate(bytes);
    t.peers_block = build_type(&t.blocks[peer]);
    race(&work, (char *)t.wide,
         (contender[]){{"slices", transpose_slices},
                       {"cached type", transpose_cached_type},
                       {"packing", transpose_packing},
                       {NULL, NULL}},
         &t);
    MPI_Type_free(&t.peers_block);
    free(t.flat);
    free(t.wide);
}
