#include <mpi.h>
#include <stdlib.h>

static ELEMENT table[LENGTH];

void share(void)
{
    MPI_Bcast(table, LENGTH, DATATYPE, 0, MPI_COMM_WORLD);
}

void *allocate(size_t bytes)
{
    return calloc(bytes, 1);
}

void release(void *memory)
{
    free(memory);
}
