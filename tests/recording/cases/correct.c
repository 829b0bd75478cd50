/* What the standard allows, on four ranks. None of it may get a finding. */
#include "scenario.h"

#include <complex.h>
#include <mpislice/mpislice.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define PARTNER (rank ^ 1)
#define NEXT ((rank + 1) % size)
#define PREVIOUS ((rank + size - 1) % size)

static void swap(void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
                 MPI_Datatype in_type)
{
    MPI_Sendrecv(out, out_count, out_type, PARTNER, 0, in, in_count, in_type, PARTNER, 0, WORLD,
                 IGNORE);
}

SCENARIO(short_and_empty_messages)
{
    swap(ints, 3, MPI_INT, more_ints, 100, MPI_INT);
    swap(ints, 0, MPI_INT, doubles, 5, MPI_DOUBLE);
    MPI_Sendrecv(ints, 3, MPI_INT, MPI_PROC_NULL, 0, doubles, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD,
                 IGNORE);
    MPI_Sendrecv_replace(ints, 9, MPI_INT, rank + 1 < size ? rank + 1 : MPI_PROC_NULL, 0,
                         rank > 0 ? rank - 1 : MPI_PROC_NULL, 0, WORLD, IGNORE);
}

SCENARIO(one_signature_in_many_datatypes)
{
    struct pair { double value; int index; } pairs[4] = {0}, more_pairs[4];
    MPI_Datatype column, pair, two_pairs;
    MPI_Type_vector(5, 1, 10, MPI_DOUBLE, &column);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &pair);
    MPI_Type_contiguous(2, pair, &two_pairs);
    MPI_Type_commit(&column), MPI_Type_commit(&pair), MPI_Type_commit(&two_pairs);
    swap(doubles, 1, column, more_doubles, 5, MPI_DOUBLE);
    swap(doubles, 3, MPI_DOUBLE, more_doubles, 1, column);
    swap(pairs, 3, MPI_DOUBLE_INT, more_pairs, 2, two_pairs);
    swap(doubles, 1, MPI_DOUBLE, more_pairs, 1, pair);
    swap(ints, 2, MPI_2INT, more_ints, 4, MPI_INT);
    MPI_Bcast(doubles, rank ? 5 : 1, rank ? MPI_DOUBLE : column, 0, WORLD);
    MPI_Gather(doubles, 1, column, more_doubles, 5, MPI_DOUBLE, 1, WORLD);
    MPI_Type_free(&column), MPI_Type_free(&pair), MPI_Type_free(&two_pairs);
}

SCENARIO(aliases_of_one_type)
{
    long longs[2] = {0};
    bool truths[2] = {0};
    double complex numbers[2] = {0};
    swap(longs, 1, MPI_LONG, longs + 1, 1, MPI_INT64_T);
    swap(ints, 1, MPI_INT32_T, more_ints, 1, MPI_INT);
    swap(truths, 1, MPI_C_BOOL, truths + 1, 1, MPI_CXX_BOOL);
    swap(numbers, 1, MPI_C_DOUBLE_COMPLEX, numbers + 1, 1, MPI_CXX_DOUBLE_COMPLEX);
}

SCENARIO(packing)
{
    char packed[64];
    int length = 0;
    MPI_Pack(doubles, 4, MPI_DOUBLE, packed, sizeof packed, &length, WORLD);
    swap(packed, length, MPI_PACKED, more_doubles, 4, MPI_DOUBLE);
    swap(ints, 4, MPI_INT, packed, sizeof packed, MPI_PACKED);
}

SCENARIO(wildcards_and_probes)
{
    for (int round = 0; round < 20; round++) {
        if (rank % 2)
            MPI_Send(ints, rank, MPI_INT, 0, 1, WORLD);
        else if (rank > 0)
            MPI_Send(doubles, 7, MPI_DOUBLE, 0, 2, WORLD);
    }
    for (int i = 0; rank == 0 && i < 20 * (size - 1); i++) {
        MPI_Status status;
        int flag = 0;
        if (i % 2)
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        while (i % 2 == 0 && !flag)
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &flag, &status);
        if (status.MPI_TAG == 1)
            MPI_Recv(ints, status.MPI_SOURCE, MPI_INT, status.MPI_SOURCE, 1, WORLD, IGNORE);
        else
            MPI_Recv(doubles, 7, MPI_DOUBLE, status.MPI_SOURCE, 2, WORLD, IGNORE);
    }
    MPI_Barrier(WORLD);
}

SCENARIO(receives_complete_out_of_order)
{
    MPI_Request first, second;
    MPI_Irecv(ints, 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first);
    MPI_Irecv(doubles, 9, MPI_DOUBLE, PARTNER, 0, WORLD, &second);
    MPI_Send(more_ints, 2, MPI_INT, PARTNER, 0, WORLD);
    MPI_Send(more_doubles, 9, MPI_DOUBLE, PARTNER, 0, WORLD);
    MPI_Wait(&second, IGNORE);
    MPI_Wait(&first, IGNORE);
    MPI_Barrier(WORLD);
}

SCENARIO(persistent_and_buffered_sends)
{
    MPI_Request requests[2];
    MPI_Send_init(ints, 4, MPI_INT, NEXT, 0, WORLD, &requests[0]);
    MPI_Recv_init(more_ints, 4, MPI_INT, PREVIOUS, 0, WORLD, &requests[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Wait(&requests[0], IGNORE);
    MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
    static char room[1024];
    void *detached;
    int length;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(ints, 4, MPI_INT, PARTNER, 0, WORLD);
    MPI_Recv(ints, 4, MPI_INT, PARTNER, 0, WORLD, IGNORE);
    MPI_Buffer_detach(&detached, &length);
}

SCENARIO(ordered_blocking_ring)
{
    if (rank == 0)
        MPI_Send(ints, 1, MPI_INT, NEXT, 0, WORLD);
    MPI_Recv(ints, 1, MPI_INT, PREVIOUS, 0, WORLD, IGNORE);
    if (rank > 0)
        MPI_Send(ints, 1, MPI_INT, NEXT, 0, WORLD);
}

SCENARIO(sparse_exchange_ends_with_a_nonblocking_barrier)
{
    MPI_Request send, barrier = MPI_REQUEST_NULL;
    MPI_Issend(ints, rank + 1, MPI_INT, rank / 2, 40, WORLD, &send);
    for (int is_done = 0, is_sent = 0, has_message; !is_done;) {
        MPI_Message message;
        MPI_Improbe(MPI_ANY_SOURCE, 40, WORLD, &has_message, &message, IGNORE);
        if (has_message)
            MPI_Mrecv(more_ints, 10, MPI_INT, &message, IGNORE);
        if (is_sent)
            MPI_Test(&barrier, &is_done, IGNORE);
        else if (MPI_Test(&send, &is_sent, IGNORE), is_sent)
            MPI_Ibarrier(WORLD, &barrier);
    }
}

SCENARIO(nonblocking_collectives_on_two_communicators)
{
    MPI_Comm copy;
    MPI_Request requests[2];
    MPI_Comm_idup(WORLD, &copy, requests);
    MPI_Wait(requests, IGNORE);
    for (int i = 0; i < 2; i++) {
        if ((i + rank) % 2)
            MPI_Ibcast(doubles, 3, MPI_DOUBLE, 2, copy, &requests[i]);
        else
            MPI_Iallreduce(ints, more_ints, 5, MPI_INT, MPI_MIN, WORLD, &requests[i]);
    }
    MPI_Comm_free(&copy);
    MPI_Wait(&requests[0], IGNORE);
    MPI_Wait(&requests[1], IGNORE);
}

SCENARIO(communicators_come_and_go)
{
    for (int round = 0; round < 4; round++) {
        MPI_Comm part;
        MPI_Comm_split(WORLD, rank == round ? MPI_UNDEFINED : rank < 2, -rank, &part);
        if (part == MPI_COMM_NULL)
            continue;
        if (rank < 2)
            MPI_Bcast(ints, round, MPI_INT, 0, part);
        else
            MPI_Scan(doubles, more_doubles, 2, MPI_DOUBLE, MPI_SUM, part);
        MPI_Comm_free(&part);
    }
    MPI_Group world, some;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){3, 1}, &some);
    if (rank % 2) {
        MPI_Comm pair;
        MPI_Comm_create_group(WORLD, some, 0, &pair);
        MPI_Exscan(ints, more_ints, 2, MPI_INT, MPI_SUM, pair);
        MPI_Comm_free(&pair);
    }
    MPI_Allreduce(ints, more_ints, rank, MPI_INT, MPI_SUM, MPI_COMM_SELF);
}

SCENARIO(collectives_on_an_intercommunicator)
{
    MPI_Comm part, inter, merged;
    int is_alone = rank == 2, own_rank;
    MPI_Comm_split(WORLD, is_alone, rank, &part);
    MPI_Intercomm_create(part, 0, WORLD, is_alone ? 0 : 2, 5, &inter);
    MPI_Comm_rank(inter, &own_rank);
    int root = is_alone ? 1 : own_rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Bcast(ints, root == MPI_PROC_NULL ? 0 : 3, MPI_INT, root, inter);
    MPI_Reduce(ints, more_ints, 2, MPI_INT, MPI_SUM, root, inter);
    MPI_Gather(ints, 2, MPI_INT, more_ints, 2, MPI_INT, is_alone ? MPI_ROOT : 0, inter);
    MPI_Scatter(ints, 2, MPI_INT, more_ints, 2, MPI_INT, is_alone ? MPI_ROOT : 0, inter);
    if (is_alone) {
        MPI_Allgather(ints, 5, MPI_INT, doubles, 1, MPI_DOUBLE, inter);
        MPI_Alltoall(ints, 2, MPI_INT, doubles, 3, MPI_DOUBLE, inter);
    } else {
        MPI_Allgather(doubles, 1, MPI_DOUBLE, ints, 5, MPI_INT, inter);
        MPI_Alltoall(doubles, 3, MPI_DOUBLE, ints, 2, MPI_INT, inter);
    }
    MPI_Reduce_scatter(ints, more_ints, is_alone ? (int[]){6} : (int[]){1, 2, 3}, MPI_INT, MPI_SUM,
                       inter);
    MPI_Intercomm_merge(inter, is_alone, &merged);
    MPI_Barrier(merged);
    MPI_Comm_free(&merged), MPI_Comm_free(&inter), MPI_Comm_free(&part);
}

SCENARIO(collectives_in_place_and_uneven)
{
    int counts[] = {1, 0, 3, 2}, offsets[] = {0, 1, 1, 4}, own[4], spread[] = {0, 4, 8, 12};
    for (int i = 0; i < 4; i++)
        own[i] = counts[rank];
    MPI_Gatherv(rank == 2 ? MPI_IN_PLACE : ints, rank == 2 ? 77 : counts[rank], MPI_INT, more_ints,
                counts, offsets, MPI_INT, 2, WORLD);
    MPI_Scatterv(ints, counts, offsets, MPI_INT, rank == 0 ? MPI_IN_PLACE : more_ints, counts[rank],
                 MPI_INT, 0, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ints, counts, offsets, MPI_INT, WORLD);
    MPI_Alltoallv(ints, counts, offsets, MPI_INT, more_ints, own, spread, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, doubles, 2, MPI_DOUBLE, WORLD);
    MPI_Reduce_scatter(ints, more_ints, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce(rank == 3 ? MPI_IN_PLACE : ints, ints + (rank != 3) * 9, 2, MPI_INT, MPI_BOR, 3, WORLD);
}

SCENARIO(neighbours_and_slices)
{
    MPI_Comm grid;
    static double field[12][600];
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){1, 0}, 0, &grid);
    MPI_Neighbor_alltoall(ints, 2, MPI_INT, more_ints, 2, MPI_INT, grid);
    mps_halo_exchange(MPS_ARRAY(field), 1, grid);
    mps_request request;
    mps_irecv(mps_rows(MPS_ARRAY(field), 0, 2), PARTNER, 0, WORLD, &request);
    MPI_Send(doubles, 1200, MPI_DOUBLE, PARTNER, 0, WORLD);
    mps_wait(&request, IGNORE);
    mps_sendrecv(mps_cols(MPS_ARRAY(field), 0, 1), NEXT, 0, mps_cols(MPS_ARRAY(field), 1, 2),
                 PREVIOUS, 0, WORLD, IGNORE);
    mps_bcast(mps_cols(MPS_ARRAY(field), 3, 9), 1, WORLD);
    MPI_Comm_free(&grid);
}

/* Late, since after a freed receive no send to that rank is judged to need buffering. */
SCENARIO(cancelled_and_freed_requests)
{
    MPI_Request request;
    MPI_Irecv(ints, 1, MPI_INT, PARTNER, 0, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, IGNORE);
    MPI_Irecv(ints, 1, MPI_INT, PARTNER, 31, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
    MPI_Barrier(WORLD);
    swap(doubles, 8, MPI_DOUBLE, more_doubles, 8, MPI_DOUBLE);
    MPI_Isend(doubles, 8, MPI_DOUBLE, PARTNER, 31, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(more_doubles, 8, MPI_DOUBLE, PARTNER, 31, WORLD, IGNORE);
    MPI_Barrier(WORLD);
}

static int barrier_on_delete(MPI_Comm self, int key, void *value, void *unused)
{
    (void)self, (void)key, (void)value, (void)unused;
    swap(ints, 1, MPI_INT, more_ints, 1, MPI_INT);
    return MPI_Barrier(WORLD);
}

SCENARIO(communication_inside_finalize)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, barrier_on_delete, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* ---- With WITH_THREADS set, on two ranks ---- */

static void *send_or_receive(void *index)
{
    int buffer[64] = {0}, count;
    for (int i = 0; i < 200; i++) {
        MPI_Message message;
        MPI_Status status;
        if (rank == 0) {
            MPI_Send(buffer, 1 + (i * 7 + (int)(intptr_t)index) % 64, MPI_INT, 1, 0, WORLD);
        } else {
            MPI_Mprobe(0, 0, WORLD, &message, &status);
            MPI_Get_count(&status, MPI_INT, &count);
            MPI_Mrecv(buffer, count, MPI_INT, &message, IGNORE);
        }
    }
    return NULL;
}

static void *send_first(void *unused)
{
    MPI_Send(ints, 1, MPI_INT, PARTNER, 1, WORLD);
    return unused;
}

SCENARIO(threads_share_a_tag)
{
    pthread_t threads[3];
    for (intptr_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, send_or_receive, (void *)i);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    pthread_create(threads, NULL, send_first, NULL);
    usleep(10000);
    MPI_Recv(more_ints, 1, MPI_INT, PARTNER, 1, WORLD, IGNORE);
    pthread_join(*threads, NULL);
}
