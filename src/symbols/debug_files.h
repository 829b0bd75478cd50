/* Finds the separate file that holds a binary's debug information, on this machine. */
#ifndef MPISLICE_SYMBOLS_DEBUG_FILES_H
#define MPISLICE_SYMBOLS_DEBUG_FILES_H

#include <elfutils/libdwfl.h>

/* For Dwfl_Callbacks. Where libdw's own search finds nothing, it loads libdebuginfod, and asks any
 * server in $DEBUGINFOD_URLS. A rank must neither take the loader's lock nor wait for a network. */
int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                    const char *binary, const char *link, GElf_Word checksum, char **found);

#endif
