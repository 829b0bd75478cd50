/* The one place that chooses how a slice that is not contiguous travels. Either way, the message
 * is the same, so the two ends choose alone. docs/performance.md has the measurements. */
#ifndef MPISLICE_COMM_ROUTE_H
#define MPISLICE_COMM_ROUTE_H

#include "slice/check.h"

/* Whether to copy it through a staging buffer; otherwise MPI is given a datatype. */
bool is_better_packed(const layout *l, purpose use);

#endif
