/* What no MPI call tells, or none quickly enough, read from Open MPI itself. Under another MPI each
 * of these finds nothing. */
#ifndef MPISLICE_COMM_OPEN_MPI_H
#define MPISLICE_COMM_OPEN_MPI_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef OPEN_MPI
#define IS_OPEN_MPI true
#else
#define IS_OPEN_MPI false
#endif

#if OMPI_MAJOR_VERSION == 4 && OMPI_MINOR_VERSION == 1
#define IS_OPEN_MPI_4_1 true
#else
#define IS_OPEN_MPI_4_1 false
#endif

#if OMPI_MAJOR_VERSION >= 5
#define IS_OPEN_MPI_FROM_5 true
#else
#define IS_OPEN_MPI_FROM_5 false
#endif

/* Whether this is the name of the point-to-point layer in use. */
bool runs_on(const char *layer_name);

/* The address of a setting's value, or NULL. */
const void *find_setting(const char *name);

/* Which word of a communicator holds its error handler, or 0 if that is not known. */
size_t find_handler_word(void);

static inline MPI_Errhandler handler_in_word(MPI_Comm comm, size_t word)
{
    return ((const MPI_Errhandler *)(uintptr_t)comm)[word];
}

#endif
