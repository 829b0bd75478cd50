#include "symbols/tail_calls.h"

#include "symbols/symbols.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FOLLOWED_CALLS = 64 };

struct search {
    Dwfl_Module *module;
    Dwarf_Addr start, bias;
    const char *callee;
    Dwarf_Addr path[MAX_TAIL_CALLS], found[MAX_TAIL_CALLS];
    size_t depth, found_depth, ways, followed;
    bool is_unsure;
};

/* ---- Call sites, under DWARF 5's names and GNU's older ones ---- */

static bool is_call_site(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_call_site || dwarf_tag(die) == DW_TAG_GNU_call_site;
}

static bool is_jump(Dwarf_Die *site)
{
    return dwarf_hasattr(site, DW_AT_call_tail_call) || dwarf_hasattr(site, DW_AT_GNU_tail_call);
}

/* An address within the instruction, or 0. */
static Dwarf_Addr address_of(Dwarf_Die *site)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    if (dwarf_formaddr(dwarf_attr(site, DW_AT_call_return_pc, &attribute), &address) == 0 ||
        dwarf_lowpc(site, &address) == 0)
        return address - 1;
    return dwarf_formaddr(dwarf_attr(site, DW_AT_call_pc, &attribute), &address) == 0 ? address : 0;
}

static bool find_target(Dwarf_Die *site, Dwarf_Die *target)
{
    Dwarf_Attribute link;
    return (dwarf_attr(site, DW_AT_call_origin, &link) ||
            dwarf_attr(site, DW_AT_abstract_origin, &link)) &&
           dwarf_formref_die(&link, target);
}

typedef void site_visitor(struct search *search, Dwarf_Die *site);

static void visit_sites(struct search *search, Dwarf_Die *scope, int nesting, site_visitor *visit)
{
    Dwarf_Die child;
    if (nesting == MAX_SCOPES || dwarf_child(scope, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (is_call_site(&child))
            visit(search, &child);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            visit_sites(search, &child, nesting + 1, visit);
    } while (dwarf_siblingof(&child, &child) == 0);
}

/* ---- Functions ---- */

static bool find_function_at(struct search *search, Dwarf_Addr address, Dwarf_Die *function)
{
    Dwarf_Die scopes[MAX_SCOPES], *unit = symbols_unit(search->module, address, &search->bias);
    size_t count = unit ? symbols_scopes(unit, address - search->bias, scopes) : 0;
    while (count > 0 && dwarf_tag(&scopes[count - 1]) != DW_TAG_subprogram)
        count--;
    if (count > 0)
        *function = scopes[count - 1];
    return count > 0;
}

/* A call to another unit names only a declaration, and the symbol table leads on from there. */
static bool find_definition(struct search *search, Dwarf_Die *function)
{
    if (dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges))
        return true;
    Dwarf_Attribute attribute;
    const char *wanted =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    if (!wanted)
        wanted = dwarf_diename(function);
    GElf_Addr start = 0;
    int matches = 0, count = wanted ? dwfl_module_getsymtab(search->module) : 0;
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(search->module, i, &symbol, &address, NULL, NULL, NULL);
        if (name && symbol.st_shndx != SHN_UNDEF && strcmp(name, wanted) == 0) {
            start = address;
            matches++;
        }
    }
    search->is_unsure |= matches > 1;
    return matches == 1 && find_function_at(search, start, function);
}

static const char *without_profiling_prefix(const char *name)
{
    return name + (strncmp(name, "PMPI_", strlen("PMPI_")) == 0);
}

static bool is_callee(const struct search *search, Dwarf_Die *function)
{
    char *name = symbols_function_name(function);
    bool is_same = name && strcmp(without_profiling_prefix(name), search->callee) == 0;
    free(name);
    return is_same;
}

/* ---- The search ---- */

static void follow_if_jump(struct search *search, Dwarf_Die *site);

static void follow(struct search *search, Dwarf_Die *site)
{
    Dwarf_Die target;
    if (++search->followed > MAX_FOLLOWED_CALLS || !find_target(site, &target)) {
        search->is_unsure = true; /* a call through a pointer may lead anywhere */
    } else if (is_callee(search, &target)) {
        search->ways++;
        search->found_depth = search->depth;
        memcpy(search->found, search->path, sizeof search->found);
    } else if (find_definition(search, &target)) {
        visit_sites(search, &target, 0, follow_if_jump);
    }
}

static void follow_if_jump(struct search *search, Dwarf_Die *site)
{
    if (!is_jump(site) || search->is_unsure)
        return;
    if (search->depth == MAX_TAIL_CALLS || address_of(site) == 0) {
        search->is_unsure = true;
        return;
    }
    search->path[search->depth++] = address_of(site) + search->bias;
    follow(search, site);
    search->depth--;
}

static void follow_if_start(struct search *search, Dwarf_Die *site)
{
    if (search->followed == 0 && address_of(site) + search->bias == search->start)
        follow(search, site);
}

size_t symbols_tail_calls(Dwfl_Module *module, Dwarf_Addr address, const char *callee,
                          Dwarf_Addr jumps[MAX_TAIL_CALLS])
{
    struct search search = {
        .module = module, .start = address, .callee = without_profiling_prefix(callee)};
    Dwarf_Die caller;
    if (find_function_at(&search, address, &caller))
        visit_sites(&search, &caller, 0, follow_if_start);
    if (search.ways != 1 || search.is_unsure)
        return 0;
    for (size_t i = 0; i < search.found_depth; i++)
        jumps[i] = search.found[search.found_depth - 1 - i];
    return search.found_depth;
}
