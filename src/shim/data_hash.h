/* The hash of a buffer's data, which is the same however the data lies in memory. */
#ifndef MPISLICE_SHIM_DATA_HASH_H
#define MPISLICE_SHIM_DATA_HASH_H

#include "shim/call.h"

/* XXH3 of the elements in wire order, or NO_HASH if the datatype's layout is unknown. */
uint64_t hash_part(const struct part *part);

#endif
