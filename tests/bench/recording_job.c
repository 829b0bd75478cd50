/* On two ranks. `latency N` prints the nanoseconds that an 8-byte message takes, over N round
 * trips. `calls N TAG` makes N sends, receives and collectives in all, of many forms, with tags
 * from TAG on. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 21, CALLS_IN_ROUND = 10, TAGS = 10000 };

static int rank;

static void ping_pong(double *value, int tag)
{
    for (int turn = 0; turn < 2; turn++) {
        if (rank == turn)
            MPI_Send(value, 1, MPI_DOUBLE, 1 - rank, tag, MPI_COMM_WORLD);
        else
            MPI_Recv(value, 1, MPI_DOUBLE, 1 - rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure_latency(long trips)
{
    double *value = calloc(1, sizeof *value), nanoseconds[BATCHES];
    long batch = trips / BATCHES;
    for (int i = 0; i < BATCHES; i++) {
        double start = MPI_Wtime();
        for (long trip = 0; trip < batch; trip++)
            ping_pong(value, 0);
        nanoseconds[i] = (MPI_Wtime() - start) * 1e9 / 2 / (double)batch;
    }
    qsort(nanoseconds, BATCHES, sizeof *nanoseconds, compare_doubles);
    if (rank == 0)
        printf("%f\n", nanoseconds[BATCHES / 2]);
    free(value);
}

static void make_calls(long calls, int first_tag)
{
    static double out, in, sum;
    for (long round = 0; round < calls / CALLS_IN_ROUND; round++) {
        MPI_Request requests[2];
        out = (double)round;
        ping_pong(&out, first_tag + (int)(round % TAGS));
        MPI_Irecv(&in, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&out, 1, MPI_DOUBLE, 1 - rank, first_tag, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Allreduce(&in, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc == 3 && strcmp(argv[1], "latency") == 0)
        measure_latency(strtol(argv[2], NULL, 10));
    if (argc == 4 && strcmp(argv[1], "calls") == 0)
        make_calls(strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10));
    return MPI_Finalize();
}
