/* These macros put back an error that our handler saw, though the call gave MPI_SUCCESS. */
#ifndef MPISLICE_COMM_RESULTS_H
#define MPISLICE_COMM_RESULTS_H

#include "log/mpi_errors.h"

#include <mpi.h>

static inline int result_or_handled_error(int result)
{
    return result != MPI_SUCCESS ? result : handled_error;
}

#define TRUE_RESULT(call) result_or_handled_error((handled_error = MPI_SUCCESS, call))

/* The program's own operation may have caused one. */
#define MPI_Allreduce(...) TRUE_RESULT(MPI_Allreduce(__VA_ARGS__))
#define MPI_Reduce(...) TRUE_RESULT(MPI_Reduce(__VA_ARGS__))
#define MPI_Reduce_scatter(...) TRUE_RESULT(MPI_Reduce_scatter(__VA_ARGS__))

/* From MPICH 4.3 on, any call whose handler has returned gives MPI_SUCCESS, so a message that is
 * too long would pass as whole. These are the others whose result src/comm reads. */
#ifndef OPEN_MPI

#define MPI_Allgatherv(...) TRUE_RESULT(MPI_Allgatherv(__VA_ARGS__))
#define MPI_Alltoallv(...) TRUE_RESULT(MPI_Alltoallv(__VA_ARGS__))
#define MPI_Bcast(...) TRUE_RESULT(MPI_Bcast(__VA_ARGS__))
#define MPI_Cancel(...) TRUE_RESULT(MPI_Cancel(__VA_ARGS__))
#define MPI_Comm_delete_attr(...) TRUE_RESULT(MPI_Comm_delete_attr(__VA_ARGS__))
#define MPI_Comm_dup(...) TRUE_RESULT(MPI_Comm_dup(__VA_ARGS__))
#define MPI_Comm_set_attr(...) TRUE_RESULT(MPI_Comm_set_attr(__VA_ARGS__))
#define MPI_Comm_test_inter(...) TRUE_RESULT(MPI_Comm_test_inter(__VA_ARGS__))
#define MPI_Gatherv(...) TRUE_RESULT(MPI_Gatherv(__VA_ARGS__))
#define MPI_Irecv(...) TRUE_RESULT(MPI_Irecv(__VA_ARGS__))
#define MPI_Isend(...) TRUE_RESULT(MPI_Isend(__VA_ARGS__))
#define MPI_Mprobe(...) TRUE_RESULT(MPI_Mprobe(__VA_ARGS__))
#define MPI_Mrecv(...) TRUE_RESULT(MPI_Mrecv(__VA_ARGS__))
#define MPI_Recv(...) TRUE_RESULT(MPI_Recv(__VA_ARGS__))
#define MPI_Scatterv(...) TRUE_RESULT(MPI_Scatterv(__VA_ARGS__))
#define MPI_Send(...) TRUE_RESULT(MPI_Send(__VA_ARGS__))
#define MPI_Test(...) TRUE_RESULT(MPI_Test(__VA_ARGS__))
#define MPI_Wait(...) TRUE_RESULT(MPI_Wait(__VA_ARGS__))
#define MPI_Waitany(...) TRUE_RESULT(MPI_Waitany(__VA_ARGS__))

#endif
#endif
