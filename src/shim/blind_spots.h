/* Calls that the program can make without passing through a wrapper: from Fortran, through PMPI_,
 * or of kinds that the table lacks. Findings that rest on having seen every call are withheld
 * from a program that imports any. */
#ifndef MPISLICE_SHIM_BLIND_SPOTS_H
#define MPISLICE_SHIM_BLIND_SPOTS_H

#include <stdbool.h>

enum blind_spot {
    BLIND_TO_REQUESTS,
    BLIND_TO_DATATYPES,
    BLIND_TO_COMMUNICATORS,
    BLIND_TO_OPERATIONS,
    BLIND_TO_MESSAGES,
    BLIND_TO_ALLOCATIONS, /* it takes heap memory behind malloc's back */
    BLIND_SPOTS
};

/* Reads each binary's imports once. The caller holds the shim's lock. */
bool may_miss(enum blind_spot spot);

#endif
