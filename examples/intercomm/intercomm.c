/* Two groups of unequal size, joined by an intercommunicator: a third of the ranks are managers and
 * the rest are workers. The parts of a scatter or gather number the REMOTE group, but the counts of
 * a reduce-scatter number the LOCAL one. */
#include "../common.h"

enum { TASKS = 17 };

typedef struct {
    MPI_Comm comm;
    bool is_manager;
    int rank, local_size, remote_size;
} groups;

static groups split_world(void)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPS_ASSERT(ranks >= 2, "two groups need at least 2 ranks, not %d", ranks);
    const int managers = (ranks + 2) / 3;

    groups g = {.is_manager = rank < managers};
    MPI_Comm local;
    MPI_Comm_split(MPI_COMM_WORLD, g.is_manager, rank, &local);
    MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, g.is_manager ? managers : 0, 0, &g.comm);
    MPI_Comm_free(&local);
    MPI_Comm_rank(g.comm, &g.rank);
    MPI_Comm_size(g.comm, &g.local_size);
    MPI_Comm_remote_size(g.comm, &g.remote_size);
    return g;
}

/* The first manager deals out numbers, and collects their squares. The others stand by. */
static bool manage(groups g)
{
    const int root = g.rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    int numbers[TASKS];
    for (int i = 0; i < TASKS; i++)
        numbers[i] = i;
    mps_slice *parts = allocate(g.remote_size, 1, sizeof(mps_slice));
    for (int worker = 0; worker < g.remote_size; worker++) {
        const mps_range share = mps_share(TASKS, g.remote_size, worker);
        parts[worker] = mps_rows(MPS_ARRAY(numbers), share.lo, share.hi);
    }

    mps_scatter(parts, g.remote_size, MPS_NONE, root, g.comm);
    mps_gather(MPS_NONE, parts, g.remote_size, root, g.comm);
    free(parts);

    bool is_right = true;
    for (int i = 0; root == MPI_ROOT && i < TASKS; i++)
        is_right &= numbers[i] == i * i;
    return is_right;
}

static void work(groups g)
{
    const mps_range share = mps_share(TASKS, g.local_size, g.rank);
    int numbers[TASKS] = {0};
    const mps_slice mine = mps_rows(MPS_ARRAY(numbers), share.lo, share.hi);

    mps_scatter(NULL, 0, mine, 0, g.comm);
    for (ptrdiff_t i = share.lo; i < share.hi; i++)
        numbers[i] *= numbers[i];
    mps_gather(mine, NULL, 0, 0, g.comm);
}

/* Each group gets the sums of the other group's arrays, shared among its own ranks. */
static bool swap_sums(groups g)
{
    int terms[TASKS], sums[TASKS] = {0};
    for (int i = 0; i < TASKS; i++)
        terms[i] = i * (g.rank + 1);
    size_t *counts = allocate(g.local_size, 1, sizeof(size_t));
    for (int rank = 0; rank < g.local_size; rank++) {
        const mps_range share = mps_share(TASKS, g.local_size, rank);
        counts[rank] = (size_t)(share.hi - share.lo);
    }

    const mps_range mine = mps_share(TASKS, g.local_size, g.rank);
    mps_reduce_scatter(MPS_ARRAY(terms), mps_rows(MPS_ARRAY(sums), mine.lo, mine.hi), counts,
                       g.local_size, MPI_SUM, g.comm);
    free(counts);

    bool is_right = true;
    for (ptrdiff_t i = mine.lo; i < mine.hi; i++)
        is_right &= sums[i] == i * g.remote_size * (g.remote_size + 1) / 2;
    return is_right;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    mps_watch_signals();
    groups g = split_world();

    int is_right = true;
    if (g.is_manager)
        is_right = manage(g);
    else
        work(g);
    is_right &= swap_sums(g);

    mps_allreduce(MPS_VALUE(is_right), MPS_VALUE(is_right), MPI_LAND, MPI_COMM_WORLD);
    if (g.is_manager && g.rank == 0)
        printf("groups of %d and %d ranks: each result %s the serial one\n", g.local_size,
               g.remote_size, is_right ? "equals" : "DIFFERS from");
    MPI_Comm_free(&g.comm);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
