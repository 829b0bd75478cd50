#include "collectives.h"
#include "race.h"
#include "region.h"

#include <mpislice/mpislice.h>

#include <stdio.h>
#include <stdlib.h>

/* Face f is sent with tag f, into the peer's halo on the other side. */
typedef struct {
    int dims, width;
    char *array;
    region inner[2], outer[2];
    MPI_Datatype inner_types[2], outer_types[2];
    char *packed_out[2], *packed_in[2];
    MPI_Comm grid;
} halo;

static void halo_slices(void *state, unsigned turn)
{
    const halo *h = state;
    const int *extent = h->inner->extent;
    double *array = (double *)h->array;
    (void)turn;
    if (h->dims == 2)
        mps_halo_exchange(MPS_PTR(array, extent[1], extent[2]), h->width, h->grid);
    else
        mps_halo_exchange(MPS_PTR(array, extent[0], extent[1], extent[2]), h->width, h->grid);
}

static void halo_cached_type(void *state, unsigned turn)
{
    const halo *h = state;
    MPI_Request requests[4];
    (void)turn;
    for (int f = 0; f < 2; f++)
        MPI_Irecv(h->array, 1, h->outer_types[!f], peer, f, h->grid, &requests[f]);
    for (int f = 0; f < 2; f++)
        MPI_Isend(h->array, 1, h->inner_types[f], peer, f, h->grid, &requests[2 + f]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void halo_sendrecv(void *state, unsigned turn)
{
    const halo *h = state;
    (void)turn;
    for (int f = 0; f < 2; f++)
        MPI_Sendrecv(h->array, 1, h->inner_types[f], peer, f, h->array, 1, h->outer_types[!f], peer,
                     f, h->grid, MPI_STATUS_IGNORE);
}

static void halo_packing(void *state, unsigned turn)
{
    const halo *h = state;
    const int count = h->inner->count;
    MPI_Request receives[2], sends[2];
    (void)turn;
    for (int f = 0; f < 2; f++)
        MPI_Irecv(h->packed_in[f], count, MPI_DOUBLE, peer, f, h->grid, &receives[f]);
    for (int f = 0; f < 2; f++) {
        pack_by_hand(&h->inner[f], h->array, h->packed_out[f]);
        MPI_Isend(h->packed_out[f], count, MPI_DOUBLE, peer, f, h->grid, &sends[f]);
    }
    for (int f = 0; f < 2; f++) {
        MPI_Wait(&receives[f], MPI_STATUS_IGNORE);
        unpack_by_hand(&h->outer[!f], h->array, h->packed_in[f]);
    }
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
}

static region face(int side, int dims, int dim, int width, int first)
{
    int extent[] = {1, 1, 1}, start[] = {0, 0, 0}, length[] = {1, 1, 1};
    for (int d = 0; d < dims; d++) {
        extent[3 - dims + d] = side + 2 * width;
        start[3 - dims + d] = d == dim ? first : width;
        length[3 - dims + d] = d == dim ? width : side;
    }
    return make_window(sizeof(double), extent, start, length);
}

void race_halo(int side, int dims, int dim, int width)
{
    halo h = {.dims = dims, .width = width};
    for (int f = 0; f < 2; f++) {
        h.inner[f] = face(side, dims, dim, width, f ? side : width);
        h.outer[f] = face(side, dims, dim, width, f ? side + width : 0);
    }
    char shape[64];
    snprintf(shape, sizeof shape, "%dD, cut in dimension %d, width %d", dims, dim, width);
    const workload work = {
        "halo", shape, message_bytes(h.inner), sizeof(double), array_bytes(h.inner), NULL};
    if (!is_wanted(&work))
        return;
    h.array = allocate(work.memory_bytes);
    for (int f = 0; f < 2; f++) {
        h.inner_types[f] = build_type(&h.inner[f]);
        h.outer_types[f] = build_type(&h.outer[f]);
        h.packed_out[f] = allocate(work.bytes);
        h.packed_in[f] = allocate(work.bytes);
    }
    int parts[] = {1, 1, 1}, periods[] = {0, 0, 0};
    parts[dim] = 2;
    periods[dim] = 1;
    MPI_Cart_create(MPI_COMM_WORLD, dims, parts, periods, 0, &h.grid);
    race(&work, h.array,
         (contender[]){{"slices", halo_slices},
                       {"cached type", halo_cached_type},
                       {"Sendrecv", halo_sendrecv},
                       {"packing", halo_packing},
                       {NULL, NULL}},
         &h);
    MPI_Comm_free(&h.grid);
    for (int f = 0; f < 2; f++) {
        MPI_Type_free(&h.inner_types[f]);
        MPI_Type_free(&h.outer_types[f]);
        free(h.packed_out[f]);
        free(h.packed_in[f]);
    }
    free(h.array);
}
