/* Fortran starts MPI, commits a datatype and completes a request, and C does the rest. */
#include <mpi.h>
#include <stdlib.h>

void start(void);
void finish_request(MPI_Fint *request);
void commit_type(MPI_Fint *datatype);

int main(void)
{
    int *buffer = calloc(2, sizeof *buffer), out[2] = {1, 2};
    MPI_Datatype pair;
    MPI_Request request;
    start();
    MPI_Type_contiguous(2, MPI_INT, &pair);
    commit_type(&(MPI_Fint){MPI_Type_c2f(pair)});
    MPI_Irecv(buffer, 1, pair, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(out, 1, pair, 0, 0, MPI_COMM_SELF);
    finish_request(&(MPI_Fint){MPI_Request_c2f(request)});
    MPI_Bcast(buffer, 2, MPI_INT, 0, MPI_COMM_WORLD);
    int is_wrong = buffer[1] != 2;
    free(buffer);
    MPI_Finalize();
    return is_wrong;
}
