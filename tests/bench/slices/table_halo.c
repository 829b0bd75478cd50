/* A grid that is periodic both ways, over a table of rows that lie as a used heap leaves them. */
#include "collectives.h"
#include "race.h"

#include <mpislice/mpislice.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLACK = 6 };

typedef struct {
    int length; /* of both dimensions, with the halo */
    double **rows;
    double *flat;
    MPI_Comm grid;
} table_halo;

static void halo_slices(void *state, unsigned turn)
{
    const table_halo *h = state;
    (void)turn;
    mps_halo_exchange(MPS_ROW_PTRS(h->rows, h->length, h->length), 1, h->grid);
}

static void swap_with_peer(const table_halo *h, double *const out[2], double *const in[2],
                           int count)
{
    MPI_Request requests[4];
    for (int f = 0; f < 2; f++)
        MPI_Irecv(in[!f], count, MPI_DOUBLE, peer, f, h->grid, &requests[f]);
    for (int f = 0; f < 2; f++)
        MPI_Isend(out[f], count, MPI_DOUBLE, peer, f, h->grid, &requests[2 + f]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void rows_by_hand(void *state, unsigned turn)
{
    const table_halo *h = state;
    double *const *rows = h->rows;
    const int last = h->length - 1;
    (void)turn;
    swap_with_peer(h, (double *[]){rows[1] + 1, rows[last - 1] + 1},
                   (double *[]){rows[0] + 1, rows[last] + 1}, last - 1);
    for (int i = 0; i <= last; i++) {
        rows[i][0] = rows[i][last - 1];
        rows[i][last] = rows[i][1];
    }
}

static void columns_by_hand(void *state, unsigned turn)
{
    const table_halo *h = state;
    double *const *rows = h->rows;
    const ptrdiff_t n = h->length, last = n - 1;
    double *const out[] = {h->flat, h->flat + n}, *const in[] = {h->flat + 2 * n, h->flat + 3 * n};
    (void)turn;
    memcpy(rows[0] + 1, rows[last - 1] + 1, (size_t)(n - 2) * sizeof(double));
    memcpy(rows[last] + 1, rows[1] + 1, (size_t)(n - 2) * sizeof(double));
    for (ptrdiff_t i = 0; i < n; i++) {
        out[0][i] = rows[i][1];
        out[1][i] = rows[i][last - 1];
    }
    swap_with_peer(h, out, in, h->length);
    for (ptrdiff_t i = 0; i < n; i++) {
        rows[i][0] = in[0][i];
        rows[i][last] = in[1][i];
    }
}

static void scatter_rows_over(double *memory, size_t n, double **rows)
{
    unsigned seed = 1;
    for (size_t i = 0; i < n; i++) {
        const size_t other = (size_t)rand_r(&seed) % (i + 1);
        rows[i] = rows[other];
        rows[other] = memory + i * (n + SLACK) + (size_t)rand_r(&seed) % SLACK;
    }
}

void race_table_halo(int side, int dim)
{
    const size_t n = (size_t)side + 2;
    char shape[64];
    snprintf(shape, sizeof shape, "cut in dimension %d", dim);
    const workload work = {"table halo",
                           shape,
                           (size_t)side * sizeof(double),
                           sizeof(double),
                           n * (n + SLACK) * sizeof(double),
                           NULL};
    if (!is_wanted(&work))
        return;
    double *memory = allocate(work.memory_bytes);
    table_halo h = {side + 2, allocate(n * sizeof(double *)), allocate(4 * n * sizeof(double)),
                    MPI_COMM_NULL};
    scatter_rows_over(memory, n, h.rows);
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2 - dim, 1 + dim}, (int[]){1, 1}, 0, &h.grid);
    race(&work, (char *)memory,
         (contender[]){{"slices", halo_slices},
                       {"packing", dim == 0 ? rows_by_hand : columns_by_hand},
                       {NULL, NULL}},
         &h);
    MPI_Comm_free(&h.grid);
    free(h.flat);
    free(h.rows);
    free(memory);
}
