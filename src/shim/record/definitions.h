/* The numbers by which records name sites, types and communicators. Each is written to the
 * recording on its first use. */
#ifndef MPISLICE_RECORD_DEFINITIONS_H
#define MPISLICE_RECORD_DEFINITIONS_H

#include "shim/call.h"

uint32_t site_number(struct call *call);

/* The type of one of this call's parts. The call's site must be known. */
uint32_t type_number(const struct call *call, const struct datatype *type);

/* Defines a communicator that no recorded call has made. */
void define_found_comm(struct communicator *comm);

static inline uint32_t comm_number(struct communicator *comm)
{
    if (!comm->notes)
        define_found_comm(comm);
    return (uint32_t)((uintptr_t)comm->notes - 1);
}

/* Defines the communicator that a call has just made. */
void define_made_comm(const struct call *call);

#endif
