#include <mpi.h>

static ELEMENT table[LENGTH];

void share(void)
{
    MPI_Bcast(table, LENGTH, DATATYPE, 0, MPI_COMM_WORLD);
}
