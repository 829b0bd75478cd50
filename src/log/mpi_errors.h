/* Lets the library's own MPI calls return their errors through the handler that
 * mps_log_mpi_errors installs, so that it can explain them and apply the policy. */
#ifndef MPISLICE_LOG_MPI_ERRORS_H
#define MPISLICE_LOG_MPI_ERRORS_H

#include <mpi.h>
#include <stdbool.h>

static inline bool has_fatal_errors(MPI_Comm comm)
{
    MPI_Errhandler current;
    if (PMPI_Comm_get_errhandler(comm, &current) != MPI_SUCCESS)
        return false;
    const bool is_fatal = current == MPI_ERRORS_ARE_FATAL;
    PMPI_Errhandler_free(&current);
    return is_fatal;
}

/* Positive while this thread is inside a call of the library. */
extern _Thread_local int library_call_depth __attribute__((tls_model("initial-exec")));

/* The last error that the handler has let through to the library, on this thread. */
extern _Thread_local int handled_error __attribute__((tls_model("initial-exec")));

#endif
