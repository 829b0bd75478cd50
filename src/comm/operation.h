/* Which reduction operations suit which element types. */
#ifndef MPISLICE_COMM_OPERATION_H
#define MPISLICE_COMM_OPERATION_H

#include "comm/open_mpi.h"
#include "slice/layout.h"

/* Refuses an operation that cannot reduce the layout's elements. An empty one has any type. */
bool check_operation(MPI_Op op, const layout *l, problem *p);

/* A datatype that the operation accepts, for reducing nothing. */
MPI_Datatype any_type_for(MPI_Op op);

/* Open MPI 4.1.2 to 4.1.4 compare MPI_UNSIGNED_LONG as signed, but not its other name. */
ALWAYS_INLINE MPI_Datatype type_to_reduce(MPI_Datatype type, MPI_Op op)
{
    const bool is_misread = IS_OPEN_MPI && !IS_OPEN_MPI_FROM_5 && type == MPI_UNSIGNED_LONG &&
                            (op == MPI_MIN || op == MPI_MAX);
    return is_misread && sizeof(unsigned long) == sizeof(uint64_t) ? MPI_UINT64_T : type;
}

/* Whether check_operation would accept elements of this family. */
bool is_operation_for(MPI_Op op, element_family family);

#endif
