/* An all-to-all whose layout changes at every step. Each rank sends each peer several runs of one
 * array, with new lengths each time. mps_runs describes them, so no datatype is built for a peer or
 * for a step. */
#include "../common.h"

enum { RUNS = 3, LONGEST_RUN = 5, SLOT = RUNS * LONGEST_RUN };

/* Which cells of `from` go to `to`. A real program would first exchange the lengths. */
static mps_range run_for(int from, int to, int step, int run)
{
    const ptrdiff_t lo = (ptrdiff_t)to * SLOT + (ptrdiff_t)run * LONGEST_RUN;
    return (mps_range){lo, lo + (from + 2 * to + step * (run + 1)) % (LONGEST_RUN + 1)};
}

static long value_at(int rank, int step, ptrdiff_t cell)
{
    return (cell * 1009 + rank) * 101 + step + 1;
}

static bool arrived_in_order(const long *inbox, int rank, int ranks, int step)
{
    bool is_right = true;
    for (int peer = 0; peer < ranks; peer++) {
        for (int run = 0; run < RUNS; run++) {
            const mps_range sent = run_for(peer, rank, step, run);
            for (ptrdiff_t cell = sent.lo; cell < sent.hi; cell++)
                is_right &= *inbox++ == value_at(peer, step, cell);
        }
    }
    return is_right;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    mps_watch_signals();
    int rank, ranks, steps = 10;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    read_sizes(argc - 1, argv + 1, 1, &steps, "changing_runs [STEPS]");

    const ptrdiff_t length = (ptrdiff_t)ranks * SLOT;
    long *cells = allocate(length, 1, sizeof(long));
    long *inbox = allocate(length, 1, sizeof(long));
    mps_range(*runs)[RUNS] = allocate(ranks, RUNS, sizeof(mps_range));
    mps_slice *out = allocate(ranks, 1, sizeof(mps_slice));
    mps_slice *in = allocate(ranks, 1, sizeof(mps_slice));

    int is_right = true;
    for (int step = 0; step < steps; step++) {
        for (ptrdiff_t cell = 0; cell < length; cell++)
            cells[cell] = value_at(rank, step, cell);

        ptrdiff_t filled = 0;
        for (int peer = 0; peer < ranks; peer++) {
            const ptrdiff_t first = filled;
            for (int run = 0; run < RUNS; run++) {
                runs[peer][run] = run_for(rank, peer, step, run);
                const mps_range coming = run_for(peer, rank, step, run);
                filled += coming.hi - coming.lo;
            }
            out[peer] = mps_runs(MPS_PTR(cells, length), runs[peer], RUNS);
            in[peer] = mps_rows(MPS_PTR(inbox, length), first, filled);
        }
        mps_alltoall(out, in, ranks, MPI_COMM_WORLD);
        is_right &= arrived_in_order(inbox, rank, ranks, step);
    }

    mps_allreduce(MPS_VALUE(is_right), MPS_VALUE(is_right), MPI_LAND, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d steps on %d ranks: each inbox %s the serial one\n", steps, ranks,
               is_right ? "equals" : "DIFFERS from");
    free(cells);
    free(inbox);
    free(runs);
    free(out);
    free(in);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
