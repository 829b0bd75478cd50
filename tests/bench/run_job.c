/* `latency` prints the nanoseconds that an 8-byte message takes from a heap, a global
 * and a stack buffer, and `malloc` those of a malloc and its free. Each is followed by the same
 * figure for calls that go around the checker, taken in turns with it. `scale N` prints the
 * nanoseconds of a nonblocking receive, and the peak memory in KiB, with N blocks and requests. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { BATCHES = 41, TRIPS = 5000, ALLOCATIONS = 200000, RECEIVES = 2000 };

void *__libc_malloc(size_t size);
void __libc_free(void *memory);

static int rank;

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double values[BATCHES])
{
    qsort(values, BATCHES, sizeof *values, compare_doubles);
    return values[BATCHES / 2];
}

static double ping_pong(double *value, int is_plain)
{
    __typeof__(&MPI_Send) send = is_plain ? PMPI_Send : MPI_Send;
    __typeof__(&MPI_Recv) receive = is_plain ? PMPI_Recv : MPI_Recv;
    double start = MPI_Wtime();
    for (int turn = 0; turn < 2 * TRIPS; turn++) {
        if (rank == turn % 2)
            send(value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        else
            receive(value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return (MPI_Wtime() - start) * 1e9 / (2 * TRIPS);
}

static double allocate_and_free(double *unused, int is_plain)
{
    (void)unused;
    void *(*volatile allocate)(size_t) = is_plain ? __libc_malloc : malloc;
    void (*volatile release)(void *) = is_plain ? __libc_free : free;
    double start = MPI_Wtime();
    for (size_t i = 0; i < ALLOCATIONS; i++)
        release(allocate(16 + i % 512));
    return (MPI_Wtime() - start) * 1e9 / ALLOCATIONS;
}

static void compare(const char *name, double (*measure)(double *, int), double *value)
{
    double checked[BATCHES], plain[BATCHES];
    for (int i = 0; i < BATCHES; i++) {
        checked[i] = measure(value, 0);
        plain[i] = measure(value, 1);
    }
    if (rank == 0)
        printf("%s: %f %f\n", name, median(checked), median(plain));
}

static void measure_scale(int count)
{
    MPI_Request *pending = calloc((size_t)count, sizeof *pending);
    double **blocks = calloc((size_t)count, sizeof *blocks), nanoseconds[BATCHES];
    MPI_Comm unused;
    MPI_Comm_dup(MPI_COMM_SELF, &unused);
    for (int i = 0; i < count; i++) {
        blocks[i] = calloc(2, sizeof **blocks);
        MPI_Irecv(blocks[i], 1, MPI_DOUBLE, 0, 0, unused, &pending[i]);
    }
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (long i = 0; i < RECEIVES; i++) {
            MPI_Request request;
            double *room = blocks[((long)batch * RECEIVES + i) * 7919 % count] + 1;
            MPI_Irecv(room, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
            MPI_Send(&start, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        nanoseconds[batch] = (MPI_Wtime() - start) * 1e9 / RECEIVES;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %ld\n", median(nanoseconds), usage.ru_maxrss);
    for (int i = 0; i < count; i++) {
        MPI_Send(nanoseconds, 1, MPI_DOUBLE, 0, 0, unused);
        MPI_Wait(&pending[i], MPI_STATUS_IGNORE);
        free(blocks[i]);
    }
    free(blocks);
    free(pending);
}

int main(int argc, char **argv)
{
    static double global;
    double local = 0, *heap = calloc(1, sizeof *heap);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc == 3 && strcmp(argv[1], "scale") == 0) {
        measure_scale((int)strtol(argv[2], NULL, 10));
    } else if (argc == 2 && strcmp(argv[1], "malloc") == 0) {
        compare("malloc and free", allocate_and_free, NULL);
    } else {
        compare("8 bytes from the heap", ping_pong, heap);
        compare("8 bytes from a global", ping_pong, &global);
        compare("8 bytes from the stack", ping_pong, &local);
    }
    free(heap);
    return MPI_Finalize();
}
