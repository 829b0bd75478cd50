/* A binary's globals and statics. The symbol table gives their bounds, and DWARF their types. */
#include "shim/map.h"
#include "shim/memory.h"
#include "shim/objects/peek.h"
#include "shim/objects/variable.h"

#include <dwarf.h>

enum { DEEPEST_SCOPE = 32 };

struct symbol {
    uintptr_t start;
    size_t size;
    const char *name;
    Dwarf_Die die;
    struct global *global; /* made at first use */
};

struct globals {
    struct symbol *symbols; /* in order of address, and disjoint */
    size_t count;
    bool has_all_units;
    struct map units; /* each unit that has been read, to the list of its symbols */
};

struct unit_symbols {
    struct symbol **symbols;
    size_t count;
};

static int by_address(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->size < b->size) - (a->size > b->size);
}

/* Symbols that overlap are aliases of one object. */
static void merge_aliases(struct globals *globals)
{
    size_t kept = 0;
    for (size_t i = 0; globals->symbols && i < globals->count; i++) {
        struct symbol *last = kept ? &globals->symbols[kept - 1] : NULL,
                      *next = &globals->symbols[i];
        if (!last || next->start >= last->start + last->size)
            globals->symbols[kept++] = *next;
        else if (next->start + next->size > last->start + last->size)
            last->size = next->start + next->size - last->start;
    }
    globals->count = kept;
}

static struct globals *globals_of(struct binary *binary)
{
    if (binary->globals)
        return binary->globals;
    struct globals *globals = binary->globals = allocate(1, sizeof *globals);
    Dwfl_Module *module = binary->origin == ORIGIN_USER ? binary_module(binary) : NULL;
    for (int i = 0, count = module ? dwfl_module_getsymtab(module) : 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size > 0 &&
            symbol.st_shndx != SHN_UNDEF)
            APPEND(globals->symbols, globals->count,
                   (struct symbol){address + binary->bias, symbol.st_size, name, {0}, NULL});
    }
    if (globals->symbols)
        qsort(globals->symbols, globals->count, sizeof *globals->symbols, by_address);
    merge_aliases(globals);
    return globals;
}

static int against_address(const void *key, const void *element)
{
    uintptr_t address = *(const uintptr_t *)key;
    const struct symbol *symbol = element;
    return address < symbol->start ? -1 : address - symbol->start >= symbol->size;
}

static struct symbol *symbol_at(const struct globals *globals, uintptr_t address)
{
    return globals->count ? bsearch(&address, globals->symbols, globals->count,
                                    sizeof *globals->symbols, against_address)
                          : NULL;
}

static bool static_address(Dwarf_Die *die, Dwarf_Addr *address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(die, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &ops, &count) != 0 || count != 1)
        return false;
    *address = ops->number;
    if (ops->atom == DW_OP_addrx || ops->atom == DW_OP_GNU_addr_index)
        return dwarf_getlocation_attr(&location, ops, &indexed) == 0 &&
               dwarf_formaddr(&indexed, address) == 0;
    return ops->atom == DW_OP_addr;
}

static void read_scope(struct binary *binary, Dwarf_Die *scope, int depth,
                       struct unit_symbols *found)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        Dwarf_Addr address;
        if (tag == DW_TAG_variable && static_address(&child, &address)) {
            struct symbol *symbol = symbol_at(binary->globals, address + binary->bias);
            if (symbol && symbol->start == address + binary->bias) {
                symbol->die = child;
                APPEND(found->symbols, found->count, symbol);
            }
        } else if (depth < DEEPEST_SCOPE && (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
                                             tag == DW_TAG_lexical_block)) {
            read_scope(binary, &child, depth + 1, found);
        }
    }
}

static const struct unit_symbols *read_unit(struct binary *binary, Dwarf_Die unit)
{
    struct globals *globals = globals_of(binary);
    struct unit_symbols *found = map_get(&globals->units, (uintptr_t)unit.addr);
    if (!found) {
        found = allocate(1, sizeof *found);
        map_put(&globals->units, (uintptr_t)unit.addr, found);
        if (is_c_or_cxx(&unit))
            read_scope(binary, &unit, 0, found);
    }
    return found;
}

/* DWARF has no index from a variable's address, so units are read until one defines it. */
static void find_definition(struct binary *binary, const struct symbol *symbol)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &bias);
    Dwarf_CU *at = NULL;
    Dwarf_Die unit, split;
    uint8_t type;
    while (dwarf && !symbol->die.addr && !binary->globals->has_all_units) {
        if (dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split) != 0)
            binary->globals->has_all_units = true;
        else
            read_unit(binary, type == DW_UT_skeleton && split.addr ? split : unit);
    }
}

static const struct global *global_of(struct binary *binary, struct symbol *symbol)
{
    if (symbol->global)
        return symbol->global;
    struct global *global = symbol->global = allocate(1, sizeof *global);
    global->start = symbol->start;
    global->size = symbol->size;
    find_definition(binary, symbol);
    if (symbol->die.addr)
        variable_read(&global->variable, &symbol->die);
    if (global->variable.type.size != (int64_t)symbol->size)
        global->variable.type = (struct declared_type){0};
    if (!global->variable.name)
        global->variable.name = symbols_demangle(symbol->name);
    return global;
}

const struct global *global_at(uintptr_t address)
{
    struct binary *binary = binary_at(address);
    struct symbol *symbol = binary ? symbol_at(globals_of(binary), address) : NULL;
    return symbol ? global_of(binary, symbol) : NULL;
}

bool is_writable_data(uintptr_t address)
{
    const struct binary *binary = binary_at(address);
    return binary && address >= binary->writable_start;
}

void visit_unit_globals(const struct code *code, void (*visit)(void *, const struct global *),
                        void *context)
{
    if (!code->locals || !code->locals->function.addr)
        return;
    const struct unit_symbols *unit = read_unit(code->binary, code->locals->unit);
    for (size_t i = 0; i < unit->count; i++)
        visit(context, global_of(code->binary, unit->symbols[i]));
}

static bool holds_word(const struct symbol *symbol, uintptr_t lo, uintptr_t hi)
{
    for (size_t at = 0; at + sizeof lo <= symbol->size; at += sizeof lo) {
        uintptr_t word;
        if (peek(symbol->start + at, symbol->size, &word) && word >= lo && word <= hi)
            return true;
    }
    return false;
}

void visit_globals_that_hold(struct binary *binary, uintptr_t lo, uintptr_t hi,
                             void (*visit)(void *, const struct global *), void *context)
{
    enum { MOST_BYTES = 1 << 14 };
    const struct globals *globals = binary ? globals_of(binary) : NULL;
    for (size_t i = 0; globals && i < globals->count; i++) {
        struct symbol *symbol = &globals->symbols[i];
        if (symbol->start >= binary->writable_start && symbol->size <= MOST_BYTES &&
            symbol->start + symbol->size <= binary->end && holds_word(symbol, lo, hi))
            visit(context, global_of(binary, symbol));
    }
}
