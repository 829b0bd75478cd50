/* An optimiser turns a function's last call into a jump, and the function then is on no stack.
 * DWARF lists each function's calls and jumps, from which its frame can be put back. */
#ifndef MPISLICE_SYMBOLS_TAIL_CALLS_H
#define MPISLICE_SYMBOLS_TAIL_CALLS_H

#include <elfutils/libdwfl.h>

enum { MAX_TAIL_CALLS = 8 };

/* The jumps by which the call at `address` (a return address less one) came to the function named
 * `callee`, innermost first, as addresses for symbols_resolve. Returns their number, which is 0 if
 * the call was direct or if more than one way leads there. */
size_t symbols_tail_calls(Dwfl_Module *module, Dwarf_Addr address, const char *callee,
                          Dwarf_Addr jumps[MAX_TAIL_CALLS]);

#endif
