/* Variables, as DWARF and the symbol table give them. */
#ifndef MPISLICE_SHIM_OBJECTS_VARIABLE_H
#define MPISLICE_SHIM_OBJECTS_VARIABLE_H

#include "shim/code.h"
#include "shim/objects/c_type.h"

struct variable {
    const char *name, *file;
    int line;
    struct declared_type type; /* with no element if there is only a symbol */
    bool is_parameter;
    bool is_optimised; /* its function was, or may have been */
    Dwarf_Die die;
    /* A local's block, or in optimised code its inlined call; zero for its whole function. */
    Dwarf_Die scope;
    Dwarf_Die block;                  /* in which a local is declared */
    const struct source_frame *frame; /* where a local's own function is now, or NULL */
};

/* The locals that are in scope at a return address and declared by then, innermost first. */
struct locals {
    struct variable *variables;
    size_t count;
    bool has_debug_information, is_optimised, is_from_clang, is_cxx;
    Dwarf_Die unit, function;
    int64_t pushed_bytes; /* see pushed_arguments.h */
    bool has_others;
    struct variable *others; /* see read_other_locals */
    size_t other_count;
    Dwarf_Addr pc; /* as DWARF counts */
};

const struct locals *locals_at(struct code *code);

/* Fills in `others`: the variables of the whole function, in scope or not. */
void read_other_locals(struct code *code);

struct global {
    uintptr_t start;
    size_t size;
    struct variable variable;
};

/* The global or static that holds an address, or NULL. */
const struct global *global_at(uintptr_t address);

/* Whether an address is among a binary's variables, and not its constants. */
bool is_writable_data(uintptr_t address);

/* Visits the globals that a function's unit defines. */
void visit_unit_globals(const struct code *code, void (*visit)(void *, const struct global *),
                        void *context);

/* Visits a binary's small globals that have a word from `lo` to `hi`, in any of its units. */
void visit_globals_that_hold(struct binary *binary, uintptr_t lo, uintptr_t hi,
                             void (*visit)(void *, const struct global *), void *context);

void variable_read(struct variable *variable, Dwarf_Die *die);

/* Other languages lay out their arrays by other rules. */
bool is_c_or_cxx(Dwarf_Die *unit);

#endif
