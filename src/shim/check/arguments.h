/* The checks of single arguments. Each reports what it finds, and returns whether the call can
 * still be described. */
#ifndef MPISLICE_SHIM_CHECK_ARGUMENTS_H
#define MPISLICE_SHIM_CHECK_ARGUMENTS_H

#include "shim/finding.h"

/* Reports a bad argument, and returns false. */
COLD bool refuse(struct call *call, const char *format, ...) MPS_PRINTF(2, 3);
COLD bool refuse_handle(struct call *call, const char *what, enum handle_state state);

/* The program has given a communicator an error handler. If its own code did, it may mean to
 * provoke errors, and those that MPI will return to it are only warnings from then on. */
void error_handler_chosen(MPI_Errhandler handler, uintptr_t caller);

/* A call that comes while MPI is not running. */
COLD void check_outside_mpi(struct call *call);

bool check_destination(struct call *call);
bool check_source(struct call *call);
bool check_root(struct call *call);
bool check_topology(struct call *call);
bool check_freeable(struct call *call);
bool check_message(struct call *call);
bool check_not_in_place(struct call *call, const struct buffer *buffer);

/* Sets the type of a part that has its count. `index` is -1 for a side with a single count. */
bool check_count_and_type(struct call *call, const struct buffer *buffer, int index,
                          struct part *part);

/* The arrays of counts, displacements and types must each have `length` entries. */
bool check_part_arrays(struct call *call, const struct buffer *buffer, int length);

bool check_addresses(struct call *call, const struct buffer *buffer);

/* For uses of a datatype that need no commit. */
bool check_type_exists(struct call *call, MPI_Datatype type);

/* The arguments of a datatype's constructor. */
void check_ingredients(struct call *call);

/* From operation.c: */
bool check_operation(struct call *call);
void operation_made(MPI_Op op);
void operation_freed(MPI_Op op);

#endif
