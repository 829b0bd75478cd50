/* Faults between four ranks. Those before `fatal_` ones let the job finish, so they share a run. */
#include "scenario.h"

#include <mpislice/mpislice.h>
#include <stddef.h>

/* A communicator of the scenario's own, on which errors are not fatal. */
static MPI_Comm fresh(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return comm;
}

SCENARIO(int_received_as_float)
{
    float floats[4];
    for (int i = 0; i < 3; i++) {
        if (rank == 0)
            MPI_Send(ints, 4, MPI_INT, 1, 1, WORLD); // BLAME
        if (rank == 1)
            MPI_Recv(floats, 4, MPI_FLOAT, 0, 1, WORLD, IGNORE); // BLAME
    }
}

SCENARIO(wildcard_gets_one_wrong_type)
{
    MPI_Comm comm = fresh();
    if (rank == 2)
        MPI_Send(doubles, 2, MPI_DOUBLE, 0, 7, comm); // BLAME
    else if (rank > 0)
        MPI_Send(ints, 4, MPI_INT, 0, rank, comm);
    for (int i = 1; rank == 0 && i < size; i++)
        MPI_Recv(ints, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, IGNORE); // BLAME
}

SCENARIO(struct_members_swapped)
{
    struct { int id; float mass; } out = {0};
    struct { float mass; int id; } in;
    MPI_Datatype type, members[] = {MPI_INT, MPI_FLOAT, MPI_INT};
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, members + rank % 2, &type);
    MPI_Type_commit(&type);
    if (rank == 2)
        MPI_Send(&out, 1, type, 3, 2, WORLD); // BLAME
    if (rank == 3)
        MPI_Recv(&in, 1, type, 2, 2, WORLD, IGNORE); // BLAME
    MPI_Type_free(&type);
}

SCENARIO(many_structs_in_two_blocks)
{
    static struct { int id; float mass; } out[5001];
    MPI_Datatype pair, type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4},
                           (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &pair);
    MPI_Type_create_struct(2, (int[]){4999, 1}, (MPI_Aint[]){0, 40000},
                           (MPI_Datatype[]){pair, pair}, &type);
    MPI_Type_commit(&type);
    if (rank == 2)
        MPI_Send(out, 1, type, 3, 2, WORLD); // BLAME
    if (rank == 3)
        MPI_Recv(doubles, 5000, MPI_DOUBLE, 2, 2, WORLD, IGNORE); // BLAME
    MPI_Type_free(&type);
    MPI_Type_free(&pair);
}

SCENARIO(too_long_on_a_split_communicator)
{
    MPI_Comm half;
    MPI_Comm_split(fresh(), rank % 2, -rank, &half);
    MPI_Comm_set_errhandler(half, MPI_ERRORS_RETURN);
    if (rank == 3)
        MPI_Send(ints, 5, MPI_INT, 1, 3, half); // BLAME
    if (rank == 1)
        MPI_Recv(ints, 4, MPI_INT, 0, 3, half, IGNORE); // BLAME
}

SCENARIO(too_long_from_the_rank_itself)
{
    MPI_Request request;
    if (rank != 2)
        return;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(more_ints, 4, MPI_INT, 2, 33, WORLD, &request); // BLAME
    MPI_Send(ints, 9, MPI_INT, 2, 33, WORLD); // BLAME
    MPI_Wait(&request, IGNORE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

SCENARIO(types_differ_after_a_cancelled_wildcard)
{
    MPI_Request request;
    if (rank == 1) {
        MPI_Irecv(more_ints, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        MPI_Cancel(&request);
        MPI_Request_free(&request);
    }
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Send(ints, 2, MPI_INT, 1, 34, WORLD); // BLAME
    if (rank == 1)
        MPI_Recv(doubles, 1, MPI_DOUBLE, 0, 34, WORLD, IGNORE); // BLAME
}

SCENARIO(persistent_types_differ)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Send_init(doubles, 2, MPI_DOUBLE, 1, 4, WORLD, &request);
    else if (rank == 1)
        MPI_Recv_init(ints, 4, MPI_INT, 0, 4, WORLD, &request);
    else
        return;
    MPI_Start(&request); // BLAME
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}

SCENARIO(matched_receive_has_wrong_type)
{
    MPI_Message message;
    if (rank == 0)
        MPI_Send(ints, 2, MPI_INT, 3, 5, WORLD); // BLAME
    if (rank == 3) {
        MPI_Mprobe(MPI_ANY_SOURCE, 5, WORLD, &message, IGNORE);
        MPI_Mrecv(doubles, 1, MPI_DOUBLE, &message, IGNORE); // BLAME
    }
}

SCENARIO(types_differ_across_an_intercommunicator)
{
    MPI_Comm inter = make_intercomm();
    if (rank == 2)
        MPI_Send(ints, 2, MPI_INT, 0, 0, inter); // BLAME
    if (rank == 1)
        MPI_Recv(doubles, 1, MPI_DOUBLE, 1, 0, inter, IGNORE); // BLAME
}

SCENARIO(bytes_received_as_ints)
{
    if (rank == 0)
        MPI_Send(ints, 8, MPI_BYTE, 1, 6, WORLD); // BLAME
    if (rank == 1)
        MPI_Recv(ints, 2, MPI_INT, 0, 6, WORLD, IGNORE); // BLAME
}

SCENARIO(one_message_too_many)
{
    if (rank == 0) {
        MPI_Send(ints, 1, MPI_INT, 2, 8, WORLD);
        MPI_Send(ints, 1, MPI_INT, 2, 8, WORLD); // BLAME
    }
    if (rank == 2)
        MPI_Recv(ints, 1, MPI_INT, 0, 8, WORLD, IGNORE);
}

SCENARIO(operations_differ)
{
    MPI_Comm comm = fresh();
    if (rank == 2)
        MPI_Allreduce(ints, more_ints, 1, MPI_INT, MPI_MAX, comm); // BLAME
    else
        MPI_Allreduce(ints, more_ints, 1, MPI_INT, MPI_SUM, comm); // BLAME
}

SCENARIO(reduction_types_differ)
{
    float in = 0, out;
    MPI_Comm comm = fresh();
    if (rank == 3)
        MPI_Reduce(&in, &out, 1, MPI_FLOAT, MPI_SUM, 0, comm); // BLAME
    else
        MPI_Reduce(ints, more_ints, 1, MPI_INT, MPI_SUM, 0, comm); // BLAME
}

SCENARIO(gathered_part_is_short)
{
    int counts[] = {2, 2, 3, 2}, offsets[] = {0, 2, 4, 7};
    MPI_Gatherv(ints, 2, MPI_INT, more_ints, counts, offsets, MPI_INT, 1, fresh()); // BLAME
}

SCENARIO(nonblocking_broadcast_types_differ)
{
    MPI_Comm comm = fresh();
    MPI_Request request;
    if (rank == 0)
        MPI_Ibcast(doubles, 2, MPI_DOUBLE, 0, comm, &request); // BLAME
    else
        MPI_Ibcast(ints, 4, MPI_INT, 0, comm, &request); // BLAME
    MPI_Wait(&request, IGNORE);
}

SCENARIO(all_to_all_types_differ)
{
    float floats[4];
    MPI_Comm comm = fresh();
    if (rank == 3)
        MPI_Alltoall(ints, 1, MPI_INT, floats, 1, MPI_FLOAT, comm); // BLAME
    else
        MPI_Alltoall(ints, 1, MPI_INT, more_ints, 1, MPI_INT, comm); // BLAME
}

SCENARIO(all_gather_types_differ)
{
    float floats[4];
    MPI_Comm comm = fresh();
    if (rank == 2)
        MPI_Allgather(ints, 1, MPI_INT, floats, 1, MPI_FLOAT, comm); // BLAME
    else
        MPI_Allgather(ints, 1, MPI_INT, more_ints, 1, MPI_INT, comm); // BLAME
}

SCENARIO(every_rank_is_root)
{
    MPI_Bcast(ints, 0, MPI_INT, rank, fresh()); // BLAME
}

SCENARIO(only_the_root_broadcasts)
{
    MPI_Comm comm = fresh();
    if (rank == 0)
        MPI_Bcast(ints, 0, MPI_INT, 0, comm); // BLAME
}

SCENARIO(fatal_message_too_long)
{
    if (rank == 0)
        MPI_Send(ints, 11, MPI_INT, 1, 0, WORLD); // BLAME
    if (rank == 1)
        MPI_Recv(ints, 10, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE); // BLAME
}

SCENARIO(fatal_slice_is_not_filled)
{
    if (rank == 0)
        MPI_Send(doubles, 9, MPI_DOUBLE, 1, 0, WORLD); // BLAME
    if (rank == 1)
        mps_recv(mps_rows(MPS_ARRAY(doubles), 0, 10), 0, 0, WORLD, IGNORE); // BLAME
}

SCENARIO(fatal_slice_on_several_lines)
{
    if (rank == 0)
        MPI_Send(doubles, 9, MPI_DOUBLE, 1, 0, WORLD); // BLAME
    if (rank != 1)
        return;
    mps_request request;
    mps_irecv(mps_rows(MPS_ARRAY(doubles), 0, 10),
              0, 0, WORLD, &request);
    mps_wait(&request, IGNORE);
}

SCENARIO(fatal_collectives_out_of_order)
{
    if (rank == 1) {
        MPI_Barrier(WORLD); // BLAME
        MPI_Bcast(ints, BIG, MPI_INT, 0, WORLD);
    } else {
        MPI_Bcast(ints, BIG, MPI_INT, 0, WORLD); // BLAME
        MPI_Barrier(WORLD);
    }
}

/* ---- Runs that finish only because MPI lets a call return early ---- */

SCENARIO(ring_sends_first)
{
    MPI_Send(ints, 1, MPI_INT, (rank + 1) % size, 0, WORLD); // BLAME
    MPI_Recv(ints, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, IGNORE);
}

SCENARIO(tags_received_in_reverse)
{
    if (rank == 0) {
        MPI_Send(ints, 1, MPI_INT, 1, 1, WORLD); // BLAME
        MPI_Send(ints, 1, MPI_INT, 1, 2, WORLD);
    } else if (rank == 1) {
        MPI_Recv(ints, 1, MPI_INT, 0, 2, WORLD, IGNORE); // BLAME
        MPI_Recv(ints, 1, MPI_INT, 0, 1, WORLD, IGNORE);
    }
}

SCENARIO(send_crosses_a_barrier)
{
    MPI_Request request;
    if (rank == 2) {
        MPI_Isend(ints, 1, MPI_INT, 3, 3, WORLD, &request); // BLAME
        MPI_Wait(&request, IGNORE);
    }
    MPI_Barrier(WORLD); // BLAME
    if (rank == 3)
        MPI_Recv(ints, 1, MPI_INT, 2, 3, WORLD, IGNORE);
}
