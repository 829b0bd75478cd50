/* Watches, through MPI's profiling interface, what the library asks of MPI. */
#ifndef MPISLICE_TESTS_SPY_H
#define MPISLICE_TESTS_SPY_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_int posts;      /* calls that communicate */
    atomic_int starts;     /* of persistent requests */
    atomic_int requests;   /* persistent ones that were made, less any that were freed */
    atomic_int commits;    /* datatypes made */
    atomic_int type_sizes; /* times that a datatype's size was asked for */
    atomic_int twice_read; /* scatters that read a location twice */
    bool announces;        /* print each post */
    bool loses_a_send;     /* fail the next MPI_Send, as a broken network would */
    bool loses_an_isend;
    bool stalls_once_matched; /* after MPI_Imrecv, like a rank that has lost its core */
    double (*clock)(void);    /* for MPI_Wtime */
    const char *_Atomic last;
    const void *_Atomic sent_from;   /* by the last MPI_Send */
    _Atomic(MPI_Datatype) sent_type; /* of that */
    _Atomic(MPI_Datatype) kept_type; /* of the last persistent receive that was made */

    /* Of the last MPI_Isend or MPI_Irecv. */
    const void *_Atomic posted_buffer;
    _Atomic(MPI_Datatype) posted_type;

    /* Of the last scatter or gather: a root's parts, or another's share; or an all-to-all's `out`.
     */
    const void *_Atomic share_buffer;
    atomic_bool share_has_gaps; /* in its datatype */
} spy_log;

extern spy_log spy;

#endif
