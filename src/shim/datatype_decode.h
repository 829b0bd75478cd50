/* Asks MPI how a datatype was built. */
#ifndef MPISLICE_SHIM_DATATYPE_DECODE_H
#define MPISLICE_SHIM_DATATYPE_DECODE_H

#include "shim/datatype.h"

/* A description with one reference for the caller, or NULL if MPI rejects the handle. */
struct datatype *datatype_decode(MPI_Datatype handle);

/* Whether the handle is one that cannot be freed. */
bool datatype_is_permanent(MPI_Datatype handle);

/* The description of a permanent handle, with one reference for the caller. */
struct datatype *datatype_predefined(MPI_Datatype handle);

/* To build a description: make one, add its blocks in wire order, and finish it. */
struct datatype *datatype_new(void);
void datatype_add(struct datatype *type, struct type_block block);
struct datatype *datatype_finish(struct datatype *type, int64_t extent);

#endif
