#include "scenario.h"

static int data[4], out[4];
static double reals[2];

SCENARIO(counts_and_buffers)
{
    struct { int before[4], member[4]; } *volatile missing = NULL;
    volatile size_t large = (size_t)3 << 30;
    MPI_Send(data, -1, MPI_INT, peer, 0, WORLD); // ERROR argument: the count is -1
    MPI_Send(data, large, MPI_BYTE, peer, 0, WORLD); // ERROR argument: what an int makes of 3221225472
    MPI_Send(NULL, 4, MPI_INT, peer, 0, WORLD); // ERROR argument: is NULL
    OFFER(missing->member, 4, MPI_INT); // ERROR argument: just past NULL
    MPI_Alltoallv(data, (int[]){1, -2}, (int[]){0, 1}, MPI_INT, out, (int[]){1, 1}, (int[]){0, 1}, MPI_INT, WORLD); // ERROR argument: send count at index 1 is -2
    MPI_Allreduce(data, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD); // ERROR argument: MPI_IN_PLACE
}

SCENARIO(ranks_roots_and_tags)
{
    MPI_Send(data, 1, MPI_INT, 2, 0, WORLD); // ERROR argument: the destination is 2, but the communicator has ranks 0 to 1
    MPI_Send(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD); // ERROR argument: destination
    MPI_Recv(data, 1, MPI_INT, -7, 0, WORLD, MPI_STATUS_IGNORE); // ERROR argument: the source is -7
    MPI_Probe(5, 0, WORLD, MPI_STATUS_IGNORE); // ERROR argument: the source is 5
    MPI_Send(data, 1, MPI_INT, peer, MPI_ANY_TAG, WORLD); // ERROR argument: the tag is -1
    MPI_Recv(data, 1, MPI_INT, peer, -5, WORLD, MPI_STATUS_IGNORE); // ERROR argument: the tag is -5
    MPI_Bcast(data, 1, MPI_INT, 2, WORLD); // ERROR argument: the root is 2
    MPI_Bcast(data, 1, MPI_INT, MPI_ROOT, WORLD); // ERROR argument: root
    keep(NULL);
}

SCENARIO(operations)
{
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Allreduce(data, out, 1, MPI_INT, MPI_OP_NULL, WORLD); // ERROR argument: the operation is null
    MPI_Allreduce(reals, reals + 1, 1, MPI_DOUBLE, MPI_BAND, WORLD); // ERROR argument: MPI_BAND is not defined for MPI_DOUBLE
    MPI_Allreduce(reals, reals + 1, 1, MPI_DOUBLE, MPI_MAXLOC, WORLD); // ERROR argument: MPI_MAXLOC
    MPI_Allreduce(data, out, 1, committed(pair), MPI_SUM, WORLD); // ERROR argument: not defined for a contiguous type
    MPI_Allreduce(data, out, 1, MPI_INT, MPI_REPLACE, WORLD); // ERROR argument: one-sided
}

SCENARIO(handles)
{
    MPI_Datatype type, made, predefined = MPI_INT;
    MPI_Comm copy;
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Send(data, 1, type, peer, 0, WORLD); // ERROR argument: never committed
    MPI_Type_free(&type);
    MPI_Send(data, 1, type, peer, 0, WORLD); // ERROR argument: the datatype is null
    MPI_Type_contiguous(2, type, &made); // ERROR argument: the datatype is null
    MPI_Type_vector(-2, 1, 1, MPI_INT, &made); // ERROR argument: the count is -2
    MPI_Type_free(&predefined); // ERROR argument: predefined
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_free(&copy);
    MPI_Barrier(copy); // ERROR argument: the communicator is null
}
