/* DWARF puts a local in scope from its declaration on. But until its first use it holds what an
 * earlier call left there, and optimised code may lend its slot to a temporary. */
#ifndef MPISLICE_SHIM_OBJECTS_FIRST_USE_H
#define MPISLICE_SHIM_OBJECTS_FIRST_USE_H

#include "shim/objects/frame.h"

/* Whether a lone variable at `address` is known to have had no use ahead of the frame's call. */
bool is_yet_to_be_set(const struct frame *frame, const struct variable *variable,
                      uintptr_t address);

/* Whether the source can be read of the call that the local's function is in, and names it. */
bool is_named_by_call(const struct variable *local);

#endif
