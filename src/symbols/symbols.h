/* From an address to functions and lines, over libdw. Nothing here caches or locks: a Dwfl is for
 * one thread at a time, and a look-up in a large C++ unit takes milliseconds. */
#ifndef MPISLICE_SYMBOLS_SYMBOLS_H
#define MPISLICE_SYMBOLS_SYMBOLS_H

#include "symbols/origin.h"

#include <elfutils/libdwfl.h>
#include <stdbool.h>

struct source_frame {
    char *function; /* demangled and qualified, without parameters; or NULL */
    char *file;     /* as the compiler was given it; or NULL */
    char *path;     /* the same file, with the compiler's folder; or NULL */
    int line;       /* or 0 */
    bool is_inlined;
    enum origin origin;
};

/* A session over one binary, at the addresses that it was linked for; NULL if it is unreadable. */
Dwfl *symbols_open_file(const char *path, Dwfl_Module **module);

/* The compilation unit that holds an address, or NULL. DWARF's addresses are less by `bias`. */
Dwarf_Die *symbols_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias);

/* The function, inlined calls and blocks that hold `pc`, a DWARF address, outermost first. Unlike
 * dwarf_getscopes, it finds functions that are nested in namespaces and classes. */
enum { MAX_SCOPES = 256 };
size_t symbols_scopes(Dwarf_Die *unit, Dwarf_Addr pc, Dwarf_Die scopes[MAX_SCOPES]);

/* The frames at an address, innermost first: the inlined ones, then the function that holds them.
 * Give a return address less one. Returns their number, which is 0 only if memory ran out. */
size_t symbols_resolve(Dwfl_Module *module, Dwarf_Addr address, struct source_frame **frames);
void symbols_free_frames(struct source_frame *frames, size_t count);

/* A function's name as in a frame, to be freed; or NULL. */
char *symbols_function_name(Dwarf_Die *function);

/* A symbol as a programmer would write it, to be freed; NULL if memory ran out. */
char *symbols_demangle(const char *symbol);

#endif
