#include "scenario.h"

static int data[64], other[64];
static double grid[6][4];

SCENARIO(within_one_call)
{
    int twos[] = {2, 2}, close[] = {0, 1};
    MPI_Datatype twice;
    MPI_Type_indexed(2, twos, close, MPI_INT, &twice);
    MPI_Sendrecv(data, 4, MPI_INT, peer, 0, data + 3, 4, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE); // ERROR overlap: share bytes [12, 16) of data
    MPI_Allreduce(data, data, 2, MPI_INT, MPI_SUM, WORLD); // ERROR overlap: pass MPI_IN_PLACE
    MPI_Allgather(data + 2 * rank, 2, MPI_INT, data, 2, MPI_INT, WORLD); // ERROR overlap: share
    MPI_Gatherv(other, 2, MPI_INT, data, twos, close, MPI_INT, 0, WORLD); // ERROR overlap: both write bytes [4, 8)
    MPI_Allgatherv(other, 2, MPI_INT, data, twos, (int[]){1, 0}, MPI_INT, WORLD); // ERROR overlap: both write
    MPI_Scatterv(data, twos, close, MPI_INT, other, 2, MPI_INT, 0, WORLD); // WARNING overlap: both read
    OFFER(data, 1, committed(twice)); // ERROR overlap: would write twice
}

SCENARIO(with_a_pending_receive)
{
    MPI_Request pending, second;
    MPI_Irecv(data, 8, MPI_INT, 0, 98, SELF, &pending);
    OFFER(data + 7, 2, MPI_INT); // ERROR overlap: which the pending MPI_Irecv at
    MPI_Bcast(data, 1, MPI_INT, 0, SELF); // WARNING overlap: may still be writing
    MPI_Allreduce(other, data, 1, MPI_INT, MPI_SUM, WORLD); // ERROR overlap: may still be writing
    MPI_Isend(data, 8, MPI_INT, 0, 0, SELF, &second); // WARNING overlap: reads bytes [0, 32)
    drain();
    data[0]++; /* as the receive might have */
    MPI_Wait(&second, MPI_STATUS_IGNORE);
    withdraw(&pending);
}

SCENARIO(with_a_pending_send_or_collective)
{
    MPI_Request pending, persistent;
    MPI_Isend(data, 8, MPI_INT, 0, 0, SELF, &pending);
    OFFER(data, 1, MPI_INT); // ERROR overlap: may still be reading
    MPI_Recv_init(data, 1, MPI_INT, 0, 98, SELF, &persistent);
    MPI_Start(&persistent); // ERROR overlap: MPI_Isend
    withdraw(&persistent);
    MPI_Request_free(&persistent);
    drain();
    MPI_Wait(&pending, MPI_STATUS_IGNORE);

    MPI_Iallreduce(other, data, 4, MPI_INT, MPI_SUM, WORLD, &pending);
    OFFER(data + 3, 1, MPI_INT); // ERROR overlap: MPI_Iallreduce
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
}

SCENARIO(a_row_and_a_column_that_share_a_corner)
{
    MPI_Request pending;
    MPI_Datatype column;
    MPI_Type_vector(6, 1, 4, MPI_DOUBLE, &column);
    MPI_Irecv(&grid[0][3], 1, committed(column), 0, 98, SELF, &pending);
    OFFER(grid[5], 3, MPI_DOUBLE);
    OFFER(grid[5], 4, MPI_DOUBLE); // ERROR overlap: bytes [184, 192) of grid
    withdraw(&pending);
}

SCENARIO(one_request_among_many)
{
    enum { MANY = 500 };
    static MPI_Request pending[MANY];
    static int slots[2 * MANY];
    for (int i = 0; i < MANY; i++)
        MPI_Irecv(&slots[2 * (i * 37 % MANY)], 1, MPI_INT, 0, 98, SELF, &pending[i]);
    for (int i = 0; i < MANY; i += 2)
        withdraw(&pending[i]);
    for (int i = 0; i < MANY; i++)
        OFFER(&slots[2 * (i * 37 % MANY) + i % 2], 1, MPI_INT);
    OFFER(&slots[2 * (301 * 37 % MANY)], 1, MPI_INT); // ERROR overlap: slots
    for (int i = 1; i < MANY; i += 2)
        withdraw(&pending[i]);
}
