#include "collectives.h"
#include "race.h"
#include "region.h"

#include <mpislice/mpislice.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int rows, columns, dim;
    region shares[2];
    double *whole, *mine, *flat;
    MPI_Datatype block; /* rank 0's share, resized so that rank 1's follows */
    MPI_Comm grid;
} scatter;

static void scatter_slices(void *state, unsigned turn)
{
    const scatter *s = state;
    (void)turn;
    if (s->dim == 0)
        mps_scatter_rows(MPS_PTR(s->whole, s->rows, s->columns),
                         MPS_PTR(s->mine, s->rows / 2, s->columns), 0, s->grid);
    else
        mps_scatter_grid(MPS_PTR(s->whole, s->rows, s->columns),
                         MPS_PTR(s->mine, s->rows, s->columns / 2), 0, s->grid);
}

static void scatter_raw(void *state, unsigned turn)
{
    const scatter *s = state;
    const int count = s->shares->count;
    (void)turn;
    MPI_Scatterv(s->whole, (int[]){count, count}, (int[]){0, count}, MPI_DOUBLE, s->mine, count,
                 MPI_DOUBLE, 0, s->grid);
}

static void scatter_cached_type(void *state, unsigned turn)
{
    const scatter *s = state;
    (void)turn;
    MPI_Scatterv(s->whole, (int[]){1, 1}, (int[]){0, 1}, s->block, s->mine, s->shares->count,
                 MPI_DOUBLE, 0, s->grid);
}

/* The root's own share goes straight to its place. */
static void scatter_packing(void *state, unsigned turn)
{
    const scatter *s = state;
    const int count = s->shares->count;
    (void)turn;
    if (rank == 0)
        pack_by_hand(&s->shares[1], (char *)s->whole, (char *)s->flat);
    MPI_Scatterv(s->flat, (int[]){0, count}, (int[]){0, 0}, MPI_DOUBLE,
                 rank == 0 ? MPI_IN_PLACE : s->mine, count, MPI_DOUBLE, 0, s->grid);
    if (rank == 0)
        pack_by_hand(&s->shares[0], (char *)s->whole, (char *)s->mine);
}

/* No collective at all: the root copies its own share while the other one travels. */
static void scatter_point_to_point(void *state, unsigned turn)
{
    const scatter *s = state;
    const int count = s->shares->count;
    MPI_Request request;
    (void)turn;
    if (rank != 0) {
        MPI_Recv(s->mine, count, MPI_DOUBLE, 0, 0, s->grid, MPI_STATUS_IGNORE);
        return;
    }
    if (s->dim == 0) {
        MPI_Isend(s->whole + count, count, MPI_DOUBLE, 1, 0, s->grid, &request);
        memcpy(s->mine, s->whole, message_bytes(s->shares));
    } else {
        pack_by_hand(&s->shares[1], (char *)s->whole, (char *)s->flat);
        MPI_Isend(s->flat, count, MPI_DOUBLE, 1, 0, s->grid, &request);
        pack_by_hand(&s->shares[0], (char *)s->whole, (char *)s->mine);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void race_scatter(int rows, int columns, int dim)
{
    const int extent[] = {1, rows, columns};
    const int length[] = {1, dim == 0 ? rows / 2 : rows, dim == 0 ? columns : columns / 2};
    const int second[] = {0, rows - length[1], columns - length[2]};
    scatter s = {.rows = rows,
                 .columns = columns,
                 .dim = dim,
                 .shares = {make_window(sizeof(double), extent, (int[]){0, 0, 0}, length),
                            make_window(sizeof(double), extent, second, length)}};
    const size_t bytes = message_bytes(s.shares);
    char thin[64];
    snprintf(thin, sizeof thin, "width %d", length[2]);
    const workload work = {rows == columns ? "scatter" : "thin scatter",
                           rows != columns ? thin
                           : dim == 0      ? "rows"
                                           : "grid",
                           bytes,
                           sizeof(double),
                           3 * bytes,
                           NULL};
    if (!is_wanted(&work))
        return;
    s.whole = allocate(work.memory_bytes);
    s.mine = s.whole + (size_t)rows * (size_t)columns;
    s.flat = allocate(bytes);
    MPI_Datatype first = build_type(s.shares);
    MPI_Type_create_resized(first, 0, (MPI_Aint)s.shares[1].offset, &s.block);
    MPI_Type_commit(&s.block);
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2 - dim, 1 + dim}, (int[]){0, 0}, 0, &s.grid);
    race(&work, (char *)s.whole,
         (contender[]){{"slices", scatter_slices},
                       {"cached type", scatter_cached_type},
                       {dim == 0 ? "raw" : "packing", dim == 0 ? scatter_raw : scatter_packing},
                       {"point to point", scatter_point_to_point},
                       {NULL, NULL}},
         &s);
    MPI_Comm_free(&s.grid);
    MPI_Type_free(&s.block);
    MPI_Type_free(&first);
    free(s.flat);
    free(s.whole);
}
