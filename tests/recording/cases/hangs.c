/* Jobs that never finish, and some that only seem not to. */
#include "scenario.h"

SCENARIO(ring_receives_first)
{
    MPI_Recv(ints, 1, MPI_INT, (rank + 1) % size, 0, WORLD, IGNORE); // BLAME
}

SCENARIO(tag_differs)
{
    if (rank == 0)
        MPI_Send(ints, 1, MPI_INT, 1, 5, WORLD); // BLAME
    else
        MPI_Recv(ints, 1, MPI_INT, 0, 6, WORLD, IGNORE); // BLAME
}

SCENARIO(tag_differs_in_an_exchange)
{
    MPI_Sendrecv(ints, 1, MPI_INT, 1 - rank, 1, more_ints, 1, MPI_INT, 1 - rank, 2, WORLD, IGNORE); // BLAME
}

/* Rank 0's message has left, so it does not wait for rank 1, which waits for it. */
SCENARIO(exchange_waits_only_to_receive)
{
    if (rank == 0)
        MPI_Sendrecv(ints, 1, MPI_INT, 1, 1, more_ints, 1, MPI_INT, 2, 1, WORLD, IGNORE); // BLAME
    else if (rank == 1)
        MPI_Recv(ints, 1, MPI_INT, 0, 2, WORLD, IGNORE);
    for (;;)
        pause();
}

/* Rank 2 could not release them, since neither long message is ever received. */
SCENARIO(long_sends_wait_beside_a_slow_rank)
{
    if (rank < 2)
        MPI_Sendrecv(ints, 8000, MPI_INT, 1 - rank, 1, more_ints, 1, MPI_INT, 2, 1, WORLD, IGNORE); // BLAME
    for (;;)
        pause();
}

SCENARIO(rank_skips_a_barrier)
{
    if (rank != 1)
        MPI_Barrier(WORLD); // BLAME
}

SCENARIO(barriers_on_different_communicators)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    if (rank == 0)
        MPI_Barrier(copy); // BLAME
    else
        MPI_Barrier(WORLD); // BLAME
}

SCENARIO(both_poll)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Irecv(ints, 1, MPI_INT, 1, 0, WORLD, &request); // BLAME
    for (int is_done = 0; !is_done;) {
        if (rank == 0)
            MPI_Test(&request, &is_done, IGNORE); // BLAME
        else
            MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &is_done, IGNORE); // BLAME
    }
}

SCENARIO(one_of_many_requests_is_unmatched)
{
    enum { MANY = 300 };
    MPI_Request requests[MANY];
    for (int tag = 0; tag < MANY; tag++)
        MPI_Irecv(&ints[tag], 1, MPI_INT, 1 - rank, tag, WORLD, &requests[tag]); // BLAME
    for (int tag = 0; tag < MANY - 1; tag++)
        MPI_Send(more_ints, 1, MPI_INT, 1 - rank, tag, WORLD);
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE); // BLAME
}

SCENARIO(tests_all_and_one_is_unmatched)
{
    MPI_Request requests[3];
    MPI_Isend(more_ints, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[0]);
    MPI_Irecv(ints, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[1]);
    MPI_Irecv(ints + 1, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[2]); // BLAME
    for (int is_done = 0; !is_done; usleep(1000))
        MPI_Testall(3, requests, &is_done, MPI_STATUSES_IGNORE); // BLAME
}

/* The wildcard could still be served by rank 2, so ranks 0 and 1 are no deadlock. */
SCENARIO(wildcard_waits_for_a_slow_rank)
{
    if (rank == 0)
        MPI_Recv(ints, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE); // BLAME
    else if (rank == 1)
        MPI_Recv(ints, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    for (;;)
        pause();
}

SCENARIO(tester_computes_between_polls)
{
    if (rank == 0)
        MPI_Recv(ints, 1, MPI_INT, 1, 0, WORLD, IGNORE); // BLAME
    for (int flag = 0; !flag;) {
        for (volatile long i = 0; i < 5000000; i++)
            continue;
        MPI_Iprobe(0, 0, WORLD, &flag, IGNORE);
    }
}

SCENARIO(rank_aborts)
{
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Abort(WORLD, 3);
    MPI_Recv(ints, 1, MPI_INT, 1, 0, WORLD, IGNORE);
}

SCENARIO(rank_exits_early)
{
    MPI_Barrier(WORLD);
    if (rank == 1)
        exit(0);
    MPI_Recv(ints, 1, MPI_INT, 1, 0, WORLD, IGNORE);
}

/* Enough calls to fill several blocks, and then a deadlock for a scheduler to end. */
SCENARIO(deadlock_after_many_calls)
{
    for (int i = 0; i < 5000; i++)
        MPI_Sendrecv(ints, 1, MPI_INT, rank, 0, more_ints, 1, MPI_INT, rank, 0, WORLD, IGNORE);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    MPI_Ssend(ints, 1, MPI_INT, 1 - rank, 0, WORLD); // BLAME
}

/* The first request is the last to complete, and one more is never started. */
SCENARIO(one_wait_for_a_trickle)
{
    enum { MESSAGES = 10 };
    int values[MESSAGES] = {0};
    MPI_Request requests[MESSAGES + 1];
    MPI_Status statuses[MESSAGES + 1];
    MPI_Recv_init(ints, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[MESSAGES]);
    for (int i = 0; i < MESSAGES; i++) {
        if (rank == 0) {
            MPI_Irecv(&values[i], 1, MPI_INT, 1, i, WORLD, &requests[i]);
            continue;
        }
        usleep(300000);
        MPI_Send(&values[i], 1, MPI_INT, 0, MESSAGES - 1 - i, WORLD);
    }
    if (rank == 0)
        MPI_Waitall(MESSAGES + 1, requests, statuses);
    MPI_Request_free(&requests[MESSAGES]);
}

/* Far longer than the timeout in all, but never that long in one call. */
SCENARIO(slow_but_steady)
{
    for (int i = 0; i < 22; i++) {
        if (rank == 0)
            usleep(100000);
        MPI_Barrier(WORLD);
    }
    int flag;
    MPI_Iprobe(0, 0, WORLD, &flag, IGNORE);
    usleep(2200000);
}
