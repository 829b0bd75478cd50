/* What mps_alltoall spends on checking, planning and packing runs that change at each step, as the
 * number of peers grows. Two cores cannot run so many ranks. So this program runs alone, claims a
 * larger communicator through MPI's profiling interface, and leaves out the exchange itself. */
#include <mpislice/mpislice.h>

#include <stdio.h>
#include <stdlib.h>

enum { RUNS = 8, LONGEST = 7, ROUNDS = 15, SIZES = 2 };

static const int peer_counts[SIZES] = {1024, 10240};
static MPI_Comm comms[SIZES];

int MPI_Comm_size(MPI_Comm comm, int *size)
{
    for (int i = 0; i < SIZES; i++)
        if (comm == comms[i])
            return *size = peer_counts[i], MPI_SUCCESS;
    return PMPI_Comm_size(comm, size);
}

int MPI_Alltoallv(const void *out, const int *out_counts, const int *out_offsets,
                  MPI_Datatype out_type, void *in, const int *in_counts, const int *in_offsets,
                  MPI_Datatype in_type, MPI_Comm comm)
{
    (void)out, (void)out_counts, (void)out_offsets, (void)out_type;
    (void)in, (void)in_counts, (void)in_offsets, (void)in_type, (void)comm;
    return MPI_SUCCESS;
}

/* The peers' runs are dealt at random into the slots of the array, so that they interleave. */
static void deal_runs(mps_range *runs, size_t n, ptrdiff_t slot, unsigned *seed)
{
    for (size_t i = 0; i < n; i++) {
        const size_t other = (size_t)rand_r(seed) % (i + 1);
        const ptrdiff_t lo = (ptrdiff_t)i * slot;
        runs[i] = i == other ? (mps_range){0, 0} : runs[other];
        runs[other] = (mps_range){lo, lo + 1 + rand_r(seed) % LONGEST};
    }
}

/* As computing between steps would. Otherwise only the smaller job would fit in the caches. */
static void empty_the_caches(void)
{
    static volatile char ballast[128 << 20];
    for (size_t i = 0; i < sizeof ballast; i += 64)
        ballast[i]++;
}

static double time_step(int size, ptrdiff_t slot, unsigned *seed)
{
    const size_t peers = (size_t)peer_counts[size];
    const ptrdiff_t cells = (ptrdiff_t)peers * RUNS * slot;
    float *arrays = calloc(2 * (size_t)cells, sizeof *arrays);
    mps_range *runs = calloc(peers * RUNS, sizeof *runs);
    mps_slice *slices = calloc(2 * peers, sizeof *slices);
    MPS_ASSERT(arrays && runs && slices, "there is no memory");
    double seconds = 0;
    for (int pass = 0; pass < 2; pass++) { /* the first one touches the pages */
        deal_runs(runs, peers * RUNS, slot, seed);
        empty_the_caches();
        const double start = MPI_Wtime();
        for (size_t i = 0; i < peers; i++) {
            slices[i] = mps_runs(MPS_PTR(arrays, cells), runs + i * RUNS, RUNS);
            slices[peers + i] = mps_runs(MPS_PTR(arrays + cells, cells), runs + i * RUNS, RUNS);
        }
        mps_alltoall(slices, slices + peers, peers, comms[size]);
        seconds = MPI_Wtime() - start;
    }
    free(slices);
    free(runs);
    free(arrays);
    return seconds;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (int size = 0; size < SIZES; size++)
        MPI_Comm_dup(MPI_COMM_SELF, &comms[size]);
    /* Runs far apart are too sparse for a bitmap, so their overlap test sorts them. */
    const ptrdiff_t slots[] = {LONGEST + 1, 640};
    unsigned seed = 1;
    for (int sparse = 0; sparse < 2; sparse++)
        for (int round = 0; round < ROUNDS; round++)
            for (int size = 0; size < SIZES; size++)
                printf("planning\t%s\t4\t0\t%d\t%.4e\n", sparse ? "far apart" : "close together",
                       peer_counts[size], time_step(size, slots[sparse], &seed));
    MPI_Finalize();
    return 0;
}
