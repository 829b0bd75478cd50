#include "scenario.h"

static MPI_Request request;

static void finish_send(void)
{
    drain();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(a_buffer_that_is_freed_too_soon)
{
    int *block = calloc(100, sizeof *block);
    MPI_Irecv(block + 50, 10, MPI_INT, 0, 98, SELF, &request); // ERROR lifetime: is freed before the request completes
    free(block);
    withdraw(&request);

    block = calloc(100, sizeof *block);
    MPI_Isend(block, 100, MPI_INT, 0, 0, SELF, &request); // ERROR lifetime: a heap block of 400 bytes
    drain();
    keep(realloc(block, 4000));
    finish_send();
}

SCENARIO(a_buffer_that_was_freed_before_the_call)
{
    int *volatile small = malloc(600), *volatile large = malloc(1 << 26);
    MPI_Recv_init(small, 1, MPI_INT, 0, 98, SELF, &request);
    free(large);
    OFFER(large, 1, MPI_INT); // ERROR lifetime: has been freed
    free(small);
    MPI_Start(&request); // ERROR lifetime: has been freed: it was in a heap block of 600 bytes
    withdraw(&request);
    MPI_Request_free(&request);
}

SCENARIO(a_persistent_buffer_whose_memory_is_reused)
{
    static char text[200];
    memset(text, 'x', sizeof text - 1);
    char *volatile block = malloc(sizeof text);
    MPI_Recv_init(block, sizeof text, MPI_CHAR, 0, 98, SELF, &request);
    block = realloc(block, sizeof text);
    MPI_Start(&request);
    withdraw(&request);
    free(block);
    keep(strdup(text));
    MPI_Start(&request); // ERROR lifetime: has been freed: it was in a heap block of 200 bytes
    withdraw(&request);
    MPI_Request_free(&request);
}

SCENARIO(a_send_buffer_that_changes)
{
    static double large[100000];
    int counter = 1, flag = 0, sum, grid[4][4] = {{0}};
    MPI_Datatype column;
    MPI_Isend(large, 100000, MPI_DOUBLE, 0, 0, SELF, &request); // ERROR lifetime: was changed before the request completed
    large[54321] = 1;
    finish_send();

    MPI_Issend(&counter, 1, MPI_INT, 0, 0, SELF, &request); // ERROR lifetime: was changed
    counter++;
    while (!flag) {
        drain();
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    }

    MPI_Type_vector(4, 1, 4, MPI_INT, &column);
    MPI_Isend(&grid[0][1], 1, committed(column), 0, 0, SELF, &request); // ERROR lifetime: grid
    grid[3][1] = 5;
    finish_send();

    MPI_Iallreduce(&counter, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request); // ERROR lifetime: the send buffer
    counter++;
    finish_send();

    MPI_Send_init(large, 1, MPI_DOUBLE, 0, 0, SELF, &request);
    MPI_Start(&request); // ERROR lifetime: was changed
    large[0]++;
    finish_send();
    MPI_Request_free(&request);
}

SCENARIO(the_first_of_several_sends_that_mpi_finishes_at_once)
{
    int values[3] = {0}, got[3];
    MPI_Request sends[3];
    MPI_Isend(&values[0], 1, MPI_INT, peer, 0, WORLD, &sends[0]); // ERROR lifetime: was changed
    MPI_Isend(&values[1], 1, MPI_INT, peer, 0, WORLD, &sends[1]);
    MPI_Isend(&values[2], 1, MPI_INT, peer, 0, WORLD, &sends[2]);
    for (int i = 0; i < 3; i++)
        MPI_Recv(&got[i], 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&sends[1], MPI_STATUS_IGNORE);
    values[0] = values[1] = 7;
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
}

__attribute__((noinline)) static void post_from_a_frame(void)
{
    double halo[16];
    MPI_Irecv(halo, 16, MPI_DOUBLE, 0, 98, SELF, &request); // ERROR lifetime: has gone out of scope
}

static inline void post_from_an_inlined_call(void)
{
    int header[4] = {1, 2, 3, 4};
    MPI_Isend(header, 4, MPI_INT, 0, 0, SELF, &request); // ERROR lifetime: header, a local int[4]
    drain();
}

__attribute__((noinline)) static int *address_of_a_local(void)
{
    int local[512] = {0};
    return stash(local);
}

SCENARIO(a_buffer_that_goes_out_of_scope)
{
    post_from_a_frame();
    MPI_Barrier(SELF);
    withdraw(&request);

    post_from_an_inlined_call();
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    {
        int inner[4] = {0};
        MPI_Isend(inner, 4, MPI_INT, 0, 0, SELF, &request); // ERROR lifetime -O0: inner
    }
    finish_send();

    OFFER(address_of_a_local(), 4, MPI_INT); // ERROR lifetime: a function or a block that has ended
}

SCENARIO(requests_that_are_never_completed)
{
    static int values[3];
    MPI_Request lost;
    MPI_Isend(&values[0], 1, MPI_INT, 0, 0, SELF, &lost); // ERROR lifetime: never completed
    MPI_Isend(&values[1], 1, MPI_INT, 0, 0, SELF, &lost);
    drain();
    MPI_Wait(&lost, MPI_STATUS_IGNORE);
    MPI_Irecv(&values[2], 1, MPI_INT, 0, 97, SELF, &lost); // ERROR lifetime: MPI_Irecv from rank 0, tag 97
    MPI_Send(&values[1], 1, MPI_INT, 0, 97, SELF);
}
