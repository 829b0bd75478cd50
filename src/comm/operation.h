/* Which reduction operations suit which element types. */
#ifndef MPISLICE_COMM_OPERATION_H
#define MPISLICE_COMM_OPERATION_H

#include "slice/layout.h"

/* Refuses an operation that cannot reduce the layout's elements. An empty one has any type. */
bool check_operation(MPI_Op op, const layout *l, problem *p);

/* A datatype that the operation accepts, for reducing nothing. */
MPI_Datatype any_type_for(MPI_Op op);

/* Whether check_operation would accept elements of this family. */
bool is_operation_for(MPI_Op op, element_family family);

#endif
