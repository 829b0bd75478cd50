#include "log/mpi_errors.h"

#include "log/fail.h"
#include "log/finding.h"
#include "log/job.h"

#include <stdarg.h>
#include <stdio.h>

_Thread_local int library_call_depth __attribute__((tls_model("initial-exec")));
_Thread_local int handled_error __attribute__((tls_model("initial-exec")));

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void log_and_abort(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    if (library_call_depth > 0) {
        handled_error = *code;
        return;
    }
    const char *call = NULL;
#ifdef OPEN_MPI /* it passes the call's name; MPICH has it in the error string */
    va_list arguments;
    va_start(arguments, code);
    call = va_arg(arguments, const char *);
    va_end(arguments);
#endif
    char reason[MPI_MAX_ERROR_STRING] = "", message[MPI_MAX_ERROR_STRING + 100];
    int length = 0, error_class = MPI_ERR_UNKNOWN;
    PMPI_Error_string(*code, reason, &length);
    PMPI_Error_class(*code, &error_class);
    for (int i = 0; i < length; i++)
        if (reason[i] == '\n')
            reason[i] = ' ';
    snprintf(message, sizeof message, "%.64s failed: %s", call ? call : "an MPI call", reason);
    log_fatal_finding(&(mps_finding){.kind = MPS_KIND_MPI, .message = message});
    end_job(error_class % 256 != 0 ? error_class : 1);
}

/* The communicator keeps the only reference to the handler, so MPI frees it in due course. */
__attribute__((cold, noinline)) static void install_handler(MPI_Comm comm)
{
    MPI_Errhandler handler;
    job_refresh();
    if (PMPI_Comm_create_errhandler(log_and_abort, &handler) == MPI_SUCCESS) {
        PMPI_Comm_set_errhandler(comm, handler);
        PMPI_Errhandler_free(&handler);
    }
}

void mps_log_mpi_errors(MPI_Comm comm)
{
#ifndef OPEN_MPI
    /* MPICH gives the world's handler the errors of MPI_COMM_SELF and of no communicator, until
     * MPI_COMM_SELF has one. That would make fatal an error which the world is set to return. */
    if (comm == MPI_COMM_SELF)
        comm = MPI_COMM_WORLD;
#endif
    if (comm != MPI_COMM_NULL && has_fatal_errors(comm))
        install_handler(comm);
}
