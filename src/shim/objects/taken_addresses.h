/* The addresses that the program has asked MPI_Get_address for. */
#ifndef MPISLICE_SHIM_OBJECTS_TAKEN_ADDRESSES_H
#define MPISLICE_SHIM_OBJECTS_TAKEN_ADDRESSES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether one lies in these bytes or at their end. True once there are too many to remember. */
bool may_have_taken_address(uintptr_t start, size_t size);

#endif
