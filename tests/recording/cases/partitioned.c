/* It has a call of MPI 4 that is not recorded, though it never makes it. */
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Request request;
    MPI_Init(&argc, &argv);
    if (argc > 1)
        MPI_Psend_init(&argc, 1, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    return MPI_Finalize();
}
