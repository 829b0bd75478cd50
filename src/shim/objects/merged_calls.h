/* gcc gives the variables of two blocks one slot, and may then merge the blocks' last calls. DWARF
 * puts such a call in just one block, though it serves both variables. */
#ifndef MPISLICE_SHIM_OBJECTS_MERGED_CALLS_H
#define MPISLICE_SHIM_OBJECTS_MERGED_CALLS_H

#include "shim/objects/variable.h"

/* Whether the code of block `from` may lead into block `to`, of the function at `code`. */
bool may_lead_into(const struct code *code, Dwarf_Die from, Dwarf_Die to);

#endif
