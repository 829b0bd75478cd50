/* An all-to-all that fills the ghosts of a mesh comes again and again with the same lists. Checking
 * them, and searching them for an overlap, would take several times as long as moving their data.
 * So each part of such a call gets a kept plan. Nothing here refuses a call. */
#ifndef MPISLICE_COMM_KEPT_PARTS_H
#define MPISLICE_COMM_KEPT_PARTS_H

#include "comm/request_table.h"

/* An entry for each of the `n` parts of `out` and then of `in`, which is NULL where a part has no
 * plan; or NULL if none has. The lists are unchecked. */
pending **take_plans_of_parts(call *c, const mps_slice *out, const mps_slice *in, size_t n);

void return_plans_of_parts(pending *const *plans, size_t n);

/* Whether these plans, and perhaps others, have been found not to conflict as they now lie. Any may
 * be NULL. */
bool were_found_apart(pending *const *plans, size_t count);

void note_as_apart(pending *const *plans, size_t count);

#endif
