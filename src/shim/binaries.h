/* The executable and the libraries that are loaded, with their symbols and debug information. */
#ifndef MPISLICE_SHIM_BINARIES_H
#define MPISLICE_SHIM_BINARIES_H

#include "symbols/symbols.h"

/* Never freed, so what was read from a binary outlives dlclose. */
struct binary {
    const char *path;
    uintptr_t start, end;
    uintptr_t writable_start;
    uintptr_t bias; /* what loading added to the file's addresses */
    enum origin origin;
    bool is_loaded, is_opened;
    bool came_later; /* through dlopen */
    Dwfl_Module *module;
    struct globals *globals;
    struct binary *next;
};

/* All that were ever seen; some are no longer loaded. */
struct binary *binaries(void);

/* The executable, which heads that list. */
extern struct binary *first_binary;

struct binary *binary_at(uintptr_t address);

/* At the file's own addresses. NULL if the file is unreadable or has since been rebuilt. */
Dwfl_Module *binary_module(struct binary *binary);

/* This keeps no file open, for a program may have more libraries than descriptors to spare. */
typedef void section_visitor(const struct binary *binary, Elf *elf, Elf_Scn *section, size_t link);
void visit_sections(const struct binary *binary, GElf_Word type, section_visitor *visit);

/* Changes whenever a library may have been unloaded. */
extern uintptr_t unload_count;

#endif
