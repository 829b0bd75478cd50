/* Built without debug information. */
#include "scenario.h"

static void (*scenarios[256])(void);
static int scenario_count;
int rank, peer;

void add_scenario(void (*run)(void))
{
    scenarios[scenario_count++] = run;
}

void keep(const void *pointer)
{
    (void)pointer;
}

void *stash(void *pointer)
{
    static void *held;
    return pointer ? held = pointer : held;
}

void drain(void)
{
    static char room[1 << 20];
    for (int found = 1; found;) {
        MPI_Iprobe(0, MPI_ANY_TAG, SELF, &found, MPI_STATUS_IGNORE);
        if (found)
            MPI_Recv(room, sizeof room, MPI_PACKED, 0, MPI_ANY_TAG, SELF, MPI_STATUS_IGNORE);
    }
}

MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    peer = 1 - rank;
    /* Through PMPI, or the checker would take bad arguments to be meant. */
    PMPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    PMPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
    for (int i = 0; i < scenario_count; i++) {
        scenarios[i]();
        drain();
        MPI_Barrier(WORLD);
    }
    MPI_Finalize();
    printf("finished\n");
}
