/* On x86-64, clang pushes a call's seventh and later arguments, but goes on giving the places of
 * variables as if the stack pointer had not moved. */
#ifndef MPISLICE_SHIM_OBJECTS_PUSHED_ARGUMENTS_H
#define MPISLICE_SHIM_OBJECTS_PUSHED_ARGUMENTS_H

#include "shim/objects/variable.h"

/* How far the stack pointer at a call is below where the prologue left it, or UNKNOWN_SIZE. */
int64_t pushed_argument_bytes(const struct code *code, Dwarf_Die *function, Dwarf_Addr pc);

#endif
