/* DWARF puts a local in scope from its declaration on. But until its first use it holds what an
 * earlier call left there, and optimised code may lend its slot to a temporary. */
#ifndef MPISLICE_SHIM_OBJECTS_FIRST_USE_H
#define MPISLICE_SHIM_OBJECTS_FIRST_USE_H

#include "shim/objects/frame.h"

/* Whether a lone variable at `address` is known to have had no use ahead of the frame's call. */
bool is_yet_to_be_set(const struct frame *frame, const struct variable *variable,
                      uintptr_t address);

/* Whether the source can be read, and names the local in the call that its function is in, or on
 * the way there. */
bool is_in_use(const struct variable *local);

#endif
